/* The types of elements, by their fields. */
#include "stand-in.h"

#include <math.h>
#include <string.h>

const struct type_info types[TYPES] = {{"f64", 64, 11, 52}, {"f32", 32, 8, 23}, {"tf32", 32, 8, 10},
                                       {"f16", 16, 5, 10},  {"bf16", 16, 8, 7}, {"e4m3", 8, 4, 3},
                                       {"e5m2", 8, 5, 2},   {"s32", 32, 0, 1},  {"u32", 32, 0, 0},
                                       {"s16", 16, 0, 1},   {"u16", 16, 0, 0},  {"s8", 8, 0, 1},
                                       {"u8", 8, 0, 0},     {"s4", 4, 0, 1},    {"u4", 4, 0, 0}};

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double decode(enum type type, uint64_t bits)
{
    const struct type_info *t = &types[type];
    double value;
    if (type == F64)
        return memcpy(&value, &bits, sizeof value), value;
    bool is_negative = bits >> (t->bits - 1) & 1;
    bits &= (UINT64_C(1) << t->bits) - 1;
    if (!t->exponent_bits)
        return (double)bits - (is_negative && t->mantissa_bits ? power_of_two(t->bits) : 0);
    bits >>= t->bits - 1 - t->exponent_bits - t->mantissa_bits;
    int top = (1 << t->exponent_bits) - 1, exponent = (int)(bits >> t->mantissa_bits) & top;
    int one = 1 << t->mantissa_bits, mantissa = (int)bits & (one - 1);
    /* E4M3 has no infinity, and one NaN. */
    if (exponent == top && (type != E4M3 || mantissa == one - 1))
        value = mantissa ? NAN : INFINITY;
    else
        value = (exponent ? one + mantissa : 2 * mantissa) *
                power_of_two(exponent - top / 2 - t->mantissa_bits);
    return is_negative ? -value : value;
}

uint64_t encode(enum type type, double value)
{
    const struct type_info *t = &types[type];
    uint64_t bits;
    if (type == F64)
        return memcpy(&bits, &value, sizeof bits), bits;
    if (!t->exponent_bits)
        return (uint64_t)(int64_t)value & ((UINT64_C(1) << t->bits) - 1);
    int top = (1 << t->exponent_bits) - 1, least = 1 - top / 2, shift = t->mantissa_bits;
    uint64_t infinity = (uint64_t)top << shift, nan = infinity | ((UINT64_C(1) << shift) - 1);
    if (isfinite(value)) {
        int exponent = value == 0 || ilogb(value) < least ? least : ilogb(value);
        bits = ((uint64_t)(exponent - least) << shift) +
               (uint64_t)rint(fabs(value) * power_of_two(shift - exponent));
    } else {
        bits = nan;
    }
    /* Conversions to 8 bits saturate. */
    uint64_t most = type == E4M3 ? nan - 1 : type == E5M2 ? infinity - 1 : infinity;
    if (!isnan(value) && bits > most)
        bits = most;
    return (uint64_t)(signbit(value) != 0) << (t->bits - 1) |
           bits << (t->bits - 1 - t->exponent_bits - shift);
}
