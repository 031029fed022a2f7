#!/usr/bin/env bats
# Quantised weights and fp8, from the columns to gp_gemm.

load helpers

GGUF=$ROOT/tests/fixtures/gguf
U4=(dtype=f16 trans_b=T format_b=u4 scaling_b=32)

all_ok() {
    [ "$(column status <"$1" | sort -u)" = ok ] || { grep -v ,ok, "$1" && false; }
}

on_a100() {
    GPUPORT_DEVICE=gpu "$ROOT/tests/stand-in/run" a100 "$@"
}

for_h100() {
    kgen --for "$ROOT/data/devices/h100.csv" "$@" 2>/dev/null
}

# each_tensor DTYPE [RUNNER]: the weights of the GGUF file are those that the gguf package reads.
each_tensor() {
    local format blocks values
    while IFS=, read -r format blocks values; do
        "${@:2}" "$BUILD/tests/quantised" gguf "$GGUF/weights.gguf" "$format" "$blocks" "$values" "$1"
    done < <(tail -n +2 "$GGUF/tensors.csv")
    [ "$(wc -l <"$GGUF/tensors.csv")" = 4 ]
}

# refuses MESSAGE WORD...
refuses() {
    run -2 "$SANITIZED/bin/kgen" --for "$ROOT/data/devices/h100.csv" m=1 n=8 k=96 "${@:2}"
    [ "${lines[-1]}" = "kgen: $1" ]
}

@test "ggml's blocks are read from a GGUF file as the gguf package reads them" {
    each_tensor f32
}

@test "every fp8 code has its value" {
    "$BUILD/tests/quantised" fp8
}

@test "gp_gemm refuses missing, short and unread scales by name" {
    ASAN_OPTIONS=detect_leaks=0 "$SANITIZED/tests/quantised" refusals
}

@test "a problem whose format makes no sense is refused by name" {
    refuses "k 96 is not a multiple of the group size, scaling_b 64" "${U4[@]}" scaling_b=64
    refuses "k 96 is not a multiple of 256, the block of format_b q4_k" trans_b=T format_b=q4_k
    refuses "format_b u4 needs scales: set scaling_b to a group size, such as 128" format_b=u4
    refuses "format_b q4_0 holds its own scales, and takes no scaling_b" format_b=q4_0 scaling_b=32
    refuses "the groups of format_b q8_0 run along k, so order row needs trans_b T" format_b=q8_0
    refuses "format_b q8_0 needs an even offset_b, ldb and stride_b, in bytes" format_b=q8_0 trans_b=T ldb=103
    refuses "ldb 47 is less than 48, the length of a row of B" "${U4[@]}" ldb=47
    refuses "zeros_b needs format_b u4 or u8, and a group size in scaling_b" "${U4[@]}" format_b=i8 zeros_b=1
    refuses "format_b bf16 does not go with dtype f16" dtype=f16 format_b=bf16
    refuses 'scaling_b "rows" is not none, tensor, channel or a group size' scaling_b=rows
    refuses "dtype e4m3 cannot give out_dtype e4m3; set it to f32, f16 or bf16" dtype=e4m3
    refuses "op syrk takes no fp8, format or scales" op=syrk format_b=f16
}

@test "random jobs in every format and portable family are right, without races or stray accesses" {
    simulated "$BUILD/tests/random-jobs" 1 11 1 any >jobs.csv
    simulated kbench --runs 0 --workers 1 --timeout 120 jobs.csv >results.csv
    all_ok results.csv
    [ "$(column format_b <results.csv | sort -u | wc -l)" -ge 10 ]
}

@test "family weights is right in every format, with early and late scaling" {
    on_a100 kbench --runs 0 --workers 1 "$ROOT/tests/fixtures/kgen/weights.csv" >results.csv
    all_ok results.csv
}

@test "family skinny is right folded and not, in place and through copies" {
    on_a100 "$BUILD/tests/random-jobs" 1 12 2 skinny >jobs.csv
    for jobs in "$ROOT/tests/fixtures/kgen/skinny.csv" jobs.csv; do
        on_a100 kbench --runs 0 --workers 1 "$jobs" >results.csv
        all_ok results.csv
    done
}

@test "a kernel that takes the wrong zero point, scale or nibble is wrong" {
    kgen m=2 n=5 k=64 "${U4[@]}" zeros_b=1 scaling_a=channel config='family=native m0=1 n0=1 k0=2' >right.cl
    sed 's/ & 15)/ \& 7)/' right.cl >1.cl
    sed 's/b_scales + offset_scales_b/& + 1/' right.cl >2.cl
    sed 's/codes.odd = pairs >> 4/codes.odd = pairs \& 15/' right.cl >3.cl
    sed 's/a_scales\[offset_scales_a/& + 1/' right.cl >4.cl
    GPUPORT_DEVICE=oclgrind run -1 --separate-stderr oclgrind kbench --runs 0 --workers 1 right.cl ./?.cl
    [ "$(column status <<<"$output" | xargs)" = "ok wrong wrong wrong wrong" ]
}

@test "an H100 unpacks in registers for few rows, and multiplies fp8 by wgmma" {
    for_h100 m=1 n=4096 k=4096 "${U4[@]}" | grep -F 'config: family=weights product=mma'
    for_h100 m=1 n=4096 k=4096 "${U4[@]}" scaling_b=128 | grep -F 'config: family=skinny'
    for_h100 m=128 n=4096 k=4096 "${U4[@]}" | grep -F 'config: family=weights product=wgmma'
    for_h100 m=512 n=4096 k=4096 trans_b=T dtype=e4m3 format_b=e5m2 out_dtype=f16 | grep -F 'k32.f32.e4m3.e5m2'
}

@test "a kernel prints the weights that it loads" {
    kgen --debug=loads m=1 n=1 k=32 trans_b=T format_b=q8_0 config='family=native m0=1 n0=1' >debug.cl
    kbench --quiet --runs 0 debug.cl 2>&1 >results.csv | grep -E 'B\[31\]\[0\] = -?[0-9]+\.0{6}$'
    all_ok results.csv
}

@test "trees keep formats apart" {
    cat >results.csv <<'END'
m,n,k,dtype,trans_b,format_b,scaling_b,config,time_ms,status
1,64,256,f16,T,,,family=native m0=1,1,ok
1,64,256,f16,T,u4,32,family=native m0=2,1,ok
END
    mlgo-train --quiet results.csv >trees.mlgo
    [ "$(mlgo-query trees.mlgo m=1 n=64 k=256 dtype=f16 trans_b=T | column config)" = "family=native m0=1" ]
    [ "$(mlgo-query trees.mlgo m=1 n=64 k=256 "${U4[@]}" | column config)" = "family=native m0=2" ]
    run -1 mlgo-query trees.mlgo m=1 n=64 k=256 dtype=f16 trans_b=T format_b=q4_0
}

@test "the examples of the manual run" {
    run_examples gpuport-quantised.7
}
