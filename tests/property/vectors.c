/* The streaming ops and batches by offsets, through gpuport.h. */
#include "opencl_case.h"

#include "base/number.h"

#include <math.h>

static float reduce(gp_blas_function *routine, int64_t n, cl_mem x)
{
    struct gp_blas_args args = gp_blas_args_make(GP_F32, 0, n, 0, FLOATS(NAN), x, x);
    float result;
    REQUIRE(!routine(queue, &args, 0, NULL, NULL, &err));
    download(args.a.buffer, sizeof result, &result);
    return result;
}

static void norms(void)
{
    REQUIRE(reduce(gp_nrm2, 2, FLOATS(0x3p120f, 0x4p120f)) == 0x5p120f);
    REQUIRE(reduce(gp_nrm2, 2, FLOATS(0x3p-120f, 0x4p-120f)) == 0x5p-120f);
    REQUIRE(reduce(gp_nrm2, 3, FLOATS(0x1p-120f, 1, 0x1p120f)) == 0x1p120f);
    REQUIRE(isinf(reduce(gp_nrm2, 2, FLOATS(1, -INFINITY))));
    REQUIRE(isnan(reduce(gp_nrm2, 2, FLOATS(INFINITY, NAN))));
    REQUIRE(reduce(gp_nrm2, 0, NULL) == 0);
}

static void repeats(void)
{
    enum { N = 300000 };
    static float values[N];
    uint64_t state = 1;
    for (int i = 0; i < N; i++)
        values[i] = (float)ldexp(gp_random_real(&state), i % 20);
    cl_mem x = upload(sizeof values, values);
    float first = reduce(gp_dot, N, x);
    for (int i = 0; i < 20; i++)
        REQUIRE(reduce(gp_dot, N, x) == first);
}

static void axpy_items(void)
{
    const struct gp_item items[] = {
        {0, 2, 0, .alpha = {10}}, {0, 0, 4, .alpha = {-1}}, {0, 1, 2, .alpha = {0}}};
    struct gp_blas_args args =
        gp_blas_args_make(GP_F32, 0, 2, 0, NULL, FLOATS(1, 2, 3, 4), FLOATS(5, 5, 5, 5, 5, 5));
    args.batch = 3;
    args.items = items;
    args.incx = -1;
    REQUIRE(!gp_axpy(queue, &args, 0, NULL, NULL, &err));
    REQUIRE(HOLDS(args.c.buffer, 45, 35, 5, 5, 3, 4));
    args.n = 3;
    REQUIRE(gp_axpy(queue, &args, 0, NULL, NULL, &err) == GP_INVALID);
    REQUIRE(strstr(err.message, "holds 4 elements, and the call needs 5"));
    REQUIRE(gp_swap(queue, &args, 0, NULL, NULL, &err) == GP_INVALID);
    REQUIRE(strstr(err.message, "op swap takes no items"));
}

/* Dot products of two elements. B has a stride, and A and C have none. */
static void gemm_items(void)
{
    struct gp_item items[] = {{2, 0, 2, {1}, {0}}, {0, 1, 0, {2}, {1}}, {1, 2, 3, {1}, {-1}}};
    struct gp_gemm_args args = gp_gemm_args_make(GP_F32, 1, 1, 2, FLOATS(1, 2, 3, 4),
                                                 FLOATS(1, 10, 100, 1000), FLOATS(7, 7, NAN, 7));
    cl_event done;
    args.batch = 3;
    args.items = items;
    args.config = "family=native m0=1 n0=1 k0=1";
    REQUIRE(!gp_gemm(queue, &args, 0, NULL, &done, &err) && !clWaitForEvents(1, &done));
    REQUIRE(HOLDS(args.c.buffer, 427, 7, 43, 3193));
    items[1].offset_c = -1;
    REQUIRE(gp_gemm(queue, &args, 0, NULL, NULL, &err) == GP_INVALID);
    REQUIRE(strstr(err.message, "offset_c of item 1"));
    items[1].offset_c = 4;
    REQUIRE(gp_gemm(queue, &args, 0, NULL, NULL, &err) == GP_INVALID);
    REQUIRE(HOLDS(args.c.buffer, 427, 7, 43, 3193));
}

static void bias(void)
{
    struct gp_gemm_args args =
        gp_gemm_args_make(GP_F32, 2, 3, 0, NULL, NULL, FLOATS(0, 0, 0, 0, 0, 0));
    args.epilogue = GP_BIAS;
    args.bias = FLOATS(9, 1, 2);
    args.bias_by = GP_BY_ROW;
    args.bias_offset = 1;
    args.config = "family=native m0=1 n0=1 k0=1";
    REQUIRE(!gp_gemm(queue, &args, 0, NULL, NULL, &err) && HOLDS(args.c.buffer, 1, 1, 1, 2, 2, 2));
    args.bias_offset = 2;
    REQUIRE(gp_gemm(queue, &args, 0, NULL, NULL, &err) == GP_INVALID);
    REQUIRE(strstr(err.message, "the bias holds 3 elements, and the call needs 4"));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"norms", norms},           {"repeats", repeats}, {"axpy-items", axpy_items},
        {"gemm-items", gemm_items}, {"bias", bias},       {0}};
    return run_case(argc, argv, cases);
}
