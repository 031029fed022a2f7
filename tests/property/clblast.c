/* libgpuport-clblast through clblast_c.h: what CLBlast's own testers do not reach. */
#include "opencl_case.h"

#include "clblast_c.h"
#include "clblast_half.h"

#define ROWS CLBlastLayoutRowMajor
#define COLUMNS CLBlastLayoutColMajor
#define NO CLBlastTransposeNo
#define LOWER CLBlastTriangleLower
#define GIVES(status, function, ...)                                                               \
    REQUIRE(CLBlast##function(__VA_ARGS__, &queue, NULL) == CLBlast##status)

/* Debian's CLBlast gives the same. */
static void statuses(void)
{
    cl_mem four = FLOATS(1, 2, 3, 4), one = FLOATS(1);
    GIVES(InvalidDimension, Saxpy, 0, 1, four, 0, 1, four, 0, 1);
    GIVES(InvalidIncrementX, Saxpy, 2, 1, four, 0, 0, four, 0, 0);
    GIVES(InvalidIncrementY, Saxpy, 2, 1, four, 0, 1, four, 0, 0);
    GIVES(InsufficientMemoryX, Saxpy, 2, 1, four, 1, 3, one, 0, 1);
    GIVES(InsufficientMemoryY, Saxpy, 2, 1, four, 0, 3, one, 0, 1);
    GIVES(InvalidVectorX, Saxpy, 2, 1, NULL, 0, 1, four, 0, 1);
    GIVES(InsufficientMemoryScalar, Sdot, 2, one, 1, four, 0, 1, four, 0, 1);
    GIVES(InsufficientMemoryY, Sdot, 2, one, 1, four, 0, 1, one, 0, 1);
    GIVES(InvalidVectorScalar, Snrm2, 2, NULL, 0, four, 0, 1);
    GIVES(InvalidLeadDimA, Sgbmv, COLUMNS, NO, 2, 2, 1, 1, 1, four, 0, 2, four, 0, 1, 0, four, 0,
          1);
    GIVES(InsufficientMemoryA, Sspr, ROWS, LOWER, 3, 1, four, 0, 1, four, 0);
    GIVES(InsufficientMemoryA, Sger, ROWS, 2, 2, 1, one, 0, 1, four, 0, 1, one, 0, 2);
    GIVES(InvalidLeadDimB, Somatcopy, ROWS, CLBlastTransposeYes, 2, 1, 1, four, 0, 1, four, 0, 1);
    GIVES(InvalidDimension, Sgemm, ROWS, NO, NO, 2, 2, 0, 1, four, 0, 2, four, 0, 2, 0, four, 0, 2);
    GIVES(InvalidLeadDimA, Sgemm, ROWS, NO, NO, 1, 1, 2, 1, four, 0, 1, four, 0, 1, 0, four, 0, 1);
    GIVES(InvalidLeadDimB, Sgemm, COLUMNS, NO, NO, 1, 1, 2, 1, four, 0, 1, four, 0, 1, 0, four, 0,
          1);
    GIVES(InvalidLeadDimC, Sgemm, ROWS, NO, NO, 2, 2, 2, 1, four, 0, 2, four, 0, 2, 0, four, 0, 1);
    GIVES(InsufficientMemoryB, Sgemm, ROWS, NO, NO, 2, 2, 2, 1, four, 0, 2, four, 1, 2, 0, four, 0,
          1);
    GIVES(InvalidBatchCount, SaxpyBatched, 1, (float[]){1}, four, (size_t[]){0}, 1, four,
          (size_t[]){0}, 1, 0);
    GIVES(InsufficientMemoryY, SaxpyBatched, 1, (float[]){1, 2}, four, (size_t[]){0, 1}, 1, four,
          (size_t[]){4, 0}, 1, 2);
    REQUIRE(HOLDS(four, 1, 2, 3, 4));
    REQUIRE(CLBlastOverrideParameters(device, "Xdot", CLBlastPrecisionSingle, 1,
                                      (const char *[]){"WGS1"},
                                      (size_t[]){64}) == CLBlastMissingOverrideParameter);
}

/* CLBlast does not look for these. */
static void hostile(void)
{
    cl_mem four = FLOATS(1, 2, 3, 4);
    cl_command_queue none = NULL;
    REQUIRE(CLBlastSscal(1, 2, four, 0, 1, &none, NULL) == CLBlastInvalidCommandQueue);
    GIVES(InvalidDimension, Sscal, SIZE_MAX, 2, four, 0, 1);
    GIVES(InvalidIncrementX, Sscal, 2, 2, four, 0, SIZE_MAX);
    GIVES(InsufficientMemoryX, Sscal, 1, 2, four, SIZE_MAX, 1);
    GIVES(InvalidValue, Sger, 0, 1, 1, 1, four, 0, 1, four, 0, 1, four, 0, 1);
    GIVES(InvalidValue, SaxpyBatched, 1, NULL, four, NULL, 1, four, NULL, 1, 1);
    GIVES(InvalidDimension, Sim2col, CLBlastKernelModeConvolution, 1, 2, 2, 1, 1, 0, 0, 0, 1, 1, 1,
          four, 0, four, 0);
    REQUIRE(HOLDS(four, 1, 2, 3, 4));
}

/* CLBlast declares these, and does not implement them. */
static void rotations(void)
{
    cl_mem a = FLOATS(0, 0), b = FLOATS(4), c = FLOATS(9), s = FLOATS(9, 9);
    cl_mem x = FLOATS(1, 2), y = FLOATS(3, 4);
    GIVES(Success, Srotg, a, 1, b, 0, c, 0, s, 1);
    REQUIRE(HOLDS(a, 0, 4) && HOLDS(b, 1) && HOLDS(c, 0) && HOLDS(s, 9, 1));
    GIVES(Success, Srot, 2, x, 0, 1, y, 0, 1, 0, 1);
    REQUIRE(HOLDS(x, 3, 4) && HOLDS(y, -1, -2));
    cl_mem scalars = FLOATS(2, 2, 1, 1), parameters = FLOATS(7, 7, 7, 7, 7);
    GIVES(Success, Srotmg, scalars, 0, scalars, 1, scalars, 2, scalars, 3, parameters, 0);
    REQUIRE(HOLDS(scalars, 1, 1, 2, 1) && HOLDS(parameters, 1, 1, 7, 7, 1));
}

/* Its testers skip half precision on a device that has no half arithmetic. */
static void halves(void)
{
    for (unsigned bits = 0; bits < 1 << 16; bits++)
        REQUIRE(FloatToHalf(HalfToFloat((half)bits)) == bits || (bits & 0x7fff) > 0x7c00);
    const half x[] = {FloatToHalf(1.5f), FloatToHalf(-2)};
    cl_mem buffer = upload(sizeof x, x);
    GIVES(Success, Hscal, 2, FloatToHalf(0.5f), buffer, 0, 1);
    REQUIRE(holds(buffer, sizeof x, (half[]){0x3a00, 0xbc00}));
    REQUIRE(CLBlastClearCache() == CLBlastSuccess);
    GIVES(Success, Hscal, 1, FloatToHalf(4), buffer, 1, 1);
    REQUIRE(holds(buffer, sizeof x, (half[]){0x3a00, 0xc400}));
}

static void fills(void)
{
    REQUIRE(CLBlastFillCache(device) == CLBlastSuccess);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"statuses", statuses},   {"hostile", hostile},
                                             {"rotations", rotations}, {"halves", halves},
                                             {"fills", fills},         {0}};
    return run_case(argc, argv, cases);
}
