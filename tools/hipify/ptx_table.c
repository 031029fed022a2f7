/* Finds an instruction's row in device-ptx.csv, whose keys gpuport-ptx(7) describes. */
#include "ptx.h"

#include "base/text.h"

#include <ctype.h>

static const char key_start[] = "ptx ";

struct ptx_table ptx_table_make(const struct rules *rules)
{
    struct ptx_table table = {.rules = rules};
    for (const struct rule *rule = rules->names; rule; rule = rule->hh.next) {
        if (rule_is(rule, "instruction") && rule->target && has_prefix(rule->name, key_start)) {
            table.rows = grow(table.rows, table.count, sizeof(const struct rule *));
            table.rows[table.count++] = rule;
        }
    }
    return table;
}

const struct rule *ptx_find(const struct ptx_table *table, const char *before, struct span word)
{
    char key[64];
    gp_text_print(key, sizeof key, "%s%s%.*s", key_start, before, SPAN(word));
    return rules_find(table->rules, key, strlen(key));
}

/* Takes the text up to `separator`, and the separator. */
static struct span take_part(struct span *text, char separator)
{
    const char *found = memchr(text->start, separator, text->end - text->start);
    struct span part = {text->start, found ? found : text->end};
    text->start = found ? found + 1 : text->end;
    return part;
}

static bool spans_equal(struct span a, struct span b)
{
    return a.end - a.start == b.end - b.start && memcmp(a.start, b.start, a.end - a.start) == 0;
}

/* Whether `word` is among the choices, as in lo|hi, or in a set that one of them names. */
static bool group_has(const struct ptx_table *table, struct span group, struct span word)
{
    while (group.start < group.end) {
        struct span choice = take_part(&group, '|');
        const struct rule *set =
            isupper((unsigned char)*choice.start) ? ptx_find(table, "", choice) : NULL;
        struct span members = choice;
        if (set && set->target)
            members = (struct span){set->target, strchr(set->target, '\0')};
        while (members.start < members.end)
            if (spans_equal(take_part(&members, '|'), word))
                return true;
    }
    return false;
}

/* Each word takes the first free group that has it, since PTX orders only types strictly. */
static bool match_name(const struct ptx_table *table, struct span pattern, struct span name,
                       struct span words[PTX_GROUPS])
{
    struct span groups[PTX_GROUPS];
    bool is_optional[PTX_GROUPS] = {false};
    int count = 1;
    memset(words, 0, PTX_GROUPS * sizeof *words);
    if (!group_has(table, take_part(&pattern, '.'), words[0] = take_part(&name, '.')))
        return false;
    for (; pattern.start < pattern.end && count < PTX_GROUPS; count++) {
        groups[count] = take_part(&pattern, '.');
        is_optional[count] = groups[count].end[-1] == '?';
        groups[count].end -= is_optional[count];
    }
    while (name.start < name.end) {
        struct span word = take_part(&name, '.');
        int i = 1;
        while (i < count && (words[i].start || !group_has(table, groups[i], word)))
            i++;
        if (i == count)
            return false;
        words[i] = word;
    }
    for (int i = 1; i < count; i++)
        if (!words[i].start && !is_optional[i])
            return false;
    return true;
}

/* The length that a modifier such as v4 or x2 gives to vectors, or 0. */
static int vector_length(const struct ptx_instruction *instruction)
{
    for (int i = 1; i < PTX_GROUPS; i++) {
        struct span word = instruction->words[i];
        if (word.start && word.end - word.start == 2 && strchr("vx", *word.start))
            return word.start[1] - '0';
    }
    return 0;
}

static bool match_argument(struct span pattern, struct ptx_argument *argument, int length)
{
    bool is_single = argument->count == 1 && argument->shape != '[';
    bool is_bracketed = *pattern.start == '[' || *pattern.start == '{';
    argument->letter = pattern.start[is_bracketed];
    if (*pattern.start == '[')
        return argument->shape == '[';
    if (!is_bracketed)
        return pattern.start[1] == '|' ? argument->shape == '|' : is_single;
    if (isdigit((unsigned char)pattern.start[2]))
        length = pattern.start[2] - '0';
    return (argument->shape == '{' || is_single) &&
           (length ? argument->count == length : argument->count == 2 || argument->count == 4);
}

static struct span key_of(const struct rule *row)
{
    return (struct span){row->name + strlen(key_start), strchr(row->name, '\0')};
}

const struct rule *ptx_match(const struct ptx_table *table, struct ptx_instruction *instruction)
{
    for (int row = 0; row < table->count; row++) {
        struct span key = key_of(table->rows[row]);
        bool fits = match_name(table, take_part(&key, ' '), instruction->name, instruction->words);
        for (int i = 0; fits && i < instruction->count; i++)
            fits = key.start < key.end &&
                   match_argument(take_part(&key, ' '), &instruction->arguments[i],
                                  vector_length(instruction));
        if (fits && key.start == key.end)
            return table->rows[row];
    }
    return NULL;
}

bool ptx_knows(const struct ptx_table *table, struct span name)
{
    struct span words[PTX_GROUPS];
    for (int row = 0; row < table->count; row++) {
        struct span key = key_of(table->rows[row]);
        if (match_name(table, take_part(&key, ' '), name, words))
            return true;
    }
    return false;
}
