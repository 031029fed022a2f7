/*
 * Command lines of rocblas-bench and hipblas-bench, as ROCBLAS_LAYER=2 logs them.
 *
 *     ./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 64 -n 32 -k 16 --alpha 1
 */
#include "kshapes.h"

#include "base/text.h"

#include <stdlib.h>

static const struct {
    const char *option, *other, *column;
} columns[] = {
    {"m", "sizem", "m"},
    {"n", "sizen", "n"},
    {"k", "sizek", "k"},
    {"transposeA", "transA", "trans_a"},
    {"transposeB", "transB", "trans_b"},
    {"side", "", "side"},
    {"uplo", "", "uplo"},
    {"diag", "", "diag"},
    {"incx", "", "incx"},
    {"incy", "", "incy"},
    {"lda", "", "lda"},
    {"ldb", "", "ldb"},
    {"ldc", "", "ldc"},
};

static const char *either(const struct gp_row *options, const char *one, const char *other)
{
    return gp_row_get(options, gp_row_has(options, one) ? one : other);
}

static void read_options(char *text, struct gp_row *options)
{
    const char *name = NULL;
    for (char *rest, *word = strtok_r(text, " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest)) {
        bool is_option = word[0] == '-' && word[1] && !strchr("0123456789.", word[1]);
        if (!is_option && name)
            gp_row_set(options, name, word);
        name = is_option ? word + strspn(word, "-") : NULL;
        if (name && gp_row_set_word(options, name))
            name = NULL;
    }
}

static void set_scalar(const struct gp_row *options, const char *name, const char *imaginary_name,
                       struct gp_row *row)
{
    const char *real = gp_row_get(options, name), *imaginary = gp_row_get(options, imaginary_name);
    if (*real && *imaginary && gp_text_strtod(imaginary, NULL) != 0)
        gp_row_print(row, name, "%s%s%si", real, *imaginary == '-' ? "" : "+", imaginary);
    else if (gp_text_real(name, real, &(double){0}, NULL) == GP_OK)
        gp_row_set(row, name, real);
}

static enum gp_status set_problem(const struct gp_row *options, struct gp_row *row,
                                  struct gp_error *err)
{
    static const char *const strides[] = {"stride_a", "stride_b", "stride_c"};
    const char *function = either(options, "f", "function");
    const char *precision = either(options, "r", "precision");
    char routine[32];
    if (!*function)
        return gp_fail(err, "the line names no function with -f");
    gp_text_print(routine, sizeof routine, "%.*s", (int)strcspn(function, "_"), function);
    GP_TRY(op_set(routine, row, err));
    for (size_t i = 0; i < GP_COUNT(columns); i++)
        gp_row_set(row, columns[i].column, either(options, columns[i].option, columns[i].other));
    if (strstr(function, "batched"))
        gp_row_set(row, "batch", either(options, "batch_count", "batch"));
    for (size_t i = 0; i < GP_COUNT(strides) && strstr(function, "strided"); i++)
        gp_row_set(row, strides[i], gp_row_get(options, strides[i]));
    gp_row_set(row, "order", "col");

    struct types types = {precision, NULL, NULL,
                          strcmp(gp_row_get(options, "math_mode"), "1") == 0};
    if (gp_row_has(options, "a_type"))
        types.a = gp_row_get(options, "a_type");
    types.b = gp_row_get(options, "b_type");
    types.c = either(options, "d_type", "c_type");
    GP_TRY(types_set(types, row, err));
    /* gpuport's integer product has no scalars. */
    if (strcmp(gp_row_get(row, "dtype"), "qasymm8") != 0) {
        set_scalar(options, "alpha", "alphai", row);
        set_scalar(options, "beta", "betai", row);
    }
    return GP_OK;
}

static enum gp_status convert(char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_row options = {0};
    read_options(text, &options);
    enum gp_status status = set_problem(&options, row, err);
    gp_row_free(&options);
    return status;
}

bool rocblas_line(struct log *log, char *line, size_t length)
{
    static const char mark[] = "blas-bench ";
    char *options = strstr(line, mark);
    if (!options)
        return false;
    if (line[strspn(line, " \t")] != '#')
        tally_call(log->tally, log->place, convert, options, length - (size_t)(options - line));
    return true;
}
