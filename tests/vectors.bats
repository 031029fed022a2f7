#!/usr/bin/env bats
# The streaming ops: level 1, the rest of level 2, and copies. FULL=1 tests all types.

load helpers

# all_ok COUNT: the results on standard input.
all_ok() {
    tee results.csv | column status | sort | uniq -c >counts
    [ "$(xargs <counts)" = "$1 ok" ] || { grep -v ,ok, results.csv && false; }
}

@test "every op is right in random layouts" {
    for dtype in f32 ${FULL:+f16 f64 c32 c64}; do
        "$BUILD/tests/random-streams" 1 4 "$dtype" >jobs.csv
        kbench --runs 0 jobs.csv | all_ok $(($(wc -l <jobs.csv) - 1))
    done
}

@test "complex and half kernels for a GPU are right, and free of races" {
    cat >jobs.csv <<'END'
op,dtype,m,n,k,uplo,trans_a,incx,order
hbmv,c32,,40,30,upper,,-2,
tpsv,c32,,70,,,C,,
gerc,c32,3,40,,,,-1,col
nrm2,f16,,5000,,,,,
axpy,f32,,1100,,,,,
END
    simulated kbench --timeout 60 --runs 0 --workers 1 jobs.csv | all_ok 5
}

@test "level 3 is right in f16" {
    printf '%s\n' op,m,n,k,diag,beta syr2k,,40,33,,1 syrk,,40,33,,0.3 symm,20,30,,,0 trmm,20,30,,unit, |
        kbench --runs 0 - dtype=f16 config='family=native m0=2 n0=2 k0=2 general=1' | all_ok 4
}

@test "kbench finds a dropped element, and a write beside the triangle" {
    kgen op=dot n=5000 | sed 's/position < length/position < length - 1/' >dot.cl
    run -1 kbench dot.cl
    [[ $output == *",wrong,"*"index 0 of A's buffer is "*"with integers"* ]]
    kgen op=syr n=9 | sed 's/position - after)/position - after - 1)/' >syr.cl
    run -1 kbench syr.cl
    [[ $output == *"outside the result, at index 1 of A's buffer"* ]]
}

@test "nrm2 neither overflows nor underflows" {
    "$BUILD/tests/vectors" norms
}

@test "a reduction repeats exactly" {
    "$BUILD/tests/vectors" repeats
}

@test "a batch may go by offsets, with scalars of its own" {
    "$BUILD/tests/vectors" axpy-items
    "$BUILD/tests/vectors" gemm-items
}

@test "op sum in the first column is no spreadsheet's row of sums" {
    [ "$(printf 'op,m,n\nsum,,9\n' | kshapes -q | column n)" = 9 ]
}

@test "an op and a family that do not belong together are named" {
    [[ $(kbench op=axpy n=9 config=family=tiles) == *,unfit,*'op axpy needs family stream' ]]
    run -2 kgen op=rotm n=9 dtype=c32
    [ "$output" = 'kgen: op rotm takes no complex dtype' ]
    run -2 kgen op=gbmv m=9 n=9 kl=2 ku=3 lda=5
    [ "$output" = 'kgen: lda 5 is less than 6, the length of a row of A' ]
}

@test "every op has a public symbol and a page" {
    sed -n 's/^OP([A-Z0-9]*, *\([a-z0-9]*\),.*/\1/p' "$ROOT/lib/problem/stream.def" >ops
    [ "$(wc -l <ops)" -eq 44 ]
    objdump -T "$BUILD/lib/libgpuport.so" >symbols
    while read -r op; do
        grep -q "GPUPORT_0 *gp_$op\$" symbols
        grep -qw "$op" "$ROOT/man/gpuport-vectors.7.scd"
    done <ops
}

@test "the manual's examples run" {
    run_examples gpuport-vectors.7
}
