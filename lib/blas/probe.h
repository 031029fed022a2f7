/* A device as the library uses it. See gpuport-targets(7). */
#ifndef GP_BLAS_PROBE_H
#define GP_BLAS_PROBE_H

#include "cl/cl.h"

/*
 * gp_cl_describe, less each claimed feature whose kernels fail to build, launch or give the right
 * result. The probes run once for each driver, and warn of what fails.
 */
enum gp_status gp_describe(cl_device_id id, struct gp_device *device, struct gp_error *err);

#endif
