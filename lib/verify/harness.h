/* A test harness: one device, the buffers of one call, and the kernels that fill and check them. */
#ifndef VERIFY_HARNESS_H
#define VERIFY_HARNESS_H

#include "cl/cl.h"
#include "verify/trial.h"

/* The bytes of the guard zone before C. */
enum { HARNESS_FRONT = 1 << 16 };

/* It only ever grows, so that changing the problem costs nothing. */
struct harness_buffer {
    cl_mem memory;
    size_t bytes;
};

/* The kernels of data/kernels/verify.cl. */
enum harness_kernel {
    KERNEL_FILL,
    KERNEL_COMPARE,
    KERNEL_COMPARE_QUANTISED,
    KERNEL_SCAN,
    KERNEL_CHECKSUM,
    KERNEL_DELAY,
    KERNELS
};

struct harness {
    cl_device_id id;
    struct gp_device device;
    cl_context context;
    cl_command_queue queue; /* in order, and profiled */
    cl_program program;
    cl_kernel kernels[KERNELS];
    size_t group;
    struct harness_buffer operand[OPERANDS]; /* C's includes its guard zones */
    cl_mem c; /* what a kernel is given: C from past the front guard */
    struct harness_buffer values, flags, findings, cache_filler;
    struct harness_buffer terms[TRIAL_KINDS];
    uint64_t serials[TRIAL_KINDS]; /* of the trials whose tables those hold */
    double delay_turns;            /* of the delay kernel in a second; 0 until it is measured */
};

enum gp_status harness_open(struct harness *harness, cl_device_id id,
                            const struct gp_device *device, struct gp_error *err);
void harness_close(struct harness *harness);

/* The bytes that an operand takes with its guard zones, and their sum. */
int64_t harness_operand_bytes(const struct gp_problem *problem, int operand);
int64_t harness_problem_bytes(const struct gp_problem *problem);

/* GP_UNFIT if the problem cannot be verified on the device. Allocates nothing. */
enum gp_status harness_fit(const struct gp_problem *problem, const struct gp_device *device,
                           struct gp_error *err);

/* The bytes that the operands' buffers and the tables hold, and their release. */
size_t harness_held_bytes(const struct harness *harness);
void harness_unload(struct harness *harness);

/* Both return when the device is done. The padding of A, B and the bias holds NaN. */
enum gp_status harness_load(struct harness *harness, const struct trial *trial,
                            struct gp_error *err);
enum gp_status harness_reload_c(struct harness *harness, const struct trial *trial,
                                struct gp_error *err);

/* Copies an operand's harness_operand_bytes to memory that the caller frees. */
enum gp_status harness_read(struct harness *harness, const struct trial *trial, int operand,
                            void **data, struct gp_error *err);

/* Enqueues the reading of enough other memory to empty the device's caches. */
enum gp_status harness_flush_caches(struct harness *harness, struct gp_error *err);

/* Waits for the queue. GP_LAUNCH if a kernel failed. */
enum gp_status harness_finish(struct harness *harness, struct gp_error *err);

/* GP_OK for CL_SUCCESS, else as gp_cl_fail with GP_LAUNCH. */
enum gp_status harness_status(cl_int code, const char *call, struct gp_error *err);

#endif
