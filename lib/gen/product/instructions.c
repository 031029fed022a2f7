/* Every vendor's matrix instructions. */
#include "gen/product/product.h"

#include <string.h>

const struct product *const gen_products[] = {
    [GP_FMA] = &gen_fma, [GP_MMA] = &gen_mma, [GP_WGMMA] = &gen_wgmma};

static const struct lane_layout m16n8 = {
    {{8, 2, "lane / 4", "lane % 4", 0, 4}, {8, 2, "lane / 4", "lane % 4", 0, 4}},
    {{2, 2, 8, 16, 16}, {2, 2, 1, 8, 8}},
    {"lane / 4", "lane % 4 * 2"},
    &gen_ptx_spelling};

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
