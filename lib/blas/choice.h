/* The library's own choice of config. See gpuport(3). */
#ifndef GP_BLAS_CHOICE_H
#define GP_BLAS_CHOICE_H

#include "gen/gen.h"

/*
 * What gp_gemm runs when it is given no config: the user's heuristics, then the shipped ones, then
 * gp_config_default. The config fits. GP_INVALID if GPUPORT_HEURISTICS names a bad file.
 */
enum gp_status gp_choose_config(const struct gp_problem *problem, const struct gp_device *device,
                                struct gp_config *config, struct gp_error *err);

#endif
