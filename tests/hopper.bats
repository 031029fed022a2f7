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

@test "the copy engine, producer warps, ping-pong and realignment give right results" {
    local jobs=$ROOT/tests/fixtures/kgen/hopper.csv
    run -0 --separate-stderr hopper kbench --quiet --runs 0 "$jobs"
    [ "$(grep -c ',ok,' <<<"$output")" = "$(($(wc -l <"$jobs") - 1))" ]
}

@test "a realigned copy is read, and only once it is complete" {
    spoil realign=both 's/= held\[i\];/= 0;/'
    [[ $output == *,wrong,* ]]
    spoil realign=both 's/return 32 - reached;/return 32;/'
    [[ $output == *,wrong,* ]]
}

@test "realignment leaves its counters at zero for the next call" {
    # The first group fails a call if the first counter already has all nine warps.
    local guard='s/const int group = .*/& if (!group \&\& ((__global uint *)scratch)[65472] >= 9) asm("trap;");/'
    spoil realign=both "$guard; s/if (is_last(/if (0 * is_last(/"
    [[ $output == *': trap'* ]]
    sed "$guard" sound.cl >guarded.cl
    hopper kbench --quiet --runs 0 guarded.cl
}

@test "the stand-in finds a turn that is never passed, and a stage that is freed early" {
    spoil pingpong=1 's/"bar.arrive %0, 256;"/""/'
    [[ $output == *'wait for each other'* ]]
    spoil '' 's/flags + before \* 16 + 8/flags + stage * 16 + 8/'
    [[ $output == *'a tile changed'* || $output == *'wait for each other'* ]]
}
