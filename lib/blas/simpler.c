#include "blas/simpler.h"

#include "base/number.h"

/* Each level also has the losses of those before it. The last is the plainest kernel there is. */
static const struct {
    unsigned features;
    int64_t group_size;
} losses[GP_SIMPLER_LEVELS] = {
    {0, INT64_MAX},
    {GP_FEATURE_TMA | GP_FEATURE_BLOCK_LOADS, INT64_MAX},
    {GP_FEATURE_WGMMA | GP_FEATURE_IMAGES, INT64_MAX},
    {GP_FEATURE_PTX | GP_FEATURE_LARGE_LOCAL | GP_FEATURE_MFMA | GP_FEATURE_WMMA | GP_FEATURE_DPAS |
         GP_FEATURE_F16,
     256},
    {0, 128},
    {0, 64},
    {0, 16},
};

struct gp_device gp_simpler_device(const struct gp_device *device, int level)
{
    struct gp_device simpler = *device;
    for (int i = 0; i <= level; i++)
        gp_device_remove(&simpler, losses[i].features);
    simpler.group_size = gp_min(simpler.group_size, losses[level].group_size);
    if (level == GP_SIMPLER_LEVELS - 1)
        simpler.features |= GP_FEATURE_NO_LOCAL | GP_FEATURE_NO_FMA;
    return simpler;
}

bool gp_simpler_config(const struct gp_problem *problem, const struct gp_device *device, int level,
                       struct gp_config *config)
{
    struct gp_device simpler = gp_simpler_device(device, level);
    struct gp_device before = gp_simpler_device(device, (int)gp_max(level - 1, 0));
    struct gp_config found = gp_config_make(GP_NATIVE);
    if (level > 0 && simpler.features == before.features && simpler.group_size == before.group_size)
        return false;
    bool is_native =
        level == GP_SIMPLER_LEVELS - 1 && gp_config_fit(&found, problem, &simpler, NULL) == GP_OK;
    if (!is_native && gp_config_default(problem, &simpler, &found, NULL) != GP_OK)
        return false;
    *config = found;
    return true;
}
