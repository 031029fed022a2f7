#!/usr/bin/env bats
# Hopper's pipelines, on the stand-in. It has three compute units, so that groups take many tiles.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sed 's/,sm_90,132,/,sm_90,3,/' "$ROOT/data/devices/h100.csv" >small.csv
}

hopper() { STANDIN_CACHE=$BATS_FILE_TMPDIR "$ROOT/tests/stand-in/run" small.csv "$@"; }

# spoil KEYS SCRIPT: verifies a kernel with these keys, after sed has changed it.
spoil() {
    kgen --for small.csv dtype=f16 m=136 n=200 k=584 \
        config="product=wgmma copy=tma tile_k=64 item_m=64 item_n=64 stages=3 overlap=1 $1" >sound.cl
    sed "$2" sound.cl >spoilt.cl
    run -1 cmp -s sound.cl spoilt.cl
    run -1 hopper kbench --quiet --runs 0 spoilt.cl
}

@test "the copy engine, producer warps, ping-pong and merged groups give right results" {
    local jobs=$ROOT/tests/fixtures/kgen/hopper.csv
    run -0 --separate-stderr hopper kbench --quiet --runs 0 "$jobs"
    [ "$(grep -c ',ok,' <<<"$output")" = "$(($(wc -l <"$jobs") - 1))" ]
}

@test "merged groups keep one group's infinity from the others" {
    local job=(dtype=f16 layout=nhwc descriptor=g8mb1ic64ih6oc32kh3ph1)
    kgen --for small.csv "${job[@]}" \
        config='product=wgmma copy=async producers=4 item_m=64 tile_n=32 item_n=32 merge=8' >sound.cl
    # As if every sum had met such an infinity.
    sed 's/acc\[i\]\[j\] = 0;/acc[i][j] = as_float(-1);/' sound.cl >tainted.cl
    hopper kbench --quiet --runs 0 tainted.cl
    sed 's/if (has_nan)/if (0)/' tainted.cl >spoilt.cl
    run -1 hopper kbench --quiet --runs 0 spoilt.cl
}

@test "the stand-in finds a turn that is never passed, and a stage that is freed early" {
    spoil pingpong=1 's/"bar.arrive %0, 256;"/""/'
    [[ $output == *'wait for each other'* ]]
    spoil '' 's/flags + before \* 16 + 8/flags + stage * 16 + 8/'
    [[ $output == *'a tile changed'* || $output == *'wait for each other'* ]]
}
