/*
 * The product of family skinny: mma.sync on left fragments that were loaded as they lie in memory.
 * Four lanes take a "piece" of 64 bytes from a row. k may come in any order that both sides agree
 * on, so a lane's 16 bytes serve as its share of one to four rounds of 32 values.
 *
 * With two columns the product is "folded". Each pair of the fragment's eight columns then holds
 * another chunk of k, so that one fragment of the right side serves four chunks. Rows of the left
 * fragment hold adjacent pieces in turn, and a lane keeps only the sums whose two sides match.
 */
#ifndef GP_GEN_SKINNY_H
#define GP_GEN_SKINNY_H

#include "gen/product/unpack.h"

enum { PIECE_BYTES = 64, FOLDED_COLUMNS = 2, FOLDED_CHUNKS = 4 };

/* A warp's share of one step. */
struct skinny {
    bool is_folded, is_coded, has_groups;
    int bits;                       /* of a value of the left side */
    int depth, piece_depth;         /* in values of k */
    int piece_rounds, chunk_rounds; /* a chunk is summed before it is scaled */
    int pieces, chunks;             /* that a lane has of each of its lines */
    int runs;                       /* of 8 values, that a lane has of each of its columns */
    int block_rows, blocks;         /* of the left side; a lane has two lines of each block */
    int column_blocks;
    int scales; /* that a lane loads */
};
struct skinny gen_skinny_of(const struct plan *plan);

/* Where a lane's shares lie: rows and columns in the tile, and k in the warp's part of the step. */
const char *gen_skinny_row(struct gemm *g, const char *line);
const char *gen_skinny_column(struct gemm *g, const char *block);
const char *gen_skinny_piece_k(struct gemm *g, const char *piece);
const char *gen_skinny_run_k(struct gemm *g, const char *run);

/* Registers hold the scales of a step as they are stored, so that nothing waits for them yet. A
 * masked load stops at the variable `rest`. */
void gen_skinny_declare_scales(struct gemm *g);
void gen_skinny_load_scales(struct gemm *g, const char *first_k, bool is_masked);

/* Turns runs[column block][run] and the held scales into what gen_skinny_multiply reads. */
void gen_skinny_prepare(struct gemm *g);
/* Each multiplies the block i. `codes` has the words of its two lines; if folded, of all lines. */
void gen_skinny_multiply(struct gemm *g);
void gen_skinny_multiply_folded(struct gemm *g);

#endif
