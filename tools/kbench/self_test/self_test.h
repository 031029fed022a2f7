/* kbench --self-test: does all that this device would be given run right on it, and how fast? */
#ifndef KBENCH_SELF_TEST_H
#define KBENCH_SELF_TEST_H

#include "../options.h"

#include "base/table.h"
#include "cl/cl.h"

/* `table` lists the problems, or is null for our own list. Returns the exit status. */
int self_test(const struct options *options, const char *table);

struct rows {
    struct gp_row header, *items;
    size_t count;
};

/* rows.c. Adding copies the row. */
void rows_add(struct rows *rows, const struct gp_row *row);
void rows_free(struct rows *rows);
void rows_write(const struct rows *rows, FILE *stream, const char *name);
/* Gives `input` to a program as a table, and reads its table. False unless it exits with 0 or 1. */
bool rows_filter(char *const *arguments, const struct rows *input, struct rows *output);

/* jobs.c: the jobs to verify and the problems to time. */
void self_test_jobs(const char *table, const struct gp_device *device, struct rows *verified,
                    struct rows *timed);

/* peak.c: the GFLOP/s of a kernel that does nothing but multiply and add floats; 0 if it fails. */
double self_test_peak(cl_device_id id, const struct gp_device *device);

#endif
