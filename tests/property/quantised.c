/*
 * Formats and scales through gpuport.h. Each case is silent if it holds.
 * Usage: quantised gguf FILE FORMAT BLOCKS_AT VALUES_AT DTYPE | quantised fp8 | quantised refusals
 */
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "cl/cl.h"
#include "cli/cli.h"
#include "problem/format.h"
#include "verify/word.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct gp_error err;
static cl_context context;
static cl_command_queue queue;

static cl_mem upload(size_t bytes, const void *data)
{
    return cli_need(
        clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, bytes, (void *)data, NULL));
}

static void multiply(struct gp_gemm_args args, size_t bytes, float *c)
{
    args.out_dtype = GP_F32;
    args.c.buffer = upload(bytes, NULL);
    cli_check(gp_gemm(queue, &args, 0, NULL, NULL, &err), &err);
    clEnqueueReadBuffer(queue, args.c.buffer, CL_TRUE, 0, bytes, c, 0, NULL, NULL);
}

static int choose(const char *name, const char *word, const char *const *choices)
{
    int choice;
    cli_check(gp_text_choice(name, word, choices, &choice, &err), &err);
    return choice;
}

/* The buffer is the whole file. An identity matrix times the weights gives their values. */
static void read_gguf(char **words)
{
    enum { N = 2, K = 512 };
    static float identity[K][K], c[K][N], values[N][K];
    enum gp_dtype dtype = choose("DTYPE", words[4], gp_dtype_names);
    char *file;
    size_t size;
    cli_check(gp_file_read(words[0], 1 << 20, &file, &size, &err), &err);
    memcpy(values, file + cli_integer("VALUES_AT", words[3], 0, (int64_t)(size - sizeof values)),
           sizeof values);
    for (int i = 0; i < K; i++)
        word_store(identity, word_bytes(dtype), i * K + i, word_encode(dtype, 1));
    struct gp_gemm_args args = gp_gemm_args_make(dtype, K, N, K, upload(sizeof identity, identity),
                                                 upload(size, file), NULL);
    args.trans_b = GP_TRANS;
    args.b_format = choose("FORMAT", words[1], gp_format_names);
    args.b.offset = cli_integer("BLOCKS_AT", words[2], 0, (int64_t)size);
    multiply(args, sizeof c, &c[0][0]);
    /* No weight of the file is above 1. */
    double tolerance = dtype == GP_F32 ? 0 : ldexp(1, -word_format(dtype).fraction_bits);
    for (int i = 0; i < N * K; i++)
        if (!(fabs((double)c[i % K][i / K] - values[i / K][i % K]) <= tolerance))
            cli_die("weight %d is %.9g, not %.9g", i, c[i % K][i / K], values[i / K][i % K]);
    free(file);
}

/* Each of the 256 codes, times 1: NaN, infinities and subnormal numbers too. */
static void read_fp8(void)
{
    static const struct {
        enum gp_format format;
        int code;
        double value;
    } known[] = {{GP_FORMAT_E4M3, 0x7e, 448},      {GP_FORMAT_E4M3, 0x81, -0x1p-9},
                 {GP_FORMAT_E5M2, 0x7b, 57344},    {GP_FORMAT_E5M2, 0x01, 0x1p-16},
                 {GP_FORMAT_E5M2, 0x7c, INFINITY}, {GP_FORMAT_E4M3, 0x78, 256}};
    unsigned char codes[256], one = 0x38;
    float c[256];
    for (int i = 0; i < 256; i++)
        codes[i] = (unsigned char)i;
    for (enum gp_format format = GP_FORMAT_E4M3; format <= GP_FORMAT_E5M2; format++) {
        struct gp_gemm_args args =
            gp_gemm_args_make(GP_E4M3, 1, 256, 1, upload(1, &one), upload(256, codes), NULL);
        args.b_format = format;
        multiply(args, sizeof c, c);
        for (int i = 0; i < 256; i++) {
            double value = word_decode(gp_formats[format].dtype, codes[i]);
            if (isnan(value) ? !isnan(c[i]) : c[i] != value)
                cli_die("%s 0x%02x is %g, not %g", gp_format_names[format], i, c[i], value);
        }
        for (size_t i = 0; i < GP_COUNT(known); i++)
            if (known[i].format == format && c[known[i].code] != known[i].value)
                cli_die("0x%02x is %g, not %g", known[i].code, c[known[i].code], known[i].value);
    }
}

static void refuses(const struct gp_gemm_args *args, const char *message)
{
    err.message[0] = '\0';
    if (gp_gemm(queue, args, 0, NULL, NULL, &err) != GP_INVALID ||
        strcmp(err.message, message) != 0)
        cli_die("\"%s\", not \"%s\"", err.message, message);
}

#define REFUSES(change, message)                                                                   \
    do {                                                                                           \
        struct gp_gemm_args bad = args;                                                            \
        bad.change;                                                                                \
        refuses(&bad, message);                                                                    \
    } while (0)

/* Every buffer of the sound call is exactly long enough. */
static void refuse_bad_calls(void)
{
    enum { M = 1, N = 3, K = 64, GROUPS = 2 };
    struct gp_gemm_args args = gp_gemm_args_make(GP_F16, M, N, K, upload(2 * M * K, NULL),
                                                 upload(N * K / 2, NULL), upload(2 * M * N, NULL));
    args.trans_b = GP_TRANS;
    args.b_format = GP_FORMAT_U4;
    args.b_scaling = K / GROUPS;
    args.b_has_zeros = 1;
    args.b_scales.buffer = upload(2 * N * GROUPS, NULL);
    args.b_zeros.buffer = upload(N * GROUPS, NULL);
    cli_check(gp_gemm(queue, &args, 0, NULL, NULL, &err), &err);
    REFUSES(b_scaling = 48, "k 64 is not a multiple of the group size, scaling_b 48");
    REFUSES(b_scales.buffer = NULL, "b_scales is not an OpenCL buffer");
    REFUSES(b_zeros.buffer = NULL, "b_zeros is not an OpenCL buffer");
    REFUSES(b_scaling = 16, "the buffer of b_scales holds 6 elements, and the call needs 12");
    REFUSES(b_scales.offset = 1, "the buffer of b_scales holds 6 elements, and the call needs 7");
    REFUSES(b_zeros.offset = 1, "the buffer of b_zeros holds 6 elements, and the call needs 7");
    REFUSES(b_scales.offset = -1, "offset_scales_b -1 is not between 0 and 2^48");
    REFUSES(b.offset = 1, "the buffer of B holds 96 elements, and the call needs 97");
    REFUSES(a_scaling = GP_PER_CHANNEL, "a_scales is not an OpenCL buffer");
    REFUSES(b_has_zeros = 0, "b_zeros would not be read: set b_has_zeros");
    REFUSES(b_scaling = 0, "b_scales would not be read: set b_scaling");
    REFUSES(b_format = 99, "b_format is not a value of its enum");
    REFUSES(k = INT64_MIN, "k -9223372036854775808 is not between 0 and 2147483647");
    REFUSES(k = INT64_MAX, "k 9223372036854775807 is not between 0 and 2147483647");
    REFUSES(dtype = 99, "formats and scales need dtype f32, f16, bf16, e4m3 or e5m2");
    clFinish(queue);
}

int main(int argc, char **argv)
{
    cl_device_id device;
    cli_start("quantised");
    cli_check(gp_cl_choose(NULL, &device, &err), &err);
    context = cli_need(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    queue = cli_need(clCreateCommandQueue(context, device, 0, NULL));
    if (argc == 7 && strcmp(argv[1], "gguf") == 0)
        read_gguf(argv + 2);
    else if (argc == 2 && strcmp(argv[1], "fp8") == 0)
        read_fp8();
    else if (argc == 2 && strcmp(argv[1], "refusals") == 0)
        refuse_bad_calls();
    else
        cli_die("usage: quantised gguf FILE FORMAT BLOCKS_AT VALUES_AT DTYPE | fp8 | refusals");
    return cli_finish(CLI_DONE);
}
