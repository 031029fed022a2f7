/* The types of elements, as OpenCL C: their names, loads, stores, conversions and arithmetic. */
#include "gen/core/emit.h"

#include "problem/format.h"

static const char *const scalars[] = {
    [GP_F32] = "float",  [GP_F64] = "double", [GP_F16] = "ushort", [GP_BF16] = "ushort",
    [GP_TF32] = "float", [GP_C32] = "float",  [GP_C64] = "double", [GP_QASYMM8] = "uchar",
    [GP_I32] = "int",    [GP_E4M3] = "uchar", [GP_E5M2] = "uchar"};

static int parts_of(enum gp_dtype dtype)
{
    return gp_dtype_is_complex(dtype) ? 2 : 1;
}

/* What follows the name of a type or function for `count` lanes. */
static const char *suffix(struct gemm *g, int count)
{
    return count == 1 ? "" : text(g, "%d", count);
}

static const char *vector_type(struct gemm *g, enum gp_dtype dtype, int width)
{
    return text(g, "%s%s", scalars[dtype], suffix(g, width * parts_of(dtype)));
}

/* Small elements travel in whole words, or compilers split the access. */
static bool is_in_words(enum gp_dtype dtype, int width)
{
    return gp_dtype_bytes(dtype) < 4 && gp_dtype_bytes(dtype) * width >= 4;
}

const char *gen_raw_type(struct gemm *g, enum gp_dtype dtype, int width)
{
    return is_in_words(dtype, width)
               ? text(g, "uint%s", suffix(g, gp_dtype_bytes(dtype) * width / 4))
               : vector_type(g, dtype, width);
}

int gen_most_lanes(const struct plan *plan)
{
    return 16 / parts_of(plan->acc.dtype);
}

const char *gen_acc_type(struct gemm *g, int width)
{
    return vector_type(g, g->plan.acc.dtype, width);
}

const char *gen_lane(struct gemm *g, const char *vector, int width, int lane)
{
    if (width == 1)
        return vector;
    return parts_of(g->plan.acc.dtype) == 2 ? text(g, "%s.s%x%x", vector, 2 * lane, 2 * lane + 1)
                                            : text(g, "%s.s%x", vector, lane);
}

static const char *address_of(struct gemm *g, const struct memory *memory, const char *index)
{
    return text(g, memory->has_differences ? "&%s[$(%s)]" : "%s + $(%s)", memory->pointer, index);
}

const char *gen_load(struct gemm *g, const struct memory *memory, const char *index, int width)
{
    const char *raw = gen_raw_type(g, memory->dtype, width);
    if (width == 1)
        return text(g, "%s[$(%s)]", memory->pointer, index);
    if (width <= memory->align)
        return text(g, "*(%s const %s *)(%s)", memory->space, raw, address_of(g, memory, index));
    const char *cast = parts_of(memory->dtype) == 2
                           ? text(g, "(%s const %s *)", memory->space, scalars[memory->dtype])
                           : "";
    const char *load = text(g, "vload%d(0, %s&%s[$(%s)])", width * parts_of(memory->dtype), cast,
                            memory->pointer, index);
    return is_in_words(memory->dtype, width) ? text(g, "as_%s(%s)", raw, load) : load;
}

void gen_store(struct gemm *g, const struct memory *memory, const char *index, int width,
               const char *raw)
{
    enum gp_dtype dtype = memory->dtype;
    if (width == 1)
        gp_line(g->out, "%s[$(%s)] = %s;", memory->pointer, index, raw);
    else if (width <= memory->align)
        gp_line(g->out, "*(%s %s *)(%s) = %s;", memory->space, gen_raw_type(g, dtype, width),
                address_of(g, memory, index), raw);
    else
        gp_line(g->out, "vstore%d(%s, 0, %s&%s[$(%s)]);", width * parts_of(dtype),
                is_in_words(dtype, width) ? text(g, "as_%s(%s)", vector_type(g, dtype, width), raw)
                                          : raw,
                parts_of(dtype) == 2 ? text(g, "(%s %s *)", memory->space, scalars[dtype]) : "",
                memory->pointer, index);
}

const char *gen_gather(struct gemm *g, const char *before, const char *index, const char *after,
                       int width)
{
    const char *list = text(g, "%s[$(%s)]%s", before, index, after);
    for (int lane = 1; lane < width; lane++)
        list = text(g, "%s,%s%s[$(%s + %d)]%s", list, lane % 4 ? " " : "\n    ", before, index,
                    lane, after);
    return width == 1 ? list : text(g, "(%s)(%s)", gen_acc_type(g, width), list);
}

void gen_scatter(struct gemm *g, const char *before, const char *index, const char *after,
                 int width, const char *value)
{
    if (width > 1)
        gp_line(g->out, "const %s loaded = %s;", gen_acc_type(g, width), value);
    for (int lane = 0; lane < width; lane++)
        gp_line(g->out, "%s[$(%s + %d)]%s = %s;", before, index, lane, after,
                width > 1 ? gen_lane(g, "loaded", width, lane) : value);
}

static const char *word(struct gemm *g, int width, int pair)
{
    return width == 2 ? "raw" : text(g, "raw.s%x", pair);
}

/* A mobile GPU may flush a subnormal half, which vload_half must not. */
static bool has_halves(const struct plan *plan)
{
    return plan->device->features & GP_FEATURE_F16 &&
           (!plan->target->is_mobile || plan->config.half);
}

/* Mesa puts the private vector of vload_halfN in scratch memory, and a scalar in a register. */
static const char *by_lanes(struct gemm *g, const char *function, const char *vector, int width)
{
    const char *list = "";
    for (int lane = 0; lane < width; lane++)
        list = text(g, "%s%s%s(%s.s%x)", list, lane ? ", " : "", function, vector, lane);
    return list;
}

static bool converts_by_lanes(const struct plan *plan, enum gp_dtype dtype, int width)
{
    return dtype == GP_F16 && width > 1 && !plan->has_ptx && !has_halves(plan) &&
           !plan->target->is_cpu;
}

/* The body of a helper that turns `raw`, of a 16-bit type, into floats. */
static void widen(struct gemm *g, enum gp_dtype dtype, int width)
{
    const char *n = suffix(g, width);
    if (width > 1 && (dtype == GP_BF16 || g->plan.has_ptx)) {
        gp_line(g->out, "float%s value;", n);
        if (dtype == GP_BF16) {
            gp_line(g->out, "value.even = as_float%s(raw << 16);", suffix(g, width / 2));
            gp_line(g->out, "value.odd = as_float%s(raw & 0xffff0000u);", suffix(g, width / 2));
        } else {
            gp_line(g->out, "float low, high;");
        }
        for (int pair = 0; dtype == GP_F16 && pair < width / 2; pair++) {
            gp_line(g->out,
                    "asm(\"{ .reg .b16 l, h; mov.b32 {l, h}, %%2; cvt.f32.f16 %%0, l; cvt.f32.f16 "
                    "%%1, h; }\"\n    : \"=f\"(low), \"=f\"(high) : \"r\"(%s));",
                    word(g, width, pair));
            gp_line(g->out, "value.s%x = low, value.s%x = high;", 2 * pair, 2 * pair + 1);
        }
        gp_line(g->out, "return value;");
    } else if (dtype == GP_BF16) {
        gp_line(g->out, "return as_float((uint)raw << 16);");
    } else if (g->plan.has_ptx) {
        gp_line(g->out, "float value;");
        gp_line(g->out, "asm(\"cvt.f32.f16 %%0, %%1;\" : \"=f\"(value) : \"h\"(raw));");
        gp_line(g->out, "return value;");
    } else if (has_halves(&g->plan)) {
        gp_line(g->out, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
        gp_line(g->out, "return convert_float%s(as_half%s(raw));", n, n);
    } else if (converts_by_lanes(&g->plan, dtype, width)) {
        gp_line(g->out, "const ushort%s bits = as_ushort%s(raw);", n, n);
        gp_line(g->out, "return (float%s)(%s);", n, by_lanes(g, "widen", "bits", width));
    } else {
        gp_line(g->out, "const ushort%s bits = as_ushort%s(raw);", n, n);
        gp_line(g->out, "return vload_half%s(0, (const __private half *)&bits);", n);
    }
}

/* The reverse: `value`, rounded to nearest even. */
static void narrow(struct gemm *g, enum gp_dtype dtype, int width)
{
    const char *n = suffix(g, width), *raw = gen_raw_type(g, dtype, width);
    if (width > 1 && g->plan.has_ptx) {
        gp_line(g->out, "%s raw;", raw);
        gp_line(g->out, "uint both;");
        for (int pair = 0; pair < width / 2; pair++) {
            gp_line(g->out,
                    "asm(\"cvt.rn.%sx2.f32 %%0, %%2, %%1;\" : \"=r\"(both) : \"f\"(value.s%x), "
                    "\"f\"(value.s%x));",
                    gp_dtype_names[dtype], 2 * pair, 2 * pair + 1);
            gp_line(g->out, "%s = both;", word(g, width, pair));
        }
        gp_line(g->out, "return raw;");
    } else if (g->plan.has_ptx) {
        gp_line(g->out, "ushort raw;");
        gp_line(g->out, "asm(\"cvt.rn.%s.f32 %%0, %%1;\" : \"=h\"(raw) : \"f\"(value));",
                gp_dtype_names[dtype]);
        gp_line(g->out, "return raw;");
    } else if (dtype == GP_BF16) {
        gp_line(g->out, "const uint%s bits = as_uint%s(value);", n, n);
        gp_line(g->out, "const uint%s rounded = bits + 0x7fffu + (bits >> 16 & 1u);", n);
        gp_line(
            g->out,
            "return as_%s(convert_ushort%s((isnan(value) ? bits | 0x400000u : rounded) >> 16));",
            raw, n);
    } else if (has_halves(&g->plan)) {
        gp_line(g->out, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
        gp_line(g->out, "return as_%s(convert_half%s_rte(value));", raw, n);
    } else if (converts_by_lanes(&g->plan, dtype, width)) {
        gp_line(g->out, "return as_%s((ushort%s)(%s));", raw, n,
                by_lanes(g, "narrow", "value", width));
    } else {
        gp_line(g->out, "ushort%s bits;", n);
        gp_line(g->out, "vstore_half%s(value, 0, (__private half *)&bits);", n);
        gp_line(g->out, "return as_%s(bits);", raw);
    }
}

/* e5m2 is the high byte of a half. e4m3 becomes a half 256 times too small, and has one NaN. */
static const char *widen_fp8(struct gemm *g, enum gp_dtype dtype, int width, const char *raw)
{
    const char *n = suffix(g, width),
               *name = text(g, "widen_%s%s%s", gp_dtype_names[dtype], *n ? "x" : "", n);
    const char *halves =
        gen_decode(g, GP_F16, width,
                   text(g, "as_%s(convert_ushort%s(bits))", gen_raw_type(g, GP_F16, width), n));
    if (gp_helper(g->out, text(g, "float%s", n), name, "%s raw", gen_raw_type(g, dtype, width))) {
        gp_line(g->out, "uint%s bits = convert_uint%s(as_uchar%s(raw)) << 8;", n, n, n);
        if (dtype == GP_E4M3) {
            gp_line(g->out, "const uint%s size = (bits & 0x7f00u) >> 1;", n);
            gp_line(g->out, "bits = (bits & 0x8000u) | size | ((size + 0x80u) & 0x4000u);");
        }
        gp_line(g->out, "return %s%s;", halves, dtype == GP_E4M3 ? " * 256" : "");
        gp_close(g->out);
    }
    return text(g, "%s(%s)", name, raw);
}

const char *gen_decode(struct gemm *g, enum gp_dtype dtype, int width, const char *raw)
{
    const char *n = suffix(g, width);
    if (dtype == GP_QASYMM8)
        return text(g, "convert_int%s(as_uchar%s(%s))", n, n, raw);
    if (gp_dtype_is_fp8(dtype))
        return widen_fp8(g, dtype, width, raw);
    if (gp_dtype_bytes(dtype) != 2)
        return raw;
    if (converts_by_lanes(&g->plan, dtype, width))
        gen_decode(g, dtype, 1, raw);
    const char *name = text(g, "widen%s%s", dtype == GP_BF16 ? "_bf" : "", n);
    if (gp_helper(g->out, text(g, "float%s", n), name, "%s raw", gen_raw_type(g, dtype, width))) {
        widen(g, dtype, width);
        gp_close(g->out);
    }
    return text(g, "%s(%s)", name, raw);
}

const char *gen_encode(struct gemm *g, enum gp_dtype dtype, int width, const char *value)
{
    const char *n = suffix(g, width), *raw = gen_raw_type(g, dtype, width);
    if (dtype == GP_QASYMM8)
        return text(g,
                    "as_%s(convert_uchar%s_sat(rint(alpha * convert_float%s(%s)) + (float)zero_c))",
                    raw, n, n, value);
    if (gp_dtype_bytes(dtype) != 2)
        return value;
    if (converts_by_lanes(&g->plan, dtype, width))
        gen_encode(g, dtype, 1, value);
    const char *name = text(g, "narrow%s", n);
    if (gp_helper(g->out, raw, name, "float%s value", n)) {
        narrow(g, dtype, width);
        gp_close(g->out);
    }
    return text(g, "%s(%s)", name, value);
}

/* A complex vector's conjugate, or its product with i. */
static const char *reflect(struct gemm *g, bool is_conjugate, int width, const char *vector)
{
    const char *type = gen_acc_type(g, width);
    const char *name = text(g, "%s%s", is_conjugate ? "conjugate" : "times_i", suffix(g, width));
    if (gp_helper(g->out, type, name, "%s z", type)) {
        gp_line(g->out, "%s result;", type);
        gp_line(g->out, "result.even = %s;", is_conjugate ? "z.even" : "-z.odd");
        gp_line(g->out, "result.odd = %s;", is_conjugate ? "-z.odd" : "z.even");
        gp_line(g->out, "return result;");
        gp_close(g->out);
    }
    return text(g, "%s(%s)", name, vector);
}

const char *gen_operand_value(struct gemm *g, const struct side *side, int width, const char *raw)
{
    const char *value = gen_decode(g, side->format.dtype, width, raw);
    if (side->format.dtype == GP_QASYMM8)
        return text(g, "(%s - (int)zero_%c)", value, side->letter);
    return side->is_conjugate ? reflect(g, true, width, value) : value;
}

const char *gen_blank(struct gemm *g, const struct side *side, int width)
{
    const char *raw = gen_raw_type(g, side->format.dtype, width);
    /* Tensor cores multiply the bytes themselves, and the zero points come off afterwards. */
    if (side->format.dtype == GP_QASYMM8 && !g->plan.instruction)
        return text(g, "as_%s((uchar%s)((uchar)zero_%c))", raw, suffix(g, width), side->letter);
    return text(g, "(%s)(0)", raw);
}

const char *gen_times(struct gemm *g, const char *scalar, int width, const char *vector)
{
    if (parts_of(g->plan.acc.dtype) == 1)
        return text(g, "%s * %s", scalar, vector);
    const char *type = gen_acc_type(g, width), *name = text(g, "times%s", suffix(g, width));
    if (gp_helper(g->out, type, name, "%s s, %s z", gen_acc_type(g, 1), type)) {
        gp_line(g->out, "return s.x * z + s.y * %s;", reflect(g, false, width, "z"));
        gp_close(g->out);
    }
    return text(g, "%s(%s, %s)", name, scalar, vector);
}

const char *gen_scaled(struct gemm *g, const char *scalar, int width, const char *vector)
{
    if (parts_of(g->plan.acc.dtype) == 1)
        return gen_times(g, scalar, width, vector);
    const char *type = gen_acc_type(g, width), *name = text(g, "scaled%s", suffix(g, width));
    const char *product = gen_times(g, "s", width, "z");
    if (gp_helper(g->out, type, name, "%s s, %s z", gen_acc_type(g, 1), type)) {
        gp_line(g->out, "/* With a real s, an infinite part of z must not make the other NaN. */");
        gp_line(g->out, "return s.y == 0 ? s.x * z : %s;", product);
        gp_close(g->out);
    }
    return text(g, "%s(%s, %s)", name, scalar, vector);
}

const char *gen_multiply_add(struct gemm *g, const char *scalar, int width, const char *vector,
                             const char *sum)
{
    const char *type = gen_acc_type(g, width);
    /* A CPU's compiler fuses these where it can, while its fma() may be a call. */
    bool is_plain = g->plan.acc.dtype == GP_I32 || g->plan.target->is_cpu;
    if (parts_of(g->plan.acc.dtype) == 2)
        return text(g, "%s.y * %s + (%s.x * %s + %s)", scalar, reflect(g, false, width, vector),
                    scalar, vector, sum);
    if (is_plain)
        return text(g, "%s * %s + %s", scalar, vector, sum);
    bool emulates =
        gen_has(g->plan.target, g->plan.device, GP_FEATURE_NO_FMA) && g->plan.acc.bytes < 8;
    return text(g, "%s(%s, %s, %s)", emulates ? "mad" : "fma",
                width > 1 ? text(g, "(%s)(%s)", type, scalar) : scalar, vector, sum);
}
