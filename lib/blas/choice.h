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

struct gp_choice {
    struct gp_config config;
    enum gp_origin origin;
    char reason[1024];
};

struct gp_heuristics;

/* The same, with its reason, and with `users` in place of the user's trees unless it is null. */
enum gp_status gp_choose(const struct gp_heuristics *users, const struct gp_problem *problem,
                         const struct gp_device *device, struct gp_choice *choice,
                         struct gp_error *err);

/* Changes whenever the user's trees are replaced. */
unsigned gp_choice_epoch(void);

#endif
