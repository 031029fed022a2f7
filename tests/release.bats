#!/usr/bin/env bats
# What the first release, 0.1.0, gave its users still works. It wrote the files in fixtures/release,
# which are never to be written again.
load helpers

OLD=$ROOT/tests/fixtures/release
PLAIN='family=panels tile_m=8 tile_n=16 item_m=2 item_n=8'

@test "a program built against the release's header runs on this library" {
    cc "$OLD/program.c" -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lgpuport -lOpenCL -o program
    run -0 ./program
    [ "$output" = "gemm 0 122 23 150
explain 1 $PLAIN
trsm 1 2 3 4
conv 3 6 9 12
refused 1" ]
}

@test "every field, value and function of the release's header is as it was" {
    # Prints the place and size of each field, and the value of each constant.
    {
        printf '#include <gpuport.h>\n#include <stdio.h>\nint main(void) {\n'
        cc -fpreprocessed -E -P -w "$OLD/gpuport.h" | awk '
            /^struct gp_[a-z_]* \{/ { tag = $2; next }
            /^\}/ { tag = "" }
            tag {
                gsub(/\[[0-9]*\]/, "")
                for (i = 1; i <= NF; i++)
                    if (sub(/[,;]$/, "", $i) && sub(/^\**/, "", $i))
                        printf "printf(\"%s.%s %%zu %%zu\\n\", offsetof(struct %s, %s), sizeof ((struct %s *)0)->%s);\n", tag, $i, tag, $i, tag, $i
            }'
        grep -ow 'GP_[A-Z0-9_]*' "$OLD/gpuport.h" | sort -u | sed 's/.*/printf("& %d\\n", &);/'
        echo '}'
    } >layout.c
    cc -DCL_TARGET_OPENCL_VERSION=120 -I"$OLD" layout.c -o old
    cc -DCL_TARGET_OPENCL_VERSION=120 -I"$BUILD/include" layout.c -o new
    [ "$(./old | wc -l)" -gt 100 ]
    diff <(./old) <(./new)

    objdump -T "$BUILD/lib/libgpuport.so" >symbols
    for name in gemm{,_prepare,_explain} blas_explain conv{,_parse,_explain} heuristics_load{,_memory} \
        {sy,he}{mm,rk,r2k,mv} tr{mm,sm} gemv release version; do
        grep -q "GPUPORT_0 *gp_$name\$" symbols
    done
    grep -q "GPUPORT_PRIVATE_$(pkg-config --modversion gpuport) " symbols
}

@test "the release's results are read whole, and train the same winners" {
    run -0 --separate-stderr mlgo-train "$OLD/results.csv"
    # shellcheck disable=SC2154 # bats sets it
    [[ $stderr == *'8 rows, 1 not ok'* ]]
    diff <(grep -o 'family=[^]]*' <<<"$output") <(grep -o 'family=[^]]*' "$OLD/trees.mlgo")
    kreport "$OLD/results.csv" "$OLD/results.csv" >/dev/null
}

@test "the release's trees answer as they did, for the release's device" {
    mlgo-query --check "$OLD/trees.mlgo"
    answer() { mlgo-query --device-file "$OLD/device.csv" "$OLD/trees.mlgo" "$@"; }
    [[ $(answer m=64 n=48 k=32) == *"$PLAIN band=2"* ]]
    [[ $(answer op=trsm m=40 n=24) == *"$PLAIN"* ]]
    kgen --for "$OLD/device.csv" m=64 n=48 k=32 | grep 'config: family=panels'
}

@test "the release's kernel files run, and are right" {
    for file in gemm trsm; do
        [ "$(kbench "$OLD/$file.cl" | column status)" = ok ]
    done
}
