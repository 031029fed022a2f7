/* The pool of worker processes: starting and ending them, their turns and their time limits. */
#ifndef KBENCH_WORKER_POOL_H
#define KBENCH_WORKER_POOL_H

#include "job.h"
#include "process.h"

#include <poll.h>
#include <sys/types.h>

enum { MOST_WORKERS = 256, KEPT_BESTS = 4096 };

struct member {
    pid_t pid; /* 0 while there is no process */
    int socket;
    struct job *job;
    enum phase phase;
    double seconds;    /* in that phase, not counting pauses */
    double sampled_at; /* when, in a phase that lasts, `sample` was taken; 0 before that */
    struct cpu_times sample;
    uint64_t ticket;  /* its place in the queue for the device; 0 if it is not waiting */
    int64_t served;   /* jobs that the process has finished */
    bool checks_host; /* it replaces a failed worker; if it starts, the job was at fault */
    bool is_paused;
    bool is_disabled;             /* it could not start, though others could */
    uint64_t keys[MOST_PROGRAMS]; /* of the builds in its slots */
    unsigned evictions;
};

struct worker_pool {
    const struct options *options;
    struct gp_device device;
    bool knows_device, has_started;
    bool has_changed; /* a job was finished or given back */
    int size;
    struct member *members, *on_device;
    uint64_t tickets;
    struct {
        uint64_t problem_hash;
        double seconds;
    } bests[KEPT_BESTS];
};

/* Starts the first worker, which finds the device. Until then the pool's size is 1. */
void pool_start(struct worker_pool *pool, const struct options *options);
void pool_stop(struct worker_pool *pool);

/* Whether a member could take a job now. */
bool pool_is_free(const struct worker_pool *pool, const struct member *member);
bool pool_has_build(const struct worker_pool *pool, const struct member *member, uint64_t key);

/* Starts a process if need be. The job ends up JOB_DONE, or JOB_QUEUED again. */
void pool_assign(struct worker_pool *pool, struct member *member, struct job *job);

/* Sets one entry for each member, and returns how many that is. */
int pool_watch(const struct worker_pool *pool, struct pollfd *watched);

/* Reads the reports that poll found, `seconds` after the last call. Dies on a fault of the host. */
void pool_receive(struct worker_pool *pool, const struct pollfd *watched, int count,
                  double seconds);

/* Gives the device to the member that has waited longest, if it is free. */
void pool_pass_turn(struct worker_pool *pool);

#endif
