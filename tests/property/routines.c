/* gp_trsm, gp_conv and their kin, as a program uses them. Silent if all holds. */
#include "cl/cl.h"
#include "cli/cli.h"

#include <math.h>
#include <string.h>

/* One build for all the routines, and one for the solve. */
#define GENERAL "tile_m=16 tile_n=32 tile_k=8 split=3 general=1"

static struct gp_error err;
static cl_context context;
static cl_command_queue queue;

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : cli_die("line %d: %s (%s)", __LINE__, #condition, err.message))
#define FLOATS(...) sizeof((float[]){__VA_ARGS__}), ((float[]){__VA_ARGS__})
#define RUN(routine, args) (routine(queue, &(args), 0, NULL, NULL, &err) == GP_OK)
#define REFUSES(routine, args, text)                                                               \
    REQUIRE(routine(queue, &(args), 0, NULL, NULL, &err) == GP_INVALID && strstr(err.message, text))

static cl_mem upload(size_t bytes, float *values)
{
    return cli_need(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL));
}

/* NaN is expected where NaN is given. */
static bool holds(cl_mem buffer, size_t bytes, const float *expected)
{
    float values[256];
    clFinish(queue);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL, NULL);
    for (size_t i = 0; i < bytes / sizeof *values; i++)
        if (values[i] != expected[i] && !(isnan(values[i]) && isnan(expected[i])))
            return false;
    return true;
}

static struct gp_blas_args arguments(int64_t m, int64_t n, int64_t k, cl_mem a, cl_mem b, cl_mem c)
{
    struct gp_blas_args args = gp_blas_args_make(GP_F32, m, n, k, a, b, c);
    args.config = GENERAL;
    return args;
}

static void check_triangles(void)
{
    cl_mem lower = upload(FLOATS(1, NAN, 2, 3)), whole = upload(FLOATS(5, 6, 7, 8));
    struct gp_blas_args args = arguments(2, 2, 2, lower, whole, upload(FLOATS(NAN, NAN, NAN, NAN)));
    REQUIRE(RUN(gp_symm, args) && holds(args.c.buffer, FLOATS(19, 22, 31, 36)));
    args = arguments(0, 2, 2, whole, NULL, upload(FLOATS(NAN, -1, NAN, NAN)));
    REQUIRE(RUN(gp_syrk, args) && holds(args.c.buffer, FLOATS(61, -1, 83, 113)));
    args = arguments(2, 2, 0, upload(FLOATS(NAN, NAN, 2, NAN)), whole, NULL);
    args.diag = GP_UNIT;
    REQUIRE(RUN(gp_trmm, args) && holds(whole, FLOATS(5, 6, 17, 20)));
    REQUIRE(RUN(gp_trsm, args) && holds(whole, FLOATS(5, 6, 7, 8)));
}

static void check_zeros(void)
{
    cl_mem junk = upload(FLOATS(NAN, NAN, NAN, NAN));
    for (int solves = 0; solves < 2; solves++) {
        struct gp_blas_args args = arguments(2, 1, 0, junk, upload(FLOATS(NAN, NAN)), NULL);
        args.alpha[0] = 0;
        REQUIRE(RUN((solves ? gp_trsm : gp_trmm), args) && holds(args.b.buffer, FLOATS(0, 0)));
    }
    struct gp_blas_args args = arguments(2, 2, 0, junk, junk, upload(FLOATS(1, 2)));
    args.alpha[0] = 0;
    args.beta[0] = 3;
    REQUIRE(RUN(gp_gemv, args) && holds(args.c.buffer, FLOATS(3, 6)));
    args.n = 0;
    REQUIRE(RUN(gp_gemv, args) && holds(args.c.buffer, FLOATS(3, 6)));
    args = arguments(2, 2, 0, upload(FLOATS(1, 2, 3, 4)), upload(FLOATS(1, NAN, 10)),
                     upload(FLOATS(NAN, NAN)));
    args.incx = -2;
    REQUIRE(RUN(gp_gemv, args) && holds(args.c.buffer, FLOATS(12, 34)));
}

/* A solve is many launches. It must wait for its event, and its own must come after them all. */
static void check_events(void)
{
    enum { ORDER = 200 };
    static float a[ORDER * ORDER], b[ORDER], x[ORDER];
    for (int i = 0; i < ORDER; i++) {
        for (int j = 0; j <= i; j++)
            a[i * ORDER + j] = 1;
        b[i] = (float)i + 1;
    }
    struct gp_blas_args args =
        arguments(ORDER, 1, 0, upload(sizeof a, a), upload(sizeof x, x), NULL);
    cl_event gate = clCreateUserEvent(context, NULL), written, done;
    clEnqueueWriteBuffer(queue, args.b.buffer, CL_FALSE, 0, sizeof b, b, 1, &gate, &written);
    REQUIRE(gp_trsm(queue, &args, 1, &written, &done, &err) == GP_OK);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clEnqueueReadBuffer(queue, args.b.buffer, CL_TRUE, 0, sizeof x, x, 1, &done, NULL);
    for (int i = 0; i < ORDER; i++)
        REQUIRE(x[i] == 1);
}

static void check_refusals(void)
{
    cl_mem four = upload(FLOATS(1, 2, 3, 4)), three = upload(FLOATS(1, 2, 3));
    struct gp_blas_args args = arguments(2, 2, 2, four, three, four);
    REFUSES(gp_trsm, args, "the buffer of B holds 3 elements, and the call needs 4");
    args.incy = 0;
    REFUSES(gp_symv, args, "incy must not be 0");
    args.n = -1;
    REFUSES(gp_syrk, args, "n -1 is not between");
    REQUIRE(gp_blas_explain(queue, "gemm", &args, NULL, &err) == GP_INVALID);

    struct gp_conv_shape shape = {
        2, 1, 2, 4, {{1, 1, 1, 1, 0, 0}, {1, 1, 1, 1, 0, 0}, {2, 0, 2, 1, 0, 0}}};
    struct gp_conv_args conv =
        gp_conv_args_make(GP_F32, &shape, four, upload(FLOATS(1, 2, 3, 4, 5, 6, 7, 8)), four);
    conv.epilogue = GP_BIAS;
    conv.bias = three;
    REFUSES(gp_conv, conv, "the bias holds 3 elements, and the call needs 4");
    conv.shape.oc = 3;
    REFUSES(gp_conv, conv, "g 2 does not divide oc 3");
    conv.shape.oc = 4;
    conv.shape.axes[2].taps = 3;
    REFUSES(gp_conv, conv, "ow comes to 0");
}

int main(void)
{
    cl_device_id device;
    cli_start("routines");
    cli_check(gp_cl_choose(NULL, &device, &err), &err);
    context = cli_need(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    queue = cli_need(
        clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL));
    check_triangles();
    check_zeros();
    check_events();
    check_refusals();
    return cli_finish(CLI_DONE);
}
