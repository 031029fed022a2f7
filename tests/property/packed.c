/*
 * Usage: packed CONFIG
 * Multiplies by the 2 by 4 matrix with the rows a b c d and e f g h, and prints it as it was
 * packed.
 */
#include "blas/program.h"
#include "cl/cl.h"
#include "cli/cli.h"

#include <stdlib.h>

enum { COUNT = 8, COUNTER_BYTES = 1 << 18 };

int main(int argc, char **argv)
{
    struct gp_problem problem = {.m = 2, .n = 4, .k = 2, .batch = 1, .alpha = {1}};
    float letters[COUNT] = {'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'};
    struct gp_scratch scratch = {0};
    struct gp_program *program;
    struct gp_config config;
    struct gp_device device;
    struct gp_error err;
    cl_device_id id;
    char *source;
    cli_start("packed");
    gp_problem_pack(&problem);
    cli_check(gp_config_parse(argc == 2 ? argv[1] : "", &config, &err), &err);
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cli_check(gp_cl_describe(id, &device, &err), &err);
    cli_check(gp_kernel_generate(&problem, &config, &device, NULL, &source, &err), &err);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof letters, letters, NULL);
    cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof letters, NULL, NULL);
    struct gp_call call = {&problem, &config, input, input, output, .scratch = &scratch};
    cli_check(gp_program_build(context, id, source, &program, &err), &err);
    cli_check(gp_program_enqueue(program, queue, &call, 0, NULL, NULL, NULL, &err), &err);
    if (clEnqueueReadBuffer(queue, scratch.memory, CL_TRUE, COUNTER_BYTES, sizeof letters, letters,
                            0, NULL, NULL))
        cli_die("the scratch could not be read");
    for (int i = 0; i < COUNT; i++)
        printf("%c%c", (int)letters[i], i + 1 < COUNT ? ' ' : '\n');
    free(source);
    return cli_finish(CLI_DONE);
}
