/* Telling a candidate's failure from the host's: these do only what must always work. */
#ifndef KBENCH_HEALTH_H
#define KBENCH_HEALTH_H

#include "verify/harness.h"

/* Runs each of the harness's kernels on a tiny problem, and checks what they find. */
enum gp_status health_check_harness(struct harness *harness, struct gp_error *err);

/* Builds a trivial kernel that no cache holds, and perhaps runs it. Fails with GP_HOST. */
enum gp_status health_check_compiler(struct harness *harness, bool must_run, struct gp_error *err);

#endif
