#!/usr/bin/env bats
# Kernels for GPUs that are not here, run by the driver that stands in for them, and compiled by clang.

load helpers

DEVICES=$ROOT/data/devices
# The probes of each device run once. A test of a probe has a cache of its own.
export STANDIN_CACHE=$BATS_FILE_TMPDIR/cache

on() { "$ROOT/tests/stand-in/run" "$@"; }
print_for() { kgen --for "$DEVICES/$1.csv" "${@:2}" 2>/dev/null; }
statuses() { on "$1" kbench --quiet --runs 0 --workers 1 "${@:2}" | tee results.csv | column status | sort | uniq -c | xargs; }

# instruction DEVICE CONFIG DTYPE...: aligned with split-K, and odd with both transposed, in each type.
instruction() {
    local dtype zeros trans
    echo dtype,m,n,k,trans_a,trans_b,zero_a,zero_b,config >jobs.csv
    for dtype in "${@:3}"; do
        zeros=, trans=T
        case $dtype in qasymm8) zeros=120,7 ;; c*) trans=C ;; esac
        echo "$dtype,40,80,208,N,N,$zeros,$2 tile_m=32 tile_n=64 item_m=32 item_n=32 split=2"
        echo "$dtype,37,21,71,$trans,$trans,$zeros,$2 tile_m=32 tile_n=32 item_m=32 item_n=16"
    done >>jobs.csv
    [ "$(statuses "$1" jobs.csv)" = "$((2 * ($# - 2))) ok" ] || { cat results.csv && false; }
    head -n 2 jobs.csv >first.csv
    [ "$(STANDIN_FAULT=lanes statuses "$1" first.csv 2>/dev/null)" = "1 wrong" ]
}

@test "mma.sync is right in each type, and two exchanged lanes are caught" {
    instruction a100 'product=mma copy=async stages=3' f16 bf16 tf32 f64 qasymm8
    instruction h100 product=mma f64 f32 c32 c64
}

@test "so is MFMA" {
    instruction mi210 'product=mfma stages=1' f16 bf16 f32 f64 qasymm8 c32
    instruction mi300x product=mfma qasymm8
}

@test "so is WMMA" {
    instruction rx7900 product=wmma f16 bf16 qasymm8
    instruction rx9070 'product=wmma slices=2 staged=1' f16 bf16 qasymm8
}

@test "so is DPAS, from local memory and by block loads" {
    instruction arc-a770 product=dpas f16 bf16 qasymm8
    instruction arc-b580 'product=dpas swap=1' f16 qasymm8
    instruction arc-b580 'product=dpas copy=blocks' bf16 qasymm8
}

@test "routines and convolutions inherit the instructions" {
    printf '%s\n' op,m,n,k,descriptor syrk,,40,70, trsm,70,30,, conv,,,,mb1ic16oc24ih7kh3ph1 >jobs.csv
    [ "$(statuses mi300x jobs.csv)" = "3 ok" ]
    [ "$(grep -c product=mfma results.csv)" -eq 3 ]
}

@test "Mali's kernels have no local memory, and Adreno's have images and mad" {
    local job
    for job in 'm=999 n=999 k=999' 'm=40 n=500 k=99' 'm=1 n=999 k=999' 'op=trsm m=99 n=99' \
        'op=syrk n=99 k=99' descriptor=ic32ih14oc32kh3ph1 descriptor=g32ic32ih14oc32kh3ph1; do
        # shellcheck disable=SC2086 # a job is several words
        print_for mali-g710 $job >>mali.cl && print_for adreno-740 $job >>adreno.cl
    done
    run -1 grep -E '__local|barrier' mali.cl
    run -1 grep -F 'fma(' adreno.cl
    print_for adreno-740 m=4096 n=4096 k=4096 | grep read_imagef
    print_for mali-g710 --list m=256 n=256 k=256 >jobs.csv
    [ "$(column config <jobs.csv | cut -d' ' -f1 | sort -u | xargs)" = \
        'family=native family=reshaped family=reshaped-only-rhs' ]
    printf '%s\n' op,m,n,k gemm,37,45,50 trsm,70,9, >jobs.csv
    [ "$(statuses mali-g710 jobs.csv)" = "2 ok" ]
}

@test "half arithmetic runs only where it is allowed, and has a tolerance of its own" {
    local job=(m=21 n=20 k=300 dtype=f16)
    print_for adreno-740 "${job[@]}" config='family=native half=1' >plain.cl
    run -1 grep run_sums plain.cl
    print_for adreno-740 "${job[@]}" allow_half=1 >half.cl
    grep 'half4 run_sums' half.cl
    [ "$(statuses adreno-740 half.cl)" = "1 ok" ]
    sed 's/ allow_half=1//' half.cl >unasked.cl
    [ "$(statuses adreno-740 unasked.cl 2>/dev/null)" = "1 wrong" ]
}

@test "a device is recognised under its vendor's driver and under Mesa" {
    # described NAME UNITS ARCHITECTURE CORES
    described() {
        printf 'device,compute_units,group_size,local_bytes,global_bytes,buffer_bytes\n"%s",%s,256,32768,1073741824,268435456\n' \
            "$1" "$2" >device.csv
        [ "$(on device.csv kbench --describe | tee found.csv | column architecture)" = "$3" ]
        [ "$(column compute_units <found.csv)" = "$4" ]
    }
    described 'gfx90a:sramecc+:xnack-' 104 gfx90a 104
    described 'AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.54, 6.12.0)' 60 gfx1030 30
    grep -F '"AMD Radeon RX 6800 (radeonsi, navi21)"' found.csv
    described 'AMD Radeon Graphics (radeonsi, gfx1201, LLVM 20.1.2, DRM 3.63, 6.15)' 64 gfx1201 32
    described 'Intel(R) Arc(TM) A770 Graphics' 512 dg2 32
    described 'Mesa Intel(R) Arc(tm) B580 Graphics (BMG G21)' 20 bmg 20
    described 'Intel(R) Data Center GPU Max 1100' 448 pvc 56
    described 'Mali-G610 (Panfrost)' 4 g610 4
    described 'QUALCOMM Adreno(TM) 740' 6 adreno-740 6
    described FD740 6 adreno-740 6
    described 'Some GPU' 8 '' 8
    kgen --for found.csv m=512 n=512 k=512 dtype=f16 >unknown.cl
    run -1 grep -E 'asm|__builtin|intel_|amdgpu' unknown.cl
}

@test "a feature that fails to build, launch or verify costs one probe and a warning" {
    # lies DEVICE VARIABLE=VALUE FEATURE REASON REST
    lies() {
        STANDIN_CACHE=$PWD/$1$2 run -0 --separate-stderr env "$2" "$ROOT/tests/stand-in/run" "$1" kbench --describe
        # shellcheck disable=SC2154 # run sets it
        [[ $stderr == "kbench: warning: "*": $3 fails its probe, and is not used: $4"* || $stderr == stand-in*"$4"* ]]
        [ "$(column features <<<"$output")" = "$5" ]
        STANDIN_CACHE=$PWD/$1$2 GPUPORT_LOG=trace run -0 on "$1" kbench --describe
        [[ $output != *probe* && $output == *",$5" ]]
    }
    lies mi210 STANDIN_FAULT=lanes mfma 'the result is wrong' 'f64 f16'
    lies rx7900 STANDIN_FAULT=launch wmma clEnqueueNDRangeKernel 'f64 images f16'
    lies arc-b580 STANDIN_REFUSE=2d_block block-loads 'the compiler refuses' 'f64 images dpas f16'
    lies adreno-740 STANDIN_FAULT=images images clCreateImage 'f16 no-fma'
}

@test "a kernel that does not build gives way to a simpler one, and is tried once" {
    on mi300x kbench --describe
    GPUPORT_LOG=warning STANDIN_REFUSE=mfma run -0 --separate-stderr on mi300x "$BUILD/tests/fallback"
    [[ $output == family=tiles* && $output != *mfma* ]]
    [ "$(grep -c 'warning: the kernel of .*product=mfma.* does not build' <<<"$stderr")" -eq 1 ]
    STANDIN_REFUSE=__local run -0 on rx6800 "$BUILD/tests/fallback"
    [ "$output" = family=native ]
    STANDIN_REFUSE=ARGUMENTS run -2 on rx6800 "$BUILD/tests/fallback"
    [[ $output == *'the compiler refuses ARGUMENTS' ]]
}

@test "each kernel is asked for its own largest group" {
    GPUPORT_LOG=warning STANDIN_FAULT=small-groups run -0 on adreno-740 "$BUILD/tests/fallback"
    [[ $output == *'kernel pack has groups of 256 work-items, and the driver allows it 64'* ]]
}

@test "at 4096^3 MFMA's loop neither spills nor has bank conflicts, and by llvm-mca keeps the unit busy" {
    local target dtype config spills waves matrix
    for target in mi210:gfx90a mi300x:gfx942; do
        on "${target%:*}" kbench --describe
        for dtype in f16 f32 f64; do
            print_for "${target%:*}" m=4096 n=4096 k=4096 dtype=$dtype >gemm.cl
            read -r spills _ waves matrix < <("$ROOT/tests/targets/amd" "${target#*:}" gemm.cl)
            [ "$spills" -eq 0 ] && [ "$waves" -ge 2 ] && [ "$matrix" -gt 0 ] || false
            [ "$("$ROOT/tests/targets/busy" "${target#*:}" gemm.s)" -ge 80 ]
            config=$(sed -n 's/^ \* config: //; T; s/ \(split\|wave\)=[0-9]*//g; p' gemm.cl)
            STANDIN_BANKS=1 on "${target%:*}" kbench --runs 0 m=16 n=16 k=32 dtype=$dtype config="$config" 2>banks
            [ "$(sed -n 's/^stand-in: \([0-9]*\) bank conflicts in [1-9].*/\1/p' banks | sort -u)" = 0 ]
        done
    done
}

@test "the count of bank conflicts sees a tile that is not swizzled" {
    print_for mi210 m=16 n=16 k=32 dtype=f16 config='product=mfma tile_m=16 tile_n=16' |
        sed 's/ ^ ([^)]*)//' >plain.cl
    on mi210 kbench --describe
    STANDIN_BANKS=1 run -0 on mi210 kbench --runs 0 plain.cl
    [[ $output =~ stand-in:\ [1-9][0-9]*\ bank\ conflicts ]]
}

@test "the manual's examples run" {
    ln -s "$ROOT/data" "$ROOT/tests" .
    run_examples gpuport-targets.7
}
