/* kbench as a co-process: jobs go in, and rows come out as they finish. Dies on any fault. */
#ifndef KTUNE_BENCH_H
#define KTUNE_BENCH_H

#include "log.h"
#include "options.h"

#include "problem/device.h"

enum { BENCH_MOST_JOBS = 96 }; /* pending; with more, sending might wait on unread rows */

struct bench;

/* Asks kbench for the device that the options choose. */
void bench_describe(const struct options *options, struct gp_device *device);

/* Asks kbench for the jobs of a T1 problem, and passes each to `visit`. */
void bench_list(const struct options *options, const char *path, log_visitor *visit, void *context);

/*
 * Starts kbench and sends it the header of the jobs.
 * From then on SIGINT, SIGTERM and SIGHUP only set bench_interruption.
 */
struct bench *bench_start(const struct options *options, const struct gp_row *header);

void bench_send(struct bench *bench, const struct gp_row *job);

/* Waits for the next row. False at `deadline` (by gp_clock_now), on a signal, and at the end. */
bool bench_read(struct bench *bench, double deadline, struct gp_row *row);

/* Ends kbench at once. The rows that it had finished can still be read, without waiting. */
void bench_stop(struct bench *bench);
void bench_free(struct bench *bench);

/* The signal that has asked this run to end, or 0. */
int bench_interruption(void);

/* Dies by that signal, so that make and Slurm see an unfinished run. Ctrl-C is a normal end. */
void bench_obey_interruption(void);

#endif
