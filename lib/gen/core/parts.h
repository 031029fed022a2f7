/*
 * The descriptors through which the parts reach each other. A null function does nothing. Every
 * `const char *` position or index is the text of an index expression, without its $().
 */
#ifndef GP_GEN_PARTS_H
#define GP_GEN_PARTS_H

#include "gen/core/plan.h"

struct gemm;

struct step {
    const char *k; /* the first of `depth` values of k, which the whole group takes */
    int depth;
    bool is_ragged; /* some may be past k_end */
};
typedef void step_reader(struct gemm *g, int axis, const struct side *, const struct step *);

/* A way that an operand lies in memory. */
struct view_kind {
    const char *(*index)(struct gemm *, const struct side *, const struct view *, const char *x,
                         const char *k);
    const char *(*mask)(struct gemm *, const char *x, const char *k); /* where not, it is zero */
    /* The mask as two sets of bits, of x and of k, that have one in common where it is false. */
    const char *(*gaps)(struct gemm *, const char *x);
    const char *(*taps)(struct gemm *, const char *k);
    /* The value at (x, k), from the decoded element that lies at its index. */
    const char *(*value)(struct gemm *, const char *x, const char *k, const char *stored);
    /* For a view that runs either way: prints a step's loads once for each. */
    void (*read_step)(struct gemm *, int axis, const struct step *, step_reader *);
    /* For a view that arguments describe: an element, and which way it runs around there. */
    const char *(*element)(struct gemm *, const struct side *, const char *x, const char *k);
    const char *(*runs_along_k)(struct gemm *, const struct side *, const char *x, const char *k);
    /* For a view that unpacks what it reads: its pointers, and the floats from (x, k) on. */
    void (*open)(struct gemm *, const struct side *);
    const char *(*decode)(struct gemm *, const struct side *, const char *x, const char *k,
                          int width);
    /* For a copy in scratch: its size, and the header's formulas for that. */
    struct gp_extent (*extent)(const struct plan *, const struct side *);
    void (*declare)(struct gemm *, const struct side *);
    bool is_linear; /* its lines are a fixed distance apart */
    bool is_tiled;  /* it is filled up with zeros to whole tiles and steps */
};

/*
 * The inner instruction. A tile is multiplied in rounds of plan.depth: `load` brings a round's
 * fragments from the tile `stage` into one of two buffers, and `multiply` uses them.
 */
struct product {
    unsigned features;       /* that the device must have */
    int rows, columns, team; /* the least result, and the work-items that compute it together */
    int usual_item, local_align;
    void (*plan)(struct plan *);
    int (*fragment_words)(const struct plan *); /* that one buffer takes of a work-item */
    void (*begin)(struct gemm *);
    void (*load)(struct gemm *, const char *buffer, const char *round);
    void (*multiply)(struct gemm *, const char *buffer);
    void (*end)(struct gemm *);
    void (*subgroup_barrier)(struct gemm *); /* if each sub-group has results of its own */
    /* An asynchronous product has no `load`: it reads a whole step from the tiles by itself. */
    void (*wait)(struct gemm *, int pending);
    void (*publish)(struct gemm *); /* makes stores to the tiles visible to it */
    /* Has the compiler spread a step's `copies`, each a store and a load, among its products. */
    void (*order)(struct gemm *, int copies);
};

/* Who loads what, and when. */
struct schedule {
    enum gp_status (*plan)(struct plan *, struct gp_error *);
    void (*emit)(struct gemm *);
    int local_align;
    bool prefers_along_k[2]; /* for the copy of each side */
    enum gp_product product; /* that it takes for itself, unless fma */
    bool has_ring;           /* of tiles in local memory, which the whole group copies */
    bool has_item_tiles;     /* each work-item has a tile of its own, and there is no split-K */
    bool is_by_channel;      /* it has no grid of tiles, and its vectors run over channels */
    bool has_cpu_vectors;    /* of any alignment, and as wide as a run of accumulators */
    bool unpacks;            /* its left side is B, whose format it knows */
    bool has_lone_warps;     /* each loads for itself, in a launch so short that divisions count */
    bool can_idle;           /* see gp_kernel_can_idle */
};

/* A vector of a work-item's results. */
struct spot {
    const char *index[2];    /* in the accumulators */
    const char *position[2]; /* in C */
    int width;               /* along plan.inner */
};

/* Where the update stores, and what. A null member means that of a plain matrix. */
struct result {
    const char *(*pointer)(struct gemm *);
    const char *(*index)(struct gemm *, const char *const position[2]); /* has no unaligned runs */
    const char *(*holds)(struct gemm *, const struct spot *);           /* whether all counts */
    /* The new value, before the epilogue. `old` is null if C is not read. */
    const char *(*combine)(struct gemm *, const struct spot *, const char *acc, const char *old);
    void (*mend)(struct gemm *); /* the accumulators, before the update */
};

/* One kernel of a call. All stages declare their formulas and arguments before any is printed. */
struct stage {
    void (*declare)(struct gemm *);
    void (*emit)(struct gemm *);
};

/* How a class of ops becomes the one product. */
struct routine {
    void (*describe)(const struct gp_problem *call, const struct gp_problem *gemm,
                     const struct gp_config *, struct variant *);
    /* Its share of a plan: before the sides are planned, after that, and after the schedule. */
    void (*adjust)(struct plan *);
    void (*plan_views)(struct plan *);
    enum gp_status (*settle)(struct plan *, struct gp_error *);
    void (*state_needs)(struct gemm *, enum gp_operand); /* what the variant takes for granted */
    void (*declare)(struct gemm *);                      /* further arguments */
    /* If the launches repeat, with the copies made in round 0 and a product in each later one. */
    void (*declare_rounds)(struct gemm *);
    const char *(*scale)(struct gemm *, const struct side *,
                         const char *value); /* as it is copied */
    /* If a factor may be triangular: the order of the tiles, and the steps that each needs. */
    const char *(*swizzle_group)(struct gemm *);
    void (*order_tiles)(struct gemm *);
    void (*narrow_steps)(struct gemm *);
    /* Transforms around the product, the latter with alpha and beta; and where the former writes.
     */
    const struct stage *before, *after;
    const char *(*operand_pointer)(struct gemm *, const struct side *);
    bool is_lowered;
    bool is_general;     /* arguments describe its factors, and it takes every alpha and beta */
    bool has_increments; /* ldb and ldc may be negative */
    bool has_item_bias;  /* each item of the batch has a bias of its own */
};

#endif
