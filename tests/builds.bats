#!/usr/bin/env bats
# Not waiting for builds: GPUPORT_BUILD=background, kcache and published caches.
# shellcheck disable=SC2030,SC2031 # each test has an environment of its own

load helpers

# Trees that give every shape one small config, which is quick to build.
setup_file() {
    export GPUPORT_HEURISTICS=$BATS_FILE_TMPDIR/small.mlgo
    echo "<header>,gemm-version,[1,2,1],ip-type,gpu,gpuport-version,1,</header>,<heuristics-table>," \
        "0,gpuport-config,[dtype=f32],</heuristics-table>,<heuristic,0>,l,0,gpuport-config," \
        "[family=native m0=2 n0=2 k0=2],</heuristic>" >"$GPUPORT_HEURISTICS"
}

@test "in the background, a built kernel stands in until the chosen one is there" {
    GPUPORT_BUILD=background GPUPORT_LOG=trace "$BUILD/tests/background" lengths 2>trace.log
    sed '/^gpuport call: m=40 /q' trace.log | grep -E '^(waiting|gpuport call)' >lengths.log
    [ "$(wc -l <lengths.log)" -eq 27 ]
    [ "$(grep -n '^waiting' lengths.log)" = '1:waiting for a kernel' ]
    grep -q 'stands in' trace.log
    [ "$(sed -n '/^prepared/,$p' trace.log | grep -c 'stands in')" -eq 0 ]
}

@test "by default nothing stands in" {
    GPUPORT_LOG=trace "$BUILD/tests/background" exits 2>trace.log
    run -1 grep 'stands in' trace.log
}

@test "exit, fork and gp_release are safe during a build" {
    # The cache has the stand-in, so the compiler's first work is in the background.
    GPUPORT_BUILD=background "$BUILD/tests/background" exits
    salt=0
    for case in exits forks releases; do
        sed "s/k0=2/k0=$((salt += 4)) keep=1/" "$GPUPORT_HEURISTICS" >other.mlgo
        GPUPORT_BUILD=background GPUPORT_HEURISTICS=other.mlgo GPUPORT_KERNELS=$XDG_CACHE_HOME/gpuport \
            GPUPORT_CACHE=off POCL_CACHE_DIR=$PWD/pocl timeout 120 "$BUILD/tests/background" $case
    done
}

@test "kcache fills a cache that others can read, and then nothing is compiled" {
    (echo m,n,k && seq -f %g,24,16 2 40) >shapes.csv
    GPUPORT_CACHE=published run -0 kcache shapes.csv
    [ "${lines[1]}" = 'kcache: 39 problems, 1 kernel' ]
    builds() { GPUPORT_CACHE=off GPUPORT_LOG=trace "$BUILD/tests/background" exits 2>&1 | grep '^build:'; }
    export GPUPORT_KERNELS=published
    [ "$(builds)" = 'build: from the cache' ]
    chmod g+w published
    [ "$(builds)" = 'build: compiling' ]
}

@test "kcache names a bad row, a job that does not fit, and the lack of a cache" {
    printf 'm,n,k,config\n8,8,8,product=mma\n8,8,x,\n' >bad.csv
    run -2 kcache bad.csv
    [[ $output == 'kcache: bad.csv:3: k '* ]]
    run -1 kcache <(head -n 2 bad.csv)
    [[ ${lines[1]} == 'kcache: /dev/fd/'*':2: '* ]]
    GPUPORT_CACHE=off run -2 kcache m=8 n=8 k=8
    [[ $output == 'kcache: there is no cache to write to;'* ]]
}

@test "a night publishes kernels with its trees" {
    printf 'm,n,k\n40,24,16\n' >shapes.csv
    make -s -f "$ROOT/pipelines/nightly.mk" SHAPES=shapes.csv CANDIDATE="$GPUPORT_HEURISTICS" KERNELS=kernels
    [ "$(stat -c %a kernels kernels/* | xargs)" = '755 644' ]
    GPUPORT_HEURISTICS=heuristics GPUPORT_KERNELS=kernels GPUPORT_CACHE=off GPUPORT_LOG=trace \
        "$BUILD/tests/background" exits 2>&1 | grep -x 'build: from the cache'
}

@test "the manual's examples run" {
    run_examples kcache.1
}
