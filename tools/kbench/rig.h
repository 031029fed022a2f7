/* A test rig: one device, the buffers of one call, and the kernels that fill and check them. */
#ifndef KBENCH_RIG_H
#define KBENCH_RIG_H

#include "trial.h"

#include "cl/cl.h"

/* The bytes of the guard zone before C. */
enum { RIG_FRONT = 1 << 16 };

/* It only ever grows, so that changing the problem costs nothing. */
struct rig_buffer {
    cl_mem memory;
    size_t bytes;
};

struct rig {
    cl_device_id id;
    struct gp_device device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel fill, fold, scan;
    size_t group;
    struct rig_buffer operand[OPERANDS]; /* C's includes its guard zones */
    cl_mem c;                            /* what a kernel is given: C from past the front guard */
    struct rig_buffer palette, ranges, flag, ballast;
};

enum gp_status rig_open(struct rig *rig, cl_device_id id, const struct gp_device *device,
                        bool is_profiled, struct gp_error *err);
void rig_close(struct rig *rig);

/* The bytes that an operand takes with its guard zones, and their sum. */
int64_t rig_operand_bytes(const struct gp_problem *problem, int operand);
int64_t rig_problem_bytes(const struct gp_problem *problem);

/* GP_UNFIT if the problem cannot be verified on the device. Allocates nothing. */
enum gp_status rig_fit(const struct gp_problem *problem, const struct gp_device *device,
                       struct gp_error *err);

/* The bytes that the operands' buffers hold, and their release. */
size_t rig_held_bytes(const struct rig *rig);
void rig_unload(struct rig *rig);

/* Both return when the device is done. The padding of A, B and the bias holds NaN. */
enum gp_status rig_load(struct rig *rig, const struct trial *trial, struct gp_error *err);
enum gp_status rig_reload_c(struct rig *rig, const struct trial *trial, struct gp_error *err);

/* Four bytes of what C's padding and guard zones hold. */
uint32_t rig_background(const struct trial *trial);

/* The least and greatest word of C, as bits, among those that repeat one word of the corner. */
struct word_range {
    uint64_t least, most;
};

/* Fills in a range for each word of the corner. */
enum gp_status rig_fold(struct rig *rig, const struct trial *trial, struct word_range *ranges,
                        struct gp_error *err);

/* Overwrites the result with the background, and tells whether anything else differs from it. */
enum gp_status rig_sweep(struct rig *rig, const struct trial *trial, bool *is_touched,
                         struct gp_error *err);

/* Copies an operand's rig_operand_bytes to memory that the caller frees. */
enum gp_status rig_read(struct rig *rig, const struct trial *trial, int operand, void **data,
                        struct gp_error *err);

/* Enqueues the reading of enough other memory to empty the device's caches. */
enum gp_status rig_flush_caches(struct rig *rig, struct gp_error *err);

/* Waits for the queue. GP_LAUNCH if a kernel failed. */
enum gp_status rig_finish(struct rig *rig, struct gp_error *err);

/* GP_OK for CL_SUCCESS, else as gp_cl_fail with GP_LAUNCH. */
enum gp_status rig_status(cl_int code, const char *call, struct gp_error *err);

#endif
