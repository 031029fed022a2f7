#!/usr/bin/env bats
# The BLAS routines beside gemm. FULL=1 adds the other types and families.

load helpers

OPS=(gemm symm hemm syrk herk syr2k her2k trmm trsm trsm gemv symv hemv)
TILES='tile_m=16 tile_n=32 tile_k=8 split=3 general=1'
H100=$ROOT/data/devices/h100.csv

# verified COUNT ARGUMENTS...: kbench finds all COUNT jobs right.
verified() {
    kbench --quiet --runs 0 "${@:2}" >results.csv || { grep -v ',ok,' results.csv && false; }
    [ "$(column status <results.csv | grep -cx ok)" -eq "$1" ]
}

@test "every routine is right for random sides, triangles, layouts and sizes" {
    "$SANITIZED/tests/random-routines" 1 260 f32 "${OPS[@]}" >jobs.csv
    verified 260 jobs.csv config="$TILES"
    "$BUILD/tests/random-routines" 2 130 c32 "${OPS[@]}" >jobs.csv
    verified 130 jobs.csv config='family=panels tile_m=24 tile_n=8 tile_k=32 item_n=2 general=1'
}

@test "a deep rank update passes, though its diagonal is a sum of squares" {
    verified 1 op=syrk n=20 k=20000 beta=1 config="$TILES"
}

@test "every routine is right in every type and family" {
    [ -n "${FULL:-}" ] || skip 'FULL=1 runs this'
    for dtype in f64 c64; do
        "$BUILD/tests/random-routines" 3 130 "$dtype" "${OPS[@]}" >jobs.csv
        for config in "$TILES swap=1 edge=loop pack_a=along-k" 'family=native general=1' \
            'family=vector tile_m=16 tile_n=4 tile_k=8 slices=2 edge=switch general=1'; do
            verified 130 jobs.csv config="$config"
        done
    done
}

@test "gemv reads its operands in place, with negative increments and conjugation" {
    job=(op=gemv m=70 n=33 dtype=c32 order=col trans_a=C incx=-2 incy=-3 beta=1+2i)
    kgen "${job[@]}" config='family=vector tile_m=16 tile_n=1 tile_k=8 slices=2' >gemv.cl
    [ "$(grep -c '^ \* launch:' gemv.cl)" -eq 1 ]
    verified 1 gemv.cl
}

@test "symv and hemv read a triangle in place, before, across and after the diagonal" {
    {
        echo op,n,dtype,order,uplo,lda,incx,incy,beta,config
        for config in 'family=vector tile_m=8 tile_n=1 tile_k=16 item_m=4 item_n=1 slices=4 split=2' \
            'family=vector tile_m=1 tile_n=6 tile_k=8 item_m=1 item_n=2 swap=1' \
            'family=panels tile_m=8 tile_n=4 tile_k=8 item_m=2 item_n=2' \
            'family=panels tile_m=1 tile_n=8 tile_k=16 item_m=1 item_n=8 swap=1'; do
            printf "%s,$config mirror=1\n" symv,52,f32,row,lower,,,, symv,41,f64,col,lower,43,-2,3,2 \
                hemv,44,c32,row,upper,,,,1+2i hemv,37,c64,col,upper,,1,-1,
        done
    } >jobs.csv
    simulated kbench --quiet --runs 0 --timeout 120 jobs.csv >results.csv
    [ "$(column status <results.csv | grep -cx ok)" -eq 16 ]
}

@test "symv needs no scratch by default, and its kernel keeps to its own triangle" {
    for device in "$ROOT"/data/devices/*.csv; do
        kgen --for "$device" op=symv n=4096 >symv.cl
        run -1 grep packed_a symv.cl
    done
    kgen op=symv n=40 >symv.cl
    verified 1 symv.cl n=90
    run -2 kbench --quiet symv.cl uplo=upper
    [[ $output == *'the kernel was printed for another'* ]]
}

@test "a solve's search space has no splits, which it would ignore" {
    kgen --list --for "$H100" op=trsm m=900 n=700 >jobs.csv
    run -1 grep split= jobs.csv
}

@test "the functions keep to triangles, zeros and events, and refuse bad arguments" {
    "$BUILD/tests/routines"
}

@test "kbench finds a store outside the triangle" {
    kgen op=syrk n=20 k=9 beta=1 config='family=native m0=1 n0=1' |
        sed '/^void gemm/{n;s/$/ c_triangle = 0;/}' >syrk.cl
    run -1 kbench --quiet syrk.cl
    [[ $output == *',wrong,'*'wrote '* ]]
}

@test "all level-3 routines but the solve share one kernel" {
    for job in 'op=symm m=64 n=64 side=right' 'op=syr2k n=64 k=8 uplo=upper beta=1' \
        'op=trmm m=32 n=64 trans_a=T diag=unit order=col'; do
        # shellcheck disable=SC2086 # these are several words
        kgen --for "$H100" $job config='tile_m=32' | sed '1,/\*\//d' | cksum
    done >sums
    [ "$(sort -u sums | wc -l)" -eq 1 ]
}

@test "each routine has a kernel and a search space on each recorded device" {
    for device in "$ROOT"/data/devices/*.csv; do
        for op in symm herk syr2k trmm trsm gemv hemv; do
            "$SANITIZED/bin/kgen" --for "$device" op="$op" m=900 n=700 k=500 dtype=c32 >kernel.cl
            grep -q "job: op=$op " kernel.cl
        done
        [ "$(kgen --list --for "$device" op=trsm m=900 n=700 | wc -l)" -gt 20 ]
    done
}

# job WORDS...: the row as a kernel's header records it.
job() {
    kgen --for "$H100" "$@" 2>/dev/null | sed -n 's/^ \* job: //p'
}

@test "a row keeps only the arguments of its routine, in one spelling" {
    [ "$(job op=TRSM m=3 n=4 k=9 side=R uplo=U diag=U ldb=7 ldc=1 beta=2)" = \
        'op=trsm m=3 n=4 side=right uplo=upper diag=unit ldb=7' ]
    [ "$(job op=herk m=9 n=4 k=5 dtype=c32 trans_a=1 side=R)" = 'op=herk n=4 k=5 dtype=c32 trans_a=C' ]
    [ "$(job op=gemv m=3 n=4 trans_a=T incx=-2 diag=NON_UNIT)" = 'op=gemv m=3 n=4 trans_a=1 incx=-2' ]
}

# refused MESSAGE WORDS...
refused() {
    local status=0
    "$SANITIZED/bin/kgen" --for "$H100" "${@:2}" 2>message || status=$?
    [[ $status -eq 2 && $(cat message) == "kgen: $1"* ]]
}

@test "bad rows are refused by name" {
    refused 'k is missing; a syrk needs n and k' op=syrk n=4
    refused 'lda 3 is less than 4, the length of a row of A' op=symm m=3 n=4 side=right lda=3
    refused 'ldb 3 is less than 4, the length of a row of B' op=trmm m=3 n=4 ldb=3
    refused 'incx must not be 0' op=gemv m=3 n=4 incx=0
    refused 'op symm takes dtype f16, f32, f64, c32 or c64, not bf16' op=symm m=3 n=4 dtype=bf16
    refused 'op syrk does not conjugate' op=syrk n=3 k=4 dtype=c32 trans_a=C
    refused 'alpha must be real for op herk' op=herk n=3 k=4 dtype=c32 alpha=1+1i
    refused 'op gemv takes no epilogue' op=gemv m=3 n=4 epilogue=relu
    refused 'uplo ' op=symv n=4 uplo=full
    refused 'op trsm solves in a copy of B' op=trsm m=3 n=4 config=family=reshaped
}

@test "the trees pick a routine's own winner, in either order" {
    cat >results.csv <<'END'
op,m,n,side,config,status,time_ms,device
trsm,512,64,left,family=tiles tile_m=32,ok,1,NVIDIA H100 80GB HBM3
symm,512,64,left,family=tiles tile_m=16,ok,1,NVIDIA H100 80GB HBM3
END
    mlgo-train --quiet results.csv >trees.mlgo
    run -0 --separate-stderr mlgo-query --device-file "$H100" trees.mlgo op=trsm m=64 n=512 side=right order=col
    [ "$(column config <<<"$output")" = 'family=tiles tile_m=32' ]
    run -0 --separate-stderr mlgo-query --device-file "$H100" trees.mlgo op=symm m=512 n=64
    [ "$(column config <<<"$output")" = 'family=tiles tile_m=16' ]
}

@test "the manual's examples run" {
    export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig LD_LIBRARY_PATH=$BUILD/lib
    run_examples gpuport-routines.7
    run_examples gp_blas.3
}
