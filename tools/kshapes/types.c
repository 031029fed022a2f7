/* Other libraries' names for types and routines. */
#include "kshapes.h"

#include "base/text.h"
#include "problem/format.h"

/* Signed bytes count as qasymm8 and AMD's fp8 as the standard's, since they take the same time. */
static const char *const spellings[][8] = {
    [GP_F32] = {"f32", "f32_r", "s", "R_32F", "float"},
    [GP_F64] = {"f64", "f64_r", "d", "R_64F", "double"},
    [GP_F16] = {"f16", "f16_r", "h", "R_16F", "fp16", "half"},
    [GP_BF16] = {"bf16", "bf16_r", "R_16BF", "bfp16", "bfloat16"},
    [GP_C32] = {"f32_c", "c", "C_32F", "c10::complex<float>"},
    [GP_C64] = {"f64_c", "z", "C_64F", "c10::complex<double>"},
    [GP_QASYMM8] = {"u8", "s8", "i8_r", "u8_r", "R_8I", "R_8U", "int8"},
    [GP_I32] = {"s32", "i32_r", "R_32I"},
    [GP_E4M3] = {"f8_e4m3", "f8_r", "f8_fnuz_r", "R_8F_E4M3", "R_8F_E4M3_FNUZ", "e4m3fn",
                 "e4m3fnuz"},
    [GP_E5M2] = {"f8_e5m2", "bf8_r", "bf8_fnuz_r", "R_8F_E5M2", "R_8F_E5M2_FNUZ", "e5m2",
                 "e5m2fnuz"},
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
    if (gp_dtype_is_fp8(a) && gp_dtype_is_fp8(b)) {
        gp_row_set(row, "dtype", gp_dtype_names[a]);
        gp_row_set(row, "format_b", gp_dtype_names[b]);
        gp_row_set(row, "out_dtype", gp_dtype_names[c]);
        return GP_OK;
    }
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

enum gp_status op_set_typed(const char *name, char letter[2], struct gp_row *row,
                            struct gp_error *err)
{
    bool is_typed = gp_text_find(gp_op_names, name) < 0 && *name && strchr("sdczhSDCZH", *name);
    gp_text_print(letter, 2, "%s", is_typed ? name : "");
    return op_set(name + is_typed, row, err);
}

void epilogue_set(bool has_bias, bool has_relu, bool has_gelu, struct gp_row *row)
{
    const char *activation = has_relu ? "relu" : has_gelu ? "gelu" : "";
    gp_row_print(row, "epilogue", "%s%s%s", has_bias ? "bias" : "",
                 has_bias && *activation ? "+" : "", activation);
    if (has_bias)
        gp_row_set(row, "bias_by", "row");
}

void scaling_set(const char *column, const char *mode, struct gp_row *row)
{
    int dtype = gp_text_find(gp_dtype_names, gp_row_get(row, "dtype"));
    if (dtype >= 0 && gp_dtype_is_fp8(dtype) && (*mode == '1' || *mode == '2'))
        gp_row_set(row, column, *mode == '1' ? "tensor" : "channel");
}

enum gp_status descriptor_set(const char *text, struct gp_row *row, struct gp_error *err)
{
    struct gp_conv_shape shape;
    char descriptor[GP_CONV_TEXT];
    GP_TRY(gp_conv_parse(text, &shape, err));
    GP_TRY(gp_conv_complete(&shape, err));
    gp_conv_format(&shape, descriptor);
    gp_row_set(row, "descriptor", descriptor);
    return op_set("conv", row, err);
}
