/* PTX's registers, constants and addresses, printed as C++. */
#include "ptx.h"

#include "base/text.h"

#include <ctype.h>

static const char bad_operand[] = "has a malformed operand";

void ptx_skip_blanks(struct span *text)
{
    while (text->start < text->end && isspace((unsigned char)*text->start))
        text->start++;
}

bool ptx_take(struct span *text, char mark)
{
    ptx_skip_blanks(text);
    if (text->start == text->end || *text->start != mark)
        return false;
    text->start++;
    ptx_skip_blanks(text);
    return true;
}

struct span ptx_take_word(struct span *text)
{
    ptx_skip_blanks(text);
    const char *start = text->start, *at = start + (start < text->end && *start == '%');
    bool is_decimal = isdigit((unsigned char)*start) && !isalpha((unsigned char)start[1]);
    while (at < text->end) {
        if (has_prefix(at, "::"))
            at += 2;
        else if (isalnum((unsigned char)*at) || strchr("_$.", *at) ||
                 (is_decimal && strchr("+-", *at) && tolower((unsigned char)at[-1]) == 'e'))
            at++;
        else
            break;
    }
    text->start = at;
    return (struct span){start, at};
}

static bool has_only(struct span word, const char *letters)
{
    return word.start < word.end && word.start + strspn(word.start, letters) >= word.end;
}

bool ptx_is_name(struct span word)
{
    word.start += word.start < word.end && *word.start == '%';
    for (const char *at = word.start; at < word.end; at++)
        if (*at == '.' || *at == ':')
            return false;
    return word.start < word.end && !isdigit((unsigned char)*word.start);
}

/* ---- The table's texts */

void ptx_print_text(FILE *out, struct span text)
{
    for (const char *at = text.start; at < text.end; at++) {
        if (has_prefix(at, "ptx::"))
            fputs("gpuport_", out);
        fputc(*at, out);
    }
}

void ptx_use(struct ptx_translation *it, const struct rule *row)
{
    for (int i = 0; i < it->used_count; i++)
        if (it->used[i] == row)
            return;
    it->used = grow(it->used, it->used_count, sizeof(const struct rule *));
    it->used[it->used_count++] = row;
}

/* ---- Registers */

void ptx_declare(struct ptx_translation *it, struct span text)
{
    /* Blanks between the directive and its type are optional. */
    text.start += strlen(".reg");
    const struct rule *type = ptx_find(it->table, "", ptx_take_word(&text));
    do {
        struct ptx_declaration declaration = {.name = ptx_take_word(&text), .depth = it->depth};
        if (ptx_take(&text, '<')) {
            declaration.count = strtol(ptx_take_word(&text).start, NULL, 10);
            declaration.count = ptx_take(&text, '>') && declaration.count ? declaration.count : -1;
        }
        if (!type || !rule_is(type, "register") || declaration.count < 0 ||
            !ptx_is_name(declaration.name)) {
            it->fault = "declares a register that is malformed, or a vector";
            return;
        }
        if (it->declaration_count == PTX_NAMES) {
            it->fault = "has more than 1024 registers or labels";
            return;
        }
        declaration.type = type->target;
        declaration.number = it->numbered ? it->numbered[it->declaration_count].number : 0;
        it->declarations = grow(it->declarations, it->declaration_count, sizeof declaration);
        it->declarations[it->declaration_count++] = declaration;
    } while (ptx_take(&text, ','));
    ptx_skip_blanks(&text);
    if (text.start < text.end)
        it->fault = "declares a register that is malformed, or a vector";
}

static bool declares(const struct ptx_declaration *declaration, struct span word)
{
    ptrdiff_t length = declaration->name.end - declaration->name.start;
    if (word.end - word.start < length || memcmp(word.start, declaration->name.start, length) != 0)
        return false;
    word.start += length;
    return declaration->count
               ? has_only(word, "0123456789") && strtol(word.start, NULL, 10) < declaration->count
               : word.start == word.end;
}

char *ptx_open_name(const struct ptx_declaration *declaration, struct span word)
{
    word.start += *word.start == '%';
    return cli_format("ptx_%.*s_open%d", SPAN(word), declaration->number);
}

static bool print_open(FILE *out, const struct ptx_declaration *declaration, struct span word)
{
    char *name = ptx_open_name(declaration, word);
    fputs(name, out);
    free(name);
    return true;
}

static bool print_outer(FILE *out, const struct ptx_translation *it, struct span word)
{
    for (int i = it->scope->count - 1; i >= 0; i--) {
        const struct ptx_declaration *declaration = &it->scope->declarations[i];
        if (declaration->depth <= it->scope->depth + it->least_depth && declares(declaration, word))
            return print_open(out, declaration, word);
    }
    return false;
}

/* The variables are all in one scope, so a name that is declared again gets a number. */
static bool print_local(FILE *out, struct ptx_translation *it, struct span word)
{
    int found = -1, earlier = 0;
    for (int i = it->declaration_count - 1; i >= 0; i--) {
        if (!declares(&it->declarations[i], word))
            continue;
        earlier += found >= 0;
        found = found < 0 && !it->declarations[i].is_closed ? i : found;
    }
    if (found < 0)
        return print_outer(out, it, word);
    if (it->declarations[found].number)
        return print_open(out, &it->declarations[found], word);
    char suffix[16] = "";
    if (earlier)
        gp_text_print(suffix, sizeof suffix, "_v%d", earlier + 1);
    bool has_percent = *word.start == '%';
    word.start += has_percent;
    char *variable =
        cli_need(gp_text_format("%s %s%.*s%s%s", it->declarations[found].type, it->prefix,
                                SPAN(word), has_percent ? "_" : "", suffix));
    if (it->variables.count == PTX_NAMES)
        it->fault = "has more than 1024 registers or labels";
    else if (!words_have(&it->variables, variable))
        words_add(&it->variables, variable, SIZE_MAX);
    fputs(strrchr(variable, ' ') + 1, out);
    free(variable);
    return true;
}

/* The operand that %N names, or null. */
static struct asm_operand *find_operand(struct ptx_translation *it, struct span word)
{
    if (*word.start != '%' || !has_only((struct span){word.start + 1, word.end}, "0123456789"))
        return NULL;
    long index = strtol(word.start + 1, NULL, 10);
    if (index >= it->statement->count) {
        it->fault = "names an operand that it does not have";
        return NULL;
    }
    struct asm_operand *operand = &it->statement->operands[index];
    return operand->tied_to < 0 ? operand : &it->statement->operands[operand->tied_to];
}

void ptx_note_unknown(struct ptx_translation *it, struct span word)
{
    if (it->unknown.count < PTX_NAMES)
        words_add(&it->unknown, word.start, word.end - word.start);
}

static void print_destination(FILE *out, struct ptx_translation *it, struct span text)
{
    struct span word = ptx_take_word(&text);
    struct asm_operand *operand = find_operand(it, word);
    ptx_skip_blanks(&text);
    if (text.start < text.end || word.start == word.end || isdigit((unsigned char)*word.start) ||
        (operand && strchr("ni", operand->letter))) {
        it->fault = bad_operand;
    } else if (operand) {
        operand->uses++;
        operand->is_written = true;
        fputs(operand->name, out);
    } else if (span_is(word, "_")) {
        fputs("gpuport_ptx::sink()", out);
    } else if (!print_local(out, it, word)) {
        ptx_note_unknown(it, word);
    }
}

/* ---- Constants and expressions */

/* PTX computes with constants in 64 bits. */
static void print_number(FILE *out, struct ptx_translation *it, struct span word, bool is_alone)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    int base = *word.start == '0' && word.end > word.start + 1 ? tolower(word.start[1]) : 0;
    struct span whole = {word.start, word.end - (word.end[-1] == 'U')};
    struct span digits = {word.start + 2, whole.end};
    char *end;
    if ((base == 'f' || base == 'd') && has_only(digits, hex) &&
        word.end - digits.start == (base == 'f' ? 8 : 16))
        fprintf(out, base == 'f' ? "__uint_as_float(0x%.*s)" : "__longlong_as_double(0x%.*s)",
                SPAN(digits));
    else if (base == 'x'   ? has_only(digits, hex)
             : base == 'b' ? has_only(digits, "01")
                           : has_only(whole, *word.start == '0' ? "01234567" : "0123456789"))
        fprintf(out, "%.*s%s", SPAN(word), is_alone ? "" : "ll");
    else if (has_only(word, "0123456789.eE+-") && !has_only(word, "0123456789") &&
             (gp_text_strtod(word.start, &end), end == word.end))
        fprintf(out, "%.*s", SPAN(word));
    else
        it->fault = bad_operand;
}

static void print_value(FILE *out, struct ptx_translation *it, struct span word, bool is_alone)
{
    struct asm_operand *operand = find_operand(it, word);
    const struct rule *special = ptx_find(it->table, "", word);
    if (operand) {
        operand->uses++;
        fprintf(out, is_alone ? "%s" : "(%s)", operand->name);
    } else if (isdigit((unsigned char)*word.start)) {
        print_number(out, it, word, is_alone);
    } else if (print_local(out, it, word)) {
        return;
    } else if (special && special->target && rule_is(special, "special_register")) {
        ptx_print_text(out, (struct span){special->target, strchr(special->target, '\0')});
        ptx_use(it, special);
    } else {
        ptx_note_unknown(it, word);
    }
}

static bool print_operator(FILE *out, struct span *text)
{
    static const char *const operators[] = {"<<", ">>", "+", "-", "*", "/", "&", "|", "^"};
    for (size_t i = 0; i < GP_COUNT(operators); i++) {
        if (text->start < text->end && has_prefix(text->start, operators[i])) {
            fprintf(out, " %s ", operators[i]);
            text->start += strlen(operators[i]);
            return true;
        }
    }
    return false;
}

void ptx_print_source(FILE *out, struct ptx_translation *it, struct span text)
{
    struct span rest = text;
    bool is_negative = ptx_take(&rest, '-');
    struct span word = ptx_take_word(&rest);
    ptx_skip_blanks(&rest);
    bool is_alone = rest.start == rest.end && (!is_negative || has_only(word, "0123456789"));
    int depth = 0;
    do {
        for (ptx_skip_blanks(&text); text.start < text.end && strchr("(-~!", *text.start);
             ptx_skip_blanks(&text)) {
            depth += *text.start == '(';
            fputc(*text.start++, out);
            fputs(text.start[-1] == '-' && *text.start == '-' ? " " : "", out);
        }
        word = ptx_take_word(&text);
        if (word.start == word.end) {
            it->fault = bad_operand;
            return;
        }
        print_value(out, it, word, is_alone);
        for (; depth > 0 && ptx_take(&text, ')'); depth--)
            fputc(')', out);
        ptx_skip_blanks(&text);
    } while (print_operator(out, &text));
    if (depth || text.start < text.end)
        it->fault = bad_operand;
}

/* The base may be a pointer, and the offset counts bytes. */
static void print_address(FILE *out, struct ptx_translation *it, struct span text)
{
    struct span base = ptx_take_word(&text);
    ptx_skip_blanks(&text);
    if (text.start == text.end) {
        ptx_print_source(out, it, base);
        return;
    }
    if (!ptx_take(&text, '+') && *text.start != '-')
        it->fault = bad_operand;
    fputs("gpuport_ptx::offset(", out);
    ptx_print_source(out, it, base);
    fputs(", ", out);
    ptx_print_source(out, it, text);
    fputc(')', out);
}

void ptx_print_argument(FILE *out, struct ptx_translation *it, const struct ptx_argument *argument)
{
    for (int i = 0; i < argument->count; i++) {
        fputs(i ? ", " : "", out);
        if (argument->shape == '[')
            print_address(out, it, argument->elements[i]);
        else if (argument->letter == 'd')
            print_destination(out, it, argument->elements[i]);
        else
            ptx_print_source(out, it, argument->elements[i]);
    }
}
