/* What the library tries, level by level, when a driver refuses the kernel that it chose. */
#ifndef GP_BLAS_SIMPLER_H
#define GP_BLAS_SIMPLER_H

#include "gen/gen.h"

enum { GP_SIMPLER_LEVELS = 7 };

/* The device as if it could do less. At level 0 it is unchanged. */
struct gp_device gp_simpler_device(const struct gp_device *device, int level);

/* The rules' config for that device. False, with `config` unchanged, if the level has nothing new.
 */
bool gp_simpler_config(const struct gp_problem *problem, const struct gp_device *device, int level,
                       struct gp_config *config);

#endif
