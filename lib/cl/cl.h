/* OpenCL devices and builds, through the ICD loader. */
#ifndef GP_CL_H
#define GP_CL_H

#include "problem/device.h"

#include <CL/cl.h>

/* Every device of every platform, in the order of their indexes. The caller frees `devices`. */
enum gp_status gp_cl_list(cl_device_id **devices, size_t *count, struct gp_error *err);

/*
 * The device that `choice` names: an index, part of a name, "gpu" or "cpu". A null choice means
 * GPUPORT_DEVICE, else the first GPU, else the CPU.
 */
enum gp_status gp_cl_choose(const char *choice, cl_device_id *device, struct gp_error *err);

/* A device's answer to a query for text, without outer blanks and cut to fit; "" if it has none. */
void gp_cl_text(cl_device_id device, cl_device_info query, char *text, size_t size);

/*
 * Describes a device, with the features that its driver claims or NVIDIA's probes find, and that
 * GPUPORT_DISABLE leaves. gp_describe also probes the claims.
 */
enum gp_status gp_cl_describe(cl_device_id device, struct gp_device *description,
                              struct gp_error *err);

/* The most work-items that a group of this kernel can have; SIZE_MAX if the driver cannot tell. */
size_t gp_cl_group_limit(cl_kernel kernel, cl_device_id device);

/* Builds a program, or takes it from the cache. GP_BUILD carries the start of the log. */
enum gp_status gp_cl_build(cl_context context, cl_device_id device, const char *source,
                           const char *options, cl_program *program, struct gp_error *err);

/*
 * Caches a CPU's program, which gp_cl_build does not. PoCL compiles a kernel at its first launch,
 * so a binary that is taken before then saves little.
 */
void gp_cl_keep(cl_program program, cl_device_id device, const char *source, const char *options);

/* "CALL: CL_NAME_OF_CODE", as GP_HOST if the host is at fault and else as `status`. */
enum gp_status gp_cl_fail(struct gp_error *err, enum gp_status status, const char *call,
                          cl_int code);

#endif
