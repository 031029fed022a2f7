/* What NVIDIA's OpenCL driver can do and does not document. */
#ifndef GP_CL_NVIDIA_H
#define GP_CL_NVIDIA_H

#include "cl/cl.h"

/*
 * Builds, runs and checks a small kernel for each feature of a device whose architecture is
 * sm_NN, and adds those that work to the description. It takes a second or two.
 */
void gp_nvidia_probe(cl_device_id device, struct gp_device *description);

/*
 * The driver builds for sm_90, so instructions of sm_90a stand in a source behind a PTX comment
 * marker. If `source` has any, this replaces the program just built from it by one built from its
 * PTX, with the markers removed and the target changed. On failure the program is released.
 */
enum gp_status gp_nvidia_retarget(cl_context context, cl_device_id device, const char *source,
                                  const char *options, cl_program *program, struct gp_error *err);

#endif
