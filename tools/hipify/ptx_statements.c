/* Turns each statement of PTX into a line of C++, by filling in its row of the table. */
#include "ptx.h"

#include "base/text.h"

#include <ctype.h>

/* ---- Operands */

/* Takes the text before the first of `marks` that lies outside parentheses. */
static struct span take_until(struct span *text, const char *marks)
{
    struct span part = {text->start, text->start};
    for (int depth = 0; part.end < text->end && (depth || !strchr(marks, *part.end)); part.end++)
        depth += (*part.end == '(') - (*part.end == ')');
    text->start = part.end;
    return part;
}

static bool read_argument(struct span *text, struct ptx_argument *argument, bool is_first)
{
    *argument = (struct ptx_argument){.count = 1};
    if (ptx_take(text, '[')) {
        argument->shape = '[';
        argument->elements[0] = take_until(text, "]");
        return ptx_take(text, ']');
    }
    if (ptx_take(text, '{')) {
        argument->shape = '{';
        argument->elements[0] = take_until(text, ",}");
        while (argument->count < PTX_ELEMENTS && ptx_take(text, ','))
            argument->elements[argument->count++] = take_until(text, ",}");
        return ptx_take(text, '}');
    }
    argument->elements[0] = take_until(text, is_first ? ",|" : ",");
    if (ptx_take(text, '|')) {
        argument->shape = '|';
        argument->elements[argument->count++] = take_until(text, ",");
    }
    return true;
}

static bool read_arguments(struct span text, struct ptx_instruction *instruction)
{
    ptx_skip_blanks(&text);
    if (text.start == text.end)
        return true;
    do {
        int index = instruction->count++;
        if (index == PTX_ARGUMENTS || !read_argument(&text, &instruction->arguments[index], !index))
            return false;
    } while (ptx_take(&text, ','));
    return text.start == text.end;
}

/* ---- Filling in a row */

/* Raw where it is pasted into a name, as in mul_$1. */
static void print_word(FILE *out, const struct ptx_translation *it, struct span word, bool is_raw)
{
    const struct rule *rule = is_raw || !word.start ? NULL : ptx_find(it->table, ".", word);
    if (rule && rule->target)
        word = (struct span){rule->target, strchr(rule->target, '\0')};
    ptx_print_text(out, word);
}

/* The modifiers that the row does not place itself, and that mean something on an AMD GPU. */
static void print_flags(FILE *out, const struct ptx_translation *it, const struct rule *row,
                        const struct ptx_instruction *instruction)
{
    const char *separator = ", ";
    for (int i = 1; i < PTX_GROUPS; i++) {
        char mark[] = {'$', (char)('0' + i), '\0'};
        struct span word = instruction->words[i];
        const struct rule *rule = word.start ? ptx_find(it->table, ".", word) : NULL;
        if (rule && rule_is(rule, "modifier") && !strstr(row->target, mark)) {
            fputs(separator, out);
            print_word(out, it, word, false);
            separator = " | ";
        }
    }
}

static void print_carry(FILE *out, struct ptx_translation *it, char use)
{
    it->reads_earlier_carry |= use != '>' && !it->has_carry;
    it->leaves_carry = use != '<';
    it->has_carry = true;
    fputs(it->carry, out);
}

static void print_jump(FILE *out, struct ptx_translation *it, struct span text)
{
    struct span label = ptx_take_word(&text);
    words_add(&it->jumps, label.start, label.end - label.start);
    fprintf(out, "%s%.*s", it->prefix, SPAN(label));
}

static void print_named_argument(FILE *out, struct ptx_translation *it,
                                 const struct ptx_instruction *instruction, char letter)
{
    for (int i = 0; i < instruction->count; i++) {
        const struct ptx_argument *argument = &instruction->arguments[i];
        if (argument->letter == letter && letter == 'l')
            print_jump(out, it, argument->elements[0]);
        else if (argument->letter == letter)
            ptx_print_argument(out, it, argument);
    }
}

static void fill_row(FILE *out, struct ptx_translation *it, const struct rule *row,
                     const struct ptx_instruction *instruction)
{
    for (const char *at = row->target; *at;) {
        const char *mark = strchrnul(at, '$');
        ptx_print_text(out, (struct span){at, mark});
        if (!mark[0] || !mark[1])
            break;
        if (isdigit((unsigned char)mark[1]))
            print_word(out, it, instruction->words[mark[1] - '0'],
                       mark > row->target && (mark[-1] == '_' || mark[1] == '0'));
        else if (mark[1] == 'F')
            print_flags(out, it, row, instruction);
        else if (strchr("<>=", mark[1]))
            print_carry(out, it, mark[1]);
        else
            print_named_argument(out, it, instruction, mark[1]);
        at = mark + 2;
    }
    ptx_use(it, row);
}

static void print_instruction(FILE *out, struct ptx_translation *it, struct span text)
{
    if (ptx_take(&text, '@')) {
        fputs(ptx_take(&text, '!') ? "if (!" : "if (", out);
        ptx_print_source(out, it, ptx_take_word(&text));
        fputs(") ", out);
    }
    struct ptx_instruction instruction = {.name = ptx_take_word(&text)};
    const struct rule *row =
        read_arguments(text, &instruction) ? ptx_match(it->table, &instruction) : NULL;
    /* A thread can end only by a return from its kernel. */
    if (row && (it->is_in_kernel || strcmp(row->target, "return") != 0))
        fill_row(out, it, row, &instruction);
    else if (instruction.name.start < instruction.name.end)
        ptx_note_unknown(it, instruction.name);
    else
        it->fault = "is malformed";
    fputc(';', out);
}

/* ---- Statements */

static void add_line(struct ptx_translation *it, struct span text)
{
    char *line;
    size_t size;
    FILE *out = cli_need(open_memstream(&line, &size));
    print_instruction(out, it, text);
    close_text(out);
    words_add(&it->lines, line, size);
    free(line);
}

static bool take_label(struct ptx_translation *it, struct span *text)
{
    struct span rest = *text, word = ptx_take_word(&rest);
    if (!ptx_is_name(word) || *word.start == '%' || !ptx_take(&rest, ':'))
        return false;
    char *line = cli_need(gp_text_format("%.*s", SPAN(word)));
    if (it->labels.count == PTX_NAMES)
        it->fault = "has more than 1024 registers or labels";
    else if (words_have(&it->labels, line))
        it->fault = "has one label twice";
    words_add(&it->labels, line, SIZE_MAX);
    free(line);
    line = cli_need(gp_text_format("%s%.*s:;", it->prefix, SPAN(word)));
    words_add(&it->lines, line, SIZE_MAX);
    free(line);
    *text = rest;
    return true;
}

static void close_scope(struct ptx_translation *it)
{
    for (int i = it->declaration_count - 1; i >= 0; i--)
        it->declarations[i].is_closed |= it->declarations[i].depth == it->depth;
    it->depth--;
    it->least_depth = it->depth < it->least_depth ? it->depth : it->least_depth;
}

void ptx_translate(struct ptx_translation *it)
{
    struct span text = {it->statement->text, strchr(it->statement->text, '\0')};
    for (ptx_skip_blanks(&text); text.start < text.end && !it->fault; ptx_skip_blanks(&text)) {
        it->has_braces |= *text.start == '{' || *text.start == '}';
        if (ptx_take(&text, '{')) {
            it->depth++;
        } else if (ptx_take(&text, '}')) {
            close_scope(it);
        } else if (!ptx_take(&text, ';') && !take_label(it, &text)) {
            struct span statement = take_until(&text, ";");
            if (!ptx_take(&text, ';'))
                it->fault = "lacks a semicolon, or goes on in another asm statement";
            else if (has_prefix(statement.start, ".reg"))
                ptx_declare(it, statement);
            else
                add_line(it, statement);
        }
    }
    for (int i = 0; i < it->jumps.count && !it->fault; i++)
        if (!words_have(&it->labels, it->jumps.items[i]))
            it->fault = "jumps to a label that it does not have";
}

void ptx_translation_free(struct ptx_translation *it)
{
    free(it->declarations);
    free(it->used);
    words_free(&it->variables);
    words_free(&it->labels);
    words_free(&it->jumps);
    words_free(&it->lines);
    words_free(&it->unknown);
}
