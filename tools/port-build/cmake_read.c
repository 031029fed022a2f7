/* CMake's grammar, as far as it says where commands and their arguments are. */
#include "build.h"

/* The length of the opening [[ or [=[ at `at`, or 0. */
static size_t bracket_length(const char *at)
{
    size_t signs = *at == '[' ? strspn(at + 1, "=") : 0;
    return *at == '[' && at[1 + signs] == '[' ? signs + 2 : 0;
}

static const char *skip_bracket(const char *at)
{
    size_t length = bracket_length(at);
    for (at += length; *(at = strchrnul(at, ']')); at++)
        if (strspn(at + 1, "=") == length - 2 && at[length - 1] == ']')
            return at + length;
    return at;
}

static const char *skip_comment(const char *at)
{
    return bracket_length(at + 1) ? skip_bracket(at + 1) : strchrnul(at, '\n');
}

/* From just inside the opening quote to the closing one. */
static const char *quote_end(const char *at)
{
    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at;
}

/* As in -Da="b c" and $(VARIABLE), an unquoted argument may hold quotes and parentheses. */
static const char *unquoted_end(const char *at)
{
    while (*at && !isspace((unsigned char)*at) && !strchr("()#", *at)) {
        if (*at == '"')
            at = quote_end(at + 1);
        else if (at[0] == '$' && at[1] == '(')
            at += strcspn(at, ")\n");
        else if (*at == '\\')
            at++;
        at += *at != '\0';
    }
    return at;
}

static void add_argument(struct command *command, const char *start, const char *end)
{
    size_t count = command->count++;
    if ((count & (count - 1)) == 0)
        command->arguments =
            cli_need(reallocarray(command->arguments, 2 * count + 1, sizeof *command->arguments));
    command->arguments[count] = (struct span){start, end};
}

/* Bracket arguments hold other languages' text, and are passed over. */
static const char *read_arguments(struct command *command, const char *at)
{
    for (int depth = 1; *at && depth > 0;) {
        const char *start = at;
        if (*at == '#') {
            at = skip_comment(at);
        } else if (bracket_length(at)) {
            at = skip_bracket(at);
        } else if (*at == '"') {
            at = quote_end(at + 1);
            add_argument(command, start + 1, at);
            at += *at != '\0';
        } else if (isspace((unsigned char)*at) || *at == '(' || *at == ')') {
            depth += (*at == '(') - (*at == ')');
            at++;
        } else {
            at = unquoted_end(at);
            add_argument(command, start, at);
        }
    }
    return at;
}

bool next_command(const struct file *file, struct command *command)
{
    const char *at = command->whole.end ? command->whole.end : file->text;
    command->count = 0;
    while (*at) {
        if (!is_name_byte(*at)) {
            at = *at == '#' ? skip_comment(at) : at + 1;
            continue;
        }
        command->name.start = at;
        while (is_name_byte(*at))
            at++;
        command->name.end = at;
        at += strspn(at, " \t");
        if (*at == '(') {
            command->whole = (struct span){command->name.start, read_arguments(command, at + 1)};
            return true;
        }
    }
    free(command->arguments);
    return false;
}

bool is_quoted(struct span argument)
{
    return *argument.end == '"';
}

struct span with_quotes(struct span argument)
{
    return is_quoted(argument) ? (struct span){argument.start - 1, argument.end + 1} : argument;
}

bool is_command(const struct command *command, const char *names)
{
    return span_among_any_case(command->name, names);
}
