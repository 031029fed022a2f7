/* A job: a row as it came in, and as it goes out. Dies on bad input. */
#ifndef KBENCH_JOB_H
#define KBENCH_JOB_H

#include "message.h"
#include "options.h"

enum job_state { JOB_NEW, JOB_QUEUED, JOB_TAKEN, JOB_DONE };

struct job {
    struct gp_row row;
    struct request request;
    char *own_text;
    const char *text; /* follows the request */
    bool has_config;
    uint64_t problem_hash;
    double best; /* seconds, from the best_ms column; 0 if that is empty */
    enum job_state state;
    double queued_at;
    bool has_verdict;
    struct result result;
    struct job *prev, *next;
};

/* Whether an operand names a kernel file or a T1 problem, and not a table. */
bool job_is_kernel_path(const char *path);
bool job_is_t1_path(const char *path);

/* The job that a kernel file records. The file is read once; "-" is standard input. */
const struct gp_row *job_kernel_row(const char *path);

/* Takes over `row`. A kernel file gives defaults for those of its cells that `header` has. */
struct job *job_make(struct gp_row *row, const struct gp_row *header, int runs);

/* Settles the config and the key. False, with the result filled in, if the job is unfit. */
bool job_fit(struct job *job, const struct gp_device *device);

/* Adds the columns of a result. */
void job_extend_header(struct gp_row *header, const struct options *options);

/* Writes the result to standard output, and any advice to standard error. */
void job_print(struct job *job, const struct gp_row *header, const struct gp_device *device,
               const struct options *options);

void job_free(struct job *job);

#endif
