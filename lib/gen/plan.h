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
#include "problem/lower.h"

enum { LEFT, RIGHT }; /* also the axes of the result: rows and columns */
enum { WARP = 32, WARP_GROUP = 128, SWIZZLE_BYTES = 128, VECTOR_BYTES = 16 };

enum kind {
    KIND_PLAIN,
    KIND_VECTORS, /* a matrix in place times a vector: ldb and ldc may be negative */
    KIND_GENERAL, /* see general.c */
    KIND_SOLVE,   /* see solve.c */
    KIND_GROUPS,  /* a convolution that is a plain product for each group */
    KIND_WINDOW,  /* see window.c */
};

struct geometry {
    int layout, groups, ic, oc;
    struct window_axis {
        int in, out, taps, stride, pad, dilation;
    } axes[3];
};

/* What a build depends on, of a problem. Only ints, for hashing. */
struct variant {
    int dtype, out_dtype, epilogue, order, trans_a, trans_b;
    int along[3]; /* the size that adjacent elements of each operand run along: 'm', 'n' or 'k' */
    int align[3]; /* runs of this many elements are aligned, and never cross the operand's edge */
    int reads_c;
    int is_wide; /* indexes need 64 bits */
    int kind, conjugates_a;
    int triangle, is_hermitian; /* of a mirrored A: (x, k) is stored if (k - x) * triangle <= 0 */
    struct geometry geometry;   /* for KIND_WINDOW */
};

enum view_kind {
    VIEW_STRIDED,  /* the caller's matrix */
    VIEW_PADDED,   /* a copy in scratch, whose lines are aligned and filled up with zeros */
    VIEW_BLOCKED,  /* a copy in scratch, in Arm's layout */
    VIEW_GENERAL,  /* the caller's matrix, of any form: only the packing kernel reads it */
    VIEW_MIRRORED, /* the caller's symmetric matrix, of which one triangle is stored */
    VIEW_WINDOW,   /* the windows of a convolution, in the caller's images */
};

struct view {
    enum view_kind kind;
    bool along_k; /* adjacent elements run along k, and not across it */
    int align;
};

/* A work-item's sums along one axis: number i lies (i / run) * stride + (i % run) * step on. */
struct axis {
    int count, run, step, stride;
    int span; /* how much of the axis its team covers with one run each */
};

enum tile_layout { TILE_ACROSS_K, TILE_ALONG_K, TILE_SWIZZLED };

struct side {
    enum gp_operand operand;
    char letter;        /* of the operand */
    const char *extent; /* "m" or "n" */
    struct view source; /* the operand as the caller holds it */
    struct view view;   /* as the product reads it: another kind if it is packed first */
    bool is_conjugate, is_woven, is_image;
    bool is_reordered; /* its copy has the taps of a convolution outside the channels */
    bool has_tail;     /* the last tile is moved back to end where the operand ends */
    int tile, item;
    int teams; /* tile / item */
    int width; /* elements per load from global memory */
    struct axis axis;
    /* Its ring of tiles in local memory. Sizes are in elements, and `at` in bytes. */
    enum tile_layout layout;
    int pitch, stage_size, at;
};

struct plan {
    const struct gp_problem *call, *problem; /* as it was given, and as a product */
    struct gp_lowering lowering;             /* which holds the latter, unless it is KIND_PLAIN */
    const struct gp_device *device;
    struct gp_config config; /* with what the problem or device rules out changed */
    struct variant variant;
    struct side sides[2];
    bool has_ptx;
    int bytes, sum_bytes, out_bytes; /* of one element */
    int widest;                      /* the most elements in a vector of the operands */
    int inner;                       /* the axis that adjacent elements of C run along */
    int threads;                     /* that compute one tile, all slices together */
    int group_size;
    int depth;   /* of k, in one product of the inner loop */
    bool is_raw; /* local tiles hold elements as stored, and not in the type of the sums */
    int local_bytes;
    int registers, resident; /* estimates: of a work-item's need, and of the groups on a unit */
    /* The block of C that a team updates in local memory, in runs of each axis. */
    struct {
        int team, runs[2], pitch, size, at;
    } block;
    int flags_at; /* of the barriers of `copy=tma`, in local memory */
};

struct variant gen_variant(const struct gp_problem *problem, enum gp_family family);
struct variant gen_job_variant(const struct gp_problem *problem, const struct gp_config *config);

/* GP_UNFIT, with the reason, if the device cannot run the config on this problem. */
enum gp_status gen_plan(const struct gp_config *config, const struct gp_problem *problem,
                        const struct gp_device *device, struct plan *plan, struct gp_error *err);

/* Each part's share of a plan. */
void gen_plan_fma(struct plan *plan);
void gen_plan_mma(struct plan *plan);
void gen_plan_wgmma(struct plan *plan);
void gen_plan_tiles(struct plan *plan);
void gen_plan_tma(struct plan *plan);
void gen_plan_panels(struct plan *plan);
void gen_plan_direct(struct plan *plan);
void gen_plan_slices(struct plan *plan);
void gen_plan_block(struct plan *plan);
void gen_plan_mirror(struct side *side);
enum gp_status gen_plan_depthwise(struct plan *plan, struct gp_error *err);

/* A routine's share: before the sides are planned, after that, and after the schedule. */
void gen_plan_routine(struct plan *plan);
void gen_plan_views(struct plan *plan);
enum gp_status gen_settle_views(struct plan *plan, struct gp_error *err);

/* Whether `whole` is worth a try: the windows are small, and can be read only by elements. */
bool gen_has_small_windows(const struct gp_problem *problem);
/* Whether each work-item copies windows of its own, whose taps are then constants to it. */
bool gen_owns_windows(const struct plan *plan);

/* The rules, the search space and the model for family depthwise. False if none of it fits. */
bool gen_depthwise_default(const struct gp_problem *problem, const struct gp_device *device,
                           struct gp_config *config);
enum gp_status gen_depthwise_list(const struct gp_problem *problem, const struct gp_device *device,
                                  struct gp_config **configs, size_t *count, struct gp_error *err);
double gen_depthwise_cost(const struct plan *plan);

/* The model's seconds for the products of a solve, and for its substitutions. */
double gen_solve_cost(const struct plan *plan);

/* Makes the product read a side from an aligned copy. */
void gen_plan_pack(const struct plan *plan, struct side *side, bool along_k);

/* The bytes of a side's copy in scratch, and whether an image can hold it. */
double gen_packed_bytes(const struct plan *plan, const struct side *side);
bool gen_image_fits(const struct plan *plan);

/* How a launch is cut up: the same as the formulas that the kernel's header gives. */
struct work {
    int64_t tiles, cut_tiles, splits, chunk, works;
};
struct work gen_work(const struct plan *plan);

/* The model's seconds; and those with the best `split` and `wave`, which it sets in the plan. */
double gen_cost(const struct plan *plan);
double gen_choose_split(struct plan *plan);

/* The fastest product that the device has for the type. */
enum gp_product gen_best_product(enum gp_dtype dtype, const struct gp_device *device);

/* The elements in a native vector of a CPU, of the type of the sums. */
int gen_cpu_lanes(enum gp_dtype dtype, const struct gp_device *device);

static inline bool gen_is_arm(const struct gp_config *config)
{
    return config->family >= GP_NATIVE;
}

static inline bool gen_is_general(const struct variant *variant)
{
    return variant->kind == KIND_GENERAL || variant->kind == KIND_SOLVE;
}

/* Whether a step of k can keep to the channels of one tap. */
static inline bool gen_channels_fill_steps(const struct gp_conv_shape *shape)
{
    return shape->ic / shape->groups % 8 == 0;
}

#define gen_side_of(plan, which) (&(plan)->sides[(plan)->sides[RIGHT].operand == (which)])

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
