/* The grammar that make and the shell share: logical lines, commands, words and references. */
#include "build.h"

static const char *line_end(const char *at)
{
    for (;; at++) {
        at = strchrnul(at, '\n');
        if (!*at || (at[-1] != '\\' && !(at[-1] == '\r' && at[-2] == '\\')))
            return at;
    }
}

/* In a recipe, # starts a comment only where the shell would think so. */
static const char *code_end(struct span line, bool is_shell)
{
    char quote = '\0';
    for (const char *at = line.start; at < line.end; at++) {
        if (*at == '\\')
            at++;
        else if (is_shell && (quote ? *at == quote : *at == '"' || *at == '\''))
            quote = quote ? '\0' : *at;
        else if (*at == '#' && !quote && (!is_shell || strchr(" \t\n@", at[-1])))
            return at;
    }
    return line.end;
}

/* The name that the line assigns to, or an empty span. */
static struct span assigned_name(struct span code)
{
    struct span name = {0};
    while (next_name(code, &name) && span_among(name, "export override"))
        continue;
    const char *sign = name.end + strspn(name.end, " \t");
    return sign < code.end && sign[strspn(sign, ":?+!")] == '='
               ? name
               : (struct span){code.start, code.start};
}

bool next_line(const struct file *file, struct line *line)
{
    const char *start = line->end ? line->end + 1 : file->text;
    if (start >= file->end)
        return false;
    line->end = line_end(start);
    bool is_shell = file->syntax != MAKE || *start == '\t';
    line->code = (struct span){start, code_end((struct span){start, line->end}, is_shell)};
    line->name = assigned_name(line->code);
    bool assigns = span_length(line->name);
    line->value = (struct span){assigns ? strchr(line->name.end, '=') + 1 : start, line->code.end};
    /* In a recipe, NAME=VALUE sets the environment of a command. */
    line->is_recipe = file->syntax == MAKE ? is_shell && (!assigns || line->rule.start) : !assigns;
    if (line->is_recipe)
        line->name.end = line->name.start;
    else if (assigns)
        line->rule = (struct span){0};
    else if (memchr(start, ':', (size_t)span_length(line->code)))
        line->rule = line->code;
    return true;
}

static bool is_gap(const char *at)
{
    return isspace((unsigned char)*at) || (at[0] == '\\' && (at[1] == '\n' || at[1] == '\r'));
}

/* The first byte of `stops`, or gap, that is outside quotes and references. */
static const char *find_outside(struct span within, const char *stops)
{
    char quote = '\0';
    int depth = 0;
    const char *at = within.start;
    for (; at < within.end; at++) {
        if (!quote && depth == 0 && (stops ? strchr(stops, *at) != NULL : is_gap(at)))
            break;
        if (*at == '\\' && at + 1 < within.end)
            at++;
        else if (quote ? *at == quote : depth == 0 && strchr("\"'`", *at))
            quote = quote ? '\0' : *at;
        else if (!quote && strchr("({", *at) && (depth || at[-1] == '$'))
            depth++;
        else if (!quote && depth && strchr(")}", *at))
            depth--;
    }
    return at;
}

bool next_word(struct span within, struct span *word)
{
    const char *at = word->end ? word->end : within.start;
    while (at < within.end && is_gap(at))
        at++;
    *word = (struct span){at, find_outside((struct span){at, within.end}, NULL)};
    return at < within.end;
}

bool next_shell_command(struct span within, struct span *command)
{
    const char *at = command->end ? command->end + 1 : within.start;
    if (!at || at >= within.end)
        return false;
    const char *end = find_outside((struct span){at, within.end}, ";&|<>)");
    /* make's $< is no redirection. */
    while (end > at && end < within.end && end[-1] == '$')
        end = find_outside((struct span){end + 1, within.end}, ";&|<>)");
    *command = (struct span){at, end};
    return true;
}

bool next_reference(struct span within, struct span *name)
{
    while (next_name(within, name))
        if (name->start[-1] == '$' || (name->start[-2] == '$' && strchr("({", name->start[-1])) ||
            (name->start[-1] == '@' && *name->end == '@'))
            return true;
    return false;
}

const char *make_top(const struct file *file)
{
    const char *top = file->text + (strncmp(file->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    while (*top == '#' && *line_end(top))
        top = line_end(top) + 1;
    return top;
}

struct span prerequisites(struct span rule)
{
    const char *colon = find_outside(rule, ":");
    struct span after = {colon + (colon < rule.end), rule.end};
    /* A static pattern rule has two colons. */
    colon = find_outside(after, ":");
    after.start = colon < rule.end ? colon + 1 : after.start;
    after.end = find_outside(after, "|;");
    return after;
}
