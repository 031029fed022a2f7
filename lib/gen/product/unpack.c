/*
 * No code is converted. It is put into the low bits of the fraction of a "magic" number, whose unit
 * in the last place is 1, and one subtraction takes off both that number and the zero point.
 */
#include "gen/product/unpack.h"

#include <stdlib.h>
#include <string.h>

/* A pair of numbers of 16 bits: their bits, and their values. */
struct magic {
    unsigned bits;
    int low, high;
};

static const struct gp_format_traits *traits_of(const struct plan *plan)
{
    return &gp_formats[gen_coding(plan)->format];
}

static bool is_f16(const struct plan *plan)
{
    return plan->variant.dtype == GP_F16;
}

/*
 * What is added to the codes of words[j] by the time that the shift is taken off. In f16 a high
 * nibble may stay where it is, in a number whose last place is a sixteenth.
 */
static struct magic magic_of(const struct plan *plan, int j)
{
    const struct gp_format_traits *format = traits_of(plan);
    int bias = format->is_signed ? 128 : 0;
    if (!format->bits)
        return (struct magic){0, 0, 0};
    if (!is_f16(plan))
        return format->bits == 8 ? (struct magic){0x43004300, bias - 128, bias - 128}
                                 : (struct magic){0x43004300, 128, 128};
    if (gen_is_interleaved(plan) && (j % 2 || gen_common_shift(plan) < 0))
        return (struct magic){0x54005400, 64, 64};
    if (gen_coding(plan)->format == GP_FORMAT_U4 && !gen_is_interleaved(plan))
        return (struct magic){0x54006400, 1024, 64};
    return (struct magic){0x64006400, 1024 + bias, 1024 + bias};
}

/* The bits of a whole number that the type holds exactly. */
static unsigned bits_of(const struct plan *plan, int number)
{
    float value = (float)number;
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    if (!is_f16(plan) || number == 0)
        return bits >> 16;
    return bits >> 31 << 15 | ((bits >> 23 & 255) - 127 + 15) << 10 | (bits >> 13 & 1023);
}

static const char *pair_of(struct gemm *g, int low, int high)
{
    return text(g, "0x%04x%04xu", bits_of(&g->plan, high), bits_of(&g->plan, low));
}

int gen_factor_words(const struct plan *plan)
{
    return gen_common_shift(plan) < 0 ? 2 : 1;
}

const char *gen_factor_type(struct gemm *g)
{
    return text(g, "%s%s", g->plan.late_depth ? "float" : "uint",
                gen_factor_words(&g->plan) == 2 ? "2" : "");
}

/* What multiplies the sum of the codes, and that of the activations. */
static const char *late_factors(struct gemm *g)
{
    if (gen_factor_words(&g->plan) == 1)
        return "group.x";
    return text(g,
                gen_has_minimums(&g->plan) ? "(float2)(group.x, -(group.x * %d + group.y))"
                                           : "(float2)(group.x, -group.x * (%d + group.y))",
                magic_of(&g->plan, 0).low);
}

/* Pairs in the type of the product: the scale, and what is added. */
static const char *early_factors(struct gemm *g)
{
    struct magic magic = gen_has_minimums(&g->plan) ? (struct magic){0} : magic_of(&g->plan, 0);
    if (gen_factor_words(&g->plan) == 1)
        return gen_encode(g, g->plan.variant.dtype, 2, "group.xx");
    return gen_encode(
        g, g->plan.variant.dtype, 4,
        text(g, "(float4)(group.xx, -(group.yy + (float2)(%d, %d)))", magic.low, magic.high));
}

const char *gen_factors(struct gemm *g, const char *scale_and_shift)
{
    const char *factors = (g->plan.late_depth ? late_factors : early_factors)(g);
    if (gp_helper(g->out, gen_factor_type(g), "to_factors", "float2 group")) {
        gp_line(g->out, "return %s;", factors);
        gp_close(g->out);
    }
    return text(g, "to_factors(%s)", scale_and_shift);
}

const char *gen_correction(struct gemm *g, int j)
{
    int shift = gen_common_shift(&g->plan);
    int number = shift < 0 ? 1 : -magic_of(&g->plan, j).low - shift;
    return number ? pair_of(g, number, number) : NULL;
}

static void define_instruction(struct gemm *g, const char *name, const char *opcode,
                               const char *last)
{
    if (!gp_helper(g->out, "uint", name, "uint a, uint b, uint c"))
        return;
    gp_line(g->out, "uint result;");
    gp_line(g->out,
            "asm(\"%s %%0, %%1, %%2, %%3%s;\" : \"=r\"(result) : \"r\"(a), \"r\"(b), \"r\"(c));",
            opcode, last);
    gp_line(g->out, "return result;");
    gp_close(g->out);
}

const char *gen_permute(struct gemm *g, const char *a, const char *b, const char *selector)
{
    define_instruction(g, "permute", "prmt.b32", "");
    return text(g, "permute(%s, %s, %s)", a, b, selector);
}

/* a * b + c for pairs, which every GPU with these products has in both types. */
static const char *fma_pairs(struct gemm *g, const char *a, const char *b, const char *c)
{
    return text(g, "fma_pairs(%s, %s, %s)", a, b, c);
}

bool gen_takes_two_vectors(const struct plan *plan)
{
    return traits_of(plan)->bits != 4 || gen_has_minimums(plan);
}

static const char *pair_at(struct gemm *g, int byte)
{
    if (g->plan.unpacks_words)
        return text(g, "as_ushort2(codes[%d]).s%d", byte / 16, byte / 8 % 2);
    return text(g, "*(__local const ushort *)(%s + %d + place * 2)", byte < 16 ? "from" : "later",
                byte % 16);
}

/* A byte holds a pair. The four lanes of a row read the same words, and each takes its own byte. */
static void codes_of_u4(struct gemm *g, unsigned magic)
{
    gp_line(g->out, "const uint4 all = *(__local const uint4 *)from;");
    for (int j = 0; j < 4; j++)
        gp_line(g->out,
                is_f16(&g->plan)
                    ? "words[%d] = and_or(permute(all.s%d, 0, 0x4040 + place * 0x101), 0x00f0000f, "
                      "0x%x);"
                    : "words[%d] = and_or(permute(all.s%d, 0, 0x4440 + place) * 0x1001, "
                      "0x000f000f, 0x%x);",
                j, j, magic);
}

static void codes_of_word(struct gemm *g)
{
    for (int j = 0; j < 4; j++) {
        struct magic magic = magic_of(&g->plan, j);
        int place = magic.low == 64 ? 4 : 0, shift = 4 * j - place;
        gp_line(g->out, "words[%d] = and_or(codes[0] %s %d, 0x%08x, 0x%x);", j,
                shift < 0 ? "<<" : ">>", abs(shift), 0x000f000f << place, magic.bits);
    }
}

/* Q4_0 has the later 16 values in the high nibbles, and Q4_K the odd groups. */
static void codes_of_ggml(struct gemm *g, unsigned magic)
{
    bool is_q4_k = gen_has_minimums(&g->plan);
    for (int part = 0; part <= is_q4_k; part++)
        gp_line(g->out, "const uint codes%d = permute(%s,\n    %s, 0x5140);", part,
                pair_at(g, 16 * part), pair_at(g, 16 * part + 8));
    for (int j = 0; j < 4; j++)
        gp_line(g->out, "words[%d] = and_or(codes%d >> (%s%d), 0x000f000f, 0x%x);", j,
                is_q4_k ? j / 2 : 0, is_q4_k ? "is_odd * 4 + " : "",
                j % 2 * 8 + (is_q4_k ? 0 : j / 2 * 4), magic);
}

/* bf16 has room for 7 bits. The eighth goes to its exponent, and says to take off 256 or 128. */
static void codes_of_bytes(struct gemm *g, unsigned magic)
{
    bool is_signed = traits_of(&g->plan)->is_signed;
    for (int j = 0; j < 4; j++) {
        const char *word = text(g, "words[%d]", j);
        const char *flip = is_signed == is_f16(&g->plan) ? " ^ 0x8080" : "";
        gp_line(g->out, "%s = permute(%s%s, 0x%x, 0x5150);", word, pair_at(g, 8 * j), flip, magic);
        if (!is_f16(&g->plan))
            gp_line(g->out, "%s = %s;", word,
                    fma_pairs(g, text(g, "%s & 0xff80ff80", word), pair_of(g, -1, -1),
                              text(g, "%s & 0xff7fff7f", word)));
    }
}

/* e5m2 is the high byte of a half. From sm_89 on, one instruction turns two e4m3 into halves. */
static const char *pair_of_fp8(struct gemm *g, const char *pair)
{
    enum gp_dtype dtype = traits_of(&g->plan)->dtype, wanted = g->plan.variant.dtype;
    if (dtype == GP_E4M3 && gp_device_sm(g->plan.device) < 89)
        return gen_encode(g, wanted, 2, gen_decode(g, dtype, 2, text(g, "as_uchar2(%s)", pair)));
    if (dtype == GP_E4M3 && gp_helper(g->out, "uint", "to_halves", "ushort pair")) {
        gp_line(g->out, "uint halves;");
        gp_line(g->out, "asm(\"cvt.rn.f16x2.e4m3x2 %%0, %%1;\" : \"=r\"(halves) : \"h\"(pair));");
        gp_line(g->out, "return halves;");
        gp_close(g->out);
    }
    const char *halves =
        dtype == GP_E4M3 ? text(g, "to_halves(%s)", pair) : gen_permute(g, pair, "0", "0x1404");
    return wanted == GP_F16 ? halves : gen_encode(g, wanted, 2, gen_decode(g, GP_F16, 2, halves));
}

static void apply_factors(struct gemm *g, int j, bool has_groups)
{
    const struct plan *plan = &g->plan;
    struct magic magic = magic_of(plan, j);
    const char *value = text(g, "words[%d]", j), *factors = j < 2 ? "first" : "second";
    bool has_minimums = gen_has_minimums(plan);
    int shift = has_minimums ? 0 : gen_common_shift(plan);
    if (shift < 0)
        value = fma_pairs(g, value, pair_of(g, 1, 1), text(g, "%s.y", factors));
    else if (magic.low + shift != 0)
        value = fma_pairs(g, value, pair_of(g, 1, 1),
                          pair_of(g, -magic.low - shift, -magic.high - shift));
    if (has_groups)
        value = fma_pairs(g, value, text(g, gen_factor_words(plan) == 2 ? "%s.x" : "%s", factors),
                          has_minimums ? text(g, "%s.y", factors) : "0x80008000u");
    gp_line(g->out, "words[%d] = %s;", j, value);
}

static void define_unpack(struct gemm *g, bool has_groups)
{
    const struct plan *plan = &g->plan;
    const struct gp_format_traits *format = traits_of(plan);
    const char *type = gen_factor_type(g), *fp8[4] = {0};
    bool is_interleaved = gen_is_interleaved(plan);
    if (!plan->late_depth || (format->bits == 8 && !is_f16(plan)))
        define_instruction(g, "fma_pairs", is_f16(plan) ? "fma.rn.f16x2" : "fma.rn.bf16x2", "");
    if (format->bits)
        define_instruction(g, "permute", "prmt.b32", "");
    if (format->bits == 4)
        define_instruction(g, "and_or", "lop3.b32", ", 0xea");
    for (int j = 0; j < 4 && !format->bits; j++)
        fp8[j] = pair_of_fp8(g, pair_at(g, 8 * j));
    if (!gp_helper(g->out, "void", "unpack", "uint *words, %s%s%s",
                   plan->unpacks_words ? "const uint *codes"
                   : gen_takes_two_vectors(plan)
                       ? "__local const uchar *from, __local const uchar *later, int place"
                       : "__local const uchar *from, int place",
                   gen_has_minimums(plan) ? ", int is_odd" : "",
                   has_groups ? text(g, ", %s first, %s second", type, type) : ""))
        return;
    for (int j = 0; j < 4 && !format->bits; j++)
        gp_line(g->out, "words[%d] = %s;", j, fp8[j]);
    if (is_interleaved)
        codes_of_word(g);
    else if (format->bits == 8)
        codes_of_bytes(g, magic_of(plan, 0).bits);
    else if (format->bits)
        (format->own_group ? codes_of_ggml : codes_of_u4)(g, magic_of(plan, 0).bits);
    for (int j = 0; j < 4 && !plan->late_depth; j++)
        apply_factors(g, j, has_groups);
    gp_close(g->out);
}

void gen_unpack(struct gemm *g, const char *words, const char *from, const char *k,
                const char *const factors[2])
{
    define_unpack(g, factors);
    gp_line(g->out, "unpack(%s, %s%s%s%s);", words, from,
            g->plan.unpacks_words ? "" : ", $(lane % 4)",
            gen_has_minimums(&g->plan) ? text(g, ", $((%s) / 32 %% 2)", k) : "",
            factors ? text(g, ",\n    %s, %s", factors[0], factors[1]) : "");
}
