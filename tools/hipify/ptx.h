/* Inline PTX, from an asm statement to C++. See gpuport-ptx(7). */
#ifndef HIPIFY_PTX_H
#define HIPIFY_PTX_H

#include "unit.h"

/* Generated kernels of some thousand instructions stay below these. */
enum { PTX_BYTES = 256 << 10, PTX_NAMES = 1024, PTX_OPERANDS = 256 };

/* Part of a text, not terminated. */
struct span {
    const char *start, *end;
};

/* The two arguments that "%.*s" takes. */
#define SPAN(span) (int)((span).end - (span).start), (span).start

static inline bool span_is(struct span span, const char *text)
{
    size_t length = (size_t)(span.end - span.start);
    return strlen(text) == length && memcmp(span.start, text, length) == 0;
}

/* ---- The asm statement (ptx_asm.c) */

struct asm_operand {
    int constraint; /* its token */
    struct range expression;
    char letter; /* of the constraint; that of its output for an input that is tied to one */
    bool is_output, is_input;
    int tied_to; /* the output that shares an input's register, or -1 */

    int uses;
    bool is_written;
    char *name; /* what stands for it in C++ */
};

struct asm_statement {
    struct range tokens; /* up to the closing parenthesis */
    char *text;          /* the strings joined, without escapes and comments */
    struct asm_operand *operands;
    int count;
};

/* Null if the statement was read, and otherwise why not. Either way, call asm_free. */
const char *asm_read(const struct unit *unit, int token, struct asm_statement *statement);
void asm_free(struct asm_statement *statement);

/* ---- The table of instructions (ptx_table.c) */

enum { PTX_GROUPS = 16, PTX_ARGUMENTS = 8, PTX_ELEMENTS = 8 };

/* An instruction's operand: a value, {a, vector}, a|pair or an [address]. */
struct ptx_argument {
    char shape; /* the { | or [, or 0 */
    struct span elements[PTX_ELEMENTS];
    int count;
    char letter; /* its name in the row that matches */
};

struct ptx_instruction {
    struct span name; /* the opcode with its modifiers and types */
    struct ptx_argument arguments[PTX_ARGUMENTS];
    int count;
    struct span words[PTX_GROUPS]; /* the opcode, then the word that each group of the row took */
};

struct ptx_table {
    const struct rules *rules;
    const struct rule **rows;
    int count;
};

/* The caller frees `rows`. */
struct ptx_table ptx_table_make(const struct rules *rules);

/* The rule whose key is "ptx ", `before` and `word`, or null. */
const struct rule *ptx_find(const struct ptx_table *table, const char *before, struct span word);

/* The first row that fits, or null. Fills in the instruction's `words` and `letter`s. */
const struct rule *ptx_match(const struct ptx_table *table, struct ptx_instruction *instruction);

/* Whether a row fits the name, whatever the operands. */
bool ptx_knows(const struct ptx_table *table, struct span name);

/* ---- Registers and values (ptx_values.c), and statements (ptx_statements.c) */

/* `.reg .b32 name` or, with a count, `.reg .b32 name<count>`. */
struct ptx_declaration {
    struct span name;
    const char *type;
    long count;
    int depth; /* of braces */
    bool is_closed;
    int number,
        last; /* if it outlives its asm statement: which it is, and the last token to see it */
};

/* The registers that earlier asm statements have left open. It owns their names. */
struct ptx_scope {
    struct ptx_declaration *declarations;
    int count, depth, numbers;
    int last; /* the last token at which a brace may still be open */
};

/* One reading of an asm statement's text. */
struct ptx_translation {
    const struct ptx_table *table;
    struct asm_statement *statement;
    const char *prefix; /* of the variables and labels that the C++ declares */
    const char *carry;
    bool is_in_kernel;
    const struct ptx_scope *scope;
    const struct ptx_declaration *numbered; /* the first reading's declarations, in the second */

    struct ptx_declaration *declarations;
    int declaration_count;
    int depth, least_depth; /* of braces, from the statement's start */
    bool has_braces;
    struct words variables; /* "TYPE NAME", for the registers that are used */
    struct words labels, jumps, lines;
    const struct rule **used; /* the rows that gave the lines */
    int used_count;
    bool reads_earlier_carry, has_carry, leaves_carry;

    const char *fault;    /* why the text is malformed, or null */
    struct words unknown; /* instructions and registers that have no translation */
};

/* Takes the name or number at the start of `text`, which is empty if there is none. */
struct span ptx_take_word(struct span *text);
void ptx_skip_blanks(struct span *text);

/* Takes `mark`, and the blanks around it, if it is there. */
bool ptx_take(struct span *text, char mark);

/* Whether the word can name a register or a label. */
bool ptx_is_name(struct span word);

void ptx_note_unknown(struct ptx_translation *it, struct span word);
void ptx_declare(struct ptx_translation *it, struct span text);

/* The name of an open register's variable, which the caller frees. */
char *ptx_open_name(const struct ptx_declaration *declaration, struct span word);

/* Prints a text of the table, in which ptx:: stands for gpuport_ptx::. */
void ptx_print_text(FILE *out, struct span text);
void ptx_use(struct ptx_translation *it, const struct rule *row);

void ptx_print_source(FILE *out, struct ptx_translation *it, struct span text);
void ptx_print_argument(FILE *out, struct ptx_translation *it, const struct ptx_argument *argument);

/* ---- Registers that several asm statements share (ptx_scope.c) */

/* Forgets those that the statement at this token cannot see. */
void ptx_scope_enter(struct ptx_scope *scope, int token);

/* Numbers the registers that `it` leaves open. Returns their declarations in C++, to be freed. */
char *ptx_scope_open(struct ptx_scope *scope, const struct unit *unit, struct ptx_translation *it);

/* Takes over what `it` has opened and closed. */
void ptx_scope_leave(struct ptx_scope *scope, const struct ptx_translation *it);
void ptx_scope_free(struct ptx_scope *scope);

/* ---- The whole text */

/* Fills in the second and third parts of `it`. */
void ptx_translate(struct ptx_translation *it);
void ptx_translation_free(struct ptx_translation *it);

#endif
