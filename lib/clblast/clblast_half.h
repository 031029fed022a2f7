/* Half precision on the host, under CLBlast's names. See gpuport-clblast(7). */
#ifndef CLBLAST_HALF_H_
#define CLBLAST_HALF_H_

#include <stdint.h>
#include <string.h>

typedef unsigned short half;

/* Rounds toward zero, as CLBlast does. */
static inline half FloatToHalf(const float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    if (size >= 0x47800000)
        return (half)(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (size >= 0x38800000)
        return (half)(sign | (size - 0x38000000) >> 13);
    return (half)(sign | (uint32_t)((sign ? -value : value) * 16777216.0f));
}

static inline float HalfToFloat(const half value)
{
    const uint32_t size = value & 0x7fffu;
    const uint32_t bits = (size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000);
    float result;
    memcpy(&result, &bits, sizeof result);
    if (size < 0x400)
        result = (float)size / 16777216.0f;
    return value & 0x8000 ? -result : result;
}

#endif
