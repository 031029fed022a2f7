#include "gen/target/target.h"

#include "base/number.h"

#include <string.h>

static const struct costs hopper_costs = {
#define COST(name, value) .name = (value),
#include "gen/target/costs.def"
};

static const struct occupancy hopper = {4, 512, 8, 255, 2048, 32, 1024};

#define NVIDIA(prefix, all, slow)                                                                  \
    {                                                                                              \
        prefix, 32, 512, &hopper, &hopper_costs, all, slow, "-cl-nv-maxrregcount",                 \
            .unrolls_rounds = true                                                                 \
    }

/* The first that matches is the device's. */
static const struct target targets[] = {
    NVIDIA("sm_80", SET_AMPERE | SET_AMPERE_F64, 0),
    NVIDIA("sm_90", SET_AMPERE | SET_HOPPER_F64 | SET_HOPPER, 0),
    NVIDIA("sm_1", SET_AMPERE | SET_HOPPER_F64, SET_HOPPER_F64),
    NVIDIA("sm_", SET_AMPERE | SET_AMPERE_F64, SET_AMPERE_F64),
    {"gfx", 32, 256, &hopper, .costs = &hopper_costs},
    {"", 32, 128, &hopper, .costs = &hopper_costs},
};
static const struct target cpu = {"cpu", 32, 128, &hopper, &hopper_costs, .is_cpu = true};

const struct target *gen_target(const struct gp_device *device)
{
    const struct target *target = targets;
    while (strncmp(device->architecture, target->architecture, strlen(target->architecture)) != 0)
        target++;
    return device->features & GP_FEATURE_CPU ? &cpu : target;
}

int gen_occupancy(const struct target *target, const struct gp_device *device, int group_size,
                  int registers, int local_bytes)
{
    const struct occupancy *unit = target->occupancy;
    int64_t threads = gp_round_up(group_size, target->subgroup);
    int64_t waves = unit->registers / gp_round_up(registers, unit->register_granule);
    int64_t local = gp_max(device->large_local_bytes + unit->local_reserve, device->local_bytes);
    int64_t by_room = gp_min(unit->schedulers * waves * target->subgroup / threads,
                             local / gp_max(local_bytes + unit->local_reserve, 1));
    return (int)gp_max(1, gp_min(by_room, gp_min(unit->most_threads / threads, unit->most_groups)));
}
