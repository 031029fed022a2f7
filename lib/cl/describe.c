/* From OpenCL's queries to a struct gp_device. */
#include "base/text.h"
#include "cl/cache.h"
#include "cl/nvidia.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Queries of extensions, which older headers lack. */
enum {
    NVIDIA_MAJOR = 0x4000,
    NVIDIA_MINOR = 0x4001,
    IMAGE_PITCH_ALIGNMENT = 0x104a,
    INTEL_IP_VERSION = 0x4250
};

/* The caller frees the text, which is null if the device has no answer. */
static char *whole_text(cl_device_id device, cl_device_info query)
{
    size_t size;
    if (clGetDeviceInfo(device, query, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *text = calloc(size + 1, 1);
    if (text)
        clGetDeviceInfo(device, query, size, text, NULL);
    return text;
}

void gp_cl_text(cl_device_id device, cl_device_info query, char *text, size_t size)
{
    char *whole = whole_text(device, query);
    gp_text_print(text, size, "%s", whole ? whole + strspn(whole, " ") : "");
    free(whole);
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--)
        text[end - 1] = '\0';
}

/* An unsigned answer of 32 or 64 bits; 0 if there is none. */
static int64_t number(cl_device_id device, cl_device_info query)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    size_t size;
    if (clGetDeviceInfo(device, query, sizeof value, &value, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof value.narrow ? value.narrow : (int64_t)value.wide;
}

static bool has_extension(cl_device_id device, const char *name)
{
    char *extensions = whole_text(device, CL_DEVICE_EXTENSIONS);
    bool found = extensions && strstr(extensions, name);
    free(extensions);
    return found;
}

size_t gp_cl_group_limit(cl_kernel kernel, cl_device_id device)
{
    size_t limit = SIZE_MAX;
    /* NVIDIA's driver says 256 of kernels that run with 1024. */
    if (!has_extension(device, "cl_nv_device_attribute_query"))
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit,
                                 NULL);
    return limit;
}

static unsigned standard_features(cl_device_id device)
{
    unsigned features = 0;
    /* A simulator claims every type, and is there to run the kernels of a GPU. */
    int64_t type = number(device, CL_DEVICE_TYPE);
    if ((type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU))
        features |= GP_FEATURE_CPU;
    if (has_extension(device, "cl_khr_fp64"))
        features |= GP_FEATURE_F64;
    if (number(device, CL_DEVICE_IMAGE_SUPPORT))
        features |= GP_FEATURE_IMAGES;
    return features;
}

/* Intel's driver calls many GPUs "Graphics", and tells them apart by a version. */
static const char *intel_architecture(int64_t version)
{
    int major = (int)(version >> 22), release = (int)(version >> 14 & 0xff);
    if (major == 12 && ((release >= 55 && release <= 57) || release == 74))
        return "dg2";
    return major == 12 && (release == 60 || release == 61) ? "pvc" : major >= 20 ? "bmg" : "xe";
}

static void name_architecture(cl_device_id device, struct gp_device *description)
{
    char *architecture = description->architecture;
    size_t size = sizeof description->architecture;
    if (description->features & GP_FEATURE_CPU)
        gp_text_print(architecture, size, "cpu");
    else if (has_extension(device, "cl_nv_device_attribute_query"))
        gp_text_print(architecture, size, "sm_%d%d", (int)number(device, NVIDIA_MAJOR),
                      (int)number(device, NVIDIA_MINOR));
    else if (has_extension(device, "cl_intel_device_attribute_query"))
        gp_text_print(architecture, size, "%s",
                      intel_architecture(number(device, INTEL_IP_VERSION)));
    gp_device_recognise(description);
}

static bool is_mesa(cl_device_id device)
{
    cl_platform_id platform = NULL;
    char vendor[64] = "";
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, sizeof vendor, vendor, NULL);
    return strstr(vendor, "Mesa");
}

/* What a GPU's driver claims. AMD's built-ins have no extension, and only its own compiler. */
static unsigned claimed_features(cl_device_id device, const char *architecture)
{
    static const struct {
        const char *extension, *architecture;
        unsigned feature;
    } claims[] = {
        {"cl_khr_fp16", "*", GP_FEATURE_F16},
        {"cl_amd_device_attribute_query", "gfx90a", GP_FEATURE_MFMA},
        {"cl_amd_device_attribute_query", "gfx9[45]?", GP_FEATURE_MFMA},
        {"cl_amd_device_attribute_query", "gfx11??", GP_FEATURE_WMMA},
        {"cl_amd_device_attribute_query", "gfx120?", GP_FEATURE_WMMA},
        {"cl_intel_subgroup_matrix_multiply_accumulate", "*", GP_FEATURE_DPAS},
        {"cl_intel_subgroup_2d_block_io", "*", GP_FEATURE_BLOCK_LOADS},
    };
    unsigned features = 0;
    for (size_t i = 0; i < GP_COUNT(claims); i++)
        if (fnmatch(claims[i].architecture, architecture, 0) == 0 &&
            has_extension(device, claims[i].extension))
            features |= claims[i].feature;
    /* Mesa says so of every GPU. */
    if (number(device, CL_DEVICE_LOCAL_MEM_TYPE) != CL_LOCAL && !is_mesa(device))
        features |= GP_FEATURE_NO_LOCAL;
    if (!(number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA))
        features |= GP_FEATURE_NO_FMA;
    return features;
}

/* What the probes found, as the cache holds it. */
struct findings {
    int64_t features, large_local_bytes;
};

static bool recall_probes(struct gp_cache_key key, struct gp_device *description)
{
    size_t size;
    struct findings *found = gp_cache_get(key, &size);
    bool known = found && size == sizeof *found;
    if (known) {
        description->features |= (unsigned)found->features;
        description->large_local_bytes = found->large_local_bytes;
    }
    free(found);
    return known;
}

/* Of many processes that start together, one probes while the others wait for its result. */
static void probe_once(cl_device_id device, struct gp_device *description)
{
    struct gp_cache_key key = gp_cache_key(device, "probes", GP_VERSION);
    if (recall_probes(key, description))
        return;
    int lock = gp_cache_lock();
    if (!recall_probes(key, description)) {
        unsigned before = description->features;
        gp_nvidia_probe(device, description);
        struct findings found = {description->features, description->large_local_bytes};
        /* Finding nothing may only mean that the GPU was full or busy: ask again next time. */
        if (description->features != before)
            gp_cache_put(key, &found, sizeof found);
    }
    gp_cache_unlock(lock);
}

enum gp_status gp_cl_describe(cl_device_id device, struct gp_device *description,
                              struct gp_error *err)
{
    cl_uint compute_units;
    cl_int code = clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof compute_units,
                                  &compute_units, NULL);
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_HOST, "clGetDeviceInfo", code);

    *description = (struct gp_device){
        .features = standard_features(device),
        .compute_units = compute_units,
        .clock_mhz = number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .group_size = number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .vector_bytes = 4 * number(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
        .local_bytes = number(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .global_bytes = number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .buffer_bytes = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .cache_bytes = number(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
    };
    if (description->features & GP_FEATURE_IMAGES) {
        description->image_width = number(device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
        description->image_height = number(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
        description->image_pitch = number(device, IMAGE_PITCH_ALIGNMENT);
    }
    gp_cl_text(device, CL_DEVICE_NAME, description->name, sizeof description->name);
    gp_cl_text(device, CL_DEVICE_VENDOR, description->vendor, sizeof description->vendor);
    gp_cl_text(device, CL_DRIVER_VERSION, description->driver, sizeof description->driver);
    name_architecture(device, description);
    if (!(number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU))
        description->features |= claimed_features(device, description->architecture);
    if (gp_device_sm(description))
        probe_once(device, description);
    return gp_device_restrict(description, err);
}
