/* Replaces asm statements of PTX by C++: one statement where that can be, and else a block. */
#include "ptx.h"

#include "base/text.h"

#include <ctype.h>

static const char by_hand[] = "rewrite it in C++, or with __builtin_amdgcn_ functions";
static const char shared_carry[] = "gpuport_ptx::carry()";

/* ---- Operands */

/* Whether it can be evaluated twice, or not at all. A macro's parameter may be anything. */
static bool is_pure(const struct unit *unit, struct range range)
{
    for (int i = range.first; i <= range.last; i++)
        if (unit->tokens[i].directive || is_any(unit, i, "++ -- = += -= *= /= &= |= ^= <<= >>=") ||
            (unit->tokens[i].kind == NAME && is_any(unit, i + 1, "( <")))
            return false;
    return true;
}

/* A variable, a member of one or a literal, which is as clear as a copy would be. */
static bool is_plain(const struct unit *unit, struct range range)
{
    for (int i = range.first; i <= range.last; i++)
        if (unit->tokens[i].directive || (unit->tokens[i].kind == PUNCTUATION && !is(unit, i, ".")))
            return false;
    return true;
}

static bool is_constant(const struct asm_operand *operand)
{
    return strchr("ni", operand->letter);
}

/* The operand as it is ported so far, which the caller frees. */
static char *spell_operand(const struct unit *unit, const struct asm_operand *operand)
{
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    bool needs_parentheses = operand->is_output && (unit->tokens[operand->constraint].directive ||
                                                    find_any(unit, operand->expression, "? = ,"));
    fputs(needs_parentheses ? "(" : "", out);
    render(out, unit, operand->expression);
    fputs(needs_parentheses ? ")" : "", out);
    close_text(out);
    return text;
}

/* One instruction reads all its operands before it writes any, as one C++ statement does. */
static bool fits_one_statement(const struct unit *unit, const struct ptx_translation *it)
{
    for (int i = 0; i < it->statement->count; i++) {
        const struct asm_operand *operand = &it->statement->operands[i];
        if (operand->tied_to >= 0 || (operand->is_written && !operand->is_output) ||
            (operand->uses != 1 && !is_constant(operand) && !is_pure(unit, operand->expression)))
            return false;
    }
    return it->lines.count == 1 && !it->variables.count && !it->labels.count;
}

/* In a block each output has a variable, since it may be an input too under another name. */
static bool has_variable(const struct unit *unit, const struct asm_operand *operand)
{
    return operand->tied_to < 0 && !is_constant(operand) &&
           (operand->is_output || operand->is_written || !is_plain(unit, operand->expression));
}

/* "ptx_", unless an operand has a name that begins so. */
static void choose_prefix(const struct unit *unit, struct range tokens, char prefix[16])
{
    long most = -1;
    for (int i = tokens.first; i <= tokens.last; i++) {
        long number = begins_with(unit, i, "ptx") ? strtol(unit->tokens[i].text + 3, NULL, 10) : -1;
        most = number > most && number < PTX_NAMES ? number : most;
    }
    gp_text_print(prefix, 16, most < 0 ? "ptx_" : "ptx%ld_", most + 1);
}

/* ---- Blocks */

struct block {
    FILE *out;
    const struct unit *unit;
    const struct ptx_translation *it;
    char *margin; /* ends a line, and indents the next as the asm statement is */
};

static char *make_margin(const struct unit *unit, int token)
{
    const char *line = unit->source + unit->tokens[token].start;
    const char *end = strchr(unit->source, '\n');
    for (int reach = 256; reach && line > unit->source && line[-1] != '\n'; reach--)
        line--;
    return cli_need(gp_text_format("%s%s%.*s", unit->tokens[token].directive ? " \\" : "",
                                   end && end > unit->source && end[-1] == '\r' ? "\r\n" : "\n",
                                   (int)strspn(line, " \t"), line));
}

static FILE *new_line(const struct block *block)
{
    fprintf(block->out, "%s%s", block->margin, strchr(block->margin, '\t') ? "\t" : "    ");
    return block->out;
}

/* An operand of 64 bits may be a pointer. */
static void print_copy(FILE *out, const struct asm_operand *operand, const char *to,
                       const char *from)
{
    fprintf(out, operand->letter == 'l' ? "%s = gpuport_ptx::mov<uint64_t>(%s);" : "%s = %s;", to,
            from);
}

static const char *type_of(const struct asm_operand *operand)
{
    static const char letters[] = "hrlfd";
    static const char *const types[] = {"uint16_t", "uint32_t", "uint64_t", "float", "double"};
    return types[strchr(letters, operand->letter) - letters];
}

/* Returns what the variable is stored to in the end, which the caller frees. */
static char *declare_operand(const struct block *block, const struct asm_operand *operand)
{
    char *place = spell_operand(block->unit, operand);
    if (operand->is_output && operand->is_input && !is_pure(block->unit, operand->expression)) {
        fprintf(new_line(block), "auto &%s_out = %s;", operand->name, place);
        free(place);
        place = cli_need(gp_text_format("%s_out", operand->name));
    }
    fprintf(new_line(block), "%s ", type_of(operand));
    if (operand->is_input)
        print_copy(block->out, operand, operand->name, place);
    else
        fprintf(block->out, "%s = 0;", operand->name);
    return place;
}

static void print_body(const struct block *block)
{
    const struct ptx_translation *it = block->it;
    const struct asm_operand *operands = it->statement->operands;
    char *places[PTX_OPERANDS] = {NULL};
    for (int i = 0; i < it->labels.count; i++)
        fprintf(new_line(block), "__label__ %s%s;", it->prefix, it->labels.items[i]);
    for (int i = 0; i < it->statement->count; i++) {
        if (has_variable(block->unit, &operands[i])) {
            places[i] = declare_operand(block, &operands[i]);
        } else if (operands[i].tied_to >= 0) {
            places[i] = spell_operand(block->unit, &operands[i]);
            print_copy(new_line(block), &operands[i], operands[operands[i].tied_to].name,
                       places[i]);
        }
    }
    for (int i = 0; i < it->variables.count; i++) {
        const char *variable = it->variables.items[i];
        ptx_print_text(new_line(block), (struct span){variable, strchr(variable, '\0')});
        fputs("{};", block->out);
    }
    if (it->has_carry && it->carry != shared_carry)
        fprintf(new_line(block), "bool %s = false;", it->carry);
    for (int i = 0; i < it->lines.count; i++)
        fputs(it->lines.items[i], new_line(block));
    for (int i = 0; i < it->statement->count; i++) {
        if (operands[i].is_output && places[i])
            print_copy(new_line(block), &operands[i], places[i], operands[i].name);
        free(places[i]);
    }
}

/* `before` declares the registers that later statements may use. */
static void replace_by_block(struct unit *unit, const struct ptx_translation *it,
                             const char *before)
{
    struct range tokens = it->statement->tokens;
    bool has_semicolon = is(unit, tokens.last + 1, ";");
    char *text;
    size_t size;
    struct block block = {cli_need(open_memstream(&text, &size)), unit, it,
                          make_margin(unit, tokens.first)};
    print_body(&block);
    close_text(block.out);
    tokens.last += has_semicolon;
    if (*before && !size)
        replace(unit, tokens, "%.*s", (int)strlen(before) - 1, before);
    else
        replace(unit, tokens, has_semicolon ? "%s{%s%s}" : "%sdo {%s%s} while (0)", before, text,
                size ? block.margin : "");
    free(block.margin);
    free(text);
}

/* ---- Warnings */

static void warn_of_unknown(struct unit *unit, const struct ptx_translation *it, const char *name)
{
    struct span whole = {name, strchr(name, '\0')}, stem = {name, strchrnul(name, '.')};
    const struct rule *rule = ptx_find(it->table, "", stem);
    warn(unit, it->statement->tokens.first, "ptx", name,
         ptx_knows(it->table, whole) ? "is inline PTX that has no translation in this form"
                                     : "is inline PTX that has no translation",
         rule && rule->note && rule_is(rule, "remedy") ? rule->note : by_hand);
}

static void note_rows(struct unit *unit, const struct ptx_translation *it)
{
    int token = it->statement->tokens.first;
    for (int i = 0; i < it->used_count; i++) {
        const struct rule *row = it->used[i];
        const char *key = strchr(row->name, ' ') + 1;
        need_header(unit, row->needs ? row->needs : "gpuport/ptx.h");
        /* The rows of one opcode share its note. */
        struct span stem = {key, key + strcspn(key, ". ")};
        const struct rule *noted = ptx_find(it->table, "", stem);
        if (noted && noted->note && (noted->target || rule_is(noted, "remark"))) {
            char *name = cli_need(gp_text_format("%.*s", SPAN(stem)));
            warn(unit, token, "compat", name, "is inline PTX that is now C++", noted->note);
            free(name);
        }
    }
    if (it->reads_earlier_carry)
        warn(unit, token, "compat", "carry flag",
             "passes between asm statements, so it takes 1 KiB of shared memory",
             "it is right, but one statement for the whole chain is faster");
}

/* ---- The pass */

/* An asm statement with no text only keeps values in registers, which AMD names otherwise. */
static void port_constraints(struct unit *unit, const struct asm_statement *statement)
{
    for (int i = 0; i < statement->count; i++) {
        const struct asm_operand *operand = &statement->operands[i];
        const struct token *token = &unit->tokens[operand->constraint];
        if (operand->tied_to < 0 && !is_constant(operand))
            replace(unit, (struct range){operand->constraint, operand->constraint}, "%.*sv\"",
                    token->length - 2, token->text);
    }
}

/* The first reading counts the uses of each operand, and the second prints them as they fit. */
static void translate_as_block(struct unit *unit, const struct ptx_translation *first,
                               const char *before)
{
    char carry[32];
    gp_text_print(carry, sizeof carry, "%sCF", first->prefix);
    struct ptx_translation it = {
        .table = first->table,
        .statement = first->statement,
        .prefix = first->prefix,
        .carry = first->reads_earlier_carry || first->leaves_carry ? shared_carry : carry,
        .is_in_kernel = first->is_in_kernel,
        .scope = first->scope,
        .numbered = first->declarations};
    for (int i = 0; i < it.statement->count; i++) {
        struct asm_operand *operand = &it.statement->operands[i];
        if (has_variable(unit, operand)) {
            free(operand->name);
            operand->name = cli_need(gp_text_format("%s%d", it.prefix, i));
        }
    }
    ptx_translate(&it);
    replace_by_block(unit, &it, before);
    ptx_translation_free(&it);
}

/* Not so in a lambda, whose return would leave only the lambda. */
static bool is_directly_in_kernel(const struct unit *unit, int token)
{
    for (int open = unit->tokens[token].parent; open; open = unit->tokens[open].parent) {
        int before = is(unit, open - 1, ")") ? unit->tokens[open - 1].partner - 1 : open - 1;
        if (is(unit, open, "{") && before > 0 && is(unit, before, "]"))
            return false;
    }
    return find_any(unit, function_head(unit, token), "__global__");
}

static void first_reading(const struct unit *unit, struct ptx_translation *it)
{
    for (int i = 0; i < it->statement->count; i++)
        it->statement->operands[i].name = spell_operand(unit, &it->statement->operands[i]);
    ptx_translate(it);
}

static void translate(struct unit *unit, const struct ptx_table *table, struct ptx_scope *scope,
                      struct asm_statement *statement)
{
    int token = statement->tokens.first;
    char prefix[16];
    choose_prefix(unit, statement->tokens, prefix);
    struct ptx_translation it = {.table = table,
                                 .statement = statement,
                                 .prefix = prefix,
                                 .carry = shared_carry,
                                 .is_in_kernel = is_directly_in_kernel(unit, token),
                                 .scope = scope};
    ptx_scope_enter(scope, token);
    first_reading(unit, &it);
    char *before = ptx_scope_open(scope, unit, &it);
    if (it.fault) {
        warn(unit, token, "ptx", "inline PTX", it.fault, by_hand);
    } else if (it.unknown.count) {
        for (int i = 0; i < it.unknown.count; i++)
            warn_of_unknown(unit, &it, it.unknown.items[i]);
    } else if (!it.lines.count && !it.has_braces && !*before) {
        port_constraints(unit, statement);
    } else {
        need_header(unit, *before ? "gpuport/ptx.h" : NULL);
        note_rows(unit, &it);
        if (!*before && fits_one_statement(unit, &it))
            replace(unit, statement->tokens, "%.*s", (int)strlen(it.lines.items[0]) - 1,
                    it.lines.items[0]);
        else
            translate_as_block(unit, &it, before);
    }
    ptx_scope_leave(scope, &it);
    free(before);
    ptx_translation_free(&it);
}

bool can_port_ptx(const struct unit *unit, int token)
{
    struct ptx_table table = ptx_table_make(unit->rules);
    struct asm_statement statement;
    struct ptx_translation it = {.table = &table,
                                 .statement = &statement,
                                 .prefix = "",
                                 .carry = shared_carry,
                                 .is_in_kernel = is_directly_in_kernel(unit, token),
                                 .scope = &(struct ptx_scope){0},
                                 .fault = asm_read(unit, token, &statement)};
    if (!it.fault)
        first_reading(unit, &it);
    bool can = !it.fault && !it.unknown.count;
    ptx_translation_free(&it);
    asm_free(&statement);
    free(table.rows);
    return can;
}

void port_ptx(struct unit *unit)
{
    struct ptx_table table = {0};
    struct ptx_scope scope = {0};
    for (int i = MARGIN; i < unit->end; i++) {
        const struct token *token = &unit->tokens[i];
        if (token->is_frozen || unit->branches[token->branch].is_nvidia_only ||
            !is_inline_ptx(unit, i))
            continue;
        if (!table.rules)
            table = ptx_table_make(unit->rules);
        struct asm_statement statement;
        const char *fault = asm_read(unit, i, &statement);
        if (fault)
            warn(unit, i, "ptx", "inline PTX", fault, by_hand);
        else
            translate(unit, &table, &scope, &statement);
        i = statement.tokens.last > i ? statement.tokens.last : i;
        asm_free(&statement);
    }
    ptx_scope_free(&scope);
    free(table.rows);
}
