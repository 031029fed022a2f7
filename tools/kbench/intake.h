/* Reading jobs in a thread of their own, so that waiting for input never holds up a result. */
#ifndef KBENCH_INTAKE_H
#define KBENCH_INTAKE_H

#include "job.h"

/*
 * Opens the operands, sets the columns of the output in `header`, and returns a pipe. The pipe
 * carries a pointer to each job, for its reader to free, and ends after the last. Dies on bad
 * input.
 */
int intake_start(int count, char **operands, const struct options *options, struct gp_row *header);

#endif
