/*
 * A worker: a process that builds, verifies and times one job after another.
 *
 * Every worker has its own context and runs what it has built, because a build cannot be handed
 * over cheaply: NVIDIA's program binaries are PTX, which the receiver would have to compile again.
 * Workers build side by side, and take turns on the device.
 */
#ifndef KBENCH_WORKER_H
#define KBENCH_WORKER_H

#include "message.h"
#include "verify/harness.h"

/* kbench starts itself with this one argument, and a socket as standard input. */
#define WORKER_OPTION "--worker"

struct worker {
    struct setup setup;
    struct harness harness;
    bool has_turn;
    struct turn turn;
    bool is_tainted; /* a kernel may have damaged this process */
};

int worker_main(void);

void worker_enter(enum phase phase);

/* Returns once no other worker uses the device. The turn lasts until the result is reported. */
void worker_take_turn(struct worker *worker);

/*
 * Call before putting `bytes` on the device. Takes the turn, unless the work can be paused for
 * another worker's timing and there is room for every worker to do the same.
 */
void worker_claim_memory(struct worker *worker, int64_t bytes);

/* Reports a result that only gains detail from here on, and ends the turn. */
void worker_report_verdict(struct worker *worker, const struct result *result);

/*
 * The kinds of job. GP_BUILD, GP_LAUNCH and GP_UNFIT are the candidate's failures; any other
 * ends the run. A wrong result is GP_OK.
 */
enum gp_status worker_run_generated(struct worker *worker, const struct request *request,
                                    const char *text, struct result *result, struct gp_error *err);
enum gp_status worker_run_t1(struct worker *worker, const struct request *request, const char *text,
                             struct result *result, struct gp_error *err);

/* The scratch memory that worker_run_generated keeps on the device from job to job. */
void worker_release_scratch(void);
size_t worker_scratch_bytes(void);

#endif
