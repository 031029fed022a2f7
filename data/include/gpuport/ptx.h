/*
 * PTX's registers, and its instructions on integers and bits. hipify turns inline PTX into calls
 * of these. See gpuport-ptx(7).
 */
#ifndef GPUPORT_PTX_H
#define GPUPORT_PTX_H

#if defined(__HIP__) && !defined(__CUDACC__)

#include <hip/hip_runtime.h>

#include <stdint.h>
#include <type_traits>

/* So that `if constexpr` passes without a warning before C++17. */
#pragma clang system_header

#define GPUPORT_PTX __device__ inline __attribute__((always_inline))

namespace gpuport_ptx
{

/* ---- Types and modifiers */

enum class f16 : uint16_t {};
enum class bf16 : uint16_t {};
enum class tf32 : uint32_t {};
enum class e4m3 : uint8_t {};
enum class e5m2 : uint8_t {};
enum class f16x2 : uint32_t {};
enum class bf16x2 : uint32_t {};
enum class e4m3x2 : uint16_t {};
enum class e5m2x2 : uint16_t {};

/* Integers that only occur packed. */
template <int Bits, bool Signed> struct small {
};
typedef small<4, true> s4;
typedef small<4, false> u4;
typedef small<2, true> s2;
typedef small<2, false> u2;
typedef small<1, false> b1;

template <class T> struct integer {
    enum { bits = 8 * sizeof(T), is_signed = std::is_signed<T>::value };
};

template <int Bits, bool Signed> struct integer<small<Bits, Signed>> {
    enum { bits = Bits, is_signed = Signed };
};

/* clang-format off */
enum : int {
    rn, rz, rm, rp, rna, rounding = 7,
    rni = 1 << 3, rzi, rmi, rpi,
    approx = 1 << 4, ftz = 1 << 5, sat = 1 << 6, satfinite = 1 << 7, relu = 1 << 8, keep_nan = 1 << 9,
    lt = 1 << 10, eq = 1 << 11, gt = 1 << 12, unordered = 1 << 13,
    le = lt | eq, ge = gt | eq, ne = lt | gt, ordered = lt | eq | gt,
    with_or = 1 << 14, with_xor = 1 << 15,
    then_add = 1 << 16, then_min = 1 << 17, then_max = 1 << 18,
    clamped = 1 << 19, shiftamt = 1 << 20, trans = 1 << 21, in_shared = 1 << 22,
    relaxed = 1 << 23, acquire = 1 << 24, release = 1 << 25, acq_rel = acquire | release,
    seq_cst = acq_rel | 1 << 26, cta = 1 << 27, sys = 1 << 28
};
/* clang-format on */

/* ---- Registers */

template <bool Condition, class A, class B>
using either = typename std::conditional<Condition, A, B>::type;

template <int Bytes>
using word_of = either<Bytes == 1, uint8_t,
                       either<Bytes == 2, uint16_t, either<Bytes == 4, uint32_t, uint64_t>>>;

template <class T> using word = word_of<sizeof(T)>;

template <class To, class From> __host__ GPUPORT_PTX To same_bits(From from)
{
    static_assert(sizeof(To) == sizeof(From), "the sizes differ");
    To to;
    __builtin_memcpy((void *)&to, &from, sizeof to);
    return to;
}

/* A register has no type: an integer is cut or extended, and a float keeps its bits. */
template <class To, class From> GPUPORT_PTX To retype(From from)
{
    const bool from_float = std::is_floating_point<From>::value;
    if constexpr (std::is_class<From>::value)
        return retype<To>(+from); /* threadIdx.x is an object in HIP 5 */
    else if constexpr (std::is_floating_point<To>::value && !from_float)
        return same_bits<To>((word<To>)(uint64_t)from);
    else if constexpr (std::is_floating_point<To>::value)
        return from;
    else if constexpr (from_float && sizeof(To) == 8)
        return (To)same_bits<word<From>>(from);
    else if constexpr (from_float)
        return (To)same_bits<uint32_t>((float)from);
    else
        return (To)(uint64_t)from;
}

/* An operand or result of type T, which passes to and from a variable of any type. */
template <class T> struct reg {
    T value;

    template <class From> GPUPORT_PTX reg(From from) : value(retype<T>(from))
    {
    }

    template <class To, class = typename std::enable_if<std::is_scalar<To>::value>::type>
    GPUPORT_PTX operator To() const
    {
        return retype<To>(value);
    }
};

typedef reg<uint32_t> reg32;

/* Several results. */
template <class T, int Count> struct regs {
    T at[Count];

    GPUPORT_PTX reg<T> operator[](int i) const
    {
        return at[i];
    }
};

/* The destination _. */
struct sink {
    template <class T> GPUPORT_PTX void operator=(const T &) const
    {
    }
};

template <class... To> struct tied {
    template <class T> GPUPORT_PTX void take(const T *)
    {
    }
};

template <class First, class... Rest> struct tied<First, Rest...> {
    First &first;
    tied<Rest...> rest;

    GPUPORT_PTX tied(First &head, Rest &...tail) : first(head), rest(tail...)
    {
    }

    template <class T> GPUPORT_PTX void take(const T *from)
    {
        first = reg<T>(*from);
        rest.take(from + 1);
    }

    template <class T> GPUPORT_PTX void operator=(const regs<T, 1 + sizeof...(Rest)> &from)
    {
        take(from.at);
    }
};

template <class... To> GPUPORT_PTX tied<typename std::remove_reference<To>::type...> tie(To &&...to)
{
    return {to...};
}

/* ---- Moves */

template <class T> GPUPORT_PTX reg<T> mov(reg<T> a)
{
    return a;
}

template <class T, class... Parts> GPUPORT_PTX reg<T> pack(Parts... parts)
{
    typedef word_of<sizeof(T) / sizeof...(Parts)> Part;
    return same_bits<T>(regs<Part, sizeof...(Parts)>{{retype<Part>(parts)...}});
}

template <class T, int Count> GPUPORT_PTX regs<word_of<sizeof(T) / Count>, Count> unpack(reg<T> a)
{
    return same_bits<regs<word_of<sizeof(T) / Count>, Count>>(a.value);
}

template <class T> GPUPORT_PTX reg<T> selp(reg<T> a, reg<T> b, bool p)
{
    return p ? a.value : b.value;
}

/* ---- Integers. They are summed as unsigned, whose overflow is defined. */

template <class T> using ring = either<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
using twice = either<sizeof(T) == 8, either<integer<T>::is_signed, __int128, unsigned __int128>,
                     either<integer<T>::is_signed, either<sizeof(T) == 4, int64_t, int32_t>,
                            either<sizeof(T) == 4, uint64_t, uint32_t>>>;

/* In `expression`, a, b and c are values of T. */
#define GPUPORT_UNARY(name, Result, expression)                                                    \
    template <class T> GPUPORT_PTX reg<Result> name(reg<T> x)                                      \
    {                                                                                              \
        const T a = x.value;                                                                       \
        return expression;                                                                         \
    }

#define GPUPORT_BINARY(name, Result, expression)                                                   \
    template <class T> GPUPORT_PTX reg<Result> name(reg<T> x, reg<T> y)                            \
    {                                                                                              \
        const T a = x.value, b = y.value;                                                          \
        return expression;                                                                         \
    }

#define GPUPORT_TERNARY(name, Result, expression)                                                  \
    template <class T> GPUPORT_PTX reg<Result> name(reg<T> x, reg<T> y, reg<Result> z)             \
    {                                                                                              \
        const T a = x.value, b = y.value;                                                          \
        return (ring<Result>)(expression) + z.value;                                               \
    }

template <class T> GPUPORT_PTX int64_t saturated(int64_t a)
{
    const int64_t least = integer<T>::is_signed ? -(1ll << (integer<T>::bits - 1)) : 0;
    const int64_t most = least + (1ll << integer<T>::bits) - 1;
    return a < least ? least : a > most ? most : a;
}

/* The field of `Bits` bits that begins at that bit. */
template <int Bits, bool Signed> GPUPORT_PTX int field(uint32_t a, int bit)
{
    a <<= 32 - Bits - bit;
    return Signed ? (int)a >> (32 - Bits) : (int)(a >> (32 - Bits));
}

template <class T> GPUPORT_PTX int64_t product24(T a, T b)
{
    return (int64_t)field<24, integer<T>::is_signed>(a, 0) * field<24, integer<T>::is_signed>(b, 0);
}

template <class A, class B, int Parts> GPUPORT_PTX uint32_t dot(A a, B b, int first)
{
    uint32_t sum = 0;
    for (int i = 0; i < Parts; i++)
        sum += field<32 / Parts, integer<A>::is_signed>(a, 32 / Parts * i) *
               field<8, integer<B>::is_signed>(b, 8 * (first + i));
    return sum;
}

GPUPORT_UNARY(neg, T, -(ring<T>)a)
GPUPORT_UNARY((abs), T, a < 0 ? -(ring<T>)a : a)
GPUPORT_BINARY(add, T, (ring<T>)a + b)
GPUPORT_BINARY(sub, T, (ring<T>)a - b)
GPUPORT_BINARY(mul_lo, T, (ring<T>)a *b)
GPUPORT_BINARY(mul_hi, T, (T)((twice<T>)a *b >> integer<T>::bits))
GPUPORT_BINARY(mul_wide, twice<T>, (twice<T>)a *b)
GPUPORT_BINARY(div, T, b == 0 ? -1 : integer<T>::is_signed && b == (T)-1 ? -(ring<T>)a : a / b)
GPUPORT_BINARY(rem, T, b == 0 ? -1 : integer<T>::is_signed && b == (T)-1 ? 0 : a % b)
GPUPORT_BINARY(minimum, T, a < b ? a : b)
GPUPORT_BINARY(maximum, T, a > b ? a : b)
GPUPORT_TERNARY(mad_lo, T, (ring<T>)a *b)
GPUPORT_TERNARY(mad_hi, T, mul_hi<T>(a, b).value)
GPUPORT_TERNARY(mad_wide, twice<T>, (twice<T>)a *b)
GPUPORT_TERNARY(mad24_lo, T, product24(a, b))
GPUPORT_TERNARY(mad24_hi, T, product24(a, b) >> 16)
GPUPORT_TERNARY(sad, T, a < b ? (ring<T>)b - a : (ring<T>)a - b)

GPUPORT_PTX reg<int> add_sat(reg<int> a, reg<int> b)
{
    return saturated<int>((int64_t)a.value + b.value);
}

GPUPORT_PTX reg<int> sub_sat(reg<int> a, reg<int> b)
{
    return saturated<int>((int64_t)a.value - b.value);
}

#define GPUPORT_DOT(name, parts, first)                                                            \
    template <class A, class B> GPUPORT_PTX reg32 name(reg<A> a, reg<B> b, reg32 c)                \
    {                                                                                              \
        return dot<A, B, parts>(a.value, b.value, first) + c.value;                                \
    }

GPUPORT_DOT(dp4a, 4, 0)
GPUPORT_DOT(dp2a_lo, 2, 0)
GPUPORT_DOT(dp2a_hi, 2, 2)

template <class T> GPUPORT_PTX reg32 cvt_pack(reg<int> a, reg<int> b, reg32 c)
{
    const uint64_t bits = integer<T>::bits, mask = (1u << bits) - 1;
    return (uint64_t)c.value << 2 * bits | (saturated<T>(a.value) & mask) << bits |
           (saturated<T>(b.value) & mask);
}

/* ---- Carries. As in NVIDIA's GPUs, a subtraction sets the flag where it does not borrow. */

GPUPORT_PTX unsigned thread_rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

/* This thread's flag, for a chain that spans asm statements and so perhaps functions. */
template <int = 0> GPUPORT_PTX bool &carry()
{
    __shared__ bool flags[1024];
    return flags[thread_rank()];
}

template <class T> GPUPORT_PTX reg<T> addc_cc(reg<T> a, reg<T> b, bool &flag)
{
    word<T> sum;
    bool first = __builtin_add_overflow((word<T>)a.value, (word<T>)b.value, &sum);
    flag = __builtin_add_overflow(sum, (word<T>)flag, &sum) | first;
    return sum;
}

template <class T> GPUPORT_PTX reg<T> subc_cc(reg<T> a, reg<T> b, bool &flag)
{
    return addc_cc<T>(a, ~b.value, flag);
}

template <class T> GPUPORT_PTX reg<T> add_cc(reg<T> a, reg<T> b, bool &flag)
{
    return addc_cc<T>(a, b, flag = false);
}

template <class T> GPUPORT_PTX reg<T> sub_cc(reg<T> a, reg<T> b, bool &flag)
{
    return subc_cc<T>(a, b, flag = true);
}

template <class T> GPUPORT_PTX reg<T> addc(reg<T> a, reg<T> b, bool flag)
{
    return addc_cc<T>(a, b, flag);
}

template <class T> GPUPORT_PTX reg<T> subc(reg<T> a, reg<T> b, bool flag)
{
    return subc_cc<T>(a, b, flag);
}

/* ---- Bits. A shift by the width or more shifts everything out. */

GPUPORT_BINARY(bit_and, T, a &b)
GPUPORT_BINARY(bit_or, T, a | b)
GPUPORT_BINARY(bit_xor, T, a ^ b)
GPUPORT_UNARY(bit_not, T, ~a)
GPUPORT_UNARY(cnot, T, !a)
GPUPORT_UNARY(popc, uint32_t, __builtin_popcountll(a))
GPUPORT_UNARY(clz, uint32_t, a ? __builtin_clzll(a) - (64 - integer<T>::bits) : integer<T>::bits)
GPUPORT_UNARY(brev, T, __builtin_bitreverse64(a) >> (64 - integer<T>::bits))

/* Bit i of the table is the result where a, b and c are the three bits of i. */
GPUPORT_PTX reg32 lop3(reg32 a, reg32 b, reg32 c, unsigned table)
{
    auto choose = [](uint32_t by, uint32_t one, uint32_t zero) {
        return (by & one) | (~by & zero);
    };
    auto of_c = [=](int i) { return choose(c.value, -(table >> (i + 1) & 1), -(table >> i & 1)); };
    return choose(a.value, choose(b.value, of_c(6), of_c(4)), choose(b.value, of_c(2), of_c(0)));
}

template <class T> GPUPORT_PTX reg<T> shl(reg<T> a, uint32_t n)
{
    return n < integer<T>::bits ? (ring<T>)a.value << n : 0;
}

template <class T> GPUPORT_PTX reg<T> shr(reg<T> a, uint32_t n)
{
    return n < integer<T>::bits ? a.value >> n : a.value < 0 ? -1 : 0;
}

GPUPORT_PTX reg32 shf_l_wrap(reg32 a, reg32 b, uint32_t n)
{
    return b.value << (n & 31) | a.value >> 1 >> (~n & 31);
}

GPUPORT_PTX reg32 shf_r_wrap(reg32 a, reg32 b, uint32_t n)
{
    return a.value >> (n & 31) | b.value << 1 << (~n & 31);
}

GPUPORT_PTX reg32 shf_l_clamp(reg32 a, reg32 b, uint32_t n)
{
    return n < 32 ? shf_l_wrap(a, b, n) : a;
}

GPUPORT_PTX reg32 shf_r_clamp(reg32 a, reg32 b, uint32_t n)
{
    return n < 32 ? shf_r_wrap(a, b, n) : b;
}

template <class T> GPUPORT_PTX word<T> low_bits(uint32_t n)
{
    return ~shl<word<T>>(-1, n).value;
}

template <class T, int Flags = 0> GPUPORT_PTX reg32 bfind(reg<T> a)
{
    uint32_t zeros = clz<word<T>>(a.value < 0 ? ~a.value : a.value).value;
    return zeros == integer<T>::bits ? -1 : Flags & shiftamt ? zeros : integer<T>::bits - 1 - zeros;
}

template <class T> GPUPORT_PTX reg<T> bfe(reg<T> a, uint8_t start, uint8_t length)
{
    word<T> mask = low_bits<T>(length), bits = shr<T>(a, start).value & mask;
    return integer<T>::is_signed && bits & (mask ^ mask >> 1) ? bits | ~mask : bits;
}

template <class T> GPUPORT_PTX reg<T> bfi(reg<T> a, reg<T> b, uint8_t start, uint8_t length)
{
    T mask = shl<T>(low_bits<T>(length), start).value;
    return (shl<T>(a, start).value & mask) | (b.value & ~mask);
}

template <int Flags> GPUPORT_PTX uint32_t bit_count(uint32_t n)
{
    return !(Flags & clamped) ? n & 31 : n < 32 ? n : 32;
}

template <class T, int Flags = 0> GPUPORT_PTX reg<T> szext(reg<T> a, uint32_t n)
{
    return bfe<T>(a, 0, bit_count<Flags>(n));
}

template <class T, int Flags = 0> GPUPORT_PTX reg<T> bmsk(uint32_t start, uint32_t length)
{
    return shl<T>(low_bits<T>(bit_count<Flags>(length)), bit_count<Flags>(start));
}

/* Each digit of the selector picks a byte, or with its fourth bit that byte's sign. */
GPUPORT_PTX reg32 prmt(reg32 a, reg32 b, uint32_t selector)
{
    uint64_t bytes = (uint64_t)b.value << 32 | a.value;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
        int8_t byte = bytes >> (selector & 7) * 8;
        result |= (uint32_t)(uint8_t)(selector & 8 ? byte >> 7 : byte) << 8 * i;
    }
    return result;
}

#define GPUPORT_PERMUTATION(mode, selectors)                                                       \
    GPUPORT_PTX reg32 prmt_##mode(reg32 a, reg32 b, uint32_t c)                                    \
    {                                                                                              \
        return prmt(a, b, selectors##ull >> c % 4 * 16);                                           \
    }

GPUPORT_PERMUTATION(f4e, 0x6543543243213210)
GPUPORT_PERMUTATION(b4e, 0x0123701267015670)
GPUPORT_PERMUTATION(rc8, 0x3333222211110000)
GPUPORT_PERMUTATION(ecl, 0x3333322232113210)
GPUPORT_PERMUTATION(ecr, 0x3210221011100000)
GPUPORT_PERMUTATION(rc16, 0x3232101032321010)

/* ---- Time */

/* A step of s_sleep is 64 clocks, which is 30 to 60 ns. */
GPUPORT_PTX void sleep(uint32_t nanoseconds)
{
    for (int left = nanoseconds < 1000000 ? nanoseconds : 1000000; left > 0; left -= 64)
        __builtin_amdgcn_s_sleep(1);
}

template <int = 0> GPUPORT_PTX uint64_t globaltimer()
{
#if __has_builtin(__builtin_readsteadycounter)
    return __builtin_readsteadycounter() * 10;
#else
    return __builtin_amdgcn_s_memrealtime() * 10;
#endif
}

/* What steers NVIDIA's scheduler or register file, and changes no result. */
GPUPORT_PTX void no_effect()
{
}

#undef GPUPORT_BINARY
#undef GPUPORT_DOT
#undef GPUPORT_PERMUTATION
#undef GPUPORT_TERNARY
#undef GPUPORT_UNARY

} // namespace gpuport_ptx

#endif
#endif
