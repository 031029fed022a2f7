/* A target: what the generator knows of a family of devices, beyond what their drivers report. */
#ifndef GP_GEN_TARGET_H
#define GP_GEN_TARGET_H

#include "problem/device.h"

struct costs {
#define COST(name, value) double name;
#include "gen/target/costs.def"
#undef COST
};

/* The matrix instructions that a target offers, as flags. See product/instructions.c. */
enum instruction_set {
    SET_AMPERE = 1 << 0,
    SET_AMPERE_F64 = 1 << 1,
    SET_HOPPER_F64 = 1 << 2,
    SET_HOPPER = 1 << 3,
    SET_CDNA2 = 1 << 8,
    SET_CDNA3 = 1 << 9,
    SET_RDNA3 = 1 << 10,
    SET_RDNA4 = 1 << 11,
    SET_XE8 = 1 << 12, /* for sub-groups of 8 */
    SET_XE16 = 1 << 13,
};

/* What bounds the work-groups that one compute unit runs at a time. */
struct occupancy {
    int schedulers;       /* or SIMDs, each with a register file of its own */
    int registers;        /* of 4 bytes, for each lane of such a file */
    int register_granule; /* they are handed out in multiples of this */
    int most_registers;   /* for one work-item */
    int most_threads, most_groups;
    int local_reserve; /* bytes of local memory that the driver adds for each group */
    int local_bytes;   /* of the unit, if that is more than one group may have */
};

struct target {
    const char *architecture; /* a pattern for the device's */
    int subgroup;             /* the lanes of a warp or wave */
    int acc_bytes;            /* the most accumulators that the built-in rules give a work-item */
    const struct occupancy *occupancy;
    const struct costs *costs;
    unsigned sets, slow_sets;    /* enum instruction_set: all, and those no faster than fma */
    const char *register_option; /* the build option that caps registers, if there is one */
    bool is_fitted;      /* its costs come from timings of this family, and are not borrowed */
    bool unrolls_rounds; /* its compiler schedules a whole unrolled step without spills */
    bool is_cpu;         /* local memory is the core's cache, and a group is one thread */
    unsigned features;   /* that the family has, whatever its driver reports */
    int least_waves;     /* for each scheduler, in a plan that is worth running */
    bool is_mobile;      /* Arm's families suit it, and tiles in local memory do not */
    bool reads_images;   /* faster than buffers */
    /* For its vendor's compiler, which a device with the matrix instructions has: */
    const char *attribute;       /* of every kernel */
    const char *large_registers; /* the build option for more than one granule of registers */
};

/* Never null: an unknown GPU has the portable target. */
const struct target *gen_target(const struct gp_device *device);

/* Whether the device, or its family, has any of these features. */
static inline bool gen_has(const struct target *target, const struct gp_device *device,
                           unsigned features)
{
    return (target->features | device->features) & features;
}

/* Null if kernels are to be standard OpenCL. */
static inline const char *gen_attribute(const struct target *target, const struct gp_device *device)
{
    return device->features & (GP_FEATURE_MFMA | GP_FEATURE_DPAS) ? target->attribute : NULL;
}

/* How many such groups a compute unit runs at a time; at least 1. */
int gen_occupancy(const struct target *target, const struct gp_device *device, int group_size,
                  int registers, int local_bytes);

#endif
