/*
 * The calls of rocBLAS, hipBLAS and hipBLASLt. Their three kinds of log use the same names for the
 * arguments; rocblas_trace.c reads the third. These are command lines, and lines of a profile:
 *
 *     ./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 64 -n 32 -k 16 --alpha 1
 *     - { rocblas_function: "rocblas_sgemm", transA: 'N', M: 64, N: 32, K: 16, call_count: 40 }
 */
#include "kshapes.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* An argument's names, of which the first that the call has counts. The result is D, if any. */
static const struct {
    const char *column, *names[4];
} columns[] =
    {
        {"m", {"m", "sizem"}},
        {"n", {"n", "sizen"}},
        {"k", {"k", "sizek"}},
        {"kl", {"kl"}},
        {"ku", {"ku"}},
        {"trans_a", {"transposeA", "transA", "trans"}},
        {"trans_b", {"transposeB", "transB"}},
        {"side", {"side"}},
        {"uplo", {"uplo"}},
        {"diag", {"diag"}},
        {"incx", {"incx"}},
        {"incy", {"incy"}},
        {"lda", {"lda"}},
        {"ldb", {"ldb"}},
        {"ldc", {"ldd", "ldc"}},
        {"count", {"call_count"}},
},
  strides[] = {
      {"stride_a", {"stride_a"}},
      {"stride_b", {"stride_b", "stride_x"}},
      {"stride_c", {"stride_d", "stride_c", "stride_y"}},
};

static const char *first_of(const struct gp_row *arguments, const char *const *names)
{
    while (names[1] && !gp_row_has(arguments, *names))
        names++;
    return gp_row_get(arguments, *names);
}
#define EITHER(arguments, ...) first_of(arguments, (const char *const[]){__VA_ARGS__, NULL})

/* A complex one is "(1,2)", or has its imaginary part in a second argument. */
static void set_scalar(const struct gp_row *arguments, const char *name, const char *imaginary_name,
                       struct gp_row *row)
{
    const char *text = gp_row_get(arguments, name);
    char *end;
    double real = gp_text_strtod(text + (*text == '('), &end);
    double imaginary =
        gp_text_strtod(*end == ',' ? end + 1 : gp_row_get(arguments, imaginary_name), NULL);
    if (end == text || !isfinite(real) || !isfinite(imaginary))
        return;
    gp_row_print(row, name, imaginary != 0 ? "%.17g%+.17gi" : "%.17g", real, imaginary);
}

/* hipBLASLt's own arguments. Its scales are 1 for a whole tensor, and 2 for a vector. */
static void set_matmul(const struct gp_row *arguments, struct gp_row *row)
{
    const char *bias = gp_row_get(arguments, "bias_vector");
    const char *activation = gp_row_get(arguments, "activation_type");
    epilogue_set(gp_row_has(arguments, "bias_vector") && strcmp(bias, "false") != 0,
                 strstr(activation, "relu"), starts(activation, "gelu"), row);
    scaling_set("scaling_a", gp_row_get(arguments, "scaleA"), row);
    scaling_set("scaling_b", gp_row_get(arguments, "scaleB"), row);
}

static enum gp_status set_types(const struct gp_row *arguments, const char *letter,
                                struct gp_row *row, struct gp_error *err)
{
    const char *a = EITHER(arguments, "a_type", "r", "precision");
    struct types types = {*a ? a : letter, gp_row_get(arguments, "b_type"),
                          EITHER(arguments, "d_type", "c_type"),
                          strcmp(gp_row_get(arguments, "math_mode"), "1") == 0 ||
                              strstr(gp_row_get(arguments, "compute_type"), "xf32")};
    return types_set(types, row, err);
}

enum gp_status rocblas_convert(const struct gp_row *arguments, struct gp_row *row,
                               struct gp_error *err)
{
    const char *function = EITHER(arguments, "f", "function", "rocblas_function");
    bool is_matmul = strcmp(function, "matmul") == 0;
    char routine[32], letter[2] = "";
    if (!*function)
        return gp_fail(err, "the line names no function with -f");
    if (gp_row_has(arguments, "grouped_gemm") || strstr(function, "grouped"))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no grouped product");
    function += starts(function, "rocblas_") ? strlen("rocblas_") : 0;
    gp_text_print(routine, sizeof routine, "%.*s", (int)strcspn(function, "_"), function);
    GP_TRY(op_set_typed(is_matmul ? "gemm" : routine, letter, row, err));
    for (size_t i = 0; i < GP_COUNT(columns); i++)
        gp_row_set(row, columns[i].column, first_of(arguments, columns[i].names));
    if (is_matmul || strstr(function, "batched"))
        gp_row_set(row, "batch", EITHER(arguments, "batch_count", "batch"));
    for (size_t i = 0; i < GP_COUNT(strides) && (is_matmul || strstr(function, "strided")); i++)
        gp_row_set(row, strides[i].column, first_of(arguments, strides[i].names));
    if (is_matmul && strcmp(gp_row_get(row, "stride_c"), "0") == 0)
        gp_row_set(row, "stride_c", "");
    gp_row_set(row, "order", "col");
    GP_TRY(set_types(arguments, letter, row, err));
    if (is_matmul)
        set_matmul(arguments, row);
    /* gpuport's integer product has no scalars. */
    if (strcmp(gp_row_get(row, "dtype"), "qasymm8") != 0) {
        set_scalar(arguments, "alpha", "alphai", row);
        set_scalar(arguments, "beta", "betai", row);
    }
    return GP_OK;
}

void options_read(char *text, const char *(*rename)(const char *), struct gp_row *options)
{
    const char *name = NULL;
    for (char *rest, *word = strtok_r(text, " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest)) {
        bool is_option = word[0] == '-' && word[1] && !strchr("0123456789.", word[1]);
        if (!is_option && name)
            gp_row_set(options, name, word);
        name = is_option ? word + strspn(word, "-") : NULL;
        name = name && rename ? rename(name) : name;
        if (name && gp_row_set_word(options, name))
            name = NULL;
        if (name)
            gp_row_set(options, name, "");
    }
}

static enum gp_status convert_command(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row arguments = {0};
    if (starts(text, "blaslt"))
        gp_row_set(&arguments, "function", "matmul");
    options_read(text, NULL, &arguments);
    enum gp_status status = rocblas_convert(&arguments, row, err);
    gp_row_free(&arguments);
    return status;
}

bool rocblas_bench_line(struct log *log, char *line, size_t length)
{
    char *options = strstr(line, "blas-bench ");
    options = options ? options : strstr(line, "blaslt-bench ");
    if (!options)
        return false;
    if (line[strspn(line, " \t")] != '#')
        tally_echo(log->tally, log->place, convert_command, options,
                   length - (size_t)(options - line));
    return true;
}

static char *trim(char *text)
{
    text += strspn(text, " \"'");
    for (char *end = text + strlen(text); end > text && strchr(" \"'}", end[-1]);)
        *--end = '\0';
    return text;
}

static enum gp_status convert_profile(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row arguments = {0};
    if (!strchr(text, '}'))
        return gp_fail(err, "the line is cut short");
    for (char *value; (value = field_next(&text));) {
        char *name = strsep(&value, ":");
        if (value)
            gp_row_set(&arguments, trim(name), trim(value));
    }
    enum gp_status status = rocblas_convert(&arguments, row, err);
    gp_row_free(&arguments);
    return status;
}

bool rocblas_profile_line(struct log *log, char *line, size_t length)
{
    char *open = strstr(line, "- {");
    /* PyTorch's table may repeat its own row in this form. */
    if (!open || !strstr(open, "function: ") || strstr(line, "TunableOp_"))
        return false;
    open += strlen("- {");
    if (line[strspn(line, " \t")] != '#')
        tally_call(log->tally, log->place, convert_profile, open, length - (size_t)(open - line));
    return true;
}
