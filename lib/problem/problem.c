#include "problem/problem.h"

#include "base/number.h"
#include "base/text.h"
#include "problem/format.h"
#include "problem/stream.h"

#include <string.h>
#include <xxhash.h>

const char *const gp_dtype_names[] = {"f32", "f64",     "f16", "bf16", "tf32", "c32",
                                      "c64", "qasymm8", "i32", "e4m3", "e5m2", NULL};

int gp_dtype_bytes(enum gp_dtype dtype)
{
    static const int bytes[] = {
        [GP_F32] = 4,  [GP_F64] = 8,     [GP_F16] = 2, [GP_BF16] = 2, [GP_TF32] = 4, [GP_C32] = 8,
        [GP_C64] = 16, [GP_QASYMM8] = 1, [GP_I32] = 4, [GP_E4M3] = 1, [GP_E5M2] = 1};
    return bytes[dtype];
}

bool gp_dtype_is_complex(enum gp_dtype dtype)
{
    return dtype == GP_C32 || dtype == GP_C64;
}

enum gp_dtype gp_problem_bias_dtype(const struct gp_problem *problem)
{
    return problem->dtype == GP_QASYMM8 ? GP_I32 : problem->out_dtype;
}

int64_t gp_problem_bias_elements(const struct gp_problem *problem)
{
    int64_t values = problem->op == GP_CONV          ? problem->conv.oc
                     : problem->bias_by == GP_BY_ROW ? problem->m
                                                     : problem->n;
    return problem->epilogue & GP_BIAS && values ? problem->bias_offset + values : 0;
}

/* Whether neighbours in a row of op(A), op(B) or C are neighbours in memory. */
static bool has_adjacent_columns(const struct gp_problem *problem, enum gp_operand operand)
{
    enum gp_transpose trans[] = {problem->trans_a, problem->trans_b, GP_NO_TRANS};
    if (operand == GP_B && gp_op_is(problem->op, GP_OP_RANK))
        operand = GP_A;
    return gp_operand_is_vector(problem->op, operand) ||
           (problem->order == GP_ROW_MAJOR) == (trans[operand] == GP_NO_TRANS);
}

struct gp_extent gp_problem_extent(const struct gp_problem *problem, enum gp_operand operand)
{
    int64_t rows = operand == GP_B ? problem->k : problem->m;
    int64_t columns = operand == GP_A ? problem->k : problem->n;
    if (problem->op == GP_CONV)
        return gp_conv_extent(&problem->conv, operand);
    if (gp_op_is(problem->op, GP_OP_STREAM))
        return gp_stream_extent(problem, operand);
    if (!gp_op_has_operand(problem->op, operand))
        return (struct gp_extent){0, 0};
    if (operand == GP_B && gp_op_is(problem->op, GP_OP_RANK))
        return gp_problem_extent(problem, GP_A);
    if (gp_op_is(problem->op, GP_OP_SIDED))
        rows = operand == GP_A ? problem->k : problem->m;
    return has_adjacent_columns(problem, operand)
               ? (struct gp_extent){rows, gp_problem_stored(problem, operand, columns)}
               : (struct gp_extent){columns, gp_problem_stored(problem, operand, rows)};
}

int64_t gp_problem_index(const struct gp_problem *problem, enum gp_operand operand, int64_t item,
                         int64_t row, int64_t column)
{
    const struct gp_layout *layout = &problem->layout[operand];
    if (problem->is_reversed[operand])
        row = gp_problem_extent(problem, operand).lines - 1 - row;
    return layout->offset + item * layout->stride +
           (has_adjacent_columns(problem, operand) ? row * layout->ld + column
                                                   : column * layout->ld + row);
}

int64_t gp_problem_elements(const struct gp_problem *problem, enum gp_operand operand)
{
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    if (extent.lines == 0 || extent.length == 0 || problem->batch == 0)
        return 0;
    return layout->offset + (problem->batch - 1) * layout->stride +
           (extent.lines - 1) * layout->ld + extent.length;
}

void gp_problem_pack(struct gp_problem *problem)
{
    problem->bias_offset = 0;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        struct gp_extent extent = gp_problem_extent(problem, operand);
        int64_t ld = gp_max(extent.length, 1);
        problem->layout[operand] =
            (struct gp_layout){0, ld, problem->op == GP_CONV ? 0 : extent.lines * ld};
        problem->is_reversed[operand] = false;
    }
}

double gp_problem_flops(const struct gp_problem *problem)
{
    if (gp_op_is(problem->op, GP_OP_STREAM))
        return gp_stream_flops(problem);
    bool has_triangle = gp_op_is(problem->op, GP_OP_RANK | GP_OP_IN_PLACE);
    double share = has_triangle && !gp_op_is(problem->op, GP_OP_TWOFOLD) ? 0.5 : 1;
    return (gp_dtype_is_complex(problem->dtype) ? 8.0 : 2.0) * share * (double)problem->m *
           (double)problem->n * (double)problem->k * (double)problem->batch;
}

struct gp_problem gp_problem_row_major(const struct gp_problem *problem)
{
    struct gp_problem same = *problem;
    if (gp_op_is(problem->op, GP_OP_STREAM))
        return same;
    if (problem->order == GP_COL_MAJOR && problem->op != GP_GEMM) {
        gp_routine_turn(&same);
    } else if (problem->order == GP_COL_MAJOR) {
        same.order = GP_ROW_MAJOR;
        same.m = problem->n;
        same.n = problem->m;
        same.trans_a = problem->trans_b;
        same.trans_b = problem->trans_a;
        same.layout[GP_A] = problem->layout[GP_B];
        same.layout[GP_B] = problem->layout[GP_A];
        same.zero[GP_A] = problem->zero[GP_B];
        same.zero[GP_B] = problem->zero[GP_A];
        same.coding[GP_A] = problem->coding[GP_B];
        same.coding[GP_B] = problem->coding[GP_A];
    }
    return same;
}

void gp_problem_format(const struct gp_problem *problem, char text[GP_PROBLEM_TEXT])
{
    struct gp_row row = {0};
    gp_problem_write(problem, &row);
    *text = '\0';
    for (size_t i = 0; i < row.count; i++)
        gp_text_append(text, GP_PROBLEM_TEXT, "%s%s=%s", i ? " " : "", row.cells[i].name,
                       row.cells[i].text);
    gp_row_free(&row);
}

uint64_t gp_problem_hash(const struct gp_problem *problem)
{
    struct gp_row row = {0};
    uint64_t hash = 0;
    gp_problem_write(problem, &row);
    for (size_t i = 0; i < row.count; i++) {
        hash = XXH3_64bits_withSeed(row.cells[i].name, strlen(row.cells[i].name), hash);
        hash = XXH3_64bits_withSeed(row.cells[i].text, strlen(row.cells[i].text), hash);
    }
    gp_row_free(&row);
    return hash;
}

static enum gp_status check_range(const char *name, char letter, int64_t value, int64_t most,
                                  struct gp_error *err)
{
    if (value < 0 || value > most)
        return gp_fail(err, "%s%.1s %" PRId64 " is not between 0 and %" PRId64, name, &letter,
                       value, most);
    return GP_OK;
}

static enum gp_status check_layout(const struct gp_problem *problem, enum gp_operand operand,
                                   struct gp_error *err)
{
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    char letter = gp_operand_letter(problem->op, operand), name = (char)(letter - 'a' + 'A');
    if (gp_operand_is_vector(problem->op, operand) && (layout->ld < 1 || layout->ld > GP_MOST_SIZE))
        return gp_fail(err, "inc%c must not be 0, nor past the limit of %d either way",
                       operand == GP_B ? 'x' : 'y', GP_MOST_SIZE);
    GP_TRY(check_range("ld", letter, layout->ld, GP_MOST_SIZE, err));
    if (layout->ld < gp_max(extent.length, 1))
        return gp_fail(err, "ld%c %" PRId64 " is less than %" PRId64 ", the length of a %s of %c",
                       letter, layout->ld, gp_max(extent.length, 1),
                       problem->order == GP_ROW_MAJOR ? "row" : "column", name);
    if ((double)extent.lines * (double)layout->ld +
            (double)layout->stride * (double)(problem->batch - 1) >
        (double)GP_MOST_ELEMENTS)
        return gp_fail(err, "%c has more than the limit of 2^48 elements", name);
    GP_TRY(check_range("offset_", letter, layout->offset, GP_MOST_ELEMENTS, err));
    GP_TRY(check_range("stride_", letter, layout->stride, GP_MOST_ELEMENTS, err));
    return check_range("zero_", letter, problem->zero[operand], 255, err);
}

/* The results of a batch may follow one another, or lie side by side within the lines of C. */
bool gp_problem_overlaps(const struct gp_problem *problem, enum gp_operand operand)
{
    const struct gp_layout *layout = &problem->layout[operand];
    struct gp_extent extent = gp_problem_extent(problem, operand);
    if (problem->op == GP_CONV || problem->has_items || problem->batch <= 1 || extent.lines == 0 ||
        extent.length == 0)
        return false;
    if (!gp_op_writes(problem->op, operand))
        return false;
    bool follow = layout->stride >= (extent.lines - 1) * layout->ld + extent.length;
    bool side_by_side = layout->stride >= extent.length &&
                        (problem->batch - 1) * layout->stride + extent.length <= layout->ld;
    return !follow && !side_by_side;
}

static bool is_output_of(enum gp_dtype out, enum gp_dtype in)
{
    if (gp_dtype_is_fp8(in))
        return out == GP_F32 || out == GP_F16 || out == GP_BF16;
    if (in == GP_F16 || in == GP_BF16 || in == GP_TF32)
        return out == in || out == GP_F32;
    return out == in || (in == GP_QASYMM8 && out == GP_I32);
}

static enum gp_status check_types(const struct gp_problem *p, struct gp_error *err)
{
    if (p->dtype == GP_I32 || (unsigned)p->dtype > GP_E5M2 || (unsigned)p->out_dtype > GP_E5M2)
        return gp_fail(err, "dtype is not a type of input; i32 is for out_dtype only");
    const char *dtype = gp_dtype_names[p->dtype];
    bool narrows = p->op == GP_OMATCOPY && p->dtype == GP_F32 && p->out_dtype == GP_F16;
    if (!is_output_of(p->out_dtype, p->dtype) && !narrows)
        return gp_fail(err, "dtype %s cannot give out_dtype %s%s", dtype,
                       gp_dtype_names[p->out_dtype],
                       gp_dtype_is_fp8(p->dtype) ? "; set it to f32, f16 or bf16" : "");
    if (!gp_dtype_is_complex(p->dtype) && (p->alpha[1] != 0 || p->beta[1] != 0))
        return gp_fail(err, "alpha and beta must be real for dtype %s", dtype);
    unsigned allowed = gp_dtype_is_complex(p->dtype) ? GP_BIAS
                       : p->dtype == GP_QASYMM8      ? GP_BIAS | GP_RELU
                                                     : GP_BIAS | GP_RELU | GP_GELU;
    if (p->epilogue & ~allowed)
        return gp_fail(err, "this epilogue is not defined for dtype %s", dtype);
    if (p->dtype != GP_QASYMM8 && (p->zero[GP_A] || p->zero[GP_B] || p->zero[GP_C]))
        return gp_fail(err, "zero points are for dtype qasymm8, not %s", dtype);
    if (p->dtype == GP_QASYMM8 && p->beta[0] != 0)
        return gp_fail(err, "dtype qasymm8 needs beta 0");
    if (p->out_dtype == GP_I32 && (p->alpha[0] != 1 || p->zero[GP_C] != 0))
        return gp_fail(err, "out_dtype i32 is the plain sum, and needs alpha 1 and zero_c 0");
    return GP_OK;
}

enum gp_status gp_problem_check(const struct gp_problem *problem, struct gp_error *err)
{
    if ((unsigned)problem->order > GP_COL_MAJOR || (unsigned)problem->trans_a > GP_CONJ_TRANS ||
        (unsigned)problem->trans_b > GP_CONJ_TRANS)
        return gp_fail(err, "order, trans_a or trans_b is not a value of its enum");
    GP_TRY(check_range("m", 0, problem->m, GP_MOST_SIZE, err));
    GP_TRY(check_range("n", 0, problem->n, GP_MOST_SIZE, err));
    GP_TRY(check_range("k", 0, problem->k, GP_MOST_SIZE, err));
    GP_TRY(check_range("batch", 0, problem->batch, GP_MOST_SIZE, err));
    GP_TRY(gp_coding_check(problem, err));
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        GP_TRY(check_layout(problem, operand, err));
        if (gp_problem_overlaps(problem, operand))
            return gp_fail(err, "stride_%c %" PRId64 " makes the results of the batch overlap",
                           gp_operand_letter(problem->op, operand),
                           problem->layout[operand].stride);
    }
    GP_TRY(check_types(problem, err));
    GP_TRY(check_range("offset_bias", 0, problem->bias_offset, GP_MOST_ELEMENTS, err));
    if ((unsigned)problem->bias_by > (problem->op == GP_CONV ? GP_BY_COLUMN : GP_BY_ROW))
        return gp_fail(err, "bias_by is column, or for a gemm also row");
    enum gp_dtype dtype = problem->dtype;
    if (problem->op == GP_CONV && dtype != GP_F32 && dtype != GP_F16 && dtype != GP_BF16)
        return gp_fail(err, "op conv takes dtype f32, f16 or bf16, not %s", gp_dtype_names[dtype]);
    return problem->op == GP_GEMM || problem->op == GP_CONV ? GP_OK
                                                            : gp_routine_check(problem, err);
}
