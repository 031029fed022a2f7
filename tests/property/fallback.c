/* Multiplies through gp_gemm with no config, checks the result, and prints the config that ran. */
#include "cl/cl.h"
#include "cli/cli.h"

#include <stdio.h>

enum { SIZE = 96 };

int main(void)
{
    static float matrices[3][SIZE][SIZE];
    struct gp_error err = {0};
    struct gp_explanation explanation;
    cl_device_id id;
    cl_mem buffers[3];
    cli_check(gp_cl_choose(NULL, &id, &err), &err);
    cl_context context = cli_need(clCreateContext(NULL, 1, &id, NULL, NULL, NULL));
    cl_command_queue queue = cli_need(clCreateCommandQueue(context, id, 0, NULL));
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++) {
            matrices[0][i][j] = (float)i;
            matrices[1][i][j] = (float)j;
        }
    for (int i = 0; i < 3; i++)
        buffers[i] = cli_need(
            clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof *matrices, matrices[i], NULL));
    struct gp_gemm_args args =
        gp_gemm_args_make(GP_F32, SIZE, SIZE, SIZE, buffers[0], buffers[1], buffers[2]);
    cli_check(gp_gemm(queue, &args, 0, NULL, NULL, &err), &err);
    clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof *matrices, matrices[2], 0, NULL,
                        NULL);
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j < SIZE; j++)
            if (matrices[2][i][j] != (float)(i * j * SIZE))
                cli_die("C[%d][%d] is %g", i, j, matrices[2][i][j]);
    /* Another plan for the same kernel, which must not be tried again. */
    args.alpha[0] = 2;
    cli_check(gp_gemm_explain(queue, &args, &explanation, &err), &err);
    puts(explanation.config);
    return 0;
}
