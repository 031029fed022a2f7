/* A description of a device: all that the generator knows of it. See gpuport-device(5). */
#ifndef GP_PROBLEM_DEVICE_H
#define GP_PROBLEM_DEVICE_H

#include "base/row.h"

enum gp_feature {
    GP_FEATURE_CPU = 1,
    GP_FEATURE_F64 = 2,
    GP_FEATURE_IMAGES = 4,       /* 2-D images */
    GP_FEATURE_PTX = 8,          /* inline PTX for sm_80 or later: mma.sync, ldmatrix, cp.async */
    GP_FEATURE_LARGE_LOCAL = 16, /* static local arrays of up to `large_local_bytes` */
    GP_FEATURE_WGMMA = 32,       /* the sm_90a target */
    GP_FEATURE_TMA = 64,         /* tensor maps built on the device, and copies through them */
    GP_FEATURE_MFMA = 1 << 7,    /* the matrix instructions of AMD's CDNA, as built-in functions */
    GP_FEATURE_WMMA = 1 << 8,    /* those of RDNA */
    GP_FEATURE_DPAS = 1 << 9,    /* those of Intel's Xe */
    GP_FEATURE_BLOCK_LOADS = 1 << 10, /* Intel's 2-D block loads */
    GP_FEATURE_F16 = 1 << 11,         /* arithmetic in half precision */
    GP_FEATURE_NO_LOCAL = 1 << 12,    /* local memory is main memory */
    GP_FEATURE_NO_FMA = 1 << 13,      /* fma() is emulated */
};
extern const char *const gp_device_features[]; /* their names, by bit; ends with null */

struct gp_device {
    char name[128], vendor[64], driver[64];
    char architecture[32]; /* sm_90, gfx90a, bmg, g710, adreno-740, cpu; "" if unknown */
    unsigned features;     /* enum gp_feature flags */
    int64_t compute_units; /* cores, each with a local memory of its own */
    int64_t clock_mhz;
    int64_t group_size;        /* the most work-items in a group */
    int64_t vector_bytes;      /* of a native vector of floats */
    int64_t local_bytes;       /* as the driver reports it */
    int64_t large_local_bytes; /* as a probe found it */
    int64_t global_bytes, buffer_bytes, cache_bytes;
    int64_t image_width, image_height, image_pitch; /* in pixels; the last is an alignment */
};

/* Reads the one row of a table, as gp_device_write makes it. */
enum gp_status gp_device_load(const char *path, struct gp_device *device, struct gp_error *err);
void gp_device_write(const struct gp_device *device, struct gp_row *row);

/* Removes features, with those that depend on them: these, or those that GPUPORT_DISABLE names. */
void gp_device_remove(struct gp_device *device, unsigned disabled);
enum gp_status gp_device_restrict(struct gp_device *device, struct gp_error *err);

/* NVIDIA's compute capability, such as 90; 0 for other devices. */
int gp_device_sm(const struct gp_device *device);

/* Sets `architecture` if the device's name tells it, as those of all GPUs but NVIDIA's do. */
void gp_device_architecture_of_name(const char *name, char *architecture, size_t size);

/*
 * Turns what a driver reports into a description, once: sets the architecture if it is empty,
 * counts cores as compute units, and takes Mesa's versions out of the name.
 */
void gp_device_recognise(struct gp_device *device);

#endif
