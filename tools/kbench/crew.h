/* The worker processes, as kbench sees them: their lives, their turns and their time limits. */
#ifndef KBENCH_CREW_H
#define KBENCH_CREW_H

#include "job.h"

#include <poll.h>
#include <sys/types.h>

enum { MOST_WORKERS = 256, KEPT_BESTS = 4096 };

struct member {
    pid_t pid; /* 0 while there is no process */
    int socket;
    struct job *job;
    enum phase phase;
    double seconds;  /* in that phase, not counting pauses */
    uint64_t ticket; /* its place in the queue for the device; 0 if it is not waiting */
    int64_t served;  /* jobs that the process has finished */
    bool is_witness; /* if it starts well, the failure in job->result was not the host's */
    bool is_paused;
    bool is_dismissed;            /* it could not start, though others could */
    uint64_t keys[MOST_PROGRAMS]; /* of the builds on its shelves */
    unsigned evictions;
};

struct crew {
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

/* Starts the first worker, which finds the device. Until then the crew's size is 1. */
void crew_start(struct crew *crew, const struct options *options);
void crew_stop(struct crew *crew);

/* Whether a member could take a job now. */
bool crew_is_free(const struct crew *crew, const struct member *member);
bool crew_has_build(const struct crew *crew, const struct member *member, uint64_t key);

/* Starts a process if need be. The job ends up JOB_DONE, or JOB_QUEUED again. */
void crew_assign(struct crew *crew, struct member *member, struct job *job);

/* Sets one entry for each member, and returns how many that is. */
int crew_watch(const struct crew *crew, struct pollfd *watched);

/* Reads the reports that poll found, `seconds` after the last call. Dies on a fault of the host. */
void crew_attend(struct crew *crew, const struct pollfd *watched, int count, double seconds);

/* Gives the device to the member that has waited longest, if it is free. */
void crew_pass_turn(struct crew *crew);

#endif
