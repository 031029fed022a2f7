/* Quantised weights in standard OpenCL C. gpuport-quantised(7) has the layout of each format. */
#include "gen/view/quantised.h"

enum { GGML_SCALE_BYTES = 2, Q4_K_HEAD_BYTES = 16 };

static const struct gp_format_traits *traits_of(const struct plan *plan)
{
    return &gp_formats[gen_coding(plan)->format];
}

int gen_common_shift(const struct plan *plan)
{
    const struct gp_format_traits *format = traits_of(plan);
    if (gen_coding(plan)->has_zeros || gen_has_minimums(plan))
        return -1;
    return format->is_signed ? 0 : 1 << (format->bits - 1);
}

static const char *block_at(struct gemm *g, const char *k)
{
    return text(g, "(%s) / %d * %d", k, traits_of(&g->plan)->block, traits_of(&g->plan)->elements);
}

const char *gen_code_at(struct gemm *g, const char *k)
{
    switch (gen_coding(&g->plan)->format) {
    case GP_FORMAT_U4:
        return text(g, "(%s) / 2", k);
    case GP_FORMAT_Q4_0:
        return text(g, "%s + %d + (%s) %% 16", block_at(g, k), GGML_SCALE_BYTES, k);
    case GP_FORMAT_Q8_0:
        return text(g, "%s + %d + (%s) %% 32", block_at(g, k), GGML_SCALE_BYTES, k);
    case GP_FORMAT_Q4_K:
        return text(g, "%s + %d + (%s) %% 256 / 64 * 32 + (%s) %% 32", block_at(g, k),
                    Q4_K_HEAD_BYTES, k, k);
    default:
        return k;
    }
}

static const char *lanes(struct gemm *g, int count)
{
    return count == 1 ? "" : text(g, "%d", count);
}

/* `count` elements from `place` of line x on, as a raw vector. */
static const char *load(struct gemm *g, const char *x, const char *place, int count)
{
    const struct gp_format_traits *format = traits_of(&g->plan);
    int align = gen_width(format->block > 1 ? format->elements : 0, g->plan.variant.align[GP_B]);
    const struct memory memory = {"__global", "b", format->dtype, .align = align};
    const char *index = text(g, "(%s) * ldb + %s", x, place);
    if (!format->own_group || count == 1 || count <= align)
        return gen_load(g, &memory, index, count);
    /* ggml's blocks are always aligned to their 16-bit scales. */
    const char *pairs = text(g, "(__global const ushort *)(b + $(%s))", index);
    return text(g, "as_%s(%s)", gen_raw_type(g, GP_BYTE, count),
                count == 2 ? text(g, "*%s", pairs) : text(g, "vload%d(0, %s)", count / 2, pairs));
}

struct raw_scale gen_scale_load(struct gemm *g, const char *x, const char *k)
{
    const struct gp_coding *coding = gen_coding(&g->plan);
    if (gen_has_minimums(&g->plan))
        return (struct raw_scale){{"uint4"}, {load(g, x, block_at(g, k), Q4_K_HEAD_BYTES)}};
    if (traits_of(&g->plan)->own_group)
        return (struct raw_scale){
            {"ushort"}, {text(g, "as_ushort(%s)", load(g, x, block_at(g, k), GGML_SCALE_BYTES))}};
    const char *index = text(g, "(%s) * line_groups + (%s) / %d", x, k, (int)coding->scaling);
    return (struct raw_scale){
        {gen_raw_type(g, g->plan.variant.dtype, 1), coding->has_zeros ? "uchar" : NULL},
        {text(g, "scales[$(%s)]", index), text(g, "zeros[$(%s)]", index)}};
}

/* Each of a block's eight groups has a scale and a minimum of 6 bits, which two halves multiply. */
static const char *decode_q4_k(struct gemm *g, const char *head, const char *k)
{
    const char *factors = gen_decode(g, GP_F16, 2, "head.x");
    if (gp_helper(g->out, "float2", "scale_and_minimum", "uint4 head, int group")) {
        gp_line(g->out, "const uint2 early = head.yz >> group %% 4 * 8;");
        gp_line(g->out, "const uint late = head.w >> group %% 4 * 8;");
        gp_line(g->out, "const uint2 bits = group < 4\n    ? early & 63u : ((uint2)(late, late >> "
                        "4) & 15u) | (early >> 2 & 48u);");
        gp_line(g->out, "return convert_float2(bits) * %s;", factors);
        gp_close(g->out);
    }
    return text(g, "scale_and_minimum(%s, $((%s) / 32 %% 8))", head, k);
}

const char *gen_scale_decode(struct gemm *g, const struct raw_scale *raw, const char *k)
{
    const struct gp_format_traits *format = traits_of(&g->plan);
    if (gen_has_minimums(&g->plan))
        return decode_q4_k(g, raw->values[0], k);
    return text(
        g, "(float2)(%s, %s)",
        gen_decode(g, format->own_group ? GP_F16 : g->plan.variant.dtype, 1, raw->values[0]),
        raw->types[1] ? text(g, "%s & %d", raw->values[1], (1 << format->bits) - 1)
                      : text(g, "%d", gen_common_shift(&g->plan)));
}

/* Neighbours share a byte, the first in its low half. */
static const char *split_nibbles(struct gemm *g, const char *raw, int width)
{
    const char *name = text(g, "nibbles%d", width), *half = lanes(g, width / 2);
    if (gp_helper(g->out, text(g, "int%d", width), name, "int%s pairs", half)) {
        gp_line(g->out, "int%d codes;", width);
        gp_line(g->out, "codes.even = pairs & 15;");
        gp_line(g->out, "codes.odd = pairs >> 4;");
        gp_line(g->out, "return codes;");
        gp_close(g->out);
    }
    return text(g, "%s(%s)", name, gen_decode(g, GP_BYTE, width / 2, raw));
}

/* As floats. In ggml's formats of 4 bits, a run of k lies in the same half of adjacent bytes. */
static const char *codes(struct gemm *g, const struct side *side, const char *x, const char *k,
                         int width)
{
    enum gp_format name = gen_coding(&g->plan)->format;
    const struct gp_format_traits *format = traits_of(&g->plan);
    const char *n = lanes(g, width);
    int count = name == GP_FORMAT_U4 && width > 1 ? width / 2 : width;
    const char *raw =
        side->source.along_k ? load(g, x, gen_code_at(g, k), count) : load(g, k, x, count);
    if (!format->bits)
        return gen_decode(g, format->dtype, width, raw);
    if (format->bits == 8)
        return text(g, "convert_float%s(as_%schar%s(%s))", n, format->is_signed ? "" : "u", n, raw);
    if (count < width)
        return text(g, "convert_float%s(%s)", n, split_nibbles(g, raw, width));
    int run = name == GP_FORMAT_U4 ? 1 : name == GP_FORMAT_Q4_0 ? 16 : 32;
    return text(g, "convert_float%s(%s >> (int)($((%s) / %d %% 2 * 4)) & 15)", n,
                gen_decode(g, GP_BYTE, width, raw), k, run);
}

static const char *decode(struct gemm *g, const struct side *side, const char *x, const char *k,
                          int width)
{
    const char *values = codes(g, side, x, k, width), *type = gen_acc_type(g, width);
    int shift = gen_common_shift(&g->plan);
    if (!gp_coding_group(gen_coding(&g->plan)))
        return shift ? text(g, "(%s - %d.0f)", values, shift) : values;
    const char *name = text(g, "dequantise%s", lanes(g, width));
    if (gp_helper(g->out, type, name, "%s codes, float2 group", type)) {
        gp_line(g->out, "return %s;",
                gen_has_minimums(&g->plan) ? "codes * group.x - group.y"
                                           : "(codes - group.y) * group.x");
        gp_close(g->out);
    }
    struct raw_scale raw = gen_scale_load(g, x, k);
    return text(g, "%s(\n    %s,\n    %s)", name, values, gen_scale_decode(g, &raw, k));
}

static void open_view(struct gemm *g, const struct side *side)
{
    const struct gp_coding *coding = gen_coding(&g->plan);
    const char *first = "(stride_b ? (long)item * n * line_groups : 0)";
    (void)side;
    gp_line(g->out, "__global const %s *b = b_buffer + offset_b + item * stride_b;",
            gen_raw_type(g, traits_of(&g->plan)->dtype, 1));
    if (coding->scaling > 0)
        gp_line(g->out, "__global const %s *scales =\n    b_scales + offset_scales_b + %s;",
                gen_raw_type(g, g->plan.variant.dtype, 1), first);
    if (coding->has_zeros)
        gp_line(g->out, "__global const uchar *zeros =\n    b_zeros + offset_zeros_b + %s;", first);
}

const struct view_kind gen_quantised = {.open = open_view, .decode = decode};
