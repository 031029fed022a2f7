/* A kernel file, built for one device and launched as its header comment says. */
#ifndef GP_BLAS_PROGRAM_H
#define GP_BLAS_PROGRAM_H

#include "gen/gen.h"

#include <CL/cl.h>

struct gp_program;

/* Device memory for packed operands and partial sums. Zeroed, it holds none. */
struct gp_scratch {
    cl_mem memory;
    size_t bytes;
    cl_mem image;
    int64_t image_shape[3]; /* width, height and dtype */
    int64_t packing;        /* tells apart the ways that B may have been packed; 0 if it is not */
};

/* One call. Its scratch must serve no other call that may run at the same time. */
struct gp_call {
    const struct gp_problem *problem;
    const struct gp_config *config; /* any with the program's gp_kernel_key */
    cl_mem a, b, c, bias;
    cl_mem items; /* if the problem has_items: see items.c */
    cl_mem extras[GP_EXTRAS];
    struct gp_scratch *scratch; /* grown as needed */
    bool b_is_packed; /* B is unchanged since this program last ran on this scratch and problem */
    /*
     * For a kernel made with GP_DEBUG_OWNER: seven cl_longs. The first gives the index in C's
     * buffer of an element; its writer stores its block x, y, z and thread x, y, z in the others.
     */
    cl_mem owner;
    /* Not 0: calls with this stamp differ only in their buffers, and skip the header's formulas. */
    uint64_t stamp;
};

/* GP_INVALID for a bad header; GP_BUILD, with the start of the compiler's log. */
enum gp_status gp_program_build(cl_context context, cl_device_id device, const char *source,
                                struct gp_program **program, struct gp_error *err);

/* GP_INVALID, with the reason, if the program was made for another variant of problem. */
enum gp_status gp_program_accepts(const struct gp_program *program,
                                  const struct gp_problem *problem, struct gp_error *err);

size_t gp_program_scratch_bytes(const struct gp_program *program, const struct gp_problem *problem,
                                const struct gp_config *config);

/*
 * Enqueues every kernel of the call, each after the one before, also on an out-of-order queue.
 * `first` and `last` may be null; else they receive events of the first and the last command,
 * which the caller releases. An empty problem enqueues a marker, if an event is asked for.
 * Thread-safe. The caller has checked the sizes of the buffers.
 */
enum gp_status gp_program_enqueue(struct gp_program *program, cl_command_queue queue,
                                  const struct gp_call *call, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *first, cl_event *last,
                                  struct gp_error *err);

/*
 * Has a CPU's driver compile and load each kernel, if gp_kernel_can_idle, by a launch that does
 * nothing. It is wide, since PoCL loads a kernel anew for each wider launch, and before release 6
 * aborts if the kernel is running on another queue just then.
 */
void gp_program_load(struct gp_program *program, cl_device_id device,
                     const struct gp_problem *problem);

/* gp_cl_keep, for the program that was built from `source`. */
void gp_program_keep(const struct gp_program *program, cl_device_id device, const char *source);

void gp_program_free(struct gp_program *program);
void gp_scratch_free(struct gp_scratch *scratch);

#endif
