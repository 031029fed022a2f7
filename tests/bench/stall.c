/* bench-stall: how long each of a table's GEMMs keeps its caller waiting, the first time. */
#include "base/number.h"
#include "blas/dispatch.h"
#include "cl/cl.h"
#include "cli/cli.h"

#include <string.h>

static const char usage[] =
    "usage: bench-stall [FILE | KEY=VALUE]...\n"
    "Makes each call once, in order, and prints the milliseconds until its result is there.\n"
    "GPUPORT_BUILD, GPUPORT_CACHE and GPUPORT_KERNELS decide what it waits for.\n";

static double time_call(cl_context context, cl_command_queue queue, struct gp_request *request)
{
    const struct gp_problem *problem = &request->problem;
    struct gp_error err;
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        size_t bytes = (size_t)(gp_problem_elements(problem, i) + 1) * sizeof(cl_double2);
        request->buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        clEnqueueFillBuffer(queue, request->buffers[i], "", 1, 0, bytes, 0, NULL, NULL);
    }
    clFinish(queue);
    double start = gp_clock_now();
    cli_check(gp_dispatch(queue, request, 0, NULL, NULL, &err), &err);
    clFinish(queue);
    double seconds = gp_clock_now() - start;
    for (enum gp_operand i = GP_A; i <= GP_C; i++)
        clReleaseMemObject(request->buffers[i]);
    return seconds;
}

int main(int argc, char **argv)
{
    struct gp_error err;
    struct cli_input input;
    struct gp_row row = {0};
    cl_device_id id;
    cli_start("bench-stall");
    while (cli_option(argc, argv, (const struct option[]){{0}}, usage) != -1)
        continue;
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    cli_input_open(&input, argc - optind, argv + optind, gp_columns);
    while (cli_input_next(&input, &row)) {
        struct gp_request request;
        char title[GP_PROBLEM_TITLE];
        memset(&request, 0, sizeof request);
        cli_check(gp_problem_read(&row, &request.problem, &err), &err);
        gp_problem_title(&request.problem, "", title);
        printf("%9.2f  %s\n", time_call(context, queue, &request) * 1e3, title);
    }
    cli_input_close(&input);
    gp_row_free(&row);
    return cli_finish(CLI_DONE);
}
