/*
 * Multiplies two matrices with libgpuport, checks the product, and says which kernel ran and why.
 *
 *     cc gemm.c $(pkg-config --cflags --libs gpuport) -o gemm
 *     GPUPORT_HEURISTICS=heuristics.mlgo ./gemm 512 384 2048
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <gpuport.h>

#include <stdio.h>
#include <stdlib.h>

static void need(int is_true, const char *message)
{
    if (!is_true) {
        fprintf(stderr, "gemm: %s\n", message);
        exit(2);
    }
}

/* The first GPU on any platform, else any device. */
static cl_device_id find_device(void)
{
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[16];
    cl_device_id device;
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (int type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < 16; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    return NULL;
}

/* Small whole numbers, whose products are exact. */
static float *make_matrix(cl_context context, size_t count, cl_mem *buffer)
{
    float *values = calloc(count, sizeof *values);
    need(values != NULL, "out of memory");
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(i * 7 % 5) - 1;
    *buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, NULL);
    return values;
}

int main(int argc, char **argv)
{
    need(argc == 4, "usage: gemm M N K");
    long m = strtol(argv[1], NULL, 10), n = strtol(argv[2], NULL, 10);
    long k = strtol(argv[3], NULL, 10);
    need(m > 0 && n > 0 && k > 0, "M, N and K must be positive");

    cl_device_id device = find_device();
    need(device != NULL, "no OpenCL device found");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem on_a, on_b, on_c;
    float *a = make_matrix(context, m * k, &on_a), *b = make_matrix(context, k * n, &on_b);
    float *c = make_matrix(context, m * n, &on_c);

    struct gp_error err;
    struct gp_explanation chosen;
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, m, n, k, on_a, on_b, on_c);
    need(gp_gemm(queue, &args, 0, NULL, NULL, &err) == GP_OK, err.message);
    need(gp_gemm_explain(queue, &args, &chosen, &err) == GP_OK, err.message);
    need(clEnqueueReadBuffer(queue, on_c, CL_TRUE, 0, m * n * sizeof *c, c, 0, NULL, NULL) == 0,
         "cannot read C");

    int is_right = 1;
    for (long i = 0; i < m * n; i += 1 + m * n / 1000) {
        double sum = 0;
        for (long j = 0; j < k; j++)
            sum += a[i / n * k + j] * b[j * n + i % n];
        is_right &= c[i] == sum;
    }
    printf("config: %s\nfrom: %s\nproduct: %s\n", chosen.config, chosen.reason,
           is_right ? "right" : "wrong");

    gp_release(context);
    clReleaseMemObject(on_a);
    clReleaseMemObject(on_b);
    clReleaseMemObject(on_c);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    free(a);
    free(b);
    free(c);
    return !is_right;
}
