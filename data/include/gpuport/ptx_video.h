/* PTX's video instructions, on words and on their bytes or halves. See gpuport-ptx(7). */
#ifndef GPUPORT_PTX_VIDEO_H
#define GPUPORT_PTX_VIDEO_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include "ptx.h"

#pragma clang system_header

namespace gpuport_ptx
{

template <class D, int Flags> GPUPORT_PTX reg<D> finish_video(int64_t result, D c)
{
    result = Flags & sat ? saturated<D>(result) : result;
    return Flags & then_add   ? (uint32_t)result + c
           : Flags & then_min ? (result < c ? result : c)
           : Flags & then_max ? (result > c ? result : c)
                              : result;
}

template <class D, class A, class B, int Flags, int Bits, class Function>
GPUPORT_PTX reg32 on_parts(A a, B b, uint32_t c, Function apply)
{
    uint32_t result = Flags & then_add ? c : 0;
    for (int bit = 0; bit < 32; bit += Bits) {
        int part = apply(field<Bits, integer<A>::is_signed>(a, bit),
                         field<Bits, integer<B>::is_signed>(b, bit));
        part = Flags & sat ? saturated<small<Bits, integer<D>::is_signed>>(part) : part;
        result += Flags & then_add ? part : (part & ((1u << Bits) - 1)) << bit;
    }
    return result;
}

#define GPUPORT_ON_WORD(name, expression)                                                          \
    template <class D, class A, class B, int Flags = 0>                                            \
    GPUPORT_PTX reg<D> name(reg<A> x, reg<B> y, reg<D> c = 0)                                      \
    {                                                                                              \
        const int64_t a = x.value, b = y.value;                                                    \
        return finish_video<D, Flags>(expression, c.value);                                        \
    }

#define GPUPORT_ON_PARTS(name, bits, expression)                                                   \
    template <class D, class A, class B, int Flags = 0>                                            \
    GPUPORT_PTX reg32 name(reg<A> x, reg<B> y, reg32 c)                                            \
    {                                                                                              \
        return on_parts<D, A, B, Flags, bits>(x.value, y.value, c.value,                           \
                                              [](int a, int b) { return expression; });            \
    }

#define GPUPORT_VIDEO(name, expression)                                                            \
    GPUPORT_ON_WORD(name, expression)                                                              \
    GPUPORT_ON_PARTS(name##2, 16, expression)                                                      \
    GPUPORT_ON_PARTS(name##4, 8, expression)

GPUPORT_VIDEO(vadd, a + b)
GPUPORT_VIDEO(vsub, a - b)
GPUPORT_VIDEO(vavrg, (a + b + (a + b >= 0)) >> 1)
GPUPORT_VIDEO(vabsdiff, a < b ? b - a : a - b)
GPUPORT_VIDEO(vmin, a < b ? a : b)
GPUPORT_VIDEO(vmax, a > b ? a : b)
GPUPORT_ON_WORD(vshl, (uint64_t)a << bit_count<Flags>(b))
GPUPORT_ON_WORD(vshr, a >> bit_count<Flags>(b))

#undef GPUPORT_ON_PARTS
#undef GPUPORT_ON_WORD
#undef GPUPORT_VIDEO

} // namespace gpuport_ptx

#endif
#endif
