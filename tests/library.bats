#!/usr/bin/env bats
# The library through gpuport.h. The cases are in property/library.c.
# shellcheck disable=SC2030,SC2031 # each test has an environment of its own
load helpers

PLAIN='family=panels tile_m=8 tile_n=16 item_m=2 item_n=8'
export GPUPORT_SHIPPED=off

holds() {
    # The cases keep their buffers until they exit.
    ASAN_OPTIONS=detect_leaks=0 "$SANITIZED/tests/library" "$1"
}

# train SMALL LARGE: heuristics for this device with these winners.
train() {
    printf '%s\n' m,n,k,config,time_ms,status "255,2048,16,$1,1,ok" "128,128,128,$2,1,ok" |
        mlgo-train --quiet - architecture=cpu
}

# always CONFIG: heuristics that give it for every shape.
always() {
    echo "<header>,gemm-version,[1,2,1],ip-type,gpu,gpuport-version,1,</header>,<heuristics-table>," \
        "0,gpuport-config,[dtype=f32],</heuristics-table>,<heuristic,0>,l,0,gpuport-config,[$1],</heuristic>"
}

example() {
    # shellcheck disable=SC2046 # these are several words
    [ -x gemm ] || cc "$ROOT/data/examples/gemm.c" $(pkg-config --cflags --libs gpuport) -o gemm
    ./gemm "$@"
}

@test "gp_gemm is right, with NaN in C, empty sizes and a comma locale" {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
    LOCPATH=$PWD LC_ALL=de_DE.UTF-8 holds product
}

@test "with k = 0, an infinite alpha adds nothing" {
    holds empty-sum
}

@test "a complex beta of 1 leaves the finite part of an infinite element alone" {
    holds real-beta
}

@test "trsm overflows only where the reference BLAS does" {
    holds scaled-solve
}

@test "the trace does not change a kernel's text" {
    for job in 'm=192 n=192 k=192' 'op=trsm m=100 n=40' 'descriptor=ic8ih9oc8kh3'; do
        # shellcheck disable=SC2086 # these are several words
        cmp <(kgen $job) <(GPUPORT_LOG=trace kgen $job 2>/dev/null)
    done
}

@test "buffer sizes are checked exactly, and bad arguments are refused by name" {
    holds arguments
}

@test "a call waits for its events, and does not block" {
    holds events
}

@test "threads, queues and contexts share the library, in order or not" {
    holds threads
}

@test "several queues may run one kernel on ever larger products" {
    POCL_MAX_PTHREAD_COUNT=8 holds widening
}

@test "loading trees takes effect at once, and a failed load keeps the old ones" {
    holds reload
}

@test "a tagged B is packed once" {
    holds tags
}

# These two run without ASan, which holds freed memory back.
@test "a tag does not serve the weights of a released buffer" {
    "$BUILD/tests/library" reused-handles
}

@test "released queues do not keep their scratch memory" {
    "$BUILD/tests/library" released-queues
}

@test "gp_release lets go of a context, as does the end of its last queue" {
    holds release
}

@test "each shape runs its own winner, and a new file needs no rebuild" {
    mkdir trees
    export GPUPORT_HEURISTICS=trees
    train "$PLAIN" "$PLAIN band=2" >trees/mine.mlgo
    run -0 example 255 2048 16
    [ "${lines[0]}" = "config: $PLAIN" ]
    [[ ${lines[1]} == "from: trees/mine.mlgo:"*", measured on this shape" ]]
    [ "$(example 128 128 128 | head -n 1)" = "config: $PLAIN band=2" ]
    train "$PLAIN band=3" "$PLAIN" >trees/mine.mlgo
    [ "$(example 255 2048 16 | head -n 1)" = "config: $PLAIN band=3" ]

    echo nonsense >trees/other.mlgo
    run -2 example 8 8 8
    [ "$output" = 'gemm: GPUPORT_HEURISTICS: trees/other.mlgo:1: expected "<header>", found "nonsense"' ]
}

@test "the shipped trees answer where the user's do not" {
    train "$PLAIN" "$PLAIN" | sed 's/dtype=f32/dtype=f64/' >f64.mlgo
    GPUPORT_SHIPPED='' run -0 mlgo-query --fall-back --explain f64.mlgo m=512 n=512 k=512
    [[ $output == *"no tree for "*"; so "*"/share/gpuport/heuristics/cpu.mlgo:"* ]]
}

@test "a second process compiles nothing, whatever its sizes; a damaged entry or a new driver compiles again" {
    always "$PLAIN" >f.mlgo
    export GPUPORT_HEURISTICS=f.mlgo GPUPORT_CACHE=$PWD/cache GPUPORT_LOG=trace
    built() { example 128 128 128 2>&1 | sed -n 's/^build: //p; s/^product: //p' | xargs; }
    [ "$(built)" = 'compiling right' ]
    [ "$(stat -c %a cache cache/*)" = $'700\n600' ]
    # PoCL has a cache of its own, which must not be what helps.
    [ "$(POCL_KERNEL_CACHE=0 POCL_CACHE_DIR=$PWD/pocl built)" = 'from the cache right' ]

    [ "$(example 320 320 320 2>&1 | grep ^build:)" = 'build: from the cache' ]
    [ "$(unset GPUPORT_LOG && example 192 192 192 >/dev/null && find cache -type f | wc -l)" = 1 ]

    printf x | dd of="$(echo cache/*)" bs=1 seek=99 conv=notrunc status=none
    [ "$(built)" = 'compiling right' ]
    [ "$(built)" = 'from the cache right' ]

    cc -shared -fPIC -o driver.so "$ROOT/tests/fixtures/new-driver.c"
    [ "$(LD_PRELOAD=$PWD/driver.so built)" = 'compiling right' ]
    [ "$(find cache -type f | wc -l)" = 2 ]
}

@test "a cache that is capped, open to others or out of reach is no error" {
    train "$PLAIN" "$PLAIN" >f.mlgo
    export GPUPORT_HEURISTICS=f.mlgo
    mkdir -m 777 open
    GPUPORT_CACHE=capped GPUPORT_CACHE_MB=0.001 example 128 128 128
    GPUPORT_CACHE=open example 128 128 128
    GPUPORT_CACHE=f.mlgo/cache example 128 128 128
    [ -z "$(find capped open -type f)" ]
}

@test "the trace gives kshapes the calls" {
    GPUPORT_LOG=trace holds threads 2>trace.log
    [ "$(kshapes trace.log | tail -n +2)" = 2,2,512,1,0,0,row,f32,200 ]
}

@test "the examples of the manual run" {
    for page in gpuport gp_gemm gp_gemm_explain gp_heuristics_load gp_release; do
        run_examples "$page.3"
    done
}

@test "every function of gpuport.h has a page and a public symbol" {
    sed -n '/^typedef/d; s/^[a-z][a-z_ ]*[ *]\(gp_[a-z_0-9]*\)(.*/\1/p' "$ROOT/lib/gpuport.h" >functions
    [ "$(wc -l <functions)" -ge 8 ]
    objdump -T "$BUILD/lib/libgpuport.so" >symbols
    while read -r name; do
        [ -e "$BUILD/share/man/man3/$name.3" ]
        [[ $name == *_make ]] || grep -q "GPUPORT_0 *$name\$" symbols
    done <functions
}
