/* What the models of a CPU's and a GPU's time share. */
#ifndef GP_GEN_MODEL_H
#define GP_GEN_MODEL_H

#include "gen/plan.h"

static inline double gen_hertz(const struct gp_device *device)
{
    return (device->clock_mhz ? (double)device->clock_mhz : 1500) * 1e6;
}

double gen_gpu_seconds(const struct plan *plan, const struct work *work);

#endif
