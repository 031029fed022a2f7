/* One file being ported: its tokens, and the edits and warnings that the passes make. */
#ifndef HIPIFY_UNIT_H
#define HIPIFY_UNIT_H

#include "stats.h"

#include <clang-c/Index.h>
#include <stdio.h>
#include <string.h>

/* A BREAK has no text. One ends each directive, and several stand at each end of the file. */
enum token_kind { BREAK, NAME, KEYWORD, LITERAL, PUNCTUATION };
enum { MARGIN = 4 }; /* how far a pass may look beside any token */

/* Tokens refer to each other by index, and 0 is none. Comments are not tokens. */
struct token {
    const char *text; /* without line splices, and not terminated */
    const struct rule *rule;
    int length;
    int start, end; /* bytes of the source */
    int partner;    /* the other bracket of a pair */
    int parent;     /* the open bracket around the token; a directive's are its own */
    int directive;  /* the # that begins the token's directive */
    int branch;
    int edit, affix;
    uint8_t kind;
    bool is_frozen; /* to be left as it is, with no warning */
    bool is_cast;   /* a handle that the port turns into something to compute with */
};

/* The text under one #if, #elif or #else. Branch 0 is the file. */
struct branch {
    int parent, previous, next; /* the last two within one #if ... #endif */
    int first, last;            /* the # of its directive, and of the one that ends it */
    bool is_guard;              /* an include guard, which is no condition */
    bool is_frozen;
    bool is_nvidia_only; /* never compiled for an AMD GPU */
};

/* Replaces the tokens from the one that holds the edit up to `last`. */
struct edit {
    int start, end, last;
    char *text;
};

/* Texts before and after a token, which outlast an edit that begins or ends with it. */
struct affix {
    char *before, *after;
};

struct warning {
    int offset, order;
    const char *kind;
    char *name, *reason, *remedy;
};

/* The tokens from `first` up to and including `last`. */
struct range {
    int first, last;
};

struct clang {
    CXIndex index;
    CXTranslationUnit lexed;  /* the last file that was read for its tokens, or null */
    CXTranslationUnit parsed; /* the last that was parsed, or null */
    struct outline *outlines; /* of the headers that those included */
    struct symbol *symbols;   /* the names in all of them */
    int parse_count;
};

struct unit {
    const struct options *options;
    const struct rules *rules;
    struct clang *clang;
    struct own_header **own_headers; /* those read so far in this run */
    int depth;                       /* of includes, where this is such a header */
    const char *path;
    const char *compat_path; /* from the port to the compatibility headers, or null */
    FILE *kept_names;        /* the table of --keep-cuda, or null */
    const char *source;
    int size;

    struct token *tokens;
    int end; /* the first token is MARGIN, and this is the one past the last */
    struct branch *branches;
    int branch_count;
    struct words spellings; /* of tokens that a splice interrupts */
    struct ast *ast;        /* null until a pass asks for it */

    int capability; /* as __CUDA_ARCH__ gives it */

    bool has_device_code, has_kernels, is_hip;
    struct words own_names;              /* the user's, at file scope, that also have a rule */
    struct words mentioned, unmentioned; /* answers for rules that have a `with` */
    struct words needs;                  /* headers that the port must include */
    struct words compat_files;           /* the compatibility headers that it does include */

    struct edit *edits; /* from 1 */
    int edit_count;
    struct affix *affixes; /* from 1 */
    int affix_count;
    struct edit insertion;
    struct warning *warnings;
    int warning_count;
    struct stats stats;
};

/* ---- Tokens (tokens.c, syntax.c) */

/* For a real system, clang would look for its compilers anew for each file. */
#define BARE_TARGET "--target=wasm64", "-nostdinc"

/* Time and memory stay bounded. Beyond the first, a file is not parsed; at the second, not read. */
enum { MOST_PARSED = 1 << 19, MOST_TOKENS = 30 * 1000 * 1000 };

/* False if libclang cannot read the source, or `end` has reached MOST_TOKENS. */
bool unit_tokenize(struct unit *unit);
void unit_free(struct unit *unit);

/* Makes room for one more item in an array that has only ever grown by this function. */
void *grow(void *items, int count, size_t size);

static inline bool is(const struct unit *unit, int token, const char *text)
{
    const struct token *it = &unit->tokens[token];
    return (size_t)it->length == strlen(text) && memcmp(it->text, text, strlen(text)) == 0;
}

/* Whether the token is one of the blank-separated `words`. */
bool is_any(const struct unit *unit, int token, const char *words);

/* Whether the rules give the token's text that trait. */
bool has_trait(const struct unit *unit, int token, const char *trait);
bool begins_with(const struct unit *unit, int token, const char *prefix);
bool is_same(const struct unit *unit, int a, int b);

/* Whether the token lies in a directive that one of `words` names. */
bool in_directive(const struct unit *unit, int token, const char *words);
bool in_condition(const struct unit *unit, int token);

/* The first token of the range that is one of `words`, or 0. */
int find_any(const struct unit *unit, struct range range, const char *words);

/* The BREAK that ends the directive in which the token lies. */
int directive_end(const struct unit *unit, int token);

/* The value of an integer literal, or -1. */
int64_t integer_value(const struct unit *unit, int token);

/* The token's text, which the caller frees. */
char *spell(const struct unit *unit, int token);

enum { MOST_ARGUMENTS = 64 };

/* Splits what lies between two tokens at its commas. -1 if a directive or too many are there. */
int split_arguments(const struct unit *unit, int open, int close,
                    struct range arguments[MOST_ARGUMENTS]);

/* The same for the call of the function that `name` names; -1 also if there is no call. */
int call_arguments(const struct unit *unit, int name, struct range arguments[MOST_ARGUMENTS]);

/* The < that the closing > or >> of a template's arguments belongs to, or 0. */
int template_start(const struct unit *unit, int close);

/* The token that closes the template's arguments after this <, or 0. */
int template_close(const struct unit *unit, int open);

/* The first token of the operand that ends at `last`: a::b<c>, p->v[i], (*pointer), a##b; or 0. */
int operand_start(const struct unit *unit, int last);

/* What precedes the body of the function around a token. Its `first` is 0 outside of any. */
struct range function_head(const struct unit *unit, int token);

/* ---- Edits and warnings (edits.c) */

/* Replaces tokens, and any earlier edit among them. Returns the edit, whose bytes may be widened.
 */
struct edit *replace(struct unit *unit, struct range range, const char *format, ...)
    GP_PRINTF(3, 4);

/* Puts texts around the range, outside those that it has. Edits within it may still follow. */
void surround(struct unit *unit, struct range range, const char *before, const char *after);

/* Whether a text has been put before the token. */
bool is_surrounded(const struct unit *unit, int token);

/* Removes a token and the blanks after it. */
void drop_token(struct unit *unit, int token);

/* Prints the source of the range, with its edits. */
void render(FILE *out, const struct unit *unit, struct range range);

/* The same as a text, which the caller frees. */
char *rendered(const struct unit *unit, struct range range);

/* Prints what lies between a token and the next. */
void render_gap(FILE *out, const struct unit *unit, int token);

/* A `header` that begins with # is a whole line. */
void need_header(struct unit *unit, const char *header);

/* The line reads "'NAME' REASON; REMEDY". A null `name` is the token's text. */
void warn(struct unit *unit, int token, const char *kind, const char *name, const char *reason,
          const char *remedy);

/* Counts the token as a reference to `rule`. */
void count_reference(struct unit *unit, int token, const struct rule *rule, enum side side);

/* The ported text, which the caller frees. Completes the statistics. */
char *apply_edits(struct unit *unit, size_t *size);

/* ---- The passes, in their order */

void freeze_ported_branches(struct unit *unit);
void find_rules(struct unit *unit);
void spare_included_names(struct unit *unit);
void spare_own_names(struct unit *unit);
void find_member_rules(struct unit *unit);
void choose_capability(struct unit *unit);
void port_conditions(struct unit *unit);
void port_names(struct unit *unit);
void check_lanes(struct unit *unit);
void check_limits(struct unit *unit);
void port_device_queries(struct unit *unit);
void port_overloads(struct unit *unit);
void check_arithmetic(struct unit *unit);
void port_vectors(struct unit *unit);
void port_handles(struct unit *unit);
void mend_refusals(struct unit *unit);
void port_calls(struct unit *unit);
void port_dialect(struct unit *unit);
void port_ptx(struct unit *unit);
void check_hazards(struct unit *unit);
void port_includes(struct unit *unit);

/* shim.c: whether a shim of the project's covers the file. Then all but what it lacks is frozen. */
bool freeze_covered(struct unit *unit);
void shims_free(void);

/* keep.c: the last pass of --keep-cuda, and its table, which a file with a shim does without. */
void keep_cuda(struct unit *unit);
bool keeps_names(const struct unit *unit);
void keep_row(const struct unit *unit, const char *kind, const char *cuda, const char *hip);

const char *line_ending(const struct unit *unit);

/* What port_calls tries at each token, from the last, so that inner calls are done first. */
void port_launch(struct unit *unit, int token);
bool port_full_shuffle(struct unit *unit, int token);

/* Whether the file is seen to be written for nvcc, and not for the host's compiler. */
bool is_for_nvcc(const struct unit *unit);

/* Whether a header of plain C++ calls min, max or rsqrt, which nvcc would supply for any type. */
bool leaves_overloads_to_includer(const struct unit *header);

/* As a template, a function yields to a plain one with the same parameters, and still exists. */
bool make_yield(struct unit *unit, int name);

/* Warns of a name or header that has no target, or has one with a caveat. */
void warn_of_rule(struct unit *unit, int token, const char *name, const struct rule *rule);

/* Warns of a size of shared memory that is too large; with `is_raised`, also if it is unknown. */
void check_shared_size(struct unit *unit, struct range size, bool is_raised);

/* Reads the tokens of a header of the user's. Close it even if that fails. */
bool header_open(struct unit *header, const struct unit *includer, const char *path);
void header_close(struct unit *header);

void own_headers_free(struct own_header *headers);
void outlines_free(struct clang *clang);

/* The real path of a header that is the user's and not the toolkit's, or null. The caller frees it.
 */
char *locate_own_header(const struct unit *unit, const char *name, int length, bool is_quoted);

/* Whether the statement at this `asm` holds PTX. */
bool is_inline_ptx(const struct unit *unit, int token);

/* Whether all of that PTX has a translation. */
bool can_port_ptx(const struct unit *unit, int token);

#endif
