/* What the command line asks of kbench. */
#ifndef KBENCH_OPTIONS_H
#define KBENCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct options {
    const char *device;
    const char *output; /* of the self-test */
    bool is_cold, is_quiet, is_unordered, shows_samples;
    int workers; /* 0 for as many as suit the host and the device */
    int runs;    /* or RUNS_AS_NEEDED */
    uint64_t seed;
    double prune;         /* 0 for never */
    double timeout;       /* seconds; 0 for a limit that suits the problem */
    double build_timeout; /* seconds */
    double deadline;      /* by gp_clock_now */
};

#endif
