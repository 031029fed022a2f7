/*
 * A plan: a config, settled for one variant of problem on one device. It holds every number that
 * the parts print from, and making one allocates nothing, so the search can make thousands.
 *
 * A kernel multiplies a LEFT side (rows by k) with a RIGHT side (k by columns). They are A and B
 * in row-major order; column-major order, or the key `swap`, exchanges them.
 */
#ifndef GP_GEN_PLAN_H
#define GP_GEN_PLAN_H

#include "base/number.h"
#include "gen/gen.h"
#include "gen/target/target.h"
#include "problem/lower.h"

enum { LEFT, RIGHT }; /* also the axes of the result: rows and columns */
enum { VECTOR_BYTES = 16, SWIZZLE_BYTES = 128, MOST_STAGES = 5, ROUND_K = 512 };

#define unfit(err, ...) gp_fail_as(err, GP_UNFIT, __VA_ARGS__)

struct geometry {
    int layout, groups, ic, oc;
    int merged; /* each of those groups is this many of the caller's */
    struct window_axis {
        int in, out, taps, stride, pad, dilation;
    } axes[3];
};

/* Of Winograd's convolution, whose last stage has the epilogue and stores `width` at a time. */
struct winograd {
    int tile, epilogue, width;
};

/* What a build depends on, of a problem. Only ints, for hashing. */
struct variant {
    int dtype, out_dtype, epilogue, order, trans_a, trans_b;
    int along[3]; /* the size that adjacent elements of each operand run along: 'm', 'n' or 'k' */
    int align[3]; /* runs of this many elements are aligned, and never cross the operand's edge */
    int takes_blocks[2]; /* with copy blocks: such loads can read the operand in place */
    int reads_c, bias_by;
    int is_wide;       /* indexes need 64 bits */
    int has_one_strip; /* of tiles: there is one item, and one tile covers its columns */
    int has_round_k;   /* a multiple of ROUND_K, for a schedule whose masks would cost registers */
    int routine;       /* an index of gen_routines */
    int conjugates_a, allows_half;
    int triangle, is_hermitian; /* of a mirrored A: (x, k) is stored if (k - x) * triangle <= 0 */
    struct {
        int format, scaling, has_zeros;
    } codings[2];
    struct geometry geometry; /* of an implicit GEMM */
    struct winograd winograd;
};

/* How the elements of an operand, the accumulators or the result are held. */
struct format {
    enum gp_dtype dtype;
    int bits, bytes; /* of one element; the latter rounded up */
};

struct view {
    const struct view_kind *kind;
    bool along_k; /* adjacent elements run along k, and not across it */
    int align;
};

/* A work-item's accumulators on one axis: number i lies (i / run) * stride + (i % run) * step on.
 */
struct axis {
    int count, run, step, stride;
    int span; /* how much of the axis its team covers with one run each */
};

enum tile_layout { TILE_ACROSS_K, TILE_ALONG_K, TILE_SWIZZLED };

struct side {
    enum gp_operand operand;
    char letter;        /* of the operand */
    const char *extent; /* "m" or "n" */
    struct format format;
    struct view source; /* the operand as the caller holds it */
    struct view view;   /* as the product reads it: another kind if it is packed first */
    bool is_conjugate, is_interleaved, is_image;
    bool is_reordered; /* its copy has the taps of a convolution outside the channels */
    bool has_tail;     /* the last tile is moved back to end where the operand ends */
    int tile, item;
    int teams; /* tile / item */
    int width; /* elements per load from global memory */
    struct axis axis;
    /* Its ring of tiles in local memory. Sizes are in elements, and `at` in bytes. */
    enum tile_layout layout;
    int pitch, stage_size, at;
    int swizzle; /* along k: the vectors of a line that trade places from line to line, if over 1 */
};

struct plan {
    const struct gp_problem *call, *problem; /* as it was given, and as a product */
    struct gp_lowering lowering;             /* which holds the latter, if the routine lowers it */
    const struct gp_device *device;
    const struct target *target;
    struct gp_config config; /* with what the problem or device rules out changed */
    struct variant variant;
    const struct routine *routine;
    const struct schedule *schedule;
    const struct product *product;
    const struct instruction *instruction; /* null for fma */
    const struct result *result;
    const struct stage *stages[MOST_STAGES + 1]; /* ends with null */
    struct side sides[2];
    struct format acc, out;
    bool has_ptx;
    int widest;  /* the most elements in a vector of the operands */
    int inner;   /* the axis that adjacent elements of C run along */
    int threads; /* that compute one tile, all slices together */
    int group_size;
    int depth;             /* of k, in one product of the inner loop */
    bool is_raw;           /* local tiles hold elements as stored, and not as accumulated */
    bool is_persistent;    /* a group stays for many tiles, and fills the next during the update */
    bool slices_are_lanes; /* neighbouring work-items hold slices of the same results */
    int copy_align;        /* the bytes that lines must be aligned to, for the copy of tiles */
    int late_depth;        /* of k, whose codes are summed before they are scaled; else 0 */
    bool unpacks_words;    /* of codes that are in registers, and not codes in local memory */
    int local_bytes;
    int registers, occupancy; /* estimates: of a work-item's need, and of the groups on a unit */
    /* The block of C that a team updates in local memory, in runs of each axis. */
    struct {
        int team, runs[2], pitch, size, at;
    } block;
    int consumers;          /* of a pipeline: `threads`, for each tile that it holds at once */
    int consumer_registers; /* if they take more than an even share */
    int flags_at;           /* of the barriers of a pipeline, in local memory */
};

#define FOR_SIDES(side, plan)                                                                      \
    for (__typeof__ (&(plan)->sides[0])(side) = (plan)->sides; (side) < (plan)->sides + 2; (side)++)

#define gen_side_of(plan, which) (&(plan)->sides[(plan)->sides[RIGHT].operand == (which)])

static inline struct format gen_format(enum gp_dtype dtype)
{
    return (struct format){dtype, 8 * gp_dtype_bytes(dtype), gp_dtype_bytes(dtype)};
}

static inline int gen_subgroup(const struct plan *plan)
{
    return plan->target->subgroup;
}

static inline int64_t gen_most_local(const struct gp_device *device)
{
    return device->features & GP_FEATURE_LARGE_LOCAL
               ? gp_max(device->large_local_bytes, device->local_bytes)
               : device->local_bytes;
}

static inline int64_t gen_extent(const struct plan *plan, const struct side *side)
{
    return side->operand == GP_A ? plan->problem->m : plan->problem->n;
}

/* The greatest power of two that divides `number` and is at most `most`, itself such a power. */
static inline int gen_width(int64_t number, int most)
{
    int64_t both = number | most;
    return (int)(both & -both);
}

static inline int gen_gcd(int a, int b)
{
    return b ? gen_gcd(b, a % b) : a;
}

#endif
