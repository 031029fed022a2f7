#include "gen/target/target.h"

#include "base/number.h"

#include <fnmatch.h>
#include <string.h>

static const struct costs hopper_costs = {
#define COST(name, value) .name = (value),
#include "gen/target/costs.def"
};

/* A unit is NVIDIA's SM, the CU of GCN and CDNA, RDNA's WGP, Intel's Xe-core or a shader core. */
static const struct occupancy hopper = {4, 512, 8, 255, 2048, 32, 1024, 0},
                              gcn = {4, 256, 4, 128, 2560, 16, 0, 0},
                              cdna = {4, 512, 8, 256, 2048, 16, 0, 0},
                              rdna = {4, 1024, 16, 256, 2048, 32, 0, 131072},
                              large_rdna = {4, 1536, 24, 256, 2048, 32, 0, 131072},
                              xe_lp = {16, 896, 128, 128, 896, 16, 0, 0},
                              xe_hpg = {16, 1024, 128, 256, 1024, 32, 0, 131072},
                              xe_hpc = {8, 1024, 128, 256, 1024, 32, 0, 0},
                              bifrost = {3, 512, 32, 64, 384, 64, 0, 0},
                              valhall = {2, 1024, 32, 64, 1024, 64, 0, 0},
                              adreno = {2, 384, 4, 128, 2048, 16, 0, 0};

#define NVIDIA(prefix, all, slow, ...)                                                             \
    {                                                                                              \
        prefix, 32, 512, &hopper, &hopper_costs, all, slow, "-cl-nv-maxrregcount",                 \
            .unrolls_rounds = true, __VA_ARGS__                                                    \
    }

/* Only Hopper has been timed, so the others borrow its costs. */
#define TARGET(pattern, lanes, acc_bytes, unit, ...)                                               \
    {                                                                                              \
        pattern, lanes, acc_bytes, &(unit), &hopper_costs, __VA_ARGS__                             \
    }
#define CDNA(pattern, set)                                                                         \
    TARGET(pattern, 64, 256, cdna, .sets = (set), .least_waves = 2,                                \
           .attribute = "amdgpu_waves_per_eu(2)")
#define XE(pattern, lanes, unit, set)                                                              \
    TARGET(pattern, lanes, 256, unit, .sets = (set), .least_waves = 2,                             \
           .attribute = "intel_reqd_sub_group_size(" #lanes ")",                                   \
           .large_registers = "-cl-intel-256-GRF-per-thread")
#define MALI(pattern, lanes, unit)                                                                 \
    TARGET(pattern, lanes, 128, unit, .features = GP_FEATURE_NO_LOCAL, .is_mobile = true)

/* The first that matches is the device's. */
static const struct target targets[] = {
    NVIDIA("sm_80", SET_AMPERE | SET_AMPERE_F64, 0),
    NVIDIA("sm_90", SET_AMPERE | SET_HOPPER_F64 | SET_HOPPER, 0, .is_fitted = true),
    NVIDIA("sm_1*", SET_AMPERE | SET_HOPPER_F64, SET_HOPPER_F64),
    NVIDIA("sm_*", SET_AMPERE | SET_AMPERE_F64, SET_AMPERE_F64),
    CDNA("gfx90a", SET_CDNA2),
    CDNA("gfx9[45]?", SET_CDNA3),
    TARGET("gfx???", 64, 256, gcn, .sets = 0, .least_waves = 2),
    TARGET("gfx110[01]", 32, 256, large_rdna, .sets = SET_RDNA3, .least_waves = 2),
    TARGET("gfx11??", 32, 256, rdna, .sets = SET_RDNA3, .least_waves = 2),
    TARGET("gfx120?", 32, 256, large_rdna, .sets = SET_RDNA4, .least_waves = 2),
    TARGET("gfx*", 32, 256, rdna, .sets = 0, .least_waves = 2),
    XE("dg2", 8, xe_hpg, SET_XE8),
    XE("pvc", 16, xe_hpc, SET_XE16),
    XE("bmg", 16, xe_hpc, SET_XE16),
    TARGET("xe", 8, 128, xe_lp, .sets = 0),
    MALI("t[678]00", 4, bifrost),
    MALI("g[357][126]", 8, bifrost),
    MALI("g[0-9]*", 16, valhall),
    TARGET("adreno*", 64, 128, adreno, .features = GP_FEATURE_NO_FMA, .is_mobile = true,
           .reads_images = true),
    TARGET("*", 32, 128, hopper, .sets = 0),
};
static const struct target cpu = {"cpu", 32, 128, &hopper, &hopper_costs, .is_cpu = true};

const struct target *gen_target(const struct gp_device *device)
{
    /* A search asks thousands of times. */
    static _Thread_local struct {
        char architecture[sizeof device->architecture];
        const struct target *target;
    } last;
    if (device->features & GP_FEATURE_CPU)
        return &cpu;
    if (!last.target || strcmp(last.architecture, device->architecture) != 0) {
        memcpy(last.architecture, device->architecture, sizeof last.architecture);
        for (last.target = targets; fnmatch(last.target->architecture, last.architecture, 0);)
            last.target++;
    }
    return last.target;
}

int gen_occupancy(const struct target *target, const struct gp_device *device, int group_size,
                  int registers, int local_bytes)
{
    const struct occupancy *unit = target->occupancy;
    int64_t threads = gp_round_up(group_size, target->subgroup);
    int64_t waves = unit->registers / gp_round_up(registers, unit->register_granule);
    int64_t local = gp_max(device->large_local_bytes + unit->local_reserve, device->local_bytes);
    local = gp_max(local, unit->local_bytes);
    int64_t by_room = gp_min(unit->schedulers * waves * target->subgroup / threads,
                             local / gp_max(local_bytes + unit->local_reserve, 1));
    return (int)gp_max(1, gp_min(by_room, gp_min(unit->most_threads / threads, unit->most_groups)));
}
