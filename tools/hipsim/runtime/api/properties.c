/* The one device: its properties, its limits and its context. */
#include "api.h"

#include <stdio.h>

/* The values of hipDeviceAttribute_t. */
enum attribute {
    ECC = 0,
    ASYNC_ENGINES = 2,
    MAPS_HOST,
    USES_HOST_POINTER,
    CLOCK,
    COMPUTE_MODE,
    CONCURRENT_KERNELS = 8,
    CONCURRENT_MANAGED,
    COOPERATIVE,
    OVERLAP = 12,
    GLOBAL_L1 = 14,
    HOST_ATOMICS,
    L2 = 19,
    LOCAL_L1,
    MAJOR = 23,
    MANAGED,
    BLOCKS_PER_UNIT,
    BLOCK_X,
    BLOCK_Y,
    BLOCK_Z,
    GRID_X,
    GRID_Y,
    GRID_Z,
    SURFACE_1D,
    TEXTURE_1D = 39,
    TEXTURE_LINEAR = 41,
    TEXTURE_2D_X = 43,
    TEXTURE_2D_Y,
    TEXTURE_3D_X = 49,
    TEXTURE_3D_Y,
    TEXTURE_3D_Z,
    TEXTURE_CUBE = 53,
    THREADS_DIM = 55,
    THREADS,
    THREADS_PER_UNIT,
    PITCH,
    BUS,
    MEMORY_CLOCK,
    MINOR,
    UNITS = 63,
    PCI_BUS = 67,
    REGISTERS = 71,
    UNIT_REGISTERS,
    SHARED = 74,
    SHARED_OPTIN,
    UNIT_SHARED,
    DOUBLE_RATIO,
    PRIORITIES,
    SURFACE_ALIGNMENT,
    TEXTURE_ALIGNMENT = 81,
    PITCH_ALIGNMENT,
    CONSTANT_MEMORY,
    UNIFIED = 85,
    LANES = 87,
    POOLS,
    VIRTUAL_MEMORY,
    REGISTERS_HOST,
    COMMON_END = 93,
    INSTRUCTION_CLOCK = 10000,
    AMD_UNIT_SHARED = 10002,
    LARGE_BAR = 10011,
    IMAGES = 10014,
    PHYSICAL_UNITS,
    WALL_CLOCK = 10017,
    AMD_END = 10021,
};

/* What is not listed is 0. */
static int attribute(enum attribute which)
{
    const struct gpu *gpu = settings.gpu;
    int clock = gpu->clock_mhz * 1000;
    const struct {
        enum attribute which;
        int value;
    } values[] = {
        {ASYNC_ENGINES, 2},
        {MAPS_HOST, 1},
        {USES_HOST_POINTER, 1},
        {CLOCK, clock},
        {CONCURRENT_KERNELS, 1},
        {CONCURRENT_MANAGED, 1},
        {COOPERATIVE, 1},
        {OVERLAP, 1},
        {GLOBAL_L1, 1},
        {HOST_ATOMICS, 1},
        {L2, gpu->l2_mib << 20},
        {LOCAL_L1, 1},
        {MAJOR, gpu->major},
        {MINOR, gpu->minor},
        {MANAGED, 1},
        {BLOCKS_PER_UNIT, gpu->threads_per_unit / gpu->lanes},
        {BLOCK_X, MAX_THREADS},
        {BLOCK_Y, MAX_THREADS},
        {BLOCK_Z, MAX_THREADS},
        {GRID_X, INT32_MAX},
        {GRID_Y, MAX_GRID_YZ},
        {GRID_Z, MAX_GRID_YZ},
        {SURFACE_1D, 16384},
        {TEXTURE_1D, 16384},
        {TEXTURE_LINEAR, INT32_MAX},
        {TEXTURE_2D_X, 16384},
        {TEXTURE_2D_Y, 16384},
        {TEXTURE_3D_X, 16384},
        {TEXTURE_3D_Y, 16384},
        {TEXTURE_3D_Z, 8192},
        {TEXTURE_CUBE, 16384},
        {THREADS_DIM, MAX_THREADS},
        {THREADS, MAX_THREADS},
        {THREADS_PER_UNIT, gpu->threads_per_unit},
        {PITCH, INT32_MAX},
        {BUS, gpu->bus_bits},
        {MEMORY_CLOCK, gpu->memory_mhz * 1000},
        {UNITS, gpu->units},
        {PCI_BUS, 1},
        {REGISTERS, 65536},
        {UNIT_REGISTERS, 65536},
        {SHARED, MAX_SHARED},
        {SHARED_OPTIN, MAX_SHARED},
        {UNIT_SHARED, MAX_SHARED},
        {PRIORITIES, 1},
        {SURFACE_ALIGNMENT, 256},
        {TEXTURE_ALIGNMENT, 256},
        {PITCH_ALIGNMENT, 256},
        {CONSTANT_MEMORY, INT32_MAX},
        {UNIFIED, 1},
        {LANES, gpu->lanes},
        {POOLS, 1},
        {VIRTUAL_MEMORY, 1},
        {REGISTERS_HOST, 1},
        {INSTRUCTION_CLOCK, 1000000},
        {AMD_UNIT_SHARED, MAX_SHARED},
        {LARGE_BAR, 1},
        {IMAGES, 1},
        {PHYSICAL_UNITS, gpu->units},
        {WALL_CLOCK, 100000},
    };
    for (size_t i = 0; i < COUNT(values); i++)
        if (values[i].which == which)
            return values[i].value;
    return 0;
}

/* Where hipDeviceProp_t has each attribute, before HIP 6 and from then on; 0 if nowhere. */
static const struct {
    enum attribute which;
    short offsets[2];
} fields[] = {
    {SHARED, {264, 296}},
    {REGISTERS, {272, 304}},
    {LANES, {276, 308}},
    {THREADS, {280, 320}},
    {BLOCK_X, {284, 324}},
    {BLOCK_Y, {288, 328}},
    {BLOCK_Z, {292, 332}},
    {GRID_X, {296, 336}},
    {GRID_Y, {300, 340}},
    {GRID_Z, {304, 344}},
    {CLOCK, {308, 348}},
    {MEMORY_CLOCK, {312, 608}},
    {BUS, {316, 612}},
    {CONSTANT_MEMORY, {320, 352}},
    {MAJOR, {328, 360}},
    {MINOR, {332, 364}},
    {UNITS, {336, 388}},
    {L2, {340, 616}},
    {THREADS_PER_UNIT, {344, 624}},
    {INSTRUCTION_CLOCK, {352, 1424}},
    {CONCURRENT_KERNELS, {360, 576}},
    {PCI_BUS, {368, 584}},
    {AMD_UNIT_SHARED, {376, 1416}},
    {MAPS_HOST, {388, 400}},
    {COOPERATIVE, {656, 688}},
    {TEXTURE_LINEAR, {664, 416}},
    {TEXTURE_1D, {668, 408}},
    {TEXTURE_2D_X, {672, 420}},
    {TEXTURE_2D_Y, {676, 424}},
    {TEXTURE_3D_X, {680, 456}},
    {TEXTURE_3D_Y, {684, 460}},
    {TEXTURE_3D_Z, {688, 464}},
    {PITCH, {712, 312}},
    {TEXTURE_ALIGNMENT, {720, 368}},
    {PITCH_ALIGNMENT, {728, 376}},
    {LARGE_BAR, {764, 1464}},
    {MANAGED, {772, 652}},
    {CONCURRENT_MANAGED, {780, 676}},
    {OVERLAP, {0, 384}},
    {TEXTURE_CUBE, {0, 480}},
    {SURFACE_1D, {0, 512}},
    {SURFACE_ALIGNMENT, {0, 568}},
    {ASYNC_ENGINES, {0, 600}},
    {UNIFIED, {0, 604}},
    {PRIORITIES, {0, 628}},
    {GLOBAL_L1, {0, 632}},
    {LOCAL_L1, {0, 636}},
    {UNIT_SHARED, {0, 640}},
    {UNIT_REGISTERS, {0, 648}},
    {HOST_ATOMICS, {0, 664}},
    {USES_HOST_POINTER, {0, 684}},
    {SHARED_OPTIN, {0, 696}},
    {BLOCKS_PER_UNIT, {0, 712}},
    {REGISTERS_HOST, {0, 728}},
    {POOLS, {0, 744}},
};

/* The same for what is no integer attribute. */
static const struct layout {
    size_t size, memory, features, arch_name;
} layouts[] = {{792, 256, 356, 396}, {1472, 288, 1428, 1160}};

static int describe_device(char *properties, int device, int release)
{
    const struct layout *layout = &layouts[release];
    size_t memory = memory_total();
    /* The bits of hipDeviceArch_t: all but dynamic parallelism. */
    uint32_t features = 0xffff;
    if (!properties || device != 0)
        return fail(properties ? INVALID_DEVICE : INVALID_VALUE);
    memset(properties, 0, layout->size);
    sprintf(properties, "%s (hipsim)", settings.gpu->name);
    sprintf(properties + layout->arch_name, "%s", settings.gpu->arch);
    memcpy(properties + layout->memory, &memory, sizeof memory);
    memcpy(properties + layout->features, &features, sizeof features);
    for (size_t i = 0; i < COUNT(fields); i++) {
        int value = attribute(fields[i].which);
        if (fields[i].offsets[release])
            memcpy(properties + fields[i].offsets[release], &value, sizeof value);
    }
    return SUCCESS;
}

API hipGetDeviceProperties(char *properties, int device)
{
    return describe_device(properties, device, 0);
}

API hipGetDevicePropertiesR0600(char *properties, int device)
{
    return describe_device(properties, device, 1);
}

static int check_device(int device)
{
    return device == 0 ? SUCCESS : fail(INVALID_DEVICE);
}

#define ANSWER_FOR(device, pointer, value)                                                         \
    ((device) == 0 ? ANSWER(pointer, value) : fail(INVALID_DEVICE))

API hipDeviceGetAttribute(int *value, unsigned which, int device)
{
    if (which >= AMD_END || (which >= COMMON_END && which < INSTRUCTION_CLOCK))
        return fail(INVALID_VALUE);
    return ANSWER_FOR(device, value, attribute(which));
}

API hipGetDeviceCount(int *count)
{
    return ANSWER(count, 1);
}

API hipGetDevice(int *device)
{
    return ANSWER(device, 0);
}
ALIAS(hipCtxGetDevice, hipGetDevice);
ALIAS(hipChooseDevice, hipGetDevice);
ALIAS(hipChooseDeviceR0600, hipGetDevice);

API hipSetDevice(int device)
{
    return check_device(device);
}
ALIAS(hipDevicePrimaryCtxRelease, hipSetDevice);
ALIAS(hipDevicePrimaryCtxSetFlags, hipSetDevice);

API hipDeviceGet(int *device, int ordinal)
{
    return ANSWER_FOR(ordinal, device, 0);
}

API hipDeviceGetName(char *name, int size, int device)
{
    if (!name || size <= 0)
        return fail(INVALID_VALUE);
    snprintf(name, size, "%s (hipsim)", settings.gpu->name);
    return check_device(device);
}

API hipDeviceGetPCIBusId(char *id, int size, int device)
{
    if (!id || size <= 0)
        return fail(INVALID_VALUE);
    snprintf(id, size, "0000:%02x:00.0", attribute(PCI_BUS));
    return check_device(device);
}

API hipDeviceTotalMem(size_t *size, int device)
{
    return ANSWER_FOR(device, size, memory_total());
}

API hipDeviceComputeCapability(int *major, int *minor, int device)
{
    return ANSWER(major, settings.gpu->major) ? INVALID_VALUE
                                              : ANSWER_FOR(device, minor, settings.gpu->minor);
}

API hipDeviceCanAccessPeer(int *can, int device, int peer)
{
    return ANSWER_FOR(device | peer, can, 0);
}

API hipDeviceEnablePeerAccess(void)
{
    return fail(INVALID_DEVICE);
}

API hipRuntimeGetVersion(int *version)
{
    return ANSWER(version, settings.hip_version);
}
ALIAS(hipDriverGetVersion, hipRuntimeGetVersion);

/* The stack, printf's buffer and the heap. They are remembered, and limit nothing. */
static size_t limits[] = {1024, 1 << 20, 8 << 20};

API hipDeviceGetLimit(size_t *value, unsigned which)
{
    return which < COUNT(limits) ? ANSWER(value, limits[which]) : fail(UNSUPPORTED_LIMIT);
}

API hipDeviceSetLimit(unsigned which, size_t value)
{
    if (which >= COUNT(limits))
        return fail(UNSUPPORTED_LIMIT);
    limits[which] = value;
    return SUCCESS;
}

static unsigned device_flags;

API hipSetDeviceFlags(unsigned flags)
{
    device_flags = flags;
    return SUCCESS;
}

API hipGetDeviceFlags(unsigned *flags)
{
    return ANSWER(flags, device_flags);
}

API hipDeviceGetCacheConfig(int *preference)
{
    return ANSWER(preference, 0);
}

API hipDeviceGetSharedMemConfig(int *bank_size)
{
    enum { FOUR_BYTES = 1 };
    return ANSWER(bank_size, FOUR_BYTES);
}

API hipDevicePrimaryCtxRetain(void **context, int device)
{
    return ANSWER_FOR(device, context, &device_flags);
}

API hipCtxCreate(void **context, unsigned flags, int device)
{
    hipSetDeviceFlags(flags);
    return hipDevicePrimaryCtxRetain(context, device);
}

API hipCtxGetCurrent(void **context)
{
    return hipDevicePrimaryCtxRetain(context, 0);
}

API hipCtxPopCurrent(void **context)
{
    return context ? hipCtxGetCurrent(context) : SUCCESS;
}

SUCCEEDS(hipInit)
SUCCEEDS(hipDeviceReset)
SUCCEEDS(hipCtxDestroy)
SUCCEEDS(hipCtxSetCurrent)
SUCCEEDS(hipCtxPushCurrent)
SUCCEEDS(hipCtxSynchronize)
SUCCEEDS(hipDeviceSynchronize)
SUCCEEDS(hipDeviceSetCacheConfig)
SUCCEEDS(hipDeviceSetSharedMemConfig)
SUCCEEDS(hipProfilerStart)
SUCCEEDS(hipProfilerStop)
