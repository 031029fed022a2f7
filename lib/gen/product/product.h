/* Products: the inner instruction, and which work-item holds which result. */
#ifndef GP_GEN_PRODUCT_H
#define GP_GEN_PRODUCT_H

#include "gen/core/emit.h"

extern const struct product gen_fma, gen_mma, gen_wgmma, gen_mfma, gen_wmma, gen_dpas;
extern const struct product *const gen_products[]; /* by enum gp_product */

/* Which lane holds which element of an instruction. Places are expressions of `lane`. */
struct lane_layout {
    /* An operand comes in blocks of `lines` lines, of which a lane holds `words` registers. */
    struct fragment {
        int lines, words;
        const char *x, *k;  /* of its first word; k is counted in words */
        int word_x, word_k; /* from one word to the next */
    } fragments[2];
    struct axis results[2];
    const char *first_result[2];
    const struct spelling *spelling;
};

/*
 * The layout of an instruction that is a built-in function. Lane l holds line l % 16 of each
 * operand, of which it has piece l / 16 % pieces along k, and rows of column l % n of the result.
 */
struct builtin {
    int pieces;
    bool alternates_rows; /* each n lanes take one row in turn, and not a run of rows */
    bool spreads_rows; /* instead, lane l has piece l of each left line, and right line l whole */
    bool is_signed;    /* it takes bytes as signed */
};

/* A matrix instruction, which multiplies m by k with k by n. */
struct instruction {
    enum gp_product product;
    enum instruction_set set;
    enum gp_dtype dtype;
    int m, n, k;
    const struct lane_layout *layout; /* null if it reads the tiles by itself */
    const char *name; /* of a built-in: its call, on the bits of a and b, and the vector c */
    const struct builtin *builtin;
    int cycles; /* that a built-in keeps the matrix unit of one scheduler busy */
};

/* How a vendor's instructions are written in OpenCL C. */
struct spelling {
    /* Elements after each line of a tile, so that a fragment lies in different banks. */
    int (*padding)(const struct side *side);
    /* Fills `part` by block loads, if the side allows them. */
    bool (*load_blocks)(struct gemm *g, int axis, const char *part, const char *k);
    void (*convert)(struct gemm *g, const char *word); /* after it is loaded */
    /* Calls the instruction. `results` has a pointer for each row, the others for each block. */
    void (*call)(struct gemm *g, const char *results, const char *left, const char *right);
};
extern const struct spelling gen_ptx_spelling;

/*
 * The product's instruction for the type or its parts, in one of these sets; null if there is none.
 * Where floats have none, they get that of doubles.
 */
const struct instruction *gen_instruction(enum gp_product product, enum gp_dtype dtype,
                                          unsigned sets);

/* The plan's instruction, with the types of both sides in place of "fp8". */
const char *gen_instruction_name(struct gemm *g);

/* The one way to load and multiply by an instruction with a lane layout. */
void gen_matrix_plan(struct plan *plan);
int gen_matrix_words(const struct plan *plan);
void gen_matrix_begin(struct gemm *g);
void gen_matrix_load(struct gemm *g, const char *buffer, const char *round);
void gen_matrix_multiply(struct gemm *g, const char *buffer);
void gen_matrix_end(struct gemm *g);
/* Adds the products of two arrays of fragments to an array of accumulators. */
void gen_matrix_products(struct gemm *g, const char *acc, const char *left, const char *right);
const char *gen_word_type(const struct gemm *g);
/* Declares lane, slice and member, and where the sub-group's results begin in the tile. */
void gen_place_subgroup(struct gemm *g);
/* Declares `from` at a lane's own place, and gives the offset of what lies x and k past that. */
const char *gen_matrix_at(struct gemm *g, int axis, const char *lane_x, const char *lane_k,
                          const char *x, const char *k);

/* ---- planes.c: what those do for a complex type, or one narrower than the instruction's */

bool gen_has_planes(const struct plan *plan);
int gen_planes_words(const struct plan *plan); /* that they take beyond the accumulators' own */
const char *gen_planes_part_type(struct gemm *g);
void gen_planes_begin(struct gemm *g);
void gen_planes_multiply(struct gemm *g, const char *buffer);
void gen_planes_end(struct gemm *g);

/* One matrix instruction, on fragments as its spelling takes them. */
void gen_mma_call(struct gemm *g, const char *results, const char *left, const char *right);

/* `warp`; if `is_uniform`, from one lane, so that the compiler knows the warp to agree on it. */
void gen_warp_declare(struct gemm *g, bool is_uniform);
void gen_warp_barrier(struct gemm *g);

/* Adds left[i] * right[j] to each accumulator. */
void gen_outer_product(struct gemm *g, const char *left, const char *right);

#endif
