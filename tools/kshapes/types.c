/* Other libraries' names for types and routines. */
#include "kshapes.h"

#include "base/text.h"

/* Signed bytes count as qasymm8, whose kernels take the same time. */
static const char *const spellings[][8] = {
    [GP_F32] = {"f32", "f32_r", "s", "R_32F"},
    [GP_F64] = {"f64", "f64_r", "d", "R_64F"},
    [GP_F16] = {"f16", "f16_r", "h", "R_16F"},
    [GP_BF16] = {"bf16", "bf16_r", "R_16BF"},
    [GP_C32] = {"f32_c", "c", "C_32F"},
    [GP_C64] = {"f64_c", "z", "C_64F"},
    [GP_QASYMM8] = {"u8", "s8", "i8_r", "u8_r", "R_8I", "R_8U"},
    [GP_I32] = {"s32", "i32_r", "R_32I"},
};

/* Leaves `dtype` as it is where there is no name. */
static enum gp_status find_type(const char *name, enum gp_dtype *dtype, struct gp_error *err)
{
    if (!name || !*name)
        return GP_OK;
    name += starts(name, "CUDA_") ? strlen("CUDA_") : 0;
    for (size_t i = 0; i < GP_COUNT(spellings); i++)
        if (gp_text_find(spellings[i], name) >= 0) {
            *dtype = (enum gp_dtype)i;
            return GP_OK;
        }
    return gp_fail_as(err, GP_UNFIT, "gpuport has no kernels for type %.40s", name);
}

enum gp_status types_set(struct types types, struct gp_row *row, struct gp_error *err)
{
    enum gp_dtype a = GP_F32;
    GP_TRY(find_type(types.a, &a, err));
    enum gp_dtype b = a, c = a;
    GP_TRY(find_type(types.b, &b, err));
    GP_TRY(find_type(types.c, &c, err));
    if (a != b)
        return gp_fail_as(err, GP_UNFIT, "gpuport has no kernels for %s times %s",
                          gp_dtype_names[a], gp_dtype_names[b]);
    if (a == GP_QASYMM8 && c != a)
        c = GP_I32;
    if (c != a && c != GP_I32 && (c != GP_F32 || (a != GP_F16 && a != GP_BF16)))
        return gp_fail_as(err, GP_UNFIT, "gpuport has no kernels from %s to %s", gp_dtype_names[a],
                          gp_dtype_names[c]);
    gp_row_set(row, "dtype", gp_dtype_names[a == GP_F32 && types.allows_tf32 ? GP_TF32 : a]);
    if (c != a)
        gp_row_set(row, "out_dtype", gp_dtype_names[c]);
    return GP_OK;
}

enum gp_status op_set(const char *routine, struct gp_row *row, struct gp_error *err)
{
    int op = gp_text_find(gp_op_names, routine);
    if (op < 0)
        return gp_fail_as(err, GP_UNFIT, "gpuport has no routine %.40s", routine);
    gp_row_set(row, "op", gp_op_names[op]);
    return GP_OK;
}
