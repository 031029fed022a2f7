/* What the library remembers from call to call: programs by context, plans and scratch by queue. */
#ifndef GP_BLAS_LANE_H
#define GP_BLAS_LANE_H

#include "blas/program.h"

#include <pthread.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Calls with equal keys run the same config and program. Hashed and compared as bytes. */
struct gp_plan_key {
    struct gp_problem problem;
    uint64_t config_hash; /* of the caller's config; 0 for none */
};

struct gp_plan {
    struct gp_plan_key key;
    struct gp_config config;
    struct gp_program *program; /* the context's */
    size_t scratch_bytes;
    /* The latest call, which need not be checked again: its buffers' sizes and its gp_call.stamp.
     */
    struct gp_problem latest;
    uint64_t bytes[3], stamp;
    UT_hash_handle hh;
};

/* Scratch memory, and what it holds. */
struct gp_workspace {
    struct gp_scratch scratch;
    cl_event last_use; /* on an out-of-order queue */
    /* The call whose packed B is in it, or a null plan. */
    const struct gp_plan *plan;
    cl_mem b;
    uint64_t b_tag;
    int64_t b_offset;
    uint64_t last_call;
};

enum { GP_LANE_WORKSPACES = 1 + 128 };

/* One queue of the caller's. */
struct gp_lane {
    cl_command_queue queue;
    const struct gp_device *device;
    bool is_out_of_order, is_traced;
    /* Held for a whole call, since the kernels of two calls must not take turns on one scratch. */
    pthread_mutex_t lock;
    struct gp_plan *plans, *latest;
    unsigned epoch; /* gp_choice_epoch when the plans were made */
    uint64_t calls;
    struct gp_workspace workspaces[GP_LANE_WORKSPACES]; /* the first is for calls without a tag */
    struct shelf *shelf;
    struct gp_lane *next;
};

/* The queue's lane, with its lock held. */
enum gp_status gp_lane_enter(cl_command_queue queue, struct gp_lane **lane, struct gp_error *err);
void gp_lane_leave(struct gp_lane *lane);

/* The program for a job, built once for each context and device. */
enum gp_status gp_lane_program(struct gp_lane *lane, const struct gp_problem *problem,
                               const struct gp_config *config, struct gp_program **program,
                               struct gp_error *err);

void gp_lane_forget_plans(struct gp_lane *lane);
void gp_workspace_free(struct gp_workspace *workspace);

#endif
