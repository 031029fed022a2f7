/* Running the harness's kernels. For the files of this folder. */
#ifndef VERIFY_LAUNCH_H
#define VERIFY_LAUNCH_H

#include "verify/harness.h"

/* The uints of harness->flags. A verdict clears those before FLAG_LOADED. */
enum {
    FLAG_WORST_ERROR,
    FLAG_STRAY_WRITE,
    FLAG_UNREAD,
    FLAG_FOUND,                          /* the checksum of each input after the call */
    FLAG_LOADED = FLAG_FOUND + OPERANDS, /* and before it */
    FLAGS = FLAG_LOADED + OPERANDS,
};

enum { SCAN_BYTES = 64 }; /* what the kernels scan and checksum read at once */

struct argument {
    size_t size;
    const void *value;
};
#define ARGUMENT(variable) ((struct argument){sizeof(variable), &(variable)})

/* How a kernel goes over a tensor: the order of its axes, and the elements of one task. */
struct traversal {
    enum axis order[AXES];
    cl_long run;
    size_t work_items;
};
struct traversal traversal_plan(const struct harness *harness, const struct tensor *tensor);

/* Each puts the axes in the traversal's order. */
void traversal_reorder(const struct traversal *traversal, struct affine *form);
struct tensor traversal_tensor(const struct traversal *traversal, const struct tensor *tensor);

/* Does nothing for 0 work-items. `event` may be null. */
enum gp_status harness_launch(struct harness *harness, enum harness_kernel kernel,
                              const struct argument *arguments, size_t count, size_t work_items,
                              cl_event *event, struct gp_error *err);

/* Enqueues KERNEL_SCAN or KERNEL_CHECKSUM on the start of a buffer. */
enum gp_status harness_scan(struct harness *harness, enum harness_kernel kernel, cl_mem memory,
                            int64_t bytes, cl_uint pattern, cl_uint flag, struct gp_error *err);

/* Adds the checksum of each input, with its padding, to the flag `first` + operand. */
enum gp_status harness_checksum_inputs(struct harness *harness, const struct trial *trial,
                                       cl_uint first, struct gp_error *err);

enum gp_status harness_reserve(struct harness *harness, struct harness_buffer *buffer, size_t bytes,
                               struct gp_error *err);
void harness_release(struct harness_buffer *buffer);

/* On the first `bytes` of a buffer. Only harness_flood returns before the device is done. */
enum gp_status harness_flood(struct harness *harness, cl_mem memory, size_t bytes, cl_uint pattern,
                             struct gp_error *err);
enum gp_status harness_fetch(struct harness *harness, cl_mem memory, size_t bytes, void *data,
                             struct gp_error *err);
enum gp_status harness_store(struct harness *harness, cl_mem memory, size_t bytes, const void *data,
                             struct gp_error *err);

/* Four bytes of what C's padding and guard zones hold. */
uint32_t harness_background(const struct trial *trial);

#endif
