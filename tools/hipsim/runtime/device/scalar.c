/* AMD's instructions that concern one lane. Each is named after its intrinsic. */
#include "block.h"

#include <math.h>

/* Each reading of the clock moves it on, so that a run repeats and a delay loop ends soon. */
enum { CYCLES_PER_READING = 1000 };

#define FOR_EACH_PRECISION(type, bits, largest_fraction)                                           \
    EXPORT type hipsim_rsq_##bits(type x)                                                          \
    {                                                                                              \
        return 1 / sqrt(x);                                                                        \
    }                                                                                              \
    EXPORT type hipsim_fract_##bits(type x)                                                        \
    {                                                                                              \
        type fraction = x - floor(x);                                                              \
        return fraction >= 1 ? (largest_fraction) : fraction;                                      \
    }                                                                                              \
    EXPORT type hipsim_frexp_mant_##bits(type x)                                                   \
    {                                                                                              \
        int exponent;                                                                              \
        return frexp(x, &exponent);                                                                \
    }                                                                                              \
    EXPORT int32_t hipsim_frexp_exp_##bits(type x)                                                 \
    {                                                                                              \
        int exponent = 0;                                                                          \
        return isfinite(x) ? (frexp(x, &exponent), exponent) : 0;                                  \
    }

FOR_EACH_PRECISION(float, f32, 0x1.fffffep-1F)
FOR_EACH_PRECISION(double, f64, 0x1.fffffffffffffp-1)

EXPORT float hipsim_fmed3_f32(float a, float b, float c)
{
    if (isnan(a) || isnan(b) || isnan(c))
        return fminf(fminf(a, b), c);
    return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

/* These two take turns, not radians. */
EXPORT float hipsim_sin_f32(float x)
{
    return sin(2 * M_PI * x);
}

EXPORT float hipsim_cos_f32(float x)
{
    return cos(2 * M_PI * x);
}

/* 53 bits of 2/pi, from a place that depends on the exponent of `x`. */
EXPORT double hipsim_trig_preop_f64(double x, uint32_t segment)
{
    static const uint64_t two_over_pi[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab, 0};
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int exponent = bits >> 52 & 0x7ff;
    int shift = (segment & 31) * 53 + (exponent > 1077 ? exponent - 1077 : 0);
    if (shift / 64 + 1 >= (int)COUNT(two_over_pi))
        return 0;
    const uint64_t *words = &two_over_pi[shift / 64];
    uint64_t window = words[0] << shift % 64 | words[1] >> 1 >> (63 - shift % 64);
    return ldexp(window >> 11, -53 - shift + (exponent >= 1968 ? 128 : 0));
}

EXPORT uint32_t hipsim_ubfe(uint32_t value, uint32_t offset, uint32_t width)
{
    return value >> (offset & 31) & ((1U << (width & 31)) - 1);
}

EXPORT int32_t hipsim_sbfe(int32_t value, uint32_t offset, uint32_t width)
{
    int unused = 32 - (width & 31);
    return unused == 32 ? 0 : (int32_t)((uint32_t)(value >> (offset & 31)) << unused) >> unused;
}

EXPORT uint32_t hipsim_alignbyte(uint32_t high, uint32_t low, uint32_t bytes)
{
    return ((uint64_t)high << 32 | low) >> 8 * (bytes & 3);
}

EXPORT uint32_t hipsim_perm(uint32_t high, uint32_t low, uint32_t selectors)
{
    uint64_t bytes = (uint64_t)high << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 32; i += 8) {
        uint8_t selector = selectors >> i, byte = selector == 12 ? 0 : 0xff;
        if (selector < 8)
            byte = bytes >> 8 * selector;
        else if (selector < 12)
            byte = -(bytes >> (16 * (selector - 8) + 15) & 1);
        result |= (uint32_t)byte << i;
    }
    return result;
}

static int64_t field(uint32_t word, int offset, int width, bool is_signed)
{
    return is_signed ? hipsim_sbfe(word, offset, width) : (int64_t)hipsim_ubfe(word, offset, width);
}

static uint32_t dot(uint32_t a, bool is_a_signed, uint32_t b, bool is_b_signed, int64_t sum,
                    int width, bool clamps, bool is_signed)
{
    for (int i = 0; i < 32; i += width)
        sum += field(a, i, width, is_a_signed) * field(b, i, width, is_b_signed);
    int64_t least = is_signed ? INT32_MIN : 0, most = is_signed ? INT32_MAX : (int64_t)UINT32_MAX;
    return !clamps ? sum : sum < least ? least : sum > most ? most : sum;
}

#define DOT_PRODUCTS(count)                                                                        \
    EXPORT uint32_t hipsim_sdot##count(uint32_t a, uint32_t b, int32_t sum, uint32_t clamps)       \
    {                                                                                              \
        return dot(a, true, b, true, sum, 32 / (count), clamps, true);                             \
    }                                                                                              \
    EXPORT uint32_t hipsim_udot##count(uint32_t a, uint32_t b, uint32_t sum, uint32_t clamps)      \
    {                                                                                              \
        return dot(a, false, b, false, sum, 32 / (count), clamps, false);                          \
    }

DOT_PRODUCTS(2)
DOT_PRODUCTS(4)
DOT_PRODUCTS(8)

EXPORT uint32_t hipsim_sudot4(uint32_t is_a_signed, uint32_t a, uint32_t is_b_signed, uint32_t b,
                              int32_t sum, uint32_t clamps)
{
    return dot(a, is_a_signed, b, is_b_signed, sum, 8, clamps, true);
}

EXPORT float hipsim_fdot2(uint32_t a, uint32_t b, float sum, uint32_t clamps)
{
    sum += half_to_float(a) * half_to_float(b) + half_to_float(a >> 16) * half_to_float(b >> 16);
    return clamps ? fminf(fmaxf(sum, 0), 1) : sum;
}

static uint32_t differences(uint32_t a, uint32_t b, uint32_t sum, int width)
{
    for (int i = 0; i < 32; i += width) {
        int64_t difference = field(a, i, width, false) - field(b, i, width, false);
        sum += difference < 0 ? -difference : difference;
    }
    return sum;
}

EXPORT uint32_t hipsim_sad_u8(uint32_t a, uint32_t b, uint32_t sum)
{
    return differences(a, b, sum, 8);
}

EXPORT uint32_t hipsim_sad_u16(uint32_t a, uint32_t b, uint32_t sum)
{
    return differences(a, b, sum, 16);
}

EXPORT uint64_t hipsim_s_memtime(void)
{
    return hipsim_self->block->clock += CYCLES_PER_READING;
}

/* The hardware's identifiers: every block is on the first compute unit. */
EXPORT uint32_t hipsim_s_getreg(uint32_t which)
{
    enum { HW_ID = 4, XCC_ID = 20, HW_ID1 = 23 };
    if ((which & 63) != HW_ID && (which & 63) != XCC_ID && (which & 63) != HW_ID1)
        hipsim_lacks("s_getreg of this register", NULL);
    return 0;
}

EXPORT uint32_t hipsim_groupstaticsize(void)
{
    return hipsim_self->block->launch->kernel->shared_bytes;
}

EXPORT uint32_t hipsim_is_shared(const char *address)
{
    const struct block *block = hipsim_self->block;
    return (uintptr_t)address - (uintptr_t)block->shared < block->shared_size;
}

EXPORT uint32_t hipsim_is_private(const char *address)
{
    const struct block *block = hipsim_self->block;
    return (uintptr_t)address - (uintptr_t)block->stacks < block->stack_size * block->lane_capacity;
}

float half_to_float(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? fraction * 0x1p-24F
                                 : (fraction + 1024) * 0x1p-25F * (1 << exponent);
    return bits >> 15 ? -size : size;
}

uint16_t half_from_float(float value)
{
    int sign = signbit(value) ? 0x8000 : 0;
    float size = fabsf(value);
    if (!(size < 65520))
        return sign | (isnan(size) ? 0x7e00 : 0x7c00);
    int exponent = size < 0x1p-14F ? -14 : ilogbf(size);
    return sign | (((exponent + 14) << 10) + (int)rintf(ldexpf(size, 10 - exponent)));
}

uint16_t bfloat_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* LLVM calls these to round to bfloat16, and takes the result from a floating-point register. */
EXPORT float __truncsfbf2(float value)
{
    uint32_t bits = bfloat_from_float(value);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

EXPORT float __truncdfbf2(double value)
{
    return __truncsfbf2(value);
}
