/*
 * The kernels with which lib/verify fills its buffers and checks a result, on the device. trial.h
 * and tensor.h there describe the method and the structs. Each kernel runs on a grid of any size.
 */
#ifdef HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 real2;
#define UNIT_ROUNDOFF 0x1p-53
#define SQRT_HALF M_SQRT1_2
#define bits_of(x) as_ulong(x)
#define power_below(x) as_double(as_ulong(x) & 0x7ff0000000000000ul)
#else
typedef float real;
typedef float2 real2;
#define UNIT_ROUNDOFF 0x1p-24f
#define SQRT_HALF M_SQRT1_2_F
#define bits_of(x) as_uint(x)
#define power_below(x) as_float(as_uint(x) & 0x7f800000u)
#endif

struct affine {
    long base, weight[4];
};

struct pool {
    ulong salt;
    long class_bits, line_bits, segments;
};

/* The host orders the axes: a work-item runs along the first, and its neighbours along the second. */
struct tensor {
    long size[4];
    struct affine index, outside, line, depth, place;
    struct pool pool;
    ulong salt;
    long words, bytes, diagonal;
};

struct lookup {
    struct affine first, line[2];
    struct pool pool[2];
    long class_stride[2], term_stride, products, segments;
};

/* See compare.c. */
struct update {
    struct affine bias, ordinal, scale[2];
    ulong bias_salt, background, scale_salt[2];
    long has_scale[2];
    long has_bias, has_relu, has_gelu, zero, fraction_bits, exponent_bits;
};

struct scalars {
    real alpha, beta_real, beta_imaginary;
    real absolute, of_terms, rounding, exact_below, unit;
    real least_normal, half_step, overflow;
};

struct finding {
    ulong ordinal, got, expected;
};

enum { DIAGONAL_PLAIN, DIAGONAL_ABSENT, DIAGONAL_DOMINANT, DIAGONAL_REAL };
enum { INPUT_VALUES = 1024, C_VALUES = 2 * INPUT_VALUES, BIAS_VALUES = 3 * INPUT_VALUES };
enum { SCALE_VALUES = 4 * INPUT_VALUES };

#define AT(form, at)                                                                               \
    ((form).base + (form).weight[0] * (at).x + (form).weight[1] * (at).y +                         \
     (form).weight[2] * (at).z + (form).weight[3] * (at).w)

/* Loops over this work-item's elements of a tensor, `run` at a time along the first axis. */
#define FOR_EACH_ELEMENT(tensor, run, at)                                                          \
    for (ulong runs = (tensor.size[0] + run - 1) / run, task = get_global_id(0);                   \
         task < runs * tensor.size[1] * tensor.size[2] * tensor.size[3];                           \
         task += get_global_size(0))                                                               \
        for (long4 at = start_of(task, run, runs, tensor.size[1], tensor.size[2]), end = at + run; \
             at.x < end.x && at.x < tensor.size[0]; at.x++)

static long4 start_of(ulong task, long run, ulong runs, ulong size_y, ulong size_z)
{
    ulong x = task / size_y, z = x / runs, w = z / size_z;
    return (long4)((long)(x - z * runs) * run, (long)(task - x * size_y), (long)(z - w * size_z),
                   (long)w);
}

static ulong load(__global const uchar *data, long bytes, long index)
{
    return bytes == 4   ? ((__global const uint *)data)[index]
           : bytes == 2 ? ((__global const ushort *)data)[index]
           : bytes == 8 ? ((__global const ulong *)data)[index]
                        : data[index];
}

static void store(__global uchar *data, long bytes, long index, ulong word)
{
    if (bytes == 4)
        ((__global uint *)data)[index] = (uint)word;
    else if (bytes == 2)
        ((__global ushort *)data)[index] = (ushort)word;
    else if (bytes == 8)
        ((__global ulong *)data)[index] = word;
    else
        data[index] = (uchar)word;
}

/* The same as tensor_choice. */
static uint choice(ulong salt, ulong word)
{
    ulong z = (word + salt) * 0x9e3779b97f4a7c15ul;
    return (uint)((z ^ z >> 32) * 0xbf58476d1ce4e5b9ul >> 54);
}

/* The classes of a line's segments, as digits. Each step is a bijection on `bits` bits. */
static ulong permute(ulong line, ulong salt, long bits)
{
    ulong mask = (1ul << bits) - 1, z = (line + salt) * 0x9e3779b97f4a7c15ul & mask;
    long shift = (bits + 1) / 2;
    z = ((z ^ z >> shift) + (salt >> 21)) * 0xbf58476d1ce4e5b9ul & mask;
    z = ((z ^ z >> shift) + (salt >> 42)) * 0x94d049bb133111ebul & mask;
    return z ^ z >> shift;
}

static long class_of(ulong digits, long class_bits, long segment)
{
    return digits >> segment * class_bits & ((1ul << class_bits) - 1);
}

/* Sets each element of the tensor, which begins `front` bytes in, from values[first] on. */
__kernel void fill(__global uchar *data, ulong front, struct tensor t, long run,
                   __global const ulong *values, uint first)
{
    FOR_EACH_ELEMENT(t, run, at) {
        long index = AT(t.index, at), key = index, outside = AT(t.outside, at);
        long diagonal = outside == 0 ? t.diagonal : DIAGONAL_PLAIN;
        if (outside > 0 || diagonal == DIAGONAL_ABSENT)
            continue;
        if (t.pool.class_bits)
            key = (AT(t.place, at) << t.pool.class_bits) +
                  class_of(permute(AT(t.line, at), t.pool.salt, t.pool.line_bits),
                           t.pool.class_bits, (uint)AT(t.depth, at) % (uint)t.pool.segments);
        uint from = diagonal == DIAGONAL_DOMINANT ? BIAS_VALUES : first;
        store(data + front, t.bytes, index * t.words, values[from + choice(t.salt, key * t.words)]);
        if (t.words == 2)
            store(data + front, t.bytes, 2 * index + 1,
                  diagonal == DIAGONAL_REAL ? 0 : values[from + choice(t.salt, 2 * key + 1)]);
    }
}

static real decode(ulong bits, int fraction_bits, int exponent_bits, real least_normal)
{
#ifdef HAS_F64
    if (exponent_bits == 11)
        return as_double(bits);
#endif
    uint full = (1u << exponent_bits) - 1, field = (uint)bits >> fraction_bits & full;
    uint fraction = (uint)bits << (32 - fraction_bits) >> 9;
    uint exponent = field == full ? 255 : field == 0 ? 127 : field - full / 2 + 127;
    real size = as_float(exponent << 23 | fraction);
    if (field == 0)
        size = (size - 1) * least_normal;
    return bits >> (fraction_bits + exponent_bits) & 1 ? -size : size;
}

#define DECODE(bits) decode(bits, u.fraction_bits, u.exponent_bits, s.least_normal)

/* An element of an operand that is not pooled. */
#define INPUT(first, salt, index)                                                                  \
    (real2)(DECODE(values[first + choice(salt, (index) * c.words)]),                               \
            c.words == 2 ? DECODE(values[first + choice(salt, 2 * (index) + 1)]) : 0)

/* How far `got` is off, beyond its rounding to the output's type, over the tolerance. */
static float error_of(real got, real expected, real tolerance, real least_normal, real half_step,
                      real overflow)
{
    if (got == expected)
        return 0;
    if (got != got || expected != expected)
        return INFINITY;
    /* An overflow counts as the first number past the type's range. */
    got = clamp(got, -overflow, overflow);
    expected = clamp(expected, -overflow, overflow);
    real distance = fabs(got - expected) - max(power_below(expected), least_normal) * half_step;
    if (distance <= 0)
        return 0;
    float error = distance / tolerance;
    return error == error ? error : INFINITY;
}

/* Declares `entry` for each term of the element at `at`. */
#define FOR_EACH_TERM(look, at, entry)                                                             \
    for (long rows = permute(AT(look.line[0], at), look.pool[0].salt, look.pool[0].line_bits),     \
              columns = permute(AT(look.line[1], at), look.pool[1].salt, look.pool[1].line_bits),  \
              start = AT(look.first, at), product = 0;                                             \
         product < look.products; product++)                                                       \
        for (long segment = 0, entry;                                                              \
             entry = start + class_of(rows, look.pool[0].class_bits, segment) *                    \
                                 look.class_stride[0] +                                            \
                     class_of(columns, look.pool[1].class_bits, segment) * look.class_stride[1],   \
                  segment < look.segments;                                                         \
             segment++, start += look.term_stride)

static void note(struct finding *first, ulong ordinal, ulong got, ulong expected)
{
    if (ordinal < first->ordinal)
        *first = (struct finding){ordinal, got, expected};
}

/*
 * Compares each element of the result with its expected value, and overwrites it with the
 * background. Raises *worst to the bits of the greatest error. Each work-item stores its first
 * wrong word in `findings`.
 */
__kernel void compare(__global uchar *data, ulong front, struct tensor c, long run,
                      __global const ulong *values, struct lookup look, __global const real *terms,
                      struct update u, struct scalars s, __global uint *worst,
                      __global struct finding *findings)
{
    struct finding first = {ULONG_MAX, 0, 0};
    float most = 0;
    FOR_EACH_ELEMENT(c, run, at) {
        long index = AT(c.index, at), outside = AT(c.outside, at);
        if (outside > 0)
            continue;
        real2 sum = 0;
        real size = 0;
        FOR_EACH_TERM(look, at, entry) {
            real2 term = (real2)(terms[entry * c.words], c.words == 2 ? terms[2 * entry + 1] : 0);
            sum += term;
            size += fabs(term.x) + fabs(term.y);
        }
        real tolerance = s.absolute + s.of_terms * size;
        for (int side = 0; side < 2; side++)
            if (u.has_scale[side]) {
                uint chosen = choice(u.scale_salt[side], AT(u.scale[side], at));
                real scale = as_float((uint)values[SCALE_VALUES + side * INPUT_VALUES + chosen]);
                sum *= scale;
                size *= fabs(scale);
                tolerance *= fabs(scale);
            }
        if (s.beta_real != 0 || s.beta_imaginary != 0) {
            real2 old = INPUT(C_VALUES, c.salt, index);
            if (outside == 0 && c.diagonal == DIAGONAL_REAL)
                old.y = 0;
            old = s.beta_real * old + s.beta_imaginary * (real2)(-old.y, old.x);
            sum += old;
            size += fabs(old.x) + fabs(old.y);
        }
        if (u.has_bias) {
            real2 bias = INPUT(BIAS_VALUES, u.bias_salt, AT(u.bias, at));
            sum += bias;
            size += fabs(bias.x) + fabs(bias.y);
        }
        /* This kernel rounds too, once for each addend. */
        if (size >= s.exact_below)
            tolerance += (s.rounding + (look.products * look.segments + 2) * UNIT_ROUNDOFF) * size;
        if (u.has_relu && sum.x < 0)
            sum.x = 0;
        if (u.has_gelu) {
            /* Its slope is at most 1.13, and OpenCL allows erf to be 16 ulp off. */
            tolerance = 1.2f * tolerance + 32 * (s.unit + UNIT_ROUNDOFF) * fabs(sum.x);
            sum.x *= (1 + erf(sum.x * SQRT_HALF)) / 2;
        }
        for (long part = 0; part < c.words; part++) {
            ulong got = load(data + front, c.bytes, index * c.words + part);
            real expected = part ? sum.y : sum.x;
            float error =
                error_of(DECODE(got), expected, tolerance, s.least_normal, s.half_step, s.overflow);
            most = error > most ? error : most;
            if (error > 1)
                note(&first, 2 * AT(u.ordinal, at) + part, got, bits_of(expected));
            store(data + front, c.bytes, index * c.words + part, u.background);
        }
    }
    findings[get_global_id(0)] = first;
    if (most > 0)
        atomic_max(worst, as_uint(most));
}

/* The same for the integer types, which wrap at 32 bits and must be exact. */
__kernel void compare_quantised(__global uchar *data, ulong front, struct tensor c, long run,
                                __global const ulong *values, struct lookup look,
                                __global const uint *terms, struct update u, struct scalars s,
                                __global uint *worst, __global struct finding *findings)
{
    struct finding first = {ULONG_MAX, 0, 0};
    FOR_EACH_ELEMENT(c, run, at) {
        uint sum = u.has_bias ? values[BIAS_VALUES + choice(u.bias_salt, AT(u.bias, at))] : 0;
        FOR_EACH_TERM(look, at, entry)
            sum += terms[entry];
        if (u.has_relu && as_int(sum) < 0)
            sum = 0;
        if (c.bytes == 1)
            sum = clamp(rint((float)s.alpha * (float)as_int(sum)) + (float)u.zero, 0.0f, 255.0f);
        ulong got = load(data + front, c.bytes, AT(c.index, at));
        if (got != sum)
            note(&first, 2 * AT(u.ordinal, at), got, sum);
        store(data + front, c.bytes, AT(c.index, at), u.background);
    }
    findings[get_global_id(0)] = first;
    if (first.ordinal != ULONG_MAX)
        atomic_max(worst, as_uint(INFINITY));
}

/* Sets flags[slot] unless `count` runs of 16 uints all equal `pattern`. */
__kernel void scan(__global const uint16 *data, ulong count, uint pattern, __global uint *flags,
                   uint slot)
{
    uint16 changed = 0;
    for (ulong id = get_global_id(0); id < count; id += get_global_size(0))
        changed |= data[id] ^ pattern;
    if (any((changed.lo | changed.hi) != 0))
        atomic_or(flags + slot, 1u);
}

/* Adds to flags[slot] a checksum of `count` runs of 16 uints. A change to one uint always shows. */
__kernel void checksum(__global const uint16 *data, ulong count, uint salt, __global uint *flags,
                       uint slot)
{
    const uint16 lanes = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    uint16 sums = 0;
    for (ulong id = get_global_id(0); id < count; id += get_global_size(0)) {
        uint16 z = data[id] + ((uint)id * 16 + salt + lanes) * 0x9e3779b9u;
        z = (z ^ z >> 16) * 0x85ebca6bu;
        z = (z ^ z >> 13) * 0xc2b2ae35u;
        sums += z ^ z >> 16;
    }
    uint4 four = sums.lo.lo + sums.lo.hi + sums.hi.lo + sums.hi.hi;
    if (get_global_id(0) < count)
        atomic_add(flags + slot, four.x + four.y + four.z + four.w);
}

/* Keeps the device busy for a time in proportion to `turns`. The store only keeps the loop. */
__kernel void delay(uint turns, __global uint *flags, uint slot)
{
    uint x = turns;
    for (uint i = 0; i < turns; i++)
        x = x * x + 0x9e3779b9u;
    flags[slot] = x;
}
