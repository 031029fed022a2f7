/* Verifying and timing the peers on one problem, and reporting how they did. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "peer.h"

#include <stdio.h>

enum { MOST_ROUNDS = 101 };

struct score {
    double seconds; /* the median of a call; 0 if there is none */
    double spread;
    double host_seconds; /* to enqueue a call, where `seconds` is device time; else 0 */
    const char *failure; /* "wrong", "failed", "unfit" or null */
};

struct contest {
    char *name, *set; /* shapes of one set and type are summarised together */
    struct task task;
    char config[512]; /* what gpuport ran */
    struct score scores[PEERS];
};

/*
 * Forks processes that compile gpuport's kernels into the caches, since NVIDIA's compiler is much
 * slower in threads. Call it before any use of OpenCL.
 */
void contest_start_builds(const char *device, const struct contest *contests, size_t count);

/* Waits for those, and readies every kernel. `entrants` has bit 1 << peer for each. */
void contest_prepare(struct harness *harness, const struct contest *contests, size_t count,
                     unsigned entrants);

/* A peer's failure is remarked on and scored. Dies on a fault of the host or the device. */
void contest_hold(struct harness *harness, struct contest *contest, unsigned entrants, int rounds);

/* In bytes a second: the better of a large copy, counting both ways, and a large read. */
double contest_measure_bandwidth(struct harness *harness);

/* Whether it is a whole matrix times a vector, whose speed is told against the memory's. */
bool contest_streams(const struct contest *contest);

/* The table, which is printed row by row, aligned or as CSV. `bandwidth` may be 0. */
struct report {
    bool as_csv;
    double bandwidth;
    int name_width;
    struct gp_row header;
};
void report_start(struct report *report, const struct contest *contests, size_t count,
                  unsigned entrants, bool has_device_time);
void report_row(const struct report *report, const struct contest *contest);

/* Prints the geometric mean and the worst ratio to each peer, for each set and type. */
void report_summary(const struct contest *contests, size_t count, FILE *stream);

#endif
