#include "verify/word.h"

#include "base/number.h"

#include <math.h>

static const struct word_format formats[] = {
    [GP_F32] = {23, 8, 0x7fa5a5a5},  [GP_F64] = {52, 11, 0x7ff5a5a5},
    [GP_F16] = {10, 5, 0x7ca57ca5},  [GP_BF16] = {7, 8, 0x7fa57fa5},
    [GP_TF32] = {23, 8, 0x7fa5a5a5}, [GP_C32] = {23, 8, 0x7fa5a5a5},
    [GP_C64] = {52, 11, 0x7ff5a5a5}, [GP_QASYMM8] = {0, 0, 0x5a5a5a5a},
    [GP_I32] = {0, 0, 0x5a5a5a5a},   [GP_E4M3] = {3, 4, 0x7f7f7f7f},
    [GP_E5M2] = {2, 5, 0x7d7d7d7d},
};

int words_per_element(enum gp_dtype dtype)
{
    return gp_dtype_is_complex(dtype) ? 2 : 1;
}

int word_bytes(enum gp_dtype dtype)
{
    return gp_dtype_bytes(dtype) / words_per_element(dtype);
}

bool word_is_integer(enum gp_dtype dtype)
{
    return formats[dtype].exponent_bits == 0;
}

struct word_format word_format(enum gp_dtype dtype)
{
    return formats[dtype];
}

static int exponent_bias(const struct word_format *format)
{
    return (1 << (format->exponent_bits - 1)) - 1;
}

/* The exponent with which the format stores a finite `value`. */
static int exponent_of(const struct word_format *format, double value)
{
    int least = 1 - exponent_bias(format);
    return value == 0 ? least : (int)gp_max(ilogb(value), least);
}

uint64_t word_encode(enum gp_dtype dtype, double value)
{
    const struct word_format *format = &formats[dtype];
    if (word_is_integer(dtype))
        return (uint32_t)(int32_t)value;
    int exponent = exponent_of(format, value);
    /* The leading bit of a normal number's significand carries into the exponent. */
    uint64_t significand = (uint64_t)ldexp(fabs(value), format->fraction_bits - exponent);
    uint64_t field = (uint64_t)(exponent + exponent_bias(format) - 1);
    uint64_t sign = value < 0;
    return ((sign << format->exponent_bits | field) << format->fraction_bits) + significand;
}

double word_decode(enum gp_dtype dtype, uint64_t bits)
{
    const struct word_format *format = &formats[dtype];
    if (word_is_integer(dtype))
        return (int32_t)bits;
    uint64_t one = UINT64_C(1) << format->fraction_bits, fraction = bits & (one - 1);
    int full = (1 << format->exponent_bits) - 1, field = (int)(bits / one) & full;
    double sign = (bits / one) >> format->exponent_bits ? -1 : 1;
    /* e4m3 has no infinity, and only one NaN. */
    if (field == full && (dtype != GP_E4M3 || fraction == one - 1))
        return fraction ? NAN : sign * INFINITY;
    int exponent = (field ? field : 1) - exponent_bias(format) - format->fraction_bits;
    return sign * ldexp((double)(field ? one + fraction : fraction), exponent);
}

uint64_t word_load(const void *data, int bytes, int64_t index)
{
    return bytes == 1   ? ((const uint8_t *)data)[index]
           : bytes == 2 ? ((const uint16_t *)data)[index]
           : bytes == 4 ? ((const uint32_t *)data)[index]
                        : ((const uint64_t *)data)[index];
}

void word_store(void *data, int bytes, int64_t index, uint64_t bits)
{
    if (bytes == 1)
        ((uint8_t *)data)[index] = (uint8_t)bits;
    else if (bytes == 2)
        ((uint16_t *)data)[index] = (uint16_t)bits;
    else if (bytes == 4)
        ((uint32_t *)data)[index] = (uint32_t)bits;
    else
        ((uint64_t *)data)[index] = bits;
}
