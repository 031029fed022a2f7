/*
 * The parts that print a kernel from a plan. Every `const char *` position or index here is the
 * text of an index expression, without its $(). Texts live as long as the source.
 */
#ifndef GP_GEN_PARTS_H
#define GP_GEN_PARTS_H

#include "gen/plan.h"
#include "ir/source.h"

enum { MOST_ARGUMENTS = 64 };

struct gemm {
    struct gp_source *out;
    struct plan plan;
    struct gp_kernel_options options;
    bool has_alpha, reads_c, has_beta;
    /* What the header comment says, and the arguments that every kernel of the file takes. */
    const char *recipe;
    struct argument {
        const char *type, *name;
        int64_t least, most; /* equal, unless it is a number for index expressions */
    } arguments[MOST_ARGUMENTS];
    int argument_count;
    const char *scratch; /* the formula of the bytes that are taken so far; null for none */
};

#define text(g, ...) gp_text((g)->out, __VA_ARGS__)

/* "row" and "column", which begin the names of each axis's variables. */
extern const char *const gen_axis_names[2];

/* ---- header.c: the comment that says how to launch the file, and the kernels' signature */

void gen_header_begin(struct gemm *g);
void gen_header_end(struct gemm *g, FILE *stream);
void gen_recipe(struct gemm *g, const char *format, ...) GP_PRINTF(2, 3);
void gen_argument(struct gemm *g, const char *type, const char *name);
/* An argument for index expressions, which the launcher knows by its name. */
void gen_number(struct gemm *g, const char *name, int64_t least, int64_t most);
/* A number that the host works out, and passes on if `least` is not negative. */
void gen_formula(struct gemm *g, const char *name, int64_t least, const char *format, ...)
    GP_PRINTF(4, 5);
/* Sets aside scratch, whose offset in bytes the argument `name` gives. */
void gen_scratch(struct gemm *g, const char *name, const char *bytes);
/* Opens a kernel, with the variable `thread`. They are launched in the order of these calls. */
void gen_kernel(struct gemm *g, const char *name, const char *groups, int group_size);
int64_t gen_most_index(const struct gemm *g);
/*
 * For gp_kernel_can_idle: a return, or the condition for all work. Kernels with barriers need the
 * latter, since PoCL miscompiles a return before a barrier.
 */
void gen_return_if_idle(struct gemm *g);
const char *gen_busy(struct gemm *g);

/* ---- element.c: types. A raw vector is as memory holds it; a decoded one is of the sums' type */

const char *gen_raw_type(struct gemm *g, enum gp_dtype dtype, int width);
const char *gen_sum_type(struct gemm *g, int width);
const char *gen_lane(struct gemm *g, const char *vector, int width, int lane);
const char *gen_decode(struct gemm *g, enum gp_dtype dtype, int width, const char *raw);
const char *gen_encode(struct gemm *g, enum gp_dtype dtype, int width, const char *value);
/* An operand's value, with its zero point and conjugation; and the raw vector that gives zero. */
const char *gen_operand_value(struct gemm *g, const struct side *side, int width, const char *raw);
const char *gen_blank(struct gemm *g, const struct side *side, int width);
/* scalar * vector, and scalar * vector + sum. */
const char *gen_times(struct gemm *g, const char *scalar, int width, const char *vector);
/* The same for alpha or beta, which multiplies as a real number if it is one. */
const char *gen_scaled(struct gemm *g, const char *scalar, int width, const char *vector);
const char *gen_multiply_add(struct gemm *g, const char *scalar, int width, const char *vector,
                             const char *sum);
enum gp_dtype gen_sum_dtype(const struct gemm *g);
int gen_most_lanes(const struct plan *plan);

struct memory {
    const char *space, *pointer;
    enum gp_dtype dtype;
    int align;            /* wider accesses may lie at any element */
    bool has_differences; /* as indexes, whose terms alone would lead past its end */
};
const char *gen_load(struct gemm *g, const struct memory *memory, const char *index, int width);
void gen_store(struct gemm *g, const struct memory *memory, const char *index, int width,
               const char *raw);
/* The elements "BEFORE[$(index + lane)]AFTER" as one vector, and the reverse. */
const char *gen_gather(struct gemm *g, const char *before, const char *index, const char *after,
                       int width);
void gen_scatter(struct gemm *g, const char *before, const char *index, const char *after,
                 int width, const char *value);

/* ---- view.c: where element (x, k) of a side lies, and element (row, column) of C */

void gen_view_declare(struct gemm *g, const struct side *side);
/* Declares the pointer of a view to the batch item `item`. */
void gen_view_open(struct gemm *g, const struct side *side, const struct view *view, bool writes);
struct memory gen_view_memory(struct gemm *g, const struct side *side, const struct view *view);
const char *gen_view_index(struct gemm *g, const struct side *side, const struct view *view,
                           const char *x, const char *k);
/* Whether the element is in memory. Where it is not, it counts as zero. */
const char *gen_view_mask(struct gemm *g, const struct side *side, const struct view *view,
                          const char *x, const char *k);
/* x, or another place if a vector there would lie past the edge: such results are not stored. */
const char *gen_view_clamp(struct gemm *g, const struct side *side, const char *x, int width);
/* The decoded vector at (x, k), as the product reads it. */
const char *gen_view_value(struct gemm *g, const struct side *side, const char *x, const char *k,
                           int width);
const char *gen_view_ld(struct gemm *g, const struct side *side);
const char *gen_result_index(struct gemm *g, const char *const position[2]);

/* Declares the pointer `c` to the batch item `item`. */
void gen_result_open(struct gemm *g);

/* ---- general.c: factors and triangles that the arguments describe */

struct spot;
void gen_general_declare(struct gemm *g);
/* Whether it has the argument a_is_b, with which B's copy serves for A too. */
bool gen_may_share_copy(const struct plan *plan);
const char *gen_general_element(struct gemm *g, const struct side *side, const char *x,
                                const char *k);
/* Whether the elements around (x, k) are read best along k. */
const char *gen_general_runs_along_k(struct gemm *g, const struct side *side, const char *x,
                                     const char *k);
/* For the grid: the formula of a band's height; row_tile and column_tile, from row_turn and
 * column_turn; step_begin and k_end, from part_begin and part_end. */
const char *gen_general_band(struct gemm *g);
void gen_general_order(struct gemm *g);
void gen_general_depth(struct gemm *g);
/* Whether all of a spot is in C's triangle; a value there, made real on a Hermitian diagonal. */
const char *gen_triangle_holds(struct gemm *g, const struct spot *spot);
const char *gen_real_diagonal(struct gemm *g, const struct spot *spot, const char *value);

/* ---- mirror.c: a symmetric matrix in place */

/* Where the stored one of (x, k) and (k, x) lies, and the value of (x, k) from what is there. */
const char *gen_mirror_index(struct gemm *g, const struct side *side, const char *x, const char *k);
const char *gen_mirror_value(struct gemm *g, const char *x, const char *k, const char *stored);

struct step {
    const char *k; /* the first of `depth` values of k, which the whole group takes */
    int depth;
    bool is_ragged; /* some may be past k_end */
};
/* Has `read` print a step's loads, once for each way that the side can lie there. */
void gen_read_step(struct gemm *g, int axis, const struct step *step,
                   void (*read)(struct gemm *, int axis, const struct side *, const struct step *));

/* ---- solve.c */

void gen_solve_declare(struct gemm *g);
/* A pointer to the first unsolved row of B's copy. */
const char *gen_solve_rows(struct gemm *g);
/* `value`, times alpha if this is the time for it: before the solve, or after. */
const char *gen_solve_scaled(struct gemm *g, bool is_last, const char *value);
void gen_solve_kernel(struct gemm *g);

/* ---- window.c: a convolution's input, by window and tap or by its coordinates d, h and w */

const char *gen_window_index(struct gemm *g, const char *x, const char *k);
const char *gen_window_mask(struct gemm *g, const char *x, const char *k);
const char *gen_window_index_of(struct gemm *g, const char *image, const char *channel,
                                const char *const at[3]);
const char *gen_window_mask_of(struct gemm *g, const char *const at[3]);
/* Where a reordered copy of the weights has their element k. */
const char *gen_window_reorder(struct gemm *g, const char *k);
/* Whether C is images of nchw, and the index there. */
bool gen_result_is_planar(const struct plan *plan);
const char *gen_planar_index(struct gemm *g, const char *x, const char *channel);

/* ---- pack.c */

void gen_pack(struct gemm *g);

/* ---- grid.c: which tile, and which part of k, a piece of work is */

enum { COUNTER_BYTES = 1 << 18 }; /* at the start of scratch, and zero between calls */
void gen_grid_declare(struct gemm *g);
/* From the variable `tile`: item, row_tile and column_tile. */
void gen_grid_place(struct gemm *g);
/* From `work`: those, and step_begin and k_end; for a split also is_cut, cut and part. */
void gen_grid_work(struct gemm *g);
/* The first position of the tile on an axis, and the first that it is to store. */
const char *gen_origin(struct gemm *g, int axis);
const char *gen_first(struct gemm *g, int axis);

/*
 * ---- The schedules. Each leaves its results in `sums`, whose element [0][0] lies at row_base
 * and column_base of the tile, and then calls gen_finish.
 */

void gen_tiles(struct gemm *g);
void gen_tma(struct gemm *g);
void gen_panels(struct gemm *g);
void gen_direct(struct gemm *g);
void gen_depthwise(struct gemm *g); /* which has no tiles, and calls the update itself */

/* ---- local.c: local memory, and the tiles in it */

void gen_local_declare(struct gemm *g);
/* Declares a pointer to `at` bytes into local memory. */
void gen_local_pointer(struct gemm *g, enum gp_dtype dtype, const char *name, int at);
void gen_local_tiles(struct gemm *g);
void gen_barrier(struct gemm *g);
struct memory gen_tile_memory(struct gemm *g, const struct side *side);
/*
 * Declares the pointer `name` to (own_x, own_k) of a stage, and gives the offset from it of (x, k).
 * Where that is a constant, it costs no instruction.
 */
const char *gen_tile_at(struct gemm *g, const struct side *side, const char *name,
                        const char *stage, const char *own_x, const char *own_k, const char *x,
                        const char *k);

/* ---- copy.c: a tile's way from global to local memory. Only `is_ragged` tiles may pass k_end */

void gen_copy_declare(struct gemm *g);
/* Each later fetch that is not ragged is of the step after the last, from `step` on. */
void gen_copy_aim(struct gemm *g, const char *step);
/* With the key `whole`, a fetch also puts. */
void gen_copy_fetch(struct gemm *g, const char *step, const char *stage, bool is_ragged);
void gen_copy_put(struct gemm *g, const char *stage);

/*
 * ---- The products. A tile is multiplied in rounds of plan.depth: `load` brings a round's
 * fragments from the tile `stage` into one of two buffers, and `multiply` uses them.
 */

struct product {
    void (*begin)(struct gemm *g);
    void (*load)(struct gemm *g, const char *buffer, const char *round);
    void (*multiply)(struct gemm *g, const char *buffer);
    void (*end)(struct gemm *g);
};
extern const struct product gen_fma, gen_mma, gen_wgmma;

/* Declares `sums`, all zero. */
void gen_sums(struct gemm *g);
/* Opens loops with the variables i and j over the sums, j by `width`; two gp_close end them. */
void gen_for_sums(struct gemm *g, int width);
/* sums[i][j] += left[i] * right[j]. */
void gen_outer_product(struct gemm *g, const char *left, const char *right);
/* Where sum number `index` lies, from the first. */
const char *gen_axis_offset(struct gemm *g, const struct axis *axis, const char *index);
/* Waits until no more than `pending` groups of wgmma instructions are running. */
void gen_wgmma_wait(struct gemm *g, int pending);

/* ---- reduce.c: adding up slices and splits, on the way to the update */

void gen_finish(struct gemm *g);
void gen_reduce_kernel(struct gemm *g);

/* ---- walk.c: a visit to each of a work-item's results that lies within C */

struct spot {
    const char *index[2];    /* in `sums` */
    const char *position[2]; /* in C */
    int width;               /* along plan.inner */
};

struct walk {
    struct axis axes[2];
    const char *origin[2];         /* the position of the first result */
    const char *first[2], *end[2]; /* the positions that count; null for no bound */
    int width;
    int align; /* the bounds, like the origin, are multiples of this */
    enum gp_edge edge;
    void (*visit)(struct gemm *g, const struct spot *spot, const void *context);
    const void *context;
};
void gen_walk(struct gemm *g, const struct walk *walk);

/* ---- update.c and block.c */

/* `holds` says if this work-item has results, and `is_done` if its team's are complete. */
void gen_update(struct gemm *g, const char *holds, const char *is_done);
void gen_update_staged(struct gemm *g, const char *holds, const char *is_done);
/* The sums at `row` and `column` go to C, or to the local `block` whose corner is block_row etc. */
void gen_update_sums(struct gemm *g, const struct axis axes[2], bool is_local);
struct memory gen_result_memory(struct gemm *g, bool is_local);
const char *gen_block_index(struct gemm *g, const char *const position[2]);

/* ---- debug.c: nothing, unless the options ask */

void gen_debug_load(struct gemm *g, const struct side *side, const char *x, const char *k,
                    int width);
void gen_debug_store(struct gemm *g, const struct spot *spot);

#endif
