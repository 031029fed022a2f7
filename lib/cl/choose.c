/* Finding devices, and the one that the user means. */
#include "base/text.h"
#include "cl/cl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 256, NAME_BYTES = 128 };

enum gp_status gp_cl_list(cl_device_id **devices, size_t *count, struct gp_error *err)
{
    *count = 0;
    *devices = calloc(MOST_DEVICES, sizeof **devices);
    if (!*devices)
        return gp_fail_memory(err);

    /* The loader reports having no platform as an error, and so does a platform with no device. */
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS; i++) {
        cl_uint room = MOST_DEVICES - *count, found;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, *devices + *count, &found) ==
            CL_SUCCESS)
            *count += found < room ? found : room;
    }
    if (*count > 0)
        return GP_OK;
    free(*devices);
    *devices = NULL;
    return gp_fail_as(err, GP_HOST,
                      "no OpenCL device found; install the GPU's OpenCL driver, or "
                      "pocl-opencl-icd to use the CPU");
}

static int first_of_type(const cl_device_id *devices, size_t count, cl_device_type wanted)
{
    for (size_t i = 0; i < count; i++) {
        cl_device_type type = 0;
        clGetDeviceInfo(devices[i], CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (type & wanted)
            return (int)i;
    }
    return -1;
}

/* How many devices bear `choice` as their whole name or, failing that, as a part of it. */
static int match_name(const cl_device_id *devices, size_t count, const char *choice, int *index)
{
    int matches = 0;
    for (int whole = 1; whole >= 0 && matches == 0; whole--)
        for (size_t i = 0; i < count; i++) {
            char name[NAME_BYTES];
            gp_cl_text(devices[i], CL_DEVICE_NAME, name, sizeof name);
            if (whole ? gp_text_same(name, choice) : strcasestr(name, choice) != NULL) {
                matches++;
                *index = (int)i;
            }
        }
    return matches;
}

/* How many devices `choice` means. `index` receives one of them. */
static int match(const cl_device_id *devices, size_t count, const char *choice, int *index)
{
    if (!*choice) {
        *index = first_of_type(devices, count, CL_DEVICE_TYPE_GPU);
        if (*index < 0)
            *index = first_of_type(devices, count, CL_DEVICE_TYPE_CPU);
        if (*index < 0)
            *index = 0;
        return 1;
    }
    bool gpu = gp_text_same(choice, "gpu");
    if (gpu || gp_text_same(choice, "cpu")) {
        *index = first_of_type(devices, count, gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
        return *index >= 0;
    }
    /* Longer numbers are parts of names, such as 4090 and 780. */
    size_t digits = strspn(choice, "0123456789");
    if (choice[digits] == '\0' && digits <= 2) {
        *index = (int)strtol(choice, NULL, 10);
        return (size_t)*index < count;
    }
    return match_name(devices, count, choice, index);
}

static enum gp_status refuse(const cl_device_id *devices, size_t count, const char *choice,
                             int matches, struct gp_error *err)
{
    char list[sizeof err->message] = "";
    for (size_t i = 0; i < count; i++) {
        char name[NAME_BYTES];
        gp_cl_text(devices[i], CL_DEVICE_NAME, name, sizeof name);
        size_t used = strlen(list);
        gp_text_print(list + used, sizeof list - used, "%s%zu (%s)", i ? ", " : "", i, name);
    }
    return gp_fail(err, "%s '%.100s'; choose from %s",
                   matches ? "several devices match" : "no device matches", choice, list);
}

enum gp_status gp_cl_choose(const char *choice, cl_device_id *device, struct gp_error *err)
{
    if (!choice)
        choice = secure_getenv("GPUPORT_DEVICE");
    if (!choice)
        choice = "";
    cl_device_id *devices;
    size_t count;
    GP_TRY(gp_cl_list(&devices, &count, err));

    enum gp_status status = GP_OK;
    int index = 0, matches = match(devices, count, choice, &index);
    if (matches == 1)
        *device = devices[index];
    else
        status = refuse(devices, count, choice, matches, err);
    free(devices);
    return status;
}
