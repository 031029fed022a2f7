/* The programs that have been built for one device in one context. */
#ifndef GP_BLAS_BUILDS_H
#define GP_BLAS_BUILDS_H

#include "blas/program.h"

struct gp_builds;

/* Finds or makes the set for a queue's context and device. Each open needs a close. */
enum gp_status gp_builds_open(cl_command_queue queue, struct gp_builds **builds,
                              struct gp_error *err);
void gp_builds_close(struct gp_builds *builds);

cl_context gp_builds_context(const struct gp_builds *builds);
const struct gp_device *gp_builds_device(const struct gp_builds *builds);

/* The program for a job, which is built if it is new. It lasts as long as `builds` is open. */
enum gp_status gp_builds_get(struct gp_builds *builds, const struct gp_problem *problem,
                             const struct gp_config *config, struct gp_program **program,
                             struct gp_error *err);

/* The same, but a kernel that the driver refuses gives way to a simpler one, with its config. */
enum gp_status gp_builds_get_any(struct gp_builds *builds, const struct gp_problem *problem,
                                 struct gp_config *config, struct gp_program **program,
                                 struct gp_error *err);

/*
 * For GPUPORT_BUILD=background. If the job's program is not built, this starts its build, and gives
 * the best built program that serves the problem, with its config; `is_stand_in` then says so. Only
 * if none serves does it wait, for a program that will serve every size too.
 */
enum gp_status gp_builds_get_now(struct gp_builds *builds, const struct gp_problem *problem,
                                 struct gp_config *config, struct gp_program **program,
                                 bool *is_stand_in, struct gp_error *err);

/* How many builds the background has finished. */
unsigned gp_builds_finished(const struct gp_builds *builds);

#endif
