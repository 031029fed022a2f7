/* Questions about tokens that several passes ask. */
#include "unit.h"

#include <ctype.h>

/* Searches give up after this many tokens, so that time stays linear on any input. */
enum { FARTHEST = 256 };

bool has_word(const char *words, const char *word, size_t length)
{
    for (const char *at = words; length && (at = strchr(at, word[0])); at++)
        if ((at == words || at[-1] == ' ') && strncmp(at, word, length) == 0 &&
            (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool is_any(const struct unit *unit, int token, const char *words)
{
    const struct token *it = &unit->tokens[token];
    return it->kind != LITERAL && has_word(words, it->text, it->length);
}

bool has_trait(const struct unit *unit, int token, const char *trait)
{
    const struct token *it = &unit->tokens[token];
    return it->kind == NAME && name_has_trait(unit->rules, it->text, it->length, trait);
}

bool begins_with(const struct unit *unit, int token, const char *prefix)
{
    const struct token *it = &unit->tokens[token];
    return (size_t)it->length >= strlen(prefix) && memcmp(it->text, prefix, strlen(prefix)) == 0;
}

bool is_same(const struct unit *unit, int a, int b)
{
    const struct token *first = &unit->tokens[a], *second = &unit->tokens[b];
    return first->length == second->length && memcmp(first->text, second->text, first->length) == 0;
}

bool in_directive(const struct unit *unit, int token, const char *words)
{
    int directive = unit->tokens[token].directive;
    return directive && is_any(unit, directive + 1, words);
}

bool in_condition(const struct unit *unit, int token)
{
    return in_directive(unit, token, "if ifdef ifndef elif elifdef elifndef");
}

int find_any(const struct unit *unit, struct range range, const char *words)
{
    for (int i = range.first; i <= range.last; i++)
        if (is_any(unit, i, words))
            return i;
    return 0;
}

int directive_end(const struct unit *unit, int token)
{
    while (unit->tokens[token].kind != BREAK)
        token++;
    return token;
}

int64_t integer_value(const struct unit *unit, int token)
{
    const struct token *it = &unit->tokens[token];
    if (it->kind != LITERAL || !isdigit((unsigned char)it->text[0]))
        return -1;
    char *end;
    long long value = strtoll(it->text, &end, 0);
    return end + strspn(end, "uUlL") == it->text + it->length ? value : -1;
}

char *spell(const struct unit *unit, int token)
{
    return cli_need(strndup(unit->tokens[token].text, unit->tokens[token].length));
}

static int closes_templates(const struct unit *unit, int token)
{
    return is_any(unit, token, "> >> >>>") ? unit->tokens[token].length : 0;
}

/* The token that closes a template's arguments, or 0 where the < is more likely a comparison. */
static int template_end(const struct unit *unit, int open, int limit)
{
    int kind = unit->tokens[open - 1].kind, depth = 0;
    if (!is(unit, open, "<") || (kind != NAME && kind != KEYWORD))
        return 0;
    for (int i = open; i < limit && i < open + FARTHEST && !is_any(unit, i, "; ? && ||"); i++) {
        depth += is(unit, i, "<") - closes_templates(unit, i);
        if (depth <= 0)
            return i + 1 == limit || is_any(unit, i + 1, "( { , ::") ? i : 0;
        if (unit->tokens[i].partner > i)
            i = unit->tokens[i].partner;
    }
    return 0;
}

int template_start(const struct unit *unit, int close)
{
    int depth = 0;
    for (int i = close; i > close - FARTHEST && unit->tokens[i].kind != BREAK; i--) {
        depth += closes_templates(unit, i) - is(unit, i, "<");
        if (depth <= 0)
            return i < close ? i : 0;
        if (unit->tokens[i].partner && unit->tokens[i].partner < i)
            i = unit->tokens[i].partner;
    }
    return 0;
}

int template_close(const struct unit *unit, int open)
{
    for (int i = open, depth = 0; i < open + FARTHEST && unit->tokens[i].kind != BREAK; i++) {
        depth += is(unit, i, "<") - closes_templates(unit, i);
        if (depth <= 0 || is(unit, i, ";"))
            return i > open && depth <= 0 ? i : 0;
        if (unit->tokens[i].partner > i)
            i = unit->tokens[i].partner;
    }
    return 0;
}

int operand_start(const struct unit *unit, int last)
{
    for (int i = last;;) {
        if (is_any(unit, i, "> >> >>>")) {
            if (!(i = template_start(unit, i)))
                return 0;
            i--;
        }
        if (is_any(unit, i, ") ]") && unit->tokens[i].partner) {
            i = unit->tokens[i].partner;
            bool has_operand = unit->tokens[i - 1].kind == NAME && !is(unit, i - 2, "define");
            has_operand |= is(unit, i - 1, ">") && template_start(unit, i - 1) &&
                           template_end(unit, template_start(unit, i - 1), i + 1);
            if (!has_operand && !is(unit, i, "["))
                return i;
            i--;
        } else if (unit->tokens[i].kind != NAME && unit->tokens[i].kind != LITERAL &&
                   !is(unit, i, "this") && !is_any(unit, i, "static_cast reinterpret_cast")) {
            return 0;
        } else if (!is_any(unit, i - 1, ":: . -> ##")) {
            return i;
        } else if (is(unit, i - 1, "::") && unit->tokens[i - 2].kind != NAME &&
                   !is(unit, i - 2, ">")) {
            return i - 1;
        } else {
            i -= 2;
        }
    }
}

int split_arguments(const struct unit *unit, int open, int close,
                    struct range arguments[MOST_ARGUMENTS])
{
    int count = 0, first = open + 1;
    for (int i = first; i <= close && close > open + 1; i++) {
        if (unit->tokens[i].directive != unit->tokens[open].directive || count == MOST_ARGUMENTS)
            return -1;
        if (i == close || is(unit, i, ",")) {
            if (i == first)
                return -1;
            arguments[count++] = (struct range){first, i - 1};
            first = i + 1;
        } else if (unit->tokens[i].partner > i) {
            i = unit->tokens[i].partner;
        } else if (template_end(unit, i, close)) {
            i = template_end(unit, i, close);
        }
    }
    return count == 0 || arguments[count - 1].last == close - 1 ? count : -1;
}

int call_arguments(const struct unit *unit, int name, struct range arguments[MOST_ARGUMENTS])
{
    int open = name + 1;
    if (!is(unit, open, "(") || unit->tokens[open].partner < open)
        return -1;
    return split_arguments(unit, open, unit->tokens[open].partner, arguments);
}

struct range function_head(const struct unit *unit, int token)
{
    int body = 0;
    for (int open = unit->tokens[token].parent, depth = 0; open && depth < FARTHEST; depth++) {
        if (is(unit, open, "{") && is_any(unit, open - 1, ") const noexcept override"))
            body = open;
        open = unit->tokens[open].parent;
    }
    if (!body)
        return (struct range){0, -1};
    int first = body;
    while (first > body - FARTHEST && unit->tokens[first - 1].kind != BREAK &&
           !is_any(unit, first - 1, "; { }"))
        first--;
    return (struct range){first, body - 1};
}
