/* Problems from rows, and rows from problems. */
#include "problem/problem.h"

#include "base/text.h"
#include "problem/format.h"

#include <string.h>

/* clang-format off */
const char *const gp_columns[] = {
    "m", "n", "k", "batch", "op", "dtype", "out_dtype", "epilogue", "name", "count",
    "trans_a", "trans_b", "order", "lda", "ldb", "ldc", "offset_a", "offset_b", "offset_c",
    "stride_a", "stride_b", "stride_c", "incx", "incy", "alpha", "beta", "side", "uplo", "diag",
    "bias_by", "offset_bias", "format_b", "scaling_a", "scaling_b", "zeros_b", "offset_scales_a",
    "offset_scales_b", "offset_zeros_b", "allow_winograd", "allow_half",
    "zero_a", "zero_b", "zero_c", "descriptor", "mb", "layout", "kl", "ku",
    "config", "kernel", "device", "driver", "generator", "timestamp", "cold", "status", "time_ms",
    "spread", "gflops", "error", "detail", NULL,
};
/* clang-format on */

static const char *const order_names[] = {"row", "col", NULL};
static const char *const bias_names[] = {"column", "row", "col", NULL};
static const char *const layout_names[] = {"nchw", "nhwc", NULL};
/* The values of each enum, and then other spellings in the same order. */
static const char *const side_names[] = {"left", "right", "L", "R", NULL};
static const char *const uplo_names[] = {"lower", "upper", "L", "U", NULL};
static const char *const diag_names[] = {"non-unit", "unit", "N", "U", "non_unit", NULL};
static const char *const increment_columns[] = {NULL, "incx", "incy"};
static const char *const epilogue_names[] = {"bias", "relu", "gelu", NULL};
static const struct operand_columns {
    const char *ld, *offset, *stride, *zero;
} operand_columns[] = {
    {"lda", "offset_a", "stride_a", "zero_a"},
    {"ldb", "offset_b", "stride_b", "zero_b"},
    {"ldc", "offset_c", "stride_c", "zero_c"},
};

static const struct operand_columns *columns_of(enum gp_op op, enum gp_operand operand)
{
    return &operand_columns[gp_operand_letter(op, operand) - 'a'];
}

/* Each of these leaves `value` as it is where the cell is empty. */

static enum gp_status read_integer(struct gp_row *row, const char *name, int64_t most,
                                   int64_t *value, struct gp_error *err)
{
    const char *text = gp_row_get(row, name);
    if (!*text)
        return GP_OK;
    GP_TRY(gp_text_integer(name, text, 0, most, value, err));
    if (text[strspn(text, "0123456789")])
        gp_row_print(row, name, "%" PRId64, *value);
    return GP_OK;
}

static int read_choice(const struct gp_row *row, const char *name, const char *const *choices,
                       int value, struct gp_error *err)
{
    const char *text = gp_row_get(row, name);
    if (*text && err->status == GP_OK)
        gp_text_choice(name, text, choices, &value, err);
    return value;
}

/* The shortest text that reads back as the same double. */
static void print_real(char text[32], double value)
{
    for (int digits = 15; digits <= 17; digits++) {
        gp_text_print(text, 32, "%.*g", digits, value);
        if (gp_text_strtod(text, NULL) == value)
            return;
    }
}

static void write_scalar(struct gp_row *row, const char *name, const double value[2])
{
    char real[32], imaginary[32];
    print_real(real, value[0]);
    print_real(imaginary, value[1]);
    if (value[1] == 0)
        gp_row_set(row, name, real);
    else
        gp_row_print(row, name, "%s%s%si", real, value[1] < 0 ? "" : "+", imaginary);
}

/* 2, 2i or 1+2i. */
static enum gp_status parse_scalar(const char *name, const char *text, double value[2],
                                   struct gp_error *err)
{
    char real[64], imaginary[64];
    int end = (int)strnlen(text, sizeof real) - 1, sign = end;
    value[0] = value[1] = 0;
    if (text[end] != 'i' || text[end + 1])
        return gp_text_real(name, text, &value[0], err);
    while (sign > 0 && (!strchr("+-", text[sign]) || strchr("eE", text[sign - 1])))
        sign--;
    bool is_unit = end == 0 || strchr("+-", text[end - 1]);
    gp_text_print(real, sizeof real, "%.*s", sign, text);
    gp_text_print(imaginary, sizeof imaginary, "%.*s%s", end - sign, text + sign,
                  is_unit ? "1" : "");
    if (sign > 0)
        GP_TRY(gp_text_real(name, real, &value[0], err));
    return gp_text_real(name, imaginary, &value[1], err);
}

static enum gp_status read_scalar(struct gp_row *row, const char *name, double value[2],
                                  struct gp_error *err)
{
    const char *text = gp_row_get(row, name);
    if (!*text)
        return GP_OK;
    GP_TRY(parse_scalar(name, text, value, err));
    write_scalar(row, name, value);
    return GP_OK;
}

static enum gp_status read_transpose(struct gp_row *row, const char *name, bool is_complex,
                                     enum gp_transpose *trans, struct gp_error *err)
{
    static const char *const names[] = {"N", "T", "C", "0", "1", NULL};
    int64_t number = 0;
    if (read_integer(row, name, 1, &number, NULL) != GP_OK)
        number = read_choice(row, name, names, 0, err);
    *trans = number == GP_CONJ_TRANS && !is_complex ? GP_TRANS : (enum gp_transpose)number;
    return err->status;
}

static enum gp_status read_epilogue(const char *text, unsigned *epilogue, struct gp_error *err)
{
    if (!*text || gp_text_same(text, "none"))
        return GP_OK;
    for (const char *rest = text;; rest++) {
        char word[16];
        int length = (int)strcspn(rest, "+"), index;
        gp_text_print(word, sizeof word, "%.*s", length, rest);
        GP_TRY(gp_text_choice("epilogue", word, epilogue_names, &index, err));
        if (*epilogue >= 1u << index)
            return gp_fail(err, "epilogue \"%.40s\" is not in the order bias+relu+gelu", text);
        *epilogue |= 1u << index;
        rest += length;
        if (!*rest)
            return GP_OK;
    }
}

static enum gp_status read_descriptor(struct gp_row *row, struct gp_problem *problem,
                                      struct gp_error *err)
{
    int64_t mb = 0, allow_winograd = 0;
    if (!*gp_row_get(row, "descriptor"))
        return gp_fail(err, "descriptor is missing; a conv needs one such as ic64ih56oc64kh3ph1");
    GP_TRY(gp_conv_parse(gp_row_get(row, "descriptor"), &problem->conv, err));
    GP_TRY(read_integer(row, "mb", GP_MOST_SIZE, &mb, err));
    GP_TRY(read_integer(row, "allow_winograd", 1, &allow_winograd, err));
    problem->allow_winograd = allow_winograd;
    problem->conv.mb = mb ? mb : problem->conv.mb;
    problem->conv_layout = read_choice(row, "layout", layout_names, GP_NCHW, err);
    GP_TRY(err->status);
    return gp_conv_complete(&problem->conv, err);
}

static enum gp_status read_sizes(struct gp_row *row, struct gp_problem *problem,
                                 struct gp_error *err)
{
    const char *const names[] = {"m", "n", "k"};
    int64_t *const sizes[] = {&problem->m, &problem->n, &problem->k};
    enum gp_op op = problem->op;
    if (gp_op_is(op, GP_OP_DESCRIBED))
        return read_descriptor(row, problem, err);
    if (*gp_row_get(row, "descriptor"))
        return gp_fail(err, "a descriptor names a convolution, and op is %s", gp_op_names[op]);
    for (size_t i = 0; i < GP_COUNT(names); i++) {
        if (!gp_op_takes(op, *names[i]))
            continue;
        if (!*gp_row_get(row, names[i]))
            return gp_fail(err, "%s is missing; a %s needs %sn%s", names[i], gp_op_names[op],
                           op == GP_GEMM          ? "m, "
                           : gp_op_takes(op, 'm') ? "m and "
                                                  : "",
                           gp_op_takes(op, 'k') ? " and k" : "");
        GP_TRY(read_integer(row, names[i], GP_MOST_SIZE, sizes[i], err));
    }
    if (op == GP_GBMV) {
        GP_TRY(read_integer(row, "kl", GP_MOST_SIZE, &problem->kl, err));
        GP_TRY(read_integer(row, "ku", GP_MOST_SIZE, &problem->ku, err));
    }
    return read_integer(row, "batch", GP_MOST_SIZE, &problem->batch, err);
}

static enum gp_status read_distances(struct gp_row *row, struct gp_problem *problem,
                                     enum gp_operand operand, struct gp_error *err)
{
    const struct operand_columns *names = columns_of(problem->op, operand);
    struct gp_layout *layout = &problem->layout[operand];
    const char *increment = increment_columns[operand];
    if (!gp_operand_is_vector(problem->op, operand)) {
        if (gp_operand_has_ld(problem->op, operand))
            GP_TRY(read_integer(row, names->ld, GP_MOST_SIZE, &layout->ld, err));
    } else if (*gp_row_get(row, increment)) {
        GP_TRY(gp_text_integer(increment, gp_row_get(row, increment), -GP_MOST_SIZE, GP_MOST_SIZE,
                               &layout->ld, err));
        gp_row_print(row, increment, "%" PRId64, layout->ld);
        problem->is_reversed[operand] = layout->ld < 0;
        layout->ld = imaxabs(layout->ld);
    }
    layout->stride = gp_problem_extent(problem, operand).lines * layout->ld;
    return read_integer(row, names->stride, GP_MOST_ELEMENTS, &layout->stride, err);
}

static enum gp_status read_layouts(struct gp_row *row, struct gp_problem *problem,
                                   struct gp_error *err)
{
    gp_problem_pack(problem);
    for (enum gp_operand i = GP_A; i <= GP_C; i++) {
        const struct operand_columns *names = columns_of(problem->op, i);
        int64_t zero = 0;
        if (!gp_op_has_operand(problem->op, i))
            continue;
        if (!gp_op_is(problem->op, GP_OP_DESCRIBED))
            GP_TRY(read_distances(row, problem, i, err));
        GP_TRY(read_integer(row, names->offset, GP_MOST_ELEMENTS, &problem->layout[i].offset, err));
        GP_TRY(read_integer(row, names->zero, 255, &zero, err));
        problem->zero[i] = (int)zero;
    }
    if (!(problem->epilogue & GP_BIAS))
        return GP_OK;
    problem->bias_by = read_choice(row, "bias_by", bias_names, GP_BY_COLUMN, err) % 2;
    GP_TRY(err->status);
    return read_integer(row, "offset_bias", GP_MOST_ELEMENTS, &problem->bias_offset, err);
}

static enum gp_status read_problem(struct gp_row *row, struct gp_problem *problem,
                                   struct gp_error *err)
{
    enum gp_op usual = *gp_row_get(row, "descriptor") ? GP_CONV : GP_GEMM;
    problem->op = read_choice(row, "op", gp_op_names, usual, err);
    problem->dtype = read_choice(row, "dtype", gp_dtype_names, GP_F32, err);
    problem->out_dtype = read_choice(row, "out_dtype", gp_dtype_names, problem->dtype, err);
    problem->order = read_choice(row, "order", order_names, GP_ROW_MAJOR, err);
    problem->side = read_choice(row, "side", side_names, GP_LEFT, err) % 2;
    problem->uplo = read_choice(row, "uplo", uplo_names, GP_LOWER, err) % 2;
    problem->diag = read_choice(row, "diag", diag_names, GP_NON_UNIT, err) % 2;
    int64_t allow_half = 0;
    GP_TRY(read_integer(row, "allow_half", 1, &allow_half, err));
    problem->allow_half = allow_half;
    GP_TRY(err->status);
    bool is_complex = gp_dtype_is_complex(problem->dtype);
    GP_TRY(read_transpose(row, "trans_a", is_complex, &problem->trans_a, err));
    GP_TRY(read_transpose(row, "trans_b", is_complex, &problem->trans_b, err));
    GP_TRY(read_epilogue(gp_row_get(row, "epilogue"), &problem->epilogue, err));
    GP_TRY(read_sizes(row, problem, err));
    GP_TRY(read_scalar(row, "alpha", problem->alpha, err));
    GP_TRY(read_scalar(row, "beta", problem->beta, err));
    GP_TRY(gp_coding_read(row, problem, err));
    gp_problem_settle(problem);
    GP_TRY(read_layouts(row, problem, err));
    double count[2] = {1, 0};
    GP_TRY(read_scalar(row, "count", count, err));
    if (count[0] < 0 || count[1] != 0)
        return gp_fail(err, "count %s is not a number of calls", gp_row_get(row, "count"));
    problem->count = count[0];
    return row->failed ? gp_fail_memory(err) : gp_problem_check(problem, err);
}

enum gp_status gp_problem_read(struct gp_row *row, struct gp_problem *problem, struct gp_error *err)
{
    struct gp_error fault;
    fault.status = GP_OK;
    *problem = (struct gp_problem){.batch = 1, .alpha = {1, 0}};
    enum gp_status status = read_problem(row, problem, &fault);
    if (status != GP_OK && err) {
        *err = fault;
        gp_error_locate(err, row->file, row->line);
    }
    return status;
}

static void write_integer(struct gp_row *row, const char *name, int64_t value, int64_t usual)
{
    if (value != usual)
        gp_row_print(row, name, "%" PRId64, value);
}

static void write_choice(struct gp_row *row, const char *name, const char *const *choices,
                         int value, int usual)
{
    if (value != usual)
        gp_row_set(row, name, choices[value]);
}

static void write_epilogue(struct gp_row *row, unsigned epilogue)
{
    const char *before = "";
    for (int i = 0; epilogue_names[i]; i++)
        if (epilogue & 1u << i) {
            gp_row_print(row, "epilogue", "%s%s%s", before, *before ? "+" : "", epilogue_names[i]);
            before = gp_row_get(row, "epilogue");
        }
}

static void write_sizes(const struct gp_problem *problem, struct gp_row *row)
{
    char descriptor[GP_CONV_TEXT];
    int64_t sizes[3];
    if (gp_op_is(problem->op, GP_OP_DESCRIBED)) {
        gp_conv_format(&problem->conv, descriptor);
        gp_row_set(row, "descriptor", descriptor);
        write_choice(row, "layout", layout_names, problem->conv_layout, GP_NCHW);
        write_integer(row, "allow_winograd", problem->allow_winograd, 0);
        return;
    }
    gp_problem_sizes(problem, sizes);
    write_integer(row, "m", sizes[0], -1);
    write_integer(row, "n", sizes[1], -1);
    write_integer(row, "k", sizes[2], -1);
    write_integer(row, "kl", problem->kl, 0);
    write_integer(row, "ku", problem->ku, 0);
    write_integer(row, "batch", problem->batch, 1);
}

static void write_layout(const struct gp_problem *problem, enum gp_operand operand,
                         struct gp_row *row)
{
    const struct operand_columns *names = columns_of(problem->op, operand);
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    if (gp_operand_is_vector(problem->op, operand))
        write_integer(row, increment_columns[operand],
                      problem->is_reversed[operand] ? -layout->ld : layout->ld, 1);
    else
        write_integer(row, names->ld, layout->ld, extent.length ? extent.length : 1);
    write_integer(row, names->offset, layout->offset, 0);
    if (problem->batch > 1 && problem->op != GP_CONV && !problem->has_items)
        write_integer(row, names->stride, layout->stride, extent.lines * layout->ld);
    write_integer(row, names->zero, problem->zero[operand], 0);
}

void gp_problem_write(const struct gp_problem *problem, struct gp_row *row)
{
    static const char *const transposes[] = {"0", "1", "C"};
    write_choice(row, "op", gp_op_names, problem->op, GP_GEMM);
    write_sizes(problem, row);
    write_choice(row, "dtype", gp_dtype_names, problem->dtype, GP_F32);
    write_choice(row, "out_dtype", gp_dtype_names, problem->out_dtype, problem->dtype);
    gp_coding_write(problem, row);
    write_integer(row, "allow_half", problem->allow_half, 0);
    write_epilogue(row, problem->epilogue);
    write_choice(row, "bias_by", bias_names, problem->bias_by, GP_BY_COLUMN);
    write_integer(row, "offset_bias", problem->bias_offset, 0);
    if (problem->op != GP_CONV) {
        write_choice(row, "order", order_names, problem->order, GP_ROW_MAJOR);
        write_choice(row, "trans_a", transposes, problem->trans_a, GP_NO_TRANS);
        write_choice(row, "trans_b", transposes, problem->trans_b, GP_NO_TRANS);
    }
    write_choice(row, "side", side_names, problem->side, GP_LEFT);
    write_choice(row, "uplo", uplo_names, problem->uplo, GP_LOWER);
    write_choice(row, "diag", diag_names, problem->diag, GP_NON_UNIT);
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++)
        if (gp_op_has_operand(problem->op, operand))
            write_layout(problem, operand, row);
    if (problem->alpha[0] != 1 || problem->alpha[1] != 0)
        write_scalar(row, "alpha", problem->alpha);
    if (problem->beta[0] != 0 || problem->beta[1] != 0)
        write_scalar(row, "beta", problem->beta);
}
