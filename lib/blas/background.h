/* The one thread that builds kernels behind the caller's back. See BUILDS in gpuport(3). */
#ifndef GP_BLAS_BACKGROUND_H
#define GP_BLAS_BACKGROUND_H

#include <stdbool.h>

/* The start of a block from malloc, which is freed once the task has run or been cancelled. */
struct gp_task {
    void (*run)(struct gp_task *task);
    void *owner;
    struct gp_task *next;
};

/* Whether GPUPORT_BUILD asks for it. */
bool gp_background_is_on(void);

/* Takes over the task. False if it will never run. */
bool gp_background_submit(struct gp_task *task);

/* Drops the owner's tasks, and waits for the one that has begun. */
void gp_background_cancel(const void *owner);

#endif
