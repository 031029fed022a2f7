/* Builds a kernel file for the device, and runs nothing: Mesa compiles for GPUs that are absent. */
#include "base/file.h"
#include "blas/program.h"
#include "cl/cl.h"
#include "cli/cli.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    struct gp_error err = {0};
    struct gp_program *program;
    cl_device_id id;
    char *source;
    size_t size;
    if (argc != 2)
        cli_die("usage: build-file KERNEL.cl");
    cli_check(gp_file_read(argv[1], 1 << 24, &source, &size, &err), &err);
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cli_check(gp_program_build(context, id, source, &program, &err), &err);
    gp_program_free(program);
    clReleaseContext(context);
    free(source);
    return 0;
}
