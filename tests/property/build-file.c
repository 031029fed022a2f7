/*
 * Usage: build-file [KERNEL.cl]
 * Builds the file for the device, or with no file prints what its driver claims. It runs nothing,
 * not even a probe: Mesa compiles for GPUs that are absent.
 */
#include "base/file.h"
#include "blas/program.h"
#include "cl/cl.h"
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>

static int print_claims(cl_device_id id)
{
    struct gp_error err = {0};
    struct gp_device device;
    struct gp_row row = {0};
    cli_check(gp_cl_describe(id, &device, &err), &err);
    gp_device_write(&device, &row);
    for (size_t i = 0; i < row.count; i++)
        printf("%s%c", row.cells[i].name, i + 1 < row.count ? ',' : '\n');
    for (size_t i = 0; i < row.count; i++)
        printf("\"%s\"%c", row.cells[i].text, i + 1 < row.count ? ',' : '\n');
    gp_row_free(&row);
    return 0;
}

int main(int argc, char **argv)
{
    struct gp_error err = {0};
    struct gp_program *program;
    cl_device_id id;
    char *source;
    size_t size;
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    if (argc < 2)
        return print_claims(id);
    cli_check(gp_file_read(argv[1], 1 << 24, &source, &size, &err), &err);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cli_check(gp_program_build(context, id, source, &program, &err), &err);
    gp_program_free(program);
    clReleaseContext(context);
    free(source);
    return 0;
}
