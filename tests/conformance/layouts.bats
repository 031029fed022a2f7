#!/usr/bin/env bats
# The stand-ins for AMD's matrix instructions, against the tables of AMD's own calculator.

load ../helpers

# agree DEVICE FOLDER LANES BUILT-IN:INSTRUCTION...
agree() {
    local pair operand
    for pair in "${@:4}"; do
        for operand in A B D; do
            "$ROOT/tests/stand-in/run" "$1" "$BUILD/tests/stand-in-layout" "__builtin_amdgcn_${pair%:*}" "$operand" "$3" |
                diff - <(sed '1d; s/\r//' "$REFERENCE/targets/amd-layouts/$2/v_${pair#*:}.w$3.$operand.csv")
        done
    done
}

@test "every MFMA stand-in puts each element in AMD's lane and register" {
    local name
    for name in f32_16x16x4f32 f64_16x16x4f64 f32_16x16x16f16 f32_16x16x16bf16_1k i32_16x16x16i8; do
        agree mi210 cdna2 64 "mfma_$name:mfma_$name"
    done
    agree mi300x cdna3 64 mfma_f32_16x16x4f32:mfma_f32_16x16x4_f32 mfma_f64_16x16x4f64:mfma_f64_16x16x4_f64 \
        mfma_f32_16x16x16f16:mfma_f32_16x16x16_f16 mfma_f32_16x16x16bf16_1k:mfma_f32_16x16x16_bf16 \
        mfma_i32_16x16x32_i8:mfma_i32_16x16x32_i8
}

@test "so does every WMMA stand-in" {
    local name
    for name in f32_16x16x16_f16 f32_16x16x16_bf16 i32_16x16x16_iu8; do
        agree rx7900 rdna3 32 "wmma_${name}_w32:wmma_$name"
        agree rx9070 rdna4 32 "wmma_${name}_w32_gfx12:wmma_$name"
    done
}
