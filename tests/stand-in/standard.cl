/* The standard functions of OpenCL C that gpuport's kernels call. Add one when a build lacks it. */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define FUNCTION __attribute__((overloadable))

size_t standin_position(int which, uint axis);
void standin_barrier(void);

FUNCTION size_t get_local_id(uint axis) { return standin_position(0, axis); }
FUNCTION size_t get_group_id(uint axis) { return standin_position(1, axis); }
FUNCTION size_t get_local_size(uint axis) { return standin_position(2, axis); }
FUNCTION size_t get_global_size(uint axis) { return standin_position(3, axis); }
FUNCTION uint get_work_dim(void) { return standin_position(4, 0); }
FUNCTION size_t get_num_groups(uint axis) { return get_global_size(axis) / get_local_size(axis); }
FUNCTION size_t get_global_id(uint axis)
{
    return get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
FUNCTION void barrier(uint flags) { standin_barrier(); }
FUNCTION void mem_fence(uint flags) {}

#define ATOMICS(T)                                                                                 \
    FUNCTION T atomic_add(volatile __global T *p, T x) { T old = *p; *p += x; return old; }        \
    FUNCTION T atomic_or(volatile __global T *p, T x) { T old = *p; *p |= x; return old; }         \
    FUNCTION T atomic_min(volatile __global T *p, T x) { T old = *p; *p = min(old, x); return old; } \
    FUNCTION T atomic_max(volatile __global T *p, T x) { T old = *p; *p = max(old, x); return old; } \
    FUNCTION T atomic_inc(volatile __global T *p) { return (*p)++; }

/* Each width is made of two halves. */
#define WIDTHS(F, ...) F(2, , __VA_ARGS__) F(4, 2, __VA_ARGS__) F(8, 4, __VA_ARGS__) F(16, 8, __VA_ARGS__)
#define HALVES1(n, h, R, f, T) FUNCTION R##n f(T##n a) { return (R##n)(f(a.lo), f(a.hi)); }
#define HALVES2(n, h, f, T) FUNCTION T##n f(T##n a, T##n b) { return (T##n)(f(a.lo, b.lo), f(a.hi, b.hi)); }
#define HALVES3(n, h, f, T)                                                                        \
    FUNCTION T##n f(T##n a, T##n b, T##n c) { return (T##n)(f(a.lo, b.lo, c.lo), f(a.hi, b.hi, c.hi)); }
#define UNARY(R, f, T, value) FUNCTION R f(T a) { return value; } WIDTHS(HALVES1, R, f, T)
#define BINARY(f, T, value) FUNCTION T f(T a, T b) { return value; } WIDTHS(HALVES2, f, T)
#define TERNARY(f, T, value) FUNCTION T f(T a, T b, T c) { return value; } WIDTHS(HALVES3, f, T)

#define BOUNDS(n, h, T)                                                                            \
    FUNCTION T##n min(T##n a, T b) { return min(a, (T##n)b); }                                     \
    FUNCTION T##n max(T##n a, T b) { return max(a, (T##n)b); }                                     \
    FUNCTION T##n clamp(T##n a, T b, T c) { return min(max(a, b), c); }
#define ORDERED(T)                                                                                 \
    BINARY(min, T, b < a ? b : a)                                                                  \
    BINARY(max, T, a < b ? b : a) TERNARY(clamp, T, min(max(a, b), c)) WIDTHS(BOUNDS, T)
ORDERED(int) ORDERED(uint) ORDERED(long) ORDERED(ulong) ORDERED(float) ORDERED(double)
ATOMICS(int) ATOMICS(uint)
UNARY(uint, abs, int, a < 0 ? -a : a)
#define ANY(n, h, T) FUNCTION int any(T##n a) { return any(a.lo) || any(a.hi); }
FUNCTION int any(int a) { return a < 0; }
WIDTHS(ANY, int)

#define IS_NAN(n, h, T, I) FUNCTION I##n isnan(T##n a) { return a != a; }
#define REAL(T, I, f)                                                                              \
    UNARY(T, fabs, T, __builtin_fabs##f(a))                                                        \
    UNARY(T, rint, T, __builtin_rint##f(a))                                                        \
    UNARY(T, erf, T, __builtin_erf##f(a))                                                          \
    UNARY(T, exp, T, __builtin_exp##f(a))                                                          \
    UNARY(T, tanh, T, __builtin_tanh##f(a))                                                        \
    BINARY(fmin, T, __builtin_fmin##f(a, b))                                                       \
    BINARY(fmax, T, __builtin_fmax##f(a, b))                                                       \
    TERNARY(fma, T, __builtin_fma##f(a, b, c))                                                     \
    TERNARY(mad, T, a * b + c)                                                                     \
    FUNCTION int isnan(T a) { return a != a; }                                                     \
    WIDTHS(IS_NAN, T, I)
REAL(float, int, f) REAL(double, long, ) REAL(half, short, f)

#define CONVERT(n, h, To, From, how)                                                               \
    FUNCTION To##n convert_##To##n##how(From##n a)                                                 \
    {                                                                                              \
        return (To##n)(convert_##To##h##how(a.lo), convert_##To##h##how(a.hi));                    \
    }
#define CAST(To, From, how, value)                                                                 \
    FUNCTION To convert_##To##how(From a) { return value; } WIDTHS(CONVERT, To, From, how)
#define CASTS(To)                                                                                  \
    CAST(To, char, , a) CAST(To, uchar, , a) CAST(To, short, , a) CAST(To, ushort, , a)            \
    CAST(To, int, , a) CAST(To, uint, , a) CAST(To, float, , a) CAST(To, half, , a)
CASTS(uchar) CASTS(ushort) CASTS(int) CASTS(uint) CASTS(float) CASTS(half)
CAST(half, float, _rte, a)
#define SATURATING(To, least, most)                                                                \
    CAST(To, float, _sat, a != a ? 0 : clamp((double)a, least, most))                              \
    CAST(To, int, _sat, clamp((double)a, least, most))
SATURATING(uchar, 0., 255.) SATURATING(char, -128., 127.) SATURATING(int, -0x1p31, 0x1p31 - 1)

#define MOVES(n, h, T, space)                                                                      \
    FUNCTION T##n vload##n(size_t i, const space T *p)                                             \
    {                                                                                              \
        T##n value;                                                                                \
        __builtin_memcpy(&value, p + i * n, sizeof value);                                         \
        return value;                                                                              \
    }                                                                                              \
    FUNCTION void vstore##n(T##n value, size_t i, space T *p)                                      \
    {                                                                                              \
        __builtin_memcpy(p + i * n, &value, sizeof value);                                         \
    }
#define SPACES(T) WIDTHS(MOVES, T, __global) WIDTHS(MOVES, T, __local) WIDTHS(MOVES, T, __private)
SPACES(char) SPACES(uchar) SPACES(ushort) SPACES(int) SPACES(uint) SPACES(half) SPACES(float) SPACES(double)

#define HALF_MOVES(n, h, space)                                                                    \
    FUNCTION float##n vload_half##n(size_t i, const space half *p)                                 \
    {                                                                                              \
        return convert_float##n(vload##n(i, p));                                                   \
    }                                                                                              \
    FUNCTION void vstore_half##n(float##n value, size_t i, space half *p)                          \
    {                                                                                              \
        vstore##n(convert_half##n(value), i, p);                                                   \
    }
#define HALF_SPACE(space)                                                                          \
    FUNCTION float vload_half(size_t i, const space half *p) { return p[i]; }                      \
    FUNCTION void vstore_half(float value, size_t i, space half *p) { p[i] = value; }              \
    WIDTHS(HALF_MOVES, space)
HALF_SPACE(__global) HALF_SPACE(__private)

struct image {
    __global void *pixels;
    int width, height, is_half;
};

float4 standin_read_image(__global const struct image *image, int sampler, int2 at)
{
    size_t i = (size_t)at.y * image->width + at.x;
    if (at.x < 0 || at.y < 0 || at.x >= image->width || at.y >= image->height)
        return NAN;
    return image->is_half ? vload_half4(i, (__global half *)image->pixels)
                          : vload4(i, (__global float *)image->pixels);
}
