#!/usr/bin/env bats
# The sources of hip/faults give their right results on waves of 64 lanes, with the HIP in
# $ROCM_PATH or else the installed one. Those about build files are in the suites of port-build.

load ../helpers
load ../hipify
load ../meaning

FAULTS=$REFERENCE/hip/faults

# port NAME [TEXT]: ports that fault with the text after it, and leaves "LINE KIND" in $warnings.
port() {
    cat "$FAULTS/$1.cu" "$FIXTURES/meaning/check.h" - <<<"${2:-}" >a.cu
    hipify --quiet-warnings --hip-version "$(hip_version)" --o-warnings places.csv \
        --compat-dir compat a.cu -o a.hip
    warnings=$(awk -F, 'NR > 1 { print $2, $4 }' places.csv)
}

# passes NAME [STATEMENTS]: they are the body of main, with `n` and `f` in managed memory.
passes() {
    port "$1" "${2:+int main() { int *n = managed<int>(256); float *f = managed<float>(256); $2; \}}"
    hipsim sh -c 'hipcc -w -std=c++17 a.hip -o a && ./a'
}

for_gpu() {
    clang-19 -x hip --offload-arch=gfx90a --cuda-device-only -S -o - -O2 -w -std=c++17 \
        --rocm-path="${ROCM_PATH:-/usr}" ${ROCM_PATH:+-isystem "$ROCM_PATH/include"} \
        --rocm-device-lib-path="$(device_libraries)" a.hip
}

needs_header() {
    [ -e "${ROCM_PATH:-/usr}/include/$1" ] || skip "no $1; see gpuport-headers(1)"
}

wait='cudaDeviceSynchronize();'

@test "typedef-max" {
    [ "$(passes typedef-max)" = 0.75 ]
}

@test "bit-count-sign" {
    passes bit-count-sign "probe<<<1, 1>>>(n); $wait EXPECT(*n == 3)"
}

@test "integer-average" {
    passes integer-average "probe<<<1, 1>>>(n); $wait EXPECT(*n == 51)"
}

@test "unfused-product" {
    passes unfused-product "f[0] = f[1] = 4097, f[2] = -16785408; residual<<<1, 1>>>(f + 3, f); $wait EXPECT(f[3] == 0)"
    [ "$(for_gpu | grep -c 'v_fma')" = 0 ]
}

@test "cub-warp-width" {
    needs_header hipcub/hipcub.hpp
    passes cub-warp-width "for (int i = 0; i < 128; i++) n[i] = i / 32; row_sums<<<1, 128>>>(n, n + 128); $wait
        for (int i = 0; i < 4; i++) EXPECT(n[128 + i] == 32 * i)"
    runs_ported cub.cu gfx90a
}

@test "small-block" {
    [ "$(passes small-block)" = 136 ]
}

@test "cc-major" {
    passes cc-major "go(f); $wait EXPECT(*f == 1)"
}

@test "lane-lock" {
    run -1 passes lane-lock "append<<<1, 64>>>(n, n + 1, n + 2); $wait"
    [[ $output == *": deadlock: "* ]]
    grep -q '^a.cu,4,a lock among lanes,limit' places.csv
}

@test "half2-members" {
    passes half2-members "probe<<<1, 1>>>(n); $wait EXPECT(*n == 35)"
}

@test "warp-size-attribute" {
    passes warp-size-attribute "mark_four_rows(n); $wait EXPECT(n[3] == 1 && n[4] == 0)"
}

@test "device-pointer-sum" {
    passes device-pointer-sum "n[0] = n[1] = 7; clear_tail((CUdeviceptr)n, 4, 4); $wait EXPECT(n[0] == 7 && n[1] == 0)"
}

@test "labeled-partition" {
    passes labeled-partition "for (int i = 0; i < 64; i++) n[i] = i % 3, n[64 + i] = 1; bin_sums<<<1, 64>>>(n, n + 64, n + 128); $wait
        EXPECT(n[128] == 22 && n[129] == 21 && n[130] == 21)"
}

@test "shared-constructor" {
    passes shared-constructor "count<<<1, 32>>>(n); $wait EXPECT(*n == 7)"
}

@test "dependent-typename" {
    passes dependent-typename "go(n); $wait EXPECT(*n == 1)"
}

@test "solver-fill-mode" {
    needs_header hipsolver/hipsolver.h
    port solver-fill-mode
    grep -q 'hipsolverFillMode_t side' a.hip
    for_gpu >/dev/null
}

@test "resident-blocks" {
    port resident-blocks
    [ "$(for_gpu | sed -n 's/.*vgpr_spill_count: *//p')" = 0 ]
}

@test "float-atomic, big-shared, texture-mi300 and amd-asm-called-ptx" {
    port float-atomic
    [ "$warnings" = '1 speed' ]
    grep -q -- -munsafe-fp-atomics places.csv
    port big-shared
    [ "$warnings" = $'3 limit\n4 limit' ]
    port texture-mi300
    [ "$warnings" = '1 limit' ]
    port amd-asm-called-ptx
    [ "$warnings" = '' ]
}
