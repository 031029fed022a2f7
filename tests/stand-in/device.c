/* The description, and the answers that the device's own driver would give from it. */
#include "stand-in.h"

#include <CL/cl_ext.h>
#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 32 };
static char *cells[2][MOST_COLUMNS];
static int row, column;

static void add_cell(void *text, size_t length, void *context)
{
    (void)context;
    if (row < 2 && column < MOST_COLUMNS)
        cells[row][column++] = strndup(length ? text : "", length);
}

static void end_row(int end, void *context)
{
    (void)end, (void)context;
    row++;
    column = 0;
}

__attribute__((constructor)) static void load(void)
{
    const char *path = getenv("STANDIN_DEVICE");
    FILE *file = path ? fopen(path, "r") : NULL;
    struct csv_parser parser;
    char text[4096];
    if (!file || csv_init(&parser, 0)) {
        fprintf(stderr, "stand-in: STANDIN_DEVICE names no description of a device\n");
        exit(2);
    }
    csv_parse(&parser, text, fread(text, 1, sizeof text, file), add_cell, end_row, NULL);
    csv_fini(&parser, add_cell, end_row, NULL);
    csv_free(&parser);
    fclose(file);
}

const char *device_text(const char *name)
{
    for (int i = 0; i < MOST_COLUMNS && cells[0][i] && cells[1][i]; i++)
        if (strcmp(cells[0][i], name) == 0)
            return cells[1][i];
    return "";
}

bool device_has(const char *feature)
{
    return strstr(device_text("features"), feature);
}

bool device_is(const char *architecture)
{
    return strncmp(device_text("architecture"), architecture, strlen(architecture)) == 0;
}

bool has_fault(const char *name)
{
    const char *faults = getenv("STANDIN_FAULT");
    return faults && strstr(faults, name);
}

static const char *extensions(void)
{
    static char text[512];
    bool is_amd = strstr(device_text("vendor"), "Advanced Micro");
    snprintf(text, sizeof text, "%s%s%s%s%s%s", device_has("f64") ? "cl_khr_fp64 " : "",
             device_has("f16") ? "cl_khr_fp16 " : "",
             device_is("sm_") ? "cl_nv_device_attribute_query " : "",
             is_amd ? "cl_amd_device_attribute_query " : "",
             device_has("dpas") ? "cl_intel_subgroup_matrix_multiply_accumulate " : "",
             device_has("block-loads") ? "cl_intel_subgroup_2d_block_io " : "");
    return text;
}

static const char *text_answer(unsigned query)
{
    switch (query) {
    case CL_DEVICE_NAME:
        /* ROCm names a GPU by its architecture. */
        return device_text(device_is("gfx") && strstr(extensions(), "cl_amd") ? "architecture"
                                                                              : "device");
    case CL_DEVICE_VENDOR:
        return device_text("vendor");
    case CL_DRIVER_VERSION:
        return "stand-in";
    case CL_DEVICE_VERSION:
        return "OpenCL 1.2 stand-in";
    case CL_DEVICE_EXTENSIONS:
        return extensions();
    default:
        return NULL;
    }
}

static uint64_t number(const char *name)
{
    return strtoull(device_text(name), NULL, 10);
}

size_t device_answer(unsigned query, const void **answer)
{
    static _Thread_local uint64_t value;
    uint64_t sm = device_is("sm_") ? strtoull(device_text("architecture") + 3, NULL, 10) : 0;
    const struct {
        unsigned query, bytes;
        uint64_t value;
    } numbers[] = {
        {CL_DEVICE_TYPE, 8, CL_DEVICE_TYPE_GPU},
        {CL_DEVICE_MAX_COMPUTE_UNITS, 4, number("compute_units")},
        {CL_DEVICE_MAX_CLOCK_FREQUENCY, 4, number("clock_mhz")},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, 8, number("group_size")},
        {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 4, number("vector_bytes") / 4},
        {CL_DEVICE_LOCAL_MEM_SIZE, 8, number("local_bytes")},
        {CL_DEVICE_LOCAL_MEM_TYPE, 4, device_has("no-local") ? CL_GLOBAL : CL_LOCAL},
        {CL_DEVICE_SINGLE_FP_CONFIG, 8, device_has("no-fma") ? 0 : CL_FP_FMA},
        {CL_DEVICE_GLOBAL_MEM_SIZE, 8, number("global_bytes")},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, 8, number("buffer_bytes")},
        {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 8, number("cache_bytes")},
        {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 4, 1024},
        {CL_DEVICE_IMAGE_SUPPORT, 4, device_has("images")},
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, 8, number("image_width")},
        {CL_DEVICE_IMAGE2D_MAX_HEIGHT, 8, number("image_height")},
        {CL_DEVICE_IMAGE_PITCH_ALIGNMENT_KHR, 4, number("image_pitch")},
        {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 4, sm / 10},
        {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 4, sm % 10},
    };
    const char *text = *answer = text_answer(query);
    if (text)
        return strlen(text) + 1;
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (numbers[i].query == query) {
            value = numbers[i].value;
            *answer = &value;
            return numbers[i].bytes;
        }
    return 0;
}
