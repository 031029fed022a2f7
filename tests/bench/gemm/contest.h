/* Verifying and timing the peers on one problem, and reporting how they did. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "peer.h"

#include <stdio.h>

enum { MOST_ROUNDS = 101 };

struct score {
    double seconds; /* the median of a call; 0 if there is none */
    double spread;
    const char *failure; /* "wrong", "failed", "unfit" or null */
};

struct contest {
    char *name;
    struct task task;
    char config[512]; /* what gpuport ran */
    struct score scores[PEERS];
};

/* Compiles on all cores, ahead of any timing. `entrants` has bit 1 << peer for each. */
void contest_prepare(struct harness *harness, const struct contest *contests, size_t count,
                     unsigned entrants);

/* A peer's failure is remarked on and scored. Dies on a fault of the host or the device. */
void contest_hold(struct harness *harness, struct contest *contest, unsigned entrants, int rounds);

/* In bytes a second: the better of a large copy, counting both ways, and a large read. */
double contest_measure_bandwidth(struct harness *harness);

/* Whether it is a whole matrix times a vector, whose speed is told against the memory's. */
bool contest_streams(const struct contest *contest);

/* Prints the table, aligned or as CSV. `bandwidth` may be 0. */
void report_table(const struct contest *contests, size_t count, double bandwidth, bool as_csv);

/* Prints each type's geometric mean and worst ratio to each peer. */
void report_summary(const struct contest *contests, size_t count, FILE *stream);

#endif
