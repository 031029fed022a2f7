/* What hipsim, the code that it generates and its runtime library agree on. */
#ifndef HIPSIM_ABI_H
#define HIPSIM_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Raise this with any change to the structures below, or to the arguments of a hipsim_ function. */
enum { IMAGE_VERSION = 2 };

/* Address spaces of the amdgcn target. */
enum { SPACE_SHARED = 3, SPACE_CONSTANT = 4 };

/* Bytes that belong to nothing, around each variable in shared memory. */
enum { RED_ZONE = 1024 };

enum { PAGE = 4096 };

/* A byte of the shadow holds one of these, or a wave's tag, which ATOMIC may be added to. */
enum { UNUSABLE, UNWRITTEN, SETTLED, AGREED, FIRST_WAVE_TAG, ATOMIC = 0x40, SEVERAL = 0x3f };
#define EVERY_BYTE 0x0101010101010101ULL

struct site {
    const char *file;
    int64_t line;
};

/* A finding in one of these headers is given at the line that called into it. */
static inline bool is_library_header(const char *path)
{
    static const char *const folders[] = {"include/hip/",    "include/hipcub/",  "include/rocprim/",
                                          "include/thrust/", "include/rocrand/", "include/hiprand/",
                                          "include/c++/",    "lib/clang/",       "include/gpuport/",
                                          "gpuport_compat/"};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

/* Generated code reaches this through the thread-local pointer hipsim_self. */
struct thread {
    uint32_t id[3], group[3], lane;
    uint32_t depth;  /* of calls to functions with wave operations that were not inlined */
    uint32_t worked; /* has stored, or gone round a loop with a barrier, since its last barrier */
    char *shared;
    const void *dispatch, *implicit; /* AMD's dispatch packet and implicit kernel arguments */
    const struct site *taint;        /* the shuffle from an absent lane that a value comes from */
    uint64_t polled;                 /* a running checksum of polled and stored values */
    /* For the quick part of the checks. With the checks off, these let every access pass. */
    const uint16_t *usable_bytes;     /* of each page, how many of its first bytes may be used */
    uint64_t page_mask;               /* keeps an index within that table */
    const uint8_t *readers, *writers; /* the shadow of shared memory */
    uint64_t last_offset;             /* in the shadow */
    uint64_t tags;                    /* its wave's tag in the shadow, in every byte */
};

/* Every member of an image's tables has 64 bits, so that they are built without padding. */
struct extent {
    uint64_t offset, size;
};

struct kernel {
    const char *symbol, *name;
    void (*run)(const void *arguments);
    const void *address; /* what device code gets if it takes the kernel's */
    const struct site *site;
    const struct extent *parameters, *shared;
    uint64_t parameter_count, shared_count;
    uint64_t shared_bytes, private_bytes, max_threads;
    uint64_t synchronizes; /* its threads need a stack each */
};

struct variable {
    const char *symbol;
    void *address;
    uint64_t size;
};

/* A code object is a shared library for the CPU that exports this, as hipsim_image. */
struct image {
    uint64_t version;
    const char *arch;
    uint64_t hip_version;
    uint64_t dynamic_offset; /* where dynamic shared memory begins */
    const struct kernel *kernels;
    const struct variable *variables;
    uint64_t kernel_count, variable_count;
};

struct gpu {
    const char *arch, *name;
    int lanes, major, minor, units, threads_per_unit, clock_mhz, memory_gib, memory_mhz, bus_bits,
        l2_mib;
};

enum { MAX_THREADS = 1024, MAX_SHARED = 65536, MAX_LANES = 64, MAX_GRID_YZ = 65536 };

/* The first is the default. On RDNA, HIP counts a work-group processor as one unit. */
static const struct gpu gpus[] = {
    {"gfx90a", "AMD Instinct MI210", 64, 9, 0, 104, 2048, 1700, 64, 1600, 4096, 8},
    {"gfx906", "AMD Instinct MI50", 64, 9, 0, 60, 2560, 1725, 32, 1000, 4096, 4},
    {"gfx908", "AMD Instinct MI100", 64, 9, 0, 120, 2560, 1502, 32, 1200, 4096, 8},
    {"gfx942", "AMD Instinct MI300X", 64, 9, 4, 304, 2048, 2100, 192, 1300, 8192, 4},
    {"gfx1030", "AMD Radeon RX 6800", 32, 10, 3, 30, 2048, 2105, 16, 1000, 256, 4},
    {"gfx1100", "AMD Radeon RX 7900 XTX", 32, 11, 0, 48, 2048, 2500, 24, 1250, 384, 6},
};

static inline const struct gpu *gpu_find(const char *arch)
{
    for (size_t i = 0; arch && i < COUNT(gpus); i++)
        if (strcmp(gpus[i].arch, arch) == 0)
            return &gpus[i];
    return NULL;
}

#endif
