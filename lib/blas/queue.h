/* What the library keeps for each of the caller's queues: plans and scratch memory. */
#ifndef GP_BLAS_QUEUE_H
#define GP_BLAS_QUEUE_H

#include "blas/builds.h"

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
    struct gp_program *program; /* belongs to the queue's builds */
    size_t scratch_bytes;
    /* The latest call, already checked, with the bytes that its buffers need and its stamp. */
    struct gp_problem latest;
    uint64_t bytes[3], stamp;
    UT_hash_handle hh;
};

/* Scratch memory, and which packed copy of B it holds. */
struct gp_workspace {
    struct gp_scratch scratch;
    cl_event last_use;          /* on an out-of-order queue */
    const struct gp_plan *plan; /* that packed B; null if there is no copy to reuse */
    cl_mem b;
    uint64_t b_serial, b_tag; /* see gp_buffer_serial */
    int64_t b_offset;
    uint64_t last_call;
};

enum { GP_QUEUE_WORKSPACES = 1 + 128 };

struct gp_queue {
    cl_command_queue handle;
    struct gp_builds *builds;
    const struct gp_device *device;
    bool is_out_of_order, is_traced;
    /* Held for a whole call, so that the kernels of two calls do not interleave on one scratch. */
    pthread_mutex_t lock;
    struct gp_plan *plans, *latest;
    unsigned epoch; /* gp_choice_epoch when the plans were made */
    /* Whether some plan runs a stand-in, and gp_builds_finished from before it was made. */
    bool has_stand_ins;
    unsigned builds_finished;
    char small_configs[GP_C64 + 1][GP_CONFIG_TEXT]; /* see gp_small_config */
    uint64_t calls, calls_at_sweep;
    uint64_t buffers_destroyed; /* gp_buffers_destroyed when the workspaces were last checked */
    struct gp_workspace workspaces[GP_QUEUE_WORKSPACES]; /* the first is for calls without a tag */
    struct gp_queue *next;
};

/* The state of a queue, with its lock held. */
enum gp_status gp_queue_enter(cl_command_queue handle, struct gp_queue **queue,
                              struct gp_error *err);
void gp_queue_leave(struct gp_queue *queue);

void gp_queue_forget_plans(struct gp_queue *queue);
void gp_workspace_free(struct gp_workspace *workspace);

#endif
