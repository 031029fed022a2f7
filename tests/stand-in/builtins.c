/*
 * AMD's and Intel's built-in functions. AMD's layouts are those of its matrix instruction
 * calculator; Intel's are those of cl_intel_subgroup_matrix_multiply_accumulate and
 * cl_intel_subgroup_2d_block_io.
 */
#include "stand-in.h"

#include <string.h>

/* Each 16 lanes hold an equal share of k. */
static struct place cdna_factor(const struct matrix *matrix, int lane, int i)
{
    return (struct place){lane % 16, matrix->k / 4 * (lane / 16) + i};
}

static struct place cdna_result(const struct matrix *matrix, int lane, int i)
{
    return (struct place){matrix->c == F64 ? 4 * i + lane / 16 : 4 * (lane / 16) + i, lane % 16};
}

/* A lane holds a whole line. */
static struct place whole_line(const struct matrix *matrix, int lane, int i)
{
    return (struct place){lane % matrix->n, i};
}

static struct place rdna3_result(const struct matrix *matrix, int lane, int i)
{
    (void)matrix;
    return (struct place){2 * i + lane / 16, lane % 16};
}

/* The halves of the wave take turns with 64 bits of k. */
static struct place rdna4_factor(const struct matrix *matrix, int lane, int i)
{
    int run = 64 / types[matrix->a].bits;
    return (struct place){lane % 16, (2 * (i / run) + lane / 16) * run + i % run};
}

static struct place rdna4_result(const struct matrix *matrix, int lane, int i)
{
    (void)matrix;
    return (struct place){8 * (lane / 16) + i, lane % 16};
}

/* Each component of the vector is a row, of which the lanes hold equal shares. */
static struct place xe_rows(const struct matrix *matrix, int lane, int i)
{
    int share = matrix->k / matrix->n;
    return (struct place){i / share, lane * share + i % share};
}

static struct place xe_result(const struct matrix *matrix, int lane, int i)
{
    (void)matrix;
    return (struct place){i, lane};
}

#define MFMA(name, on, k, type, sum)                                                               \
    {                                                                                              \
        "__builtin_amdgcn_mfma_" name, on, 16, 16, k, type, type, sum, cdna_factor, cdna_factor,   \
            cdna_result                                                                            \
    }
#define WMMA3(name, type, sum)                                                                     \
    {                                                                                              \
        "__builtin_amdgcn_wmma_" name "_w32", "gfx11", 16, 16, 16, type, type, sum, whole_line,    \
            whole_line, rdna3_result                                                               \
    }
#define WMMA4(name, type, sum)                                                                     \
    {                                                                                              \
        "__builtin_amdgcn_wmma_" name "_w32_gfx12", "gfx12", 16, 16, 16, type, type, sum,          \
            rdna4_factor, rdna4_factor, rdna4_result                                               \
    }
#define DPAS(name, on, lanes, k, type, sum)                                                        \
    {                                                                                              \
        "intel_sub_group_" name "_matrix_mad_k" #k, on, 8, lanes, k, type, type, sum, xe_rows,     \
            whole_line, xe_result                                                                  \
    }
#define XE(on, lanes)                                                                              \
    DPAS("f16_f16", on, lanes, 16, F16, F32), DPAS("bf16_bf16", on, lanes, 16, BF16, F32),         \
        DPAS("u8_u8", on, lanes, 32, U8, S32)

const struct matrix matrices[] = {
    MFMA("f32_16x16x4f32", "gfx9", 4, F32, F32),
    MFMA("f64_16x16x4f64", "gfx9", 4, F64, F64),
    MFMA("f32_16x16x16f16", "gfx9", 16, F16, F32),
    MFMA("f32_16x16x16bf16_1k", "gfx9", 16, BF16, F32),
    MFMA("i32_16x16x16i8", "gfx90a", 16, S8, S32),
    MFMA("i32_16x16x32_i8", "gfx94", 32, S8, S32),
    WMMA3("f32_16x16x16_f16", F16, F32),
    WMMA3("f32_16x16x16_bf16", BF16, F32),
    WMMA3("i32_16x16x16_iu8", U8, S32),
    WMMA4("f32_16x16x16_f16", F16, F32),
    WMMA4("f32_16x16x16_bf16", BF16, F32),
    WMMA4("i32_16x16x16_iu8", U8, S32),
    XE("dg2", 8),
    XE("pvc", 16),
    XE("bmg", 16),
    {0},
};

EXPORT void standin_matrix(int index, int modifiers, const void *a, size_t a_bytes, const void *b,
                           size_t b_bytes, void *c, size_t c_bytes)
{
    if (modifiers)
        fault("the modifiers of %s have no stand-in", matrices[index].name);
    together(multiply, &matrices[index], &(struct fragments){a, b, c, a_bytes, b_bytes, c_bytes});
}

enum order { PLAIN, TRANSFORM, TRANSPOSE, PREFETCH };
static const struct block {
    const char *name;
    enum order order;
    int bytes, rows, columns;
} blocks[] = {
    {"read_16b_8r16x1c", PLAIN, 2, 8, 16},
    {"read_16b_16r16x1c", PLAIN, 2, 16, 16},
    {"read_16b_32r16x1c", PLAIN, 2, 32, 16},
    {"read_8b_8r32x1c", PLAIN, 1, 8, 32},
    {"read_8b_16r32x1c", PLAIN, 1, 16, 32},
    {"read_8b_32r32x1c", PLAIN, 1, 32, 32},
    {"read_transform_16b_16r16x1c", TRANSFORM, 2, 16, 16},
    {"read_transform_8b_32r16x1c", TRANSFORM, 1, 32, 16},
    {"read_transpose_32b_16r8x1c", TRANSPOSE, 4, 16, 8},
    {"prefetch_16b_8r16x2c", PREFETCH, 2, 8, 32},
    {"prefetch_8b_8r32x2c", PREFETCH, 1, 8, 64},
};

struct region {
    const char *base;
    int width, height, pitch, x, y;
};

static void check_uniform(const void *what, void *const *data, int lanes)
{
    const struct region *first = data[0], *last = data[lanes - 1];
    if (lanes != 16 || first->base != last->base || first->x != last->x || first->y != last->y)
        fault("%s needs 16 lanes that agree", ((const struct block *)what)->name);
}

EXPORT void standin_block(int index, const char *base, int width, int height, int pitch, int x,
                          int y, char *to)
{
    const struct block *block = &blocks[index];
    int count = block->rows * block->columns / 16, share = block->columns / 16, lane = own_lane();
    if ((uintptr_t)base % 64 || width < 64 || width > 1 << 24 || width % 4 || height < 1 ||
        height > 1 << 24 || pitch < width || pitch % 16 || x * block->bytes % 4)
        fault("%s is undefined at %p, %d by %d, with pitch %d and x %d", block->name,
              (const void *)base, width, height, pitch, x);
    together(check_uniform, block, &(struct region){base, width, height, pitch, x, y});
    for (int i = 0; i < count && block->order != PREFETCH; i++, to += block->bytes) {
        /* A transform only packs a lane's rows into words, which leaves its bytes in order. */
        long row = y + (block->order == TRANSPOSE ? lane : i / share);
        long at =
            (long)(x + (block->order == TRANSPOSE ? i : lane * share + i % share)) * block->bytes;
        memset(to, 0, (size_t)block->bytes);
        if (row >= 0 && row < height && at >= 0 && at < width)
            memcpy(to, base + row * pitch + at, (size_t)block->bytes);
    }
}

static void do_nothing(const void *what, void *const *data, int lanes)
{
    (void)what, (void)data, (void)lanes;
}

EXPORT void standin_subgroup_barrier(void)
{
    together(do_nothing, NULL, NULL);
}

static const char declarations[] =
    "void standin_matrix(int, int, const void *, size_t, const void *, size_t, void *, size_t);\n"
    "void standin_block(int, __global const void *, int, int, int, int, int, void *);\n"
    "void standin_subgroup_barrier(void);\n"
    "#define MATRIX(i, modifiers, a, b, c) ({ __auto_type a_ = (a); __auto_type b_ = (b); "
    "__auto_type c_ = (c); standin_matrix(i, modifiers, &a_, sizeof a_, &b_, sizeof b_, &c_, "
    "sizeof c_); c_; })\n";

/* They change no value, but for the order of a wave's lanes. */
static const char amd_scheduling[] =
    "#define __builtin_amdgcn_wave_barrier standin_subgroup_barrier\n"
    "#define __builtin_amdgcn_fence(...)\n#define __builtin_amdgcn_sched_barrier(...)\n"
    "#define __builtin_amdgcn_sched_group_barrier(...)\n";

void define_builtins(FILE *out)
{
    fputs(declarations, out);
    if (device_is("gfx"))
        fputs(amd_scheduling, out);
    if (device_has("dpas"))
        fputs("#define sub_group_barrier(flags) standin_subgroup_barrier()\n", out);
    for (int i = 0; matrices[i].name; i++) {
        const char *name = matrices[i].name;
        if (!device_is(matrices[i].architecture))
            continue;
        if (strstr(name, "mfma"))
            fprintf(out, "#define %s(a, b, c, x, y, z) MATRIX(%d, x | y | z, a, b, c)\n", name, i);
        else if (strstr(name, "iu8"))
            fprintf(out, "#define %s(x, a, y, b, c, z) MATRIX(%d, x | y | z, a, b, c)\n", name, i);
        else
            fprintf(out, "#define %s(a, b, c) MATRIX(%d, 0, a, b, c)\n", name, i);
    }
    for (size_t i = 0; i < COUNT(blocks) && device_has("block-loads"); i++)
        fprintf(out,
                "#define intel_sub_group_2d_block_%s(base, width, height, pitch, at%s) "
                "standin_block(%zu, base, width, height, pitch, (at).x, (at).y, %s)\n",
                blocks[i].name, blocks[i].order == PREFETCH ? "" : ", to", i,
                blocks[i].order == PREFETCH ? "0" : "to");
}
