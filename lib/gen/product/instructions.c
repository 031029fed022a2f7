/* Every vendor's matrix instructions. */
#include "gen/product/product.h"

#include <string.h>

const struct product *const gen_products[] = {
    [GP_FMA] = &gen_fma,   [GP_MMA] = &gen_mma,   [GP_WGMMA] = &gen_wgmma,
    [GP_MFMA] = &gen_mfma, [GP_WMMA] = &gen_wmma, [GP_DPAS] = &gen_dpas};

static const struct lane_layout m16n8 = {
    {{8, 2, "lane / 4", "lane % 4", 0, 4}, {8, 2, "lane / 4", "lane % 4", 0, 4}},
    {{2, 2, 8, 16, 16}, {2, 2, 1, 8, 8}},
    {"lane / 4", "lane % 4 * 2"},
    &gen_ptx_spelling};

static const struct builtin cdna = {4, .is_signed = true}, cdna_f64 = {4, .alternates_rows = true},
                            rdna3 = {1, .alternates_rows = true}, rdna4 = {.pieces = 2},
                            xe8 = {8, .spreads_rows = true}, xe16 = {16, .spreads_rows = true};

#define MFMA(sets, dtype, k, layout, cycles, name, type)                                           \
    {                                                                                              \
        GP_MFMA, sets, dtype, 16, 16, k, NULL,                                                     \
            "__builtin_amdgcn_mfma_" name "(as_" type "(a), as_" type "(b), c, 0, 0, 0)",          \
            &(layout), cycles                                                                      \
    }
#define WMMA(set, dtype, layout, cycles, call)                                                     \
    {                                                                                              \
        GP_WMMA, set, dtype, 16, 16, 16, NULL, "__builtin_amdgcn_wmma_" call, &(layout), cycles    \
    }
#define DPAS(lanes, dtype, k, name, a, b)                                                          \
    {                                                                                              \
        GP_DPAS, SET_XE##lanes, dtype, 8, lanes, k, NULL,                                          \
            "intel_sub_group_" name "_matrix_mad_k" #k "(as_" a "(a), as_" b "(b), c)",            \
            &xe##lanes, 8                                                                          \
    }

/* A row for NVIDIA ends with its name. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
static const struct instruction instructions[] = {
    {GP_MMA, SET_AMPERE, GP_F16, 16, 8, 16, &m16n8, "m16n8k16.row.col.f32.f16.f16.f32"},
    {GP_MMA, SET_AMPERE, GP_BF16, 16, 8, 16, &m16n8, "m16n8k16.row.col.f32.bf16.bf16.f32"},
    {GP_MMA, SET_AMPERE, GP_TF32, 16, 8, 8, &m16n8, "m16n8k8.row.col.f32.tf32.tf32.f32"},
    {GP_MMA, SET_AMPERE, GP_QASYMM8, 16, 8, 32, &m16n8, "m16n8k32.row.col.s32.u8.u8.s32"},
    {GP_MMA, SET_AMPERE_F64, GP_F64, 16, 8, 8, &m16n8, "m8n8k4.row.col.f64.f64.f64.f64"},
    {GP_MMA, SET_HOPPER_F64, GP_F64, 16, 8, 8, &m16n8, "m16n8k8.row.col.f64.f64.f64.f64"},
    {GP_MMA, SET_HOPPER, GP_E4M3, 16, 8, 32, &m16n8, "m16n8k32.row.col.f32.fp8.f32"},
    {GP_WGMMA, SET_HOPPER, GP_E4M3, 64, 8, 32, NULL, "f32.fp8"},
    {GP_WGMMA, SET_HOPPER, GP_F16, 64, 8, 16, NULL, "f32.f16.f16"},
    {GP_WGMMA, SET_HOPPER, GP_BF16, 64, 8, 16, NULL, "f32.bf16.bf16"},
    {GP_WGMMA, SET_HOPPER, GP_TF32, 64, 8, 8, NULL, "f32.tf32.tf32"},
    MFMA(SET_CDNA2 | SET_CDNA3, GP_F32, 4, cdna, 32, "f32_16x16x4f32", "float"),
    MFMA(SET_CDNA2 | SET_CDNA3, GP_TF32, 4, cdna, 32, "f32_16x16x4f32", "float"),
    MFMA(SET_CDNA2 | SET_CDNA3, GP_F64, 4, cdna_f64, 32, "f64_16x16x4f64", "double"),
    MFMA(SET_CDNA2, GP_F16, 16, cdna, 32, "f32_16x16x16f16", "half4"),
    MFMA(SET_CDNA3, GP_F16, 16, cdna, 16, "f32_16x16x16f16", "half4"),
    MFMA(SET_CDNA2, GP_BF16, 16, cdna, 32, "f32_16x16x16bf16_1k", "short4"),
    MFMA(SET_CDNA3, GP_BF16, 16, cdna, 16, "f32_16x16x16bf16_1k", "short4"),
    MFMA(SET_CDNA2, GP_QASYMM8, 16, cdna, 32, "i32_16x16x16i8", "int"),
    MFMA(SET_CDNA3, GP_QASYMM8, 32, cdna, 16, "i32_16x16x32_i8", "long"),
    WMMA(SET_RDNA3, GP_F16, rdna3, 32, "f32_16x16x16_f16_w32(as_half16(a), as_half16(b), c)"),
    WMMA(SET_RDNA3, GP_BF16, rdna3, 32, "f32_16x16x16_bf16_w32(as_short16(a), as_short16(b), c)"),
    WMMA(SET_RDNA3, GP_QASYMM8, rdna3, 32,
         "i32_16x16x16_iu8_w32(0, as_int4(a), 0, as_int4(b), c, 0)"),
    WMMA(SET_RDNA4, GP_F16, rdna4, 16, "f32_16x16x16_f16_w32_gfx12(as_half8(a), as_half8(b), c)"),
    WMMA(SET_RDNA4, GP_BF16, rdna4, 16,
         "f32_16x16x16_bf16_w32_gfx12(as_short8(a), as_short8(b), c)"),
    WMMA(SET_RDNA4, GP_QASYMM8, rdna4, 8,
         "i32_16x16x16_iu8_w32_gfx12(0, as_int2(a), 0, as_int2(b), c, 0)"),
    DPAS(8, GP_F16, 16, "f16_f16", "int8", "int8"),
    DPAS(8, GP_BF16, 16, "bf16_bf16", "int8", "int8"),
    DPAS(8, GP_QASYMM8, 32, "u8_u8", "uint8", "uint8"),
    DPAS(16, GP_F16, 16, "f16_f16", "short8", "int8"),
    DPAS(16, GP_BF16, 16, "bf16_bf16", "short8", "int8"),
    DPAS(16, GP_QASYMM8, 32, "u8_u8", "ushort8", "uint8"),
};

const struct instruction *gen_instruction(enum gp_product product, enum gp_dtype dtype,
                                          unsigned sets)
{
    dtype = dtype == GP_E5M2 ? GP_E4M3 : dtype;
    dtype = dtype == GP_C64 ? GP_F64 : dtype == GP_C32 ? GP_F32 : dtype;
    for (const struct instruction *at = instructions; at < instructions + GP_COUNT(instructions);
         at++)
        if (at->product == product && at->dtype == dtype && at->set & sets)
            return at;
    return dtype == GP_F32 ? gen_instruction(product, GP_F64, sets) : NULL;
}

const char *gen_instruction_name(struct gemm *g)
{
    const char *name = g->plan.instruction->name, *fp8 = strstr(name, "fp8");
    return !fp8 ? name
                : text(g, "%.*s%s.%s%s", (int)(fp8 - name), name,
                       gp_dtype_names[g->plan.sides[LEFT].format.dtype],
                       gp_dtype_names[g->plan.sides[RIGHT].format.dtype], fp8 + strlen("fp8"));
}
