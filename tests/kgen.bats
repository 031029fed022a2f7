#!/usr/bin/env bats
# What kgen prints, for recorded devices. Nothing here runs a kernel; schedules.bats does.

load helpers

DEVICES=$ROOT/data/devices

# on DEVICE ARGUMENT...: kgen for a recorded device, without its remark.
on() {
    kgen --for "$DEVICES/$1.csv" "${@:2}" 2>/dev/null
}

# refuses MESSAGE ARGUMENT...
refuses() {
    run -2 --separate-stderr "$SANITIZED/bin/kgen" --for "$DEVICES/mi210.csv" "${@:2}"
    [ "$output" = "" ]
    # shellcheck disable=SC2154 # run sets it
    [ "$stderr" = "kgen: $1" ]
}

@test "a tile that the vector width does not divide is refused" {
    run -2 kgen m=8 n=8 k=8 config='tile_m=18 vector=4'
    [ "$output" = "kgen: tile_m 18 is not a multiple of vector 4" ]
}

@test "a malformed config gets one message and no output" {
    local job=(m=8 n=8 k=8)
    refuses "config has no key 'tile'; kgen --keys lists them" "${job[@]}" config='tile=8'
    refuses "config word 'fast' is not of the form key=value" "${job[@]}" config=fast
    refuses "config gives split twice" "${job[@]}" config='split=2 split=3'
    refuses "family panels has no key stages" "${job[@]}" config='family=panels stages=3'
    refuses "slices 3 is not a power of two" "${job[@]}" config='slices=3'
    refuses "copy tma needs product wgmma" "${job[@]}" config='copy=tma'
    refuses "item_m 32 by item_n 32 is more than registers hold" "${job[@]}" config='item_m=32 item_n=32'
    refuses "config is longer than the limit of 1023 bytes" "${job[@]}" config="$(printf 'x%.0s' {1..2000})"
}

@test "misuse and bad rows get one message and no output" {
    printf 'm,n,k\n8,8,8\n8,eight,8\n' >bad.csv
    printf 'm,n,k\n8,8,8\n9,9,9\n' >two.csv
    refuses "absent.csv: No such file or directory" absent.csv
    refuses "a kernel is printed for one job, and the input has 2; see --list" two.csv
    refuses "--debug-block and --debug-thread choose who prints; add --debug=loads,stores" \
        --debug-block 0,0,0 m=8 n=8 k=8
    run -2 --separate-stderr kgen --list bad.csv
    [ "$output" = "" ]
    [[ $stderr == "kgen: bad.csv:3: n "*eight* ]]
    run -2 kgen --fast m=8 n=8 k=8
    [[ $output == *--fast* ]]
    mkdir none
    OCL_ICD_VENDORS=$PWD/none run -2 kgen m=8 n=8 k=8
    [[ $output == "kgen: no OpenCL "* && ${#lines[@]} = 1 ]]
}

@test "a config beyond the device is refused by name" {
    local job=(m=64 n=64 k=64)
    refuses "a group of 1024 work-items is more than the device's 256" "${job[@]}" config='item_m=2 item_n=2'
    refuses "this product or copy needs NVIDIA's PTX, which the device lacks" "${job[@]}" dtype=f16 config=product=mma
    refuses "product wgmma does not multiply f32" "${job[@]}" config=product=wgmma
    run -2 kgen --for "$DEVICES/mali-g710.csv" "${job[@]}" dtype=f64
    [ "$output" = "kgen: dtype f64 needs doubles, which the device lacks" ]
}

@test "set does not go with beta, and each narrowed update needs its scalars" {
    refuses "update set does not read C, so it cannot go with beta" --update=set,beta m=8 n=8 k=8
    refuses "update set does not read C, so it needs beta 0" --update=set m=8 n=8 k=8 beta=2
    refuses "update sum adds to C as it is, so it needs beta 1" --update=sum m=8 n=8 k=8 beta=2
    refuses "update no-alpha needs alpha 1" --update=no-alpha m=8 n=8 k=8 alpha=2
}

@test "each choice of the update shows in the kernel" {
    update() { on mi210 m=64 n=64 k=8 "${@:2}" config="family=tiles $1" | sed '1,/define INLINE/d'; }
    update '' | grep -F '*(__global float4 *)(c + ' | grep -F 'alpha * '
    update '' --update=no-alpha >plain.cl
    run -1 grep alpha plain.cl
    update 'preload=0' --update=sum >sum.cl
    grep -F '*(__global const float4 *)(c + ' sum.cl
    run -1 grep beta sum.cl
    update 'store=1' >scalar.cl
    run -1 grep -F 'float4 *)(c + ' scalar.cl
    update 'store=4' n=63 >halves.cl
    grep vstore4 halves.cl
    grep vstore2 halves.cl
    update 'edge=switch' | grep 'case 4:'
    update 'edge=loop' | grep 'j < columns_inside'
    update 'tail=rows' | grep row_first
    update 'keep=1' | grep 'kept\[.* = '
    update 'inlined=0' beta=2 | grep -c 'void update_\(from\|to\)_global' | grep -x 2
    update 'inlined=0 staged=1' | grep 'void update_to_local(__local float'
}

@test "sizes are arguments, so shapes of one variant get the same code" {
    on h100 m=512 n=64 k=128 config=split=2 | grep -v ' \* \(job\|config\)' >one.cl
    on h100 m=77 n=4096 k=4 batch=9 alpha=3 config='split=7 band=2' | grep -v ' \* \(job\|config\)' >two.cl
    cmp one.cl two.cl
}

@test "a comma locale changes no byte" {
    mkdir locales
    localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8
    LC_ALL=C on h100 m=8 n=8 k=8 alpha=0.5 epilogue=gelu >plain.cl
    LOCPATH=$PWD/locales LC_ALL=de_DE.UTF-8 on h100 m=8 n=8 k=8 alpha=0.5 epilogue=gelu >comma.cl
    cmp plain.cl comma.cl
    grep -F 'alpha=0.5' plain.cl
}

@test "more than 2^31 elements get 64-bit indexes" {
    on h100 m=46341 n=46341 k=16 >wide.cl
    grep -F 'long m, long n, long k' wide.cl
    run -1 grep -F 'const int index' wide.cl
    on h100 m=2048 n=2048 k=2048 | grep -F 'int m, int n, int k'
}

@test "scratch is bounded: packing too much is refused, and no default needs it" {
    run -2 kgen --for "$DEVICES/mali-g710.csv" m=400 n=400 k=1100000 config=pack_b=along-k
    [ "$output" = "kgen: packing needs 1760000000 bytes of scratch, past the limit of 536870912" ]
    on mali-g710 m=400 n=400 k=1100000 >default.cl
    run -1 grep 'launch: pack' default.cl
}

@test "the trace shows the source after each pass" {
    GPUPORT_LOG=trace kgen --for "$DEVICES/mi210.csv" m=64 n=64 k=64 config=family=tiles >gemm.cl 2>passes.log
    [ "$(sed -n 's/^=== After //p' passes.log | xargs)" = "unroll simplify hoist share tidy" ]
    after() { awk -v pass="$1" '/^=== After/ { is_in = $3 == pass } is_in' passes.log; }
    count() { after "$1" | grep -cE "$2" || true; }
    # Loops of one round are gone, with 0 in the place of their variable; then so is that 0.
    [ "$(count unroll '(i|j) < 1;')" = 0 ]
    [ "$(count unroll '\+ 0 \*')" -gt 0 ]
    [ "$(count simplify '\+ 0 \*')" = 0 ]
    # A work-item's line is always within the tile, as the range of `thread` shows.
    [ "$(count unroll 'if \(thread / [0-9]+ .* < [0-9]+\)')" -gt 0 ]
    [ "$(count simplify 'if \(thread / [0-9]+ .*< [0-9]+\)')" = 0 ]
    in_loop() { after "$1" | sed -n '/for (int step/,/^    }/p' | grep -c 'thread [/%]' || true; }
    [ "$(in_loop simplify)" -gt 0 ]
    [ "$(in_loop hoist)" = 0 ]
    [ "$(count hoist 'thread / 16\b')" -gt 1 ]
    [ "$(count share 'thread / 16\b')" = 1 ]
    [ "$(count share 'const int [ab]_tile_offset_1 = [ab]_tile_offset;')" -gt 0 ]
    [ "$(count tidy 'const int [ab]_tile_offset_1 = [ab]_tile_offset;')" = 0 ]
}

@test "passes keep the value of random expressions, and an assertion names its place" {
    run -0 "$SANITIZED/tests/expressions" 1 1500
    [[ $output =~ ^assertion\ out-\>depth\ \>\ 0\ failed\ at\ lib/ir/source.c:[0-9]+$ ]]
}

@test "without --debug a kernel has no trace of it" {
    on h100 m=64 n=64 k=64 >plain.cl
    run -1 grep -E 'print|owner|shown' plain.cl
}

@test "the default and the listed jobs respect each device's limits" {
    printf 'm,n,k,trans_b\n4096,4096,4096,0\n1,3000,777,1\n35,701,2048,0\n' >shapes.csv
    for device in mi210 rx6800 arc-a770 mali-g710; do
        read -r most_group most_local < <(paste <(column group_size <"$DEVICES/$device.csv") \
            <(column local_bytes <"$DEVICES/$device.csv"))
        on "$device" --list shapes.csv >jobs.csv
        [ "$(wc -l <jobs.csv)" -gt 500 ]
        run -1 grep -E 'product=(wg)?mma|copy=|registers=' jobs.csv
        { sed '1d; s/$/,/' shapes.csv; awk 'NR % 97 == 2' jobs.csv; } |
            while IFS=, read -r m n k trans_b config; do
                on "$device" m="$m" n="$n" k="$k" trans_b="$trans_b" config="$config"
            done >all.cl
        run -1 grep -E 'asm|shfl' all.cl
        [ "$(sed -n 's/^ \* launch: .*, //p' all.cl | sort -n | tail -n 1)" -le "$most_group" ]
        [ "$(sed -n '1s/.*/0/p; s/.*uint4 memory\[\([0-9]*\)\].*/\1/p' all.cl | sort -n | tail -n 1)" -le $((most_local / 16)) ]
    done
}

@test "a list keeps the columns of its input, and can be narrowed to families" {
    printf 'layer,m,n,k\n=first,64,64,64\n' | on mali-g710 --list --family native,reshaped >jobs.csv
    [ "$(head -n 1 jobs.csv)" = layer,m,n,k,config ]
    [ "$(cut -d, -f1 jobs.csv | sed 1d | sort -u)" = "'=first" ]
    [ "$(column config <jobs.csv | cut -d' ' -f1 | sort -u | xargs)" = "family=native family=reshaped" ]
    [ "$(sort jobs.csv | uniq -d)" = "" ]
}

@test "the default kernels compile for gfx90a and gfx1030 without spills" {
    local libraries
    libraries=$(device_libraries)
    for target in mi210:gfx90a rx6800:gfx1030; do
        for job in 'm=4096 n=4096 k=4096' 'm=4096 n=4096 k=4096 dtype=f16 trans_b=1' \
            'm=2000 n=2000 k=2000 dtype=f64 beta=1' 'm=35 n=701 k=2048' 'm=7680 n=1 k=2560'; do
            # shellcheck disable=SC2086 # a job is several words
            on "${target%:*}" $job >gemm.cl
            clang-19 -x cl -cl-std=CL1.2 --target=amdgcn-amd-amdhsa -mcpu="${target#*:}" -mcode-object-version=4 \
                --rocm-device-lib-path="$libraries" -O3 -S -o gemm.s gemm.cl
            grep -q 'vgpr_spill_count: *0' gemm.s
            run -1 grep -E '(gpr_spill_count|private_segment_fixed_size): *[1-9]' gemm.s
        done
    done
}

@test "each type has its tensor-core instruction, and falls back as features are switched off" {
    local job=(m=4096 n=4096 k=4096)
    on h100 "${job[@]}" dtype=f16 | grep cp.async.bulk.tensor
    on h100 "${job[@]}" dtype=bf16 | grep 'wgmma.mma_async.*bf16'
    on h100 "${job[@]}" dtype=tf32 | grep 'wgmma.mma_async.*tf32'
    on h100 "${job[@]}" dtype=f64 | grep 'mma.sync.*f64'
    on h100 "${job[@]}" dtype=qasymm8 | grep 'mma.sync.*u8'
    on h100 "${job[@]}" >f32.cl
    run -1 grep tf32 f32.cl
    GPUPORT_DISABLE=tma on h100 "${job[@]}" dtype=f16 >wgmma.cl
    grep wgmma.mma_async wgmma.cl
    run -1 grep cp.async.bulk wgmma.cl
    GPUPORT_DISABLE=wgmma on h100 "${job[@]}" dtype=f16 | grep 'mma.sync.*f16'
    GPUPORT_DISABLE=ptx,large-local on h100 "${job[@]}" dtype=f16 >portable.cl
    run -1 grep asm portable.cl
    [ "$(sed -n 's/.*uint4 memory\[\([0-9]*\)\].*/\1/p' portable.cl)" -le 3072 ]
}

@test "kernels with inline PTX are valid OpenCL C for NVIDIA" {
    for config in product=mma 'product=mma copy=async slices=2 staged=1 split=2' \
        'product=wgmma copy=async stages=3 overlap=1' 'product=wgmma copy=tma staged=1 split=2'; do
        for dtype in f16 tf32; do
            on h100 m=99 n=200 k=300 dtype=$dtype beta=1 epilogue=bias+gelu config="$config" |
                clang-19 -x cl -cl-std=CL1.2 --target=nvptx64-nvidia-nvcl -Dasm=__asm__ -Werror -fsyntax-only -
        done
    done
}

@test "the manual names every key of a config" {
    for key in $(kgen --keys | grep -o '^[a-z_0-9]*'); do
        grep -F "*$key*" "$ROOT/man/gpuport-config.5.scd"
    done
}

@test "the examples of the manual run" {
    for page in kgen.1 gpuport-config.5 gpuport-device.5 gpuport-tables.5 gpuport-internals.7; do
        run_examples $page
    done
}

@test "an f64 matrix instruction never follows itself around a loop, which ptxas gets wrong" {
    buffers() {
        kgen --for "$DEVICES/h100.csv" m=64 n=64 k=64 "dtype=$1" \
            config="product=mma copy=async overlap=1 item_m=16 item_n=$2" |
            sed -n 's/^ *[a-z0-9]* a_part\[\([0-9]\)\].*;$/\1/p' | head -n 1
    }
    for dtype in f32 f64 c32 c64; do
        [ "$(buffers "$dtype" 8)" = 1 ]
        [ "$(buffers "$dtype" 16)" = 2 ]
    done
}

@test "on Hopper the rules give f32 and complex types the f64 tensor cores, and windows producers" {
    pick() { GPUPORT_SHIPPED=off kgen --for "$DEVICES/h100.csv" "$@" | sed -n 's/^ \* config: //p'; }
    for dtype in f32 c32 c64; do
        [[ $(pick m=3000 n=2000 k=1000 "dtype=$dtype") == *product=mma* ]]
    done
    [[ $(pick dtype=bf16 m=8 n=8192 k=4096 trans_b=T) == *swap=1* ]]
    [[ $(pick dtype=f16 layout=nhwc descriptor=mb8ic256ih28oc256kh3ph1) == *producers=4* ]]
}

@test "the rules merge narrow groups, take turns at a short k, and keep a few columns together" {
    pick() { GPUPORT_SHIPPED=off kgen --for "$DEVICES/h100.csv" dtype=f16 "$@" | sed -n 's/^ \* config: //p'; }
    [[ $(pick layout=nhwc descriptor=g32mb8ic128ih28oc128kh3ph1) == *merge=* ]]
    [[ $(pick layout=nhwc descriptor=g2mb8ic256ih28oc256kh3ph1) != *merge=* ]]
    [[ $(pick m=6000 n=5000 k=192) == *pingpong=1* ]]
    [[ $(pick m=9000 n=384 k=4096) == *band=1* ]]
}

@test "a wait of a pipeline that runs out fails the launch" {
    run -0 kgen --for "$DEVICES/h100.csv" dtype=f16 m=512 n=512 k=512 \
        config='product=wgmma copy=tma item_m=64 item_n=64'
    [[ $(sed -n '/void await/,/^}/p' <<<"$output") == *'"trap;"'*'while (!is_open);'* ]]
}

@test "the copy engine reads both factors of a rank-k update from their one copy" {
    run -0 on h100 op=syrk dtype=f16 n=512 k=512 config='product=wgmma copy=tma item_m=64 item_n=64'
    [[ $output == *'make_map(maps + 0, '*'(scratch + (a_is_b ? packed_b_at : packed_a_at))'* ]]
}

@test "family skinny serves few rows, and says what it takes for granted" {
    local layer=(dtype=bf16 n=8192 k=4096 trans_b=T)
    on h100 m=1 "${layer[@]}" >one.cl
    grep 'config: family=skinny .*tile_n=2 ' one.cl
    grep -Fx ' * needs: (batch > 1) + (m > 2) == 0' one.cl
    grep -Fx ' * needs: k % 512 == 0' one.cl
    on h100 m=7 "${layer[@]}" | grep 'config: family=skinny .*tile_n=8 '
    on h100 m=12 "${layer[@]}" format_b=u4 scaling_b=128 | grep 'config: family=skinny .*tile_n=16 '
    on h100 m=12 "${layer[@]}" | grep 'config: family=tiles'
    # The weights would have to be transposed first.
    on h100 m=12 "${layer[@]}" trans_b=N | grep 'config: family=tiles'
    refuses "tile_n 4 is neither 2 nor a multiple of 8" m=8 n=8 k=8 config='family=skinny tile_n=4'
    refuses "tile_m 24 is not a multiple of the product's height 16" m=8 n=8 k=8 \
        config='family=skinny tile_m=24'
}
