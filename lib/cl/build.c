/* Building programs, through the cache. */
#include "cl/cache.h"
#include "cl/nvidia.h"

#include <stdlib.h>
#include <string.h>

static enum gp_status fail_with_log(cl_program program, cl_device_id device, struct gp_error *err)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return gp_fail_memory(err);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    for (size_t end = strlen(log); end > 0 && strchr(" \n", log[end - 1]); end--)
        log[end - 1] = '\0';
    const char *start = log + strspn(log, " \n");
    gp_error_set(err, GP_BUILD, "%s", *start ? start : "the compiler failed and gave no reason");
    free(log);
    return GP_BUILD;
}

static enum gp_status compile(cl_context context, cl_device_id device, const char *source,
                              const char *options, cl_program *program, struct gp_error *err)
{
    cl_int code;
    *program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_BUILD, "clCreateProgramWithSource", code);
    code = clBuildProgram(*program, 1, &device, options, NULL, NULL);
    if (code == CL_SUCCESS)
        return gp_nvidia_retarget(context, device, source, options, program, err);

    enum gp_status status = code == CL_BUILD_PROGRAM_FAILURE
                                ? fail_with_log(*program, device, err)
                                : gp_cl_fail(err, GP_BUILD, "clBuildProgram", code);
    clReleaseProgram(*program);
    *program = NULL;
    return status;
}

static cl_program load(cl_context context, cl_device_id device, const char *options,
                       struct gp_cache_key key)
{
    size_t size;
    unsigned char *binary = gp_cache_get(key, &size);
    if (!binary)
        return NULL;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size,
                                                   (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    if (program && clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

/* A program lists every device of its context, and has a binary for ours alone. */
static void store(cl_program program, cl_device_id device, struct gp_cache_key key)
{
    enum { MOST_DEVICES = 64 };
    cl_device_id devices[MOST_DEVICES];
    size_t sizes[MOST_DEVICES], bytes;
    unsigned char *binaries[MOST_DEVICES] = {NULL};
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes) ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
        return;
    size_t count = bytes / sizeof *devices;
    for (size_t i = 0; i < count; i++) {
        if (devices[i] != device || sizes[i] == 0)
            continue;
        binaries[i] = malloc(sizes[i]);
        if (binaries[i] && clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                                            binaries, NULL) == CL_SUCCESS)
            gp_cache_put(key, binaries[i], sizes[i]);
        free(binaries[i]);
        return;
    }
}

/* The header comment names the job, and many jobs share the code below it. */
static struct gp_cache_key key_of(cl_device_id device, const char *source, const char *options)
{
    const char *end = strncmp(source, "/*", 2) == 0 ? strstr(source + 2, "*/") : NULL;
    return gp_cache_key(device, end ? end : source, options ? options : "");
}

enum gp_status gp_cl_build(cl_context context, cl_device_id device, const char *source,
                           const char *options, cl_program *program, struct gp_error *err)
{
    if (!options)
        options = "";
    /* The key does not cover what a source includes. */
    if (strstr(source, "#include"))
        return compile(context, device, source, options, program, err);

    struct gp_cache_key key = key_of(device, source, options);
    *program = load(context, device, options, key);
    gp_log(GP_LOG_TRACE, "build: %s", *program ? "from the cache" : "compiling");
    if (*program)
        return GP_OK;
    GP_TRY(compile(context, device, source, options, program, err));

    /* PoCL compiles every kernel a second time to give a binary, which would slow each search. */
    cl_device_type type = 0;
    clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (!(type & CL_DEVICE_TYPE_CPU) && gp_cache_is_writable())
        store(*program, device, key);
    return GP_OK;
}

void gp_cl_keep(cl_program program, cl_device_id device, const char *source, const char *options)
{
    struct gp_cache_key key = key_of(device, source, options);
    size_t size;
    void *kept = gp_cache_get(key, &size);
    if (!kept && gp_cache_is_writable())
        store(program, device, key);
    free(kept);
}
