/* Calls whose arguments differ in HIP, rewritten by the patterns in the rules. */
#include "unit.h"

#include "base/text.h"

#include <ctype.h>

struct call {
    const struct unit *unit;
    int open, close, count;
    struct range arguments[MOST_ARGUMENTS];
};

/* $3 is the third argument, and $3... is the third and all after it. */
struct reference {
    int index;
    bool takes_rest;
    const char *end;
};

static bool read_reference(const char *at, struct reference *reference)
{
    if (at[0] != '$' || !isdigit((unsigned char)at[1]))
        return false;
    char *end;
    long number = strtol(at + 1, &end, 10);
    reference->index = number >= 1 && number <= MOST_ARGUMENTS ? (int)number - 1 : MOST_ARGUMENTS;
    reference->takes_rest = has_prefix(end, "...");
    reference->end = end + (reference->takes_rest ? 3 : 0);
    return true;
}

/* Whether the argument is the name at `value`; 0 stands for any null pointer. */
static bool has_value(const struct unit *unit, struct range argument, const char *value)
{
    const struct token *it = &unit->tokens[argument.first];
    if (argument.first != argument.last)
        return false;
    if (*value == '0' && is_any(unit, argument.first, "NULL nullptr"))
        return true;
    return strcspn(value, " ,") == (size_t)it->length && memcmp(value, it->text, it->length) == 0;
}

/* After a semicolon come the arguments that are dropped: "; $4", or "; $4=0" if it must be that. */
static bool fits(const struct call *call, const char *pattern, const char *end)
{
    int least = 0;
    bool takes_rest = false;
    struct reference reference;
    for (const char *at = pattern; at < end; at++) {
        if (!read_reference(at, &reference))
            continue;
        int needed = reference.index + !reference.takes_rest;
        least = needed > least ? needed : least;
        takes_rest |= reference.takes_rest;
        if (needed > call->count ||
            (*reference.end == '=' &&
             !has_value(call->unit, call->arguments[reference.index], reference.end + 1)))
            return false;
    }
    return takes_rest || call->count == least;
}

/* An argument's place keeps its blanks and comments, so that a call over several lines stays so. */
static void print_separator(FILE *out, const struct call *call, const char *next)
{
    struct reference reference = {0};
    next += strcspn(next, "$,");
    if (!read_reference(next, &reference) || reference.index == 0) {
        fputs(", ", out);
        return;
    }
    int comma = call->arguments[reference.index].first - 1;
    render_gap(out, call->unit, comma - 1);
    fputc(',', out);
    render_gap(out, call->unit, comma);
}

/* Whether the argument begins with a cast, of either style, to the type spelled in `type`. */
static bool is_cast_to(const struct unit *unit, struct range argument, const char *type,
                       const char *end)
{
    int token = argument.first + is(unit, argument.first, "reinterpret_cast");
    if (!is_any(unit, token++, "( <"))
        return false;
    for (; type < end; type += strspn(type, " ")) {
        const struct token *it = &unit->tokens[token++];
        if (token > argument.last || strncmp(type, it->text, it->length) != 0)
            return false;
        type += it->length;
    }
    return is_any(unit, token, ") >");
}

/* Prints `reinterpret_cast<T>($1)` in C's style for C, and not twice. Null if `at` is no cast. */
static const char *print_cast(FILE *out, const struct call *call, const char *at)
{
    static const char keyword[] = "reinterpret_cast<";
    const char *end = has_prefix(at, keyword) ? strstr(at, ">(") : NULL,
               *type = at + strlen(keyword);
    struct reference reference;
    if (!end || !read_reference(end + 2, &reference) || reference.takes_rest ||
        *reference.end != ')')
        return NULL;
    struct range argument = call->arguments[reference.index];
    bool is_needed = !is_cast_to(call->unit, argument, type, end);
    if (is_needed)
        fprintf(out, has_suffix(call->unit->path, ".c") ? "(%.*s)(" : "reinterpret_cast<%.*s>(",
                (int)(end - type), type);
    render(out, call->unit, argument);
    fputs(is_needed ? ")" : "", out);
    return reference.end + 1;
}

static void print_arguments(FILE *out, const struct call *call, const char *at, const char *end)
{
    struct reference reference;
    for (at += strspn(at, " "); at < end && at[strspn(at, " ")] != ';';) {
        const char *next = at + 1 + strspn(at + 1, " ");
        const char *after_cast = print_cast(out, call, at);
        if (after_cast) {
            at = after_cast;
        } else if (*at == ',') {
            if (!read_reference(next, &reference) || reference.index < call->count)
                print_separator(out, call, next);
            at = next;
        } else if (read_reference(at, &reference)) {
            int last = reference.takes_rest ? call->count - 1 : reference.index;
            if (reference.index <= last)
                render(out, call->unit,
                       (struct range){call->arguments[reference.index].first,
                                      call->arguments[last].last});
            at = reference.end;
        } else if (*at == ' ' && next >= end) {
            break;
        } else {
            fputc(*at++, out);
        }
    }
}

static void rewrite(struct unit *unit, const struct call *call, const char *pattern,
                    const char *end)
{
    /* A pattern may begin with another function's name and a colon. */
    pattern += strspn(pattern, " ");
    size_t length = strcspn(pattern, ": ");
    if (has_prefix(pattern + length, ": ")) {
        replace(unit, (struct range){call->open - 1, call->open - 1}, "%.*s", (int)length, pattern);
        pattern += length + 1;
    }
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    render_gap(out, unit, call->open);
    print_arguments(out, call, pattern, end);
    if (call->count)
        render_gap(out, unit, call->close - 1);
    close_text(out);
    const char *old = unit->source + unit->tokens[call->open].end;
    size_t old_size = unit->tokens[call->close].start - unit->tokens[call->open].end;
    if (size != old_size || memcmp(text, old, size) != 0)
        replace(unit, (struct range){call->open, call->close}, "(%s)", text);
    free(text);
}

/* `cudaError_t cudaMemcpyToSymbol(const void *symbol, ...)` declares, and has no arguments. */
static bool is_declaration(const struct unit *unit, int name)
{
    return !is(unit, name - 2, "define") &&
           (unit->tokens[name - 1].kind == NAME || is(unit, name - 1, "define") ||
            is_any(unit, name - 1, "void int auto"));
}

/* `tile.f()` becomes `target(tile)`, where the object is a plain name. */
static bool port_as_function(struct unit *unit, int name, const struct rule *rule)
{
    const struct token *object = &unit->tokens[name - 2];
    if (strcmp(rule->arguments, "$0") != 0 || !is(unit, name - 1, ".") || object->kind != NAME ||
        is_any(unit, name - 3, ". -> ::") || !is(unit, name + 2, ")"))
        return false;
    replace(unit, (struct range){name - 2, name + 2}, "%s(%.*s)", rule->target, object->length,
            object->text);
    return true;
}

/* A pattern `<$1, 32>` gives the values for the arguments that a template's use leaves out. */
static void complete_template(struct unit *unit, int name, const char *pattern)
{
    int close = is(unit, name + 1, "<") ? template_close(unit, name + 1) : 0, depth = 0;
    const char *rest = strchr(pattern, ',');
    for (int i = name + 2; i < close && rest; i++) {
        if (unit->tokens[i].partner > i)
            i = unit->tokens[i].partner;
        else if (is_any(unit, i, "< > >> >>>"))
            depth += is(unit, i, "<") ? 1 : -unit->tokens[i].length;
        else if (depth == 0 && is(unit, i, ","))
            rest = strchr(rest + 1, ',');
    }
    /* In `A<B<C<int>>>`, one token closes what lies within B, B itself, and A. */
    if (close && rest && !strchr(rest, '$') && !is(unit, close - 1, "..."))
        replace(unit, (struct range){close, close}, "%.*s%s%.*s", depth, ">>", rest,
                unit->tokens[close].length - depth - 1, ">>");
}

static void port_call(struct unit *unit, int name, const struct rule *rule)
{
    struct call call = {.unit = unit, .open = name + 1, .close = unit->tokens[name + 1].partner};
    call.count = call_arguments(unit, name, call.arguments);
    if (call.count >= 0 && is_declaration(unit, name))
        return;
    for (const char *pattern = rule->arguments; call.count >= 0 && *pattern;) {
        const char *bar = strstr(pattern, " | "), *end = bar ? bar : strchr(pattern, '\0');
        if (fits(&call, pattern, end)) {
            rewrite(unit, &call, pattern, end);
            return;
        }
        pattern = bar ? bar + 3 : end;
    }
    char *remedy = cli_need(gp_text_format(
        "adapt the call to %s by hand; the usual rewrite is (%s)", rule->target, rule->arguments));
    warn(unit, name, "arguments", NULL, "takes other arguments in HIP than it is given here",
         remedy);
    free(remedy);
}

void port_calls(struct unit *unit)
{
    for (int i = unit->end - 1; i >= MARGIN; i--) {
        const struct rule *rule = unit->tokens[i].rule;
        if (unit->tokens[i].kind == PUNCTUATION && !unit->tokens[i].is_frozen)
            port_launch(unit, i);
        if (!rule || !rule->target || port_full_shuffle(unit, i))
            continue;
        need_header(unit, rule->needs);
        if (rule->arguments && rule->arguments[0] == '<')
            complete_template(unit, i, rule->arguments);
        else if (rule->arguments && !port_as_function(unit, i, rule))
            port_call(unit, i, rule);
    }
}
