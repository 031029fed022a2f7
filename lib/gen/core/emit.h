/* What all parts print with. Texts live as long as the source. */
#ifndef GP_GEN_EMIT_H
#define GP_GEN_EMIT_H

#include "gen/core/parts.h"
#include "ir/source.h"

enum { MOST_ARGUMENTS = 64 };

struct gemm {
    struct gp_source *out;
    struct plan plan;
    struct gp_kernel_options options;
    bool has_alpha, reads_c, has_beta;
    /* What the header comment says, and the arguments that every kernel of the file takes. */
    const char *header;
    struct argument {
        const char *type, *name;
        int64_t least, most; /* equal, unless it is a number for index expressions */
    } arguments[MOST_ARGUMENTS];
    int argument_count;
    const char *scratch; /* the formula of the bytes that are taken so far; null for none */
};

#define text(g, ...) gp_text((g)->out, __VA_ARGS__)

/* Begins a phase of a kernel, with a comment for its reader. */
static inline void gen_phase(struct gemm *g, const char *comment)
{
    gp_blank(g->out);
    gp_line(g->out, "/* %s */", comment);
}

static inline void gen_close(struct gemm *g, int scopes)
{
    while (scopes-- > 0)
        gp_close(g->out);
}

/* "row" and "column", which begin the names of each axis's variables. */
extern const char *const gen_axis_names[2];

/* ---- file.c */

/* Of g->plan, the file and its header need only variant.is_wide. */
struct file {
    struct gemm *g;
    const struct gp_problem *problem;
    const struct gp_config *config; /* as it was given */
    const char *title;
    void (*emit)(struct gemm *g);
    FILE *stream;
};
enum gp_status gen_file_print(struct file file, char **source, struct gp_error *err);

/* ---- header.c: the comment that says how to launch the file, and the kernels' signature */

void gen_header_begin(struct gemm *g);
void gen_header_end(struct gemm *g, FILE *stream);
void gen_header_line(struct gemm *g, const char *format, ...) GP_PRINTF(2, 3);
/* The `state_needs` of a matrix that the kernel reads in place. */
void gen_matrix_needs(struct gemm *g, enum gp_operand operand);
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

/* ---- element.c: types. A raw vector is as memory holds it; a decoded one is as accumulated */

const char *gen_raw_type(struct gemm *g, enum gp_dtype dtype, int width);
const char *gen_acc_type(struct gemm *g, int width);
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

/* ---- accumulators.c. Element [0][0] lies at row_base and column_base of the tile */

void gen_acc_declare(struct gemm *g); /* all zero */
/* Opens two loops over them, with the variables i and j, j by `width`. */
void gen_for_acc(struct gemm *g, int width);
/* Where accumulator number `index` lies, from the first. */
const char *gen_axis_offset(struct gemm *g, const struct axis *axis, const char *index);

/* ---- grid.c: which tile, and which part of k, a piece of work is */

enum { COUNTER_BYTES = 1 << 18 }; /* at the start of scratch, and zero between calls */
/* How a launch is cut up: the same as the formulas that gen_grid_declare puts in the header. */
struct work {
    int64_t tiles, cut_tiles, splits, chunk, works;
};
struct work gen_work(const struct plan *plan);
void gen_grid_declare(struct gemm *g);
/* From the variable `tile`: item, row_tile and column_tile. */
void gen_grid_place(struct gemm *g);
/* From `work`: those, and step_begin and k_end; for split-K also is_cut, cut and part. */
void gen_grid_work(struct gemm *g);
/* The first position of the tile on an axis, and the first that it is to store. */
const char *gen_origin(struct gemm *g, int axis);
const char *gen_first(struct gemm *g, int axis);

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

#endif
