/* Seeing every job through: from the intake, to a worker, to standard output. */
#ifndef KBENCH_RUN_H
#define KBENCH_RUN_H

#include "options.h"

/* Returns the exit status, or dies by the signal that ended the run. */
int run_jobs(const struct options *options, int count, char **operands);

#endif
