#include "cl/nvidia.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define MARKER "//@@"

/* The program's binary, which is PTX text; the caller frees it. */
static char *read_ptx(cl_program program, cl_device_id device)
{
    enum { MOST_DEVICES = 64 };
    cl_device_id devices[MOST_DEVICES];
    size_t sizes[MOST_DEVICES], bytes;
    char *binaries[MOST_DEVICES] = {0};
    if (clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes) ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
        return NULL;
    for (size_t i = 0; i < bytes / sizeof *devices; i++) {
        if (devices[i] != device)
            continue;
        binaries[i] = calloc(sizes[i] + 1, 1);
        if (binaries[i] && !clGetProgramInfo(program, CL_PROGRAM_BINARIES, bytes, binaries, NULL))
            return binaries[i];
        free(binaries[i]);
    }
    return NULL;
}

static char *retarget_ptx(char *ptx)
{
    static const char target[] = ".target sm_90";
    for (char *found; (found = strstr(ptx, MARKER));)
        memset(found, ' ', strlen(MARKER));
    const char *end = strstr(ptx, target);
    if (!end)
        return NULL;
    end += strlen(target);
    return gp_text_format("%.*sa%s", (int)(end - ptx), ptx, end + (*end == 'a'));
}

enum gp_status gp_nvidia_retarget(cl_context context, cl_device_id device, const char *source,
                                  const char *options, cl_program *program, struct gp_error *err)
{
    if (!strstr(source, "\"" MARKER))
        return GP_OK;
    char *old = read_ptx(*program, device), *ptx = old ? retarget_ptx(old) : NULL;
    free(old);
    clReleaseProgram(*program);
    *program = NULL;
    if (!ptx)
        return gp_fail_as(err, GP_BUILD, "the kernel needs sm_90a, and this device is no sm_90");

    size_t size = strlen(ptx) + 1;
    cl_int code;
    cl_program patched = clCreateProgramWithBinary(context, 1, &device, &size,
                                                   (const unsigned char **)&ptx, NULL, &code);
    free(ptx);
    if (code != CL_SUCCESS)
        return gp_cl_fail(err, GP_BUILD, "clCreateProgramWithBinary", code);
    if (clBuildProgram(patched, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        char log[16384] = "";
        clGetProgramBuildInfo(patched, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        clReleaseProgram(patched);
        return gp_fail_as(err, GP_BUILD, "building for sm_90a: %s", log);
    }
    *program = patched;
    return GP_OK;
}
