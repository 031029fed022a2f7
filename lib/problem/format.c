#include "problem/format.h"

#include "base/number.h"
#include "base/text.h"

const char *const gp_format_names[] = {"same", "f16", "bf16", "e4m3", "e5m2", "i8",
                                       "u8",   "u4",  "q4_0", "q8_0", "q4_k", NULL};

const struct gp_format_traits gp_formats[] = {
    [GP_FORMAT_SAME] = {GP_F32, 1, 1, 0, true, 0},
    [GP_FORMAT_F16] = {GP_F16, 1, 1, 0, true, 0},
    [GP_FORMAT_BF16] = {GP_BF16, 1, 1, 0, true, 0},
    [GP_FORMAT_E4M3] = {GP_E4M3, 1, 1, 0, true, 0},
    [GP_FORMAT_E5M2] = {GP_E5M2, 1, 1, 0, true, 0},
    [GP_FORMAT_I8] = {GP_BYTE, 1, 1, 8, true, 0},
    [GP_FORMAT_U8] = {GP_BYTE, 1, 1, 8, false, 0},
    [GP_FORMAT_U4] = {GP_BYTE, 16, 8, 4, false, 0},
    [GP_FORMAT_Q4_0] = {GP_BYTE, 32, 18, 4, false, 32},
    [GP_FORMAT_Q8_0] = {GP_BYTE, 32, 34, 8, true, 32},
    [GP_FORMAT_Q4_K] = {GP_BYTE, 256, 144, 4, false, 32},
};

const struct gp_extra_names gp_extra_names[GP_EXTRAS] = {
    {"a_scales", "offset_scales_a"},
    {"b_scales", "offset_scales_b"},
    {"b_zeros", "offset_zeros_b"},
};

/* By -scaling. */
static const char *const scaling_names[] = {"none", "tensor", "channel", NULL};
static const char *const scaling_columns[] = {"scaling_a", "scaling_b"};

bool gp_dtype_is_fp8(enum gp_dtype dtype)
{
    return dtype == GP_E4M3 || dtype == GP_E5M2;
}

bool gp_problem_is_quantised(const struct gp_problem *problem)
{
    const struct gp_coding *a = &problem->coding[GP_A], *b = &problem->coding[GP_B];
    return a->format || a->scaling || b->format || b->scaling || b->has_zeros;
}

void gp_coding_set_format(struct gp_problem *problem, enum gp_format format)
{
    bool is_same = !gp_formats[format].bits && gp_formats[format].dtype == problem->dtype;
    problem->coding[GP_B].format = is_same ? GP_FORMAT_SAME : format;
}

int64_t gp_problem_stored(const struct gp_problem *problem, enum gp_operand operand, int64_t values)
{
    if (operand == GP_C || !problem->coding[operand].format)
        return values;
    const struct gp_format_traits *format = &gp_formats[problem->coding[operand].format];
    return gp_min(gp_max(values, 0), GP_MOST_ELEMENTS) / format->block * format->elements;
}

int64_t gp_coding_group(const struct gp_coding *coding)
{
    return coding->scaling > 0 ? coding->scaling : gp_formats[coding->format].own_group;
}

static enum gp_operand owner_of(enum gp_extra extra)
{
    return extra == GP_A_SCALES ? GP_A : GP_B;
}

bool gp_problem_has_extra(const struct gp_problem *problem, enum gp_extra extra)
{
    const struct gp_coding *coding = &problem->coding[owner_of(extra)];
    return coding->scaling && (extra != GP_B_ZEROS || coding->has_zeros);
}

int64_t gp_extra_count(const struct gp_problem *problem, enum gp_extra extra)
{
    const struct gp_coding *coding = &problem->coding[owner_of(extra)];
    int64_t lines = extra == GP_A_SCALES ? problem->m : problem->n;
    if (!gp_problem_has_extra(problem, extra))
        return 0;
    if (coding->scaling > 0)
        return lines * (problem->k / coding->scaling);
    return coding->scaling == GP_PER_TENSOR ? 1 : lines;
}

int64_t gp_extra_stride(const struct gp_problem *problem, enum gp_extra extra)
{
    enum gp_operand owner = owner_of(extra);
    bool is_shared = !problem->layout[owner].stride || !problem->k ||
                     problem->coding[owner].scaling == GP_PER_TENSOR;
    return is_shared ? 0 : gp_extra_count(problem, extra);
}

int64_t gp_extra_elements(const struct gp_problem *problem, enum gp_extra extra)
{
    int64_t count = gp_extra_count(problem, extra);
    if (count == 0 || problem->batch == 0)
        return 0;
    return problem->extra_offset[extra] + (problem->batch - 1) * gp_extra_stride(problem, extra) +
           count;
}

enum gp_dtype gp_extra_dtype(const struct gp_problem *problem, enum gp_extra extra)
{
    return extra == GP_B_ZEROS                            ? GP_BYTE
           : problem->coding[owner_of(extra)].scaling > 0 ? problem->dtype
                                                          : GP_F32;
}

static bool goes_with(enum gp_format format, enum gp_dtype dtype)
{
    enum gp_dtype stored = gp_formats[format].dtype;
    if (gp_dtype_is_fp8(dtype))
        return gp_dtype_is_fp8(stored);
    return gp_dtype_bytes(stored) < gp_dtype_bytes(dtype);
}

static enum gp_status check_scaling(const struct gp_problem *problem, struct gp_error *err)
{
    const struct gp_coding *a = &problem->coding[GP_A], *b = &problem->coding[GP_B];
    const struct gp_format_traits *format = &gp_formats[b->format];
    const char *name = gp_format_names[b->format];
    if (a->scaling < GP_PER_CHANNEL || a->scaling > 0)
        return gp_fail(err, "scaling_a %" PRId64 " is not none, tensor or channel", a->scaling);
    if (b->scaling < GP_PER_CHANNEL || b->scaling > GP_MOST_SIZE ||
        (b->scaling > 0 && b->scaling % GP_LEAST_GROUP))
        return gp_fail(err,
                       "scaling_b %" PRId64 " is not none, tensor, channel or a group size that is "
                       "a multiple of %d",
                       b->scaling, GP_LEAST_GROUP);
    if (format->own_group && b->scaling)
        return gp_fail(err, "format_b %s holds its own scales, and takes no scaling_b", name);
    if (format->bits && !format->own_group && !b->scaling)
        return gp_fail(err, "format_b %s needs scales: set scaling_b to a group size, such as 128",
                       name);
    if (b->scaling > 0 && (gp_dtype_is_fp8(problem->dtype) || gp_dtype_bytes(format->dtype) > 1))
        return gp_fail(err, "a group size in scaling_b needs dtype f32, f16 or bf16, and a "
                            "format_b of 4 or 8 bits");
    if (b->has_zeros && (format->is_signed || b->scaling <= 0))
        return gp_fail(err, "zeros_b needs format_b u4 or u8, and a group size in scaling_b");
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++) {
        int64_t offset = problem->extra_offset[extra];
        if (offset < 0 || offset > GP_MOST_ELEMENTS)
            return gp_fail(err, "%s %" PRId64 " is not between 0 and 2^48",
                           gp_extra_names[extra].offset, offset);
        if ((double)gp_extra_stride(problem, extra) * (double)problem->batch >
            (double)GP_MOST_ELEMENTS)
            return gp_fail(err, "%s are more than the limit of 2^48", gp_extra_names[extra].buffer);
    }
    return GP_OK;
}

static enum gp_status check_blocks(const struct gp_problem *problem, struct gp_error *err)
{
    const struct gp_coding *b = &problem->coding[GP_B];
    const struct gp_format_traits *format = &gp_formats[b->format];
    const struct gp_layout *layout = &problem->layout[GP_B];
    const char *name = gp_format_names[b->format];
    if (b->scaling > 0 && problem->k % b->scaling)
        return gp_fail(err, "k %" PRId64 " is not a multiple of the group size, scaling_b %" PRId64,
                       problem->k, b->scaling);
    if (problem->k % format->block)
        return gp_fail(err, "k %" PRId64 " is not a multiple of %d, the block of format_b %s",
                       problem->k, format->block, name);
    if ((format->block > 1 || b->scaling > 0) &&
        (problem->order == GP_ROW_MAJOR) == (problem->trans_b == GP_NO_TRANS))
        return gp_fail(err, "the groups of format_b %s run along k, so order %s needs trans_b %s",
                       name, problem->order == GP_ROW_MAJOR ? "row" : "col",
                       problem->order == GP_ROW_MAJOR ? "T" : "N");
    if (format->own_group && problem->k > 0 && (layout->offset | layout->ld | layout->stride) % 2)
        return gp_fail(err, "format_b %s needs an even offset_b, ldb and stride_b, in bytes", name);
    return GP_OK;
}

enum gp_status gp_coding_check(const struct gp_problem *problem, struct gp_error *err)
{
    enum gp_dtype dtype = problem->dtype;
    enum gp_format format = problem->coding[GP_B].format;
    bool is_fp8 = gp_dtype_is_fp8(dtype);
    if (!is_fp8 && !gp_problem_is_quantised(problem))
        return GP_OK;
    if (problem->has_items)
        return gp_fail(err, "a batch with items takes no fp8, format or scales");
    if (problem->op != GP_GEMM)
        return gp_fail(err, "op %s takes no fp8, format or scales", gp_op_names[problem->op]);
    if (!is_fp8 && dtype != GP_F32 && dtype != GP_F16 && dtype != GP_BF16)
        return gp_fail(err, "formats and scales need dtype f32, f16, bf16, e4m3 or e5m2");
    if (format && !goes_with(format, dtype))
        return gp_fail(err, "format_b %s does not go with dtype %s", gp_format_names[format],
                       gp_dtype_names[dtype]);
    GP_TRY(check_scaling(problem, err));
    return check_blocks(problem, err);
}

static enum gp_status read_integer(struct gp_row *row, const char *name, int64_t most,
                                   int64_t *value, struct gp_error *err)
{
    if (!*gp_row_get(row, name))
        return GP_OK;
    GP_TRY(gp_text_integer(name, gp_row_get(row, name), 0, most, value, err));
    gp_row_print(row, name, "%" PRId64, *value);
    return GP_OK;
}

static enum gp_status read_scaling(struct gp_row *row, const char *name, int64_t *scaling,
                                   struct gp_error *err)
{
    int word;
    if (gp_text_choice(name, gp_row_get(row, name), scaling_names, &word, NULL) == GP_OK)
        *scaling = -word;
    else if (read_integer(row, name, GP_MOST_SIZE, scaling, NULL) != GP_OK)
        return gp_fail(err, "%s \"%.40s\" is not none, tensor, channel or a group size", name,
                       gp_row_get(row, name));
    return GP_OK;
}

enum gp_status gp_coding_read(struct gp_row *row, struct gp_problem *problem, struct gp_error *err)
{
    struct gp_coding *b = &problem->coding[GP_B];
    int format = GP_FORMAT_SAME;
    int64_t has_zeros = 0;
    if (*gp_row_get(row, "format_b"))
        GP_TRY(
            gp_text_choice("format_b", gp_row_get(row, "format_b"), gp_format_names, &format, err));
    GP_TRY(read_integer(row, "zeros_b", 1, &has_zeros, err));
    b->has_zeros = (int)has_zeros;
    gp_coding_set_format(problem, format);
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++)
        GP_TRY(read_scaling(row, scaling_columns[operand], &problem->coding[operand].scaling, err));
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++)
        if (gp_problem_has_extra(problem, extra))
            GP_TRY(read_integer(row, gp_extra_names[extra].offset, GP_MOST_ELEMENTS,
                                &problem->extra_offset[extra], err));
    return GP_OK;
}

void gp_coding_write(const struct gp_problem *problem, struct gp_row *row)
{
    const struct gp_coding *b = &problem->coding[GP_B];
    if (b->format)
        gp_row_set(row, "format_b", gp_format_names[b->format]);
    for (enum gp_operand operand = GP_A; operand <= GP_B; operand++) {
        int64_t scaling = problem->coding[operand].scaling;
        if (scaling > 0)
            gp_row_print(row, scaling_columns[operand], "%" PRId64, scaling);
        else if (scaling < 0)
            gp_row_set(row, scaling_columns[operand], scaling_names[-scaling]);
    }
    if (b->has_zeros)
        gp_row_set(row, "zeros_b", "1");
    for (enum gp_extra extra = 0; extra < GP_EXTRAS; extra++)
        if (problem->extra_offset[extra])
            gp_row_print(row, gp_extra_names[extra].offset, "%" PRId64,
                         problem->extra_offset[extra]);
}
