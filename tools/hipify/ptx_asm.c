/* Reads an asm statement: whose assembly it is, its text and its operands. */
#include "ptx.h"

#include "base/text.h"

#include <ctype.h>

static const char by_macros[] = "is built by macros", malformed[] = "is malformed";

/* The parenthesis after asm and its qualifiers, or 0. */
static int asm_open(const struct unit *unit, int token)
{
    if (unit->tokens[token].kind == PUNCTUATION || !is_any(unit, token, "asm __asm __asm__"))
        return 0;
    int open = token + 1;
    while (open < token + 3 && is_any(unit, open, "volatile __volatile__ __volatile inline"))
        open++;
    return is(unit, open, "(") && !is(unit, token - 1, "define") ? open : 0;
}

static bool is_string(const struct unit *unit, int token)
{
    return begins_with(unit, token, "\"") || begins_with(unit, token, "R\"");
}

/* PTX names types in its instructions, as in add.s32; a CPU's assembly does not. */
static bool reads_like_ptx(const struct token *text)
{
    static const char *const marks[] = {
        ".u8",    ".u16",           ".u32",  ".u64", ".s8",   ".s16",    ".s32",    ".s64",
        ".b8",    ".b16",           ".b32",  ".b64", ".f16",  ".f32",    ".f64",    ".pred",
        ".sync",  ".async",         ".cta",  ".gpu", "trap;", "membar.", ".global", "exit;",
        "brkpt;", "griddepcontrol", ".bf16", ".sys"};
    for (size_t i = 0; i < GP_COUNT(marks); i++)
        if (memmem(text->text, text->length, marks[i], strlen(marks[i])))
            return true;
    return false;
}

/* Its instructions begin with their unit's name, and its constraints name its two register files.
 */
static bool reads_like_amds(const struct unit *unit, int token)
{
    static const char *const marks[] = {"v_",      "s_",       "ds_",    "flat_", "buffer_",
                                        "global_", "scratch_", "image_", "v\"",   "s\""};
    const char *text = unit->tokens[token].text + 1;
    while (strchr(" \t=+&", *text) ? *text : *text == '\\' && text[1])
        text += *text == '\\' ? 2 : 1;
    for (size_t i = 0; i < GP_COUNT(marks); i++)
        if (has_prefix(text, marks[i]))
            return true;
    return false;
}

/* A CPU's instructions can name types too, as NEON's vadd.s32 does, but no row fits those. */
static bool has_known_instruction(const struct unit *unit, int token)
{
    struct ptx_table table = ptx_table_make(unit->rules);
    struct asm_statement statement;
    bool is_known = false;
    asm_read(unit, token, &statement);
    for (const char *at = statement.text; at && *at && !is_known && at < statement.text + 1024;) {
        struct span text = {at, strchr(at, '\0')}, word = ptx_take_word(&text);
        const char *dot = memchr(word.start, '.', word.end - word.start);
        is_known = dot && (ptx_knows(&table, word) ||
                           ptx_find(&table, "", (struct span){word.start, dot}));
        at = word.end + (word.start == word.end && *word.end);
    }
    asm_free(&statement);
    free(table.rows);
    return is_known;
}

bool is_inline_ptx(const struct unit *unit, int token)
{
    int open = asm_open(unit, token);
    bool is_amds = false, has_operands = false;
    if (!open)
        return false;
    for (int i = open + 1; i < unit->tokens[open].partner; i++) {
        if (is_string(unit, i) && reads_like_ptx(&unit->tokens[i]))
            return is_for_nvcc(unit) || has_known_instruction(unit, token);
        is_amds |= is_string(unit, i) && reads_like_amds(unit, i);
        has_operands |= is(unit, i, "(");
        i = unit->tokens[i].partner > i ? unit->tokens[i].partner : i;
    }
    if (is_amds || unit->is_hip || (is(unit, open + 1, "\"\"") && !has_operands))
        return false;
    /* With no sign of either, it is PTX if only a GPU can run it. */
    struct range head = function_head(unit, token);
    if (is_string(unit, open + 1) && find_any(unit, head, "__host__"))
        return false;
    return find_any(unit, head, "__global__ __device__") ||
           (unit->has_device_code && unit->tokens[token].directive && !is_string(unit, open + 1));
}

static void print_string(FILE *out, const struct token *token)
{
    const char *at = token->text + 1, *end = token->text + token->length - 1;
    if (token->text[0] == 'R') {
        const char *open = memchr(at, '(', end - at);
        if (open && end - (open - at) > open)
            fwrite(open + 1, 1, end - (open - at) - open - 1, out);
        return;
    }
    for (; at < end; at++) {
        if (*at != '\\')
            fputc(*at, out);
        else if (*++at == '\r' || *at == '\n')
            at += at[0] == '\r' && at[1] == '\n';
        else
            fputc(*at == 'n' ? '\n' : strchr("tr", *at) ? ' ' : '\\', out);
    }
}

/* Blanks out comments, and the %= that makes a label unique. */
static void clean_text(char *text)
{
    for (char *at = text; *at; at++) {
        const char *close = has_prefix(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (has_prefix(at, "//"))
            memset(at, ' ', strcspn(at, "\r\n"));
        else if (close)
            memset(at, ' ', close + 2 - at);
        else if (has_prefix(at, "/*"))
            return;
        else if (has_prefix(at, "%="))
            memset(at, '_', 2);
        else if (has_prefix(at, "%%"))
            *at++ = ' ';
    }
}

/* "=r"(x). False if that is not what stands at `token`. */
static bool read_operand(const struct unit *unit, int token, struct asm_statement *statement,
                         bool is_output)
{
    int close = unit->tokens[token + 1].partner;
    if (!begins_with(unit, token, "\"") || !is(unit, token + 1, "(") || close <= token + 2)
        return false;
    const char *text = unit->tokens[token].text + 1, *letter = text + strspn(text, "=+&");
    struct asm_operand operand = {.constraint = token,
                                  .expression = {token + 2, close - 1},
                                  .letter = *letter,
                                  .is_output = is_output,
                                  .is_input = !is_output || *text == '+',
                                  .tied_to = -1};
    if (isdigit((unsigned char)*letter)) {
        long output = strtol(letter, NULL, 10);
        if (output >= statement->count || !statement->operands[output].is_output)
            return false;
        operand.tied_to = (int)output;
        operand.letter = statement->operands[output].letter;
    } else if (!strchr(is_output ? "hrlfd" : "hrlfdni", *letter) || letter[1] != '"') {
        return false;
    }
    statement->operands = grow(statement->operands, statement->count, sizeof operand);
    statement->operands[statement->count++] = operand;
    return is_output == (*text == '=' || *text == '+');
}

static const char *read_operands(const struct unit *unit, int token,
                                 struct asm_statement *statement)
{
    enum { OUTPUTS = 1, CLOBBERS = 3 };
    int section = 0;
    for (int i = token; i < statement->tokens.last; i++) {
        if (is_any(unit, i, ": ::"))
            section += unit->tokens[i].length;
        else if (statement->count == PTX_OPERANDS)
            return "has too many operands";
        else if (section && (is(unit, i, ",") || (section == CLOBBERS && is_string(unit, i))))
            continue;
        else if (section && read_operand(unit, i, statement, section == OUTPUTS))
            i = unit->tokens[i + 1].partner;
        else
            return unit->tokens[i].kind == NAME || is(unit, i, "#") || is(unit, i, "\"C\"")
                       ? by_macros
                       : malformed;
    }
    return NULL;
}

const char *asm_read(const struct unit *unit, int token, struct asm_statement *statement)
{
    int open = asm_open(unit, token), at = open + 1;
    size_t size;
    *statement = (struct asm_statement){.tokens = {token, unit->tokens[open].partner}};
    if (statement->tokens.last < open)
        return malformed;
    for (int i = token; i <= statement->tokens.last; i++)
        if (unit->tokens[i].directive != unit->tokens[token].directive)
            return by_macros;
    FILE *out = cli_need(open_memstream(&statement->text, &size));
    for (; is_string(unit, at); at++)
        print_string(out, &unit->tokens[at]);
    close_text(out);
    if (size > PTX_BYTES)
        return "is longer than 256 KiB";
    clean_text(statement->text);
    return read_operands(unit, at, statement);
}

void asm_free(struct asm_statement *statement)
{
    for (int i = 0; i < statement->count; i++)
        free(statement->operands[i].name);
    free(statement->operands);
    free(statement->text);
}
