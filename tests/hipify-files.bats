#!/usr/bin/env bats
# hipify's command line, outputs and statistics.
# shellcheck disable=SC2154 # run sets stderr

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '#include <cuda.h>\nint n = cudaFree(0) + cudaFree(0);\nCUeglFrame f;\n' >a.cu
    printf '#include <hip/hip_runtime.h>\nint n = hipFree(0) + hipFree(0);\nCUeglFrame f;\n' >ported
    PATH=$BUILD/share/gpuport/drop-in:$PATH
}

@test "the examples run" {
    run -0 run_examples hipify.1
    [ "${lines[0]}" = "#include <hip/hip_runtime.h>" ]
    run -0 run_examples gpuport-rules.5
    [ "$output" = "pool_take(64, &p, 0);" ]
}

@test "statistics have the form of 2025, as text and as CSV" {
    run -0 --separate-stderr hipify --quiet-warnings --examine --o-stats a.csv a.cu
    [ "$output" = "" ]
    [ "${stderr_lines[0]}" = "[HIPIFY] info: file 'a.cu' statistics:" ]
    [ "${stderr_lines[11]}" = "[HIPIFY] info: CONVERTED refs by type:" ]
    grep -v '^TIME ELAPSED s;[0-9]*\.[0-9][0-9]$' a.csv | diff - <(
        printf '%s\n' '' "file 'a.cu' statistics:" 'CONVERTED refs count;3' \
            'UNCONVERTED refs count;1' 'CONVERSION %;75.0' 'REPLACED bytes;24' 'TOTAL bytes;67' \
            'CHANGED lines of code;2' 'TOTAL lines of code;3' 'CODE CHANGED (in bytes) %;35.8' \
            'CODE CHANGED (in lines) %;66.7' \
            '' 'CUDA ref type;Count' 'memory;2' 'include_cuda_main_header;1' \
            '' 'CUDA API;Count' 'CUDA RT API;3' '' 'CUDA ref name;Count' 'cuda.h;1' 'cudaFree;2' \
            '' 'CUDA ref type;Count' 'type;1' '' 'CUDA API;Count' 'CUDA Driver API;1' \
            '' 'CUDA ref name;Count' 'CUeglFrame;1'
    )
}

@test "the aggregate adds up, and comes last in the form of 2018" {
    touch empty.h
    hipify --quiet-warnings --no-output --print-stats-csv a.cu empty.h
    [ "$(tail -n 3 sum_stat.csv | xargs)" = "TOTAL statistics: CONVERTED files;1 PROCESSED files;2" ]
    [ "$(grep -A 1 GLOBAL sum_stat.csv | tail -n 1)" = "CONVERTED refs count;3" ]
    hipify --quiet-warnings --no-output --stats-form 2018 --o-stats old.csv a.cu empty.h
    [ "$(grep 'statistics:' old.csv | tail -n 2 | xargs)" = "TOTAL statistics: file global statistics:" ]
    [ "$(grep -c -e '^CONVERSION %;75$' -e '^mem;2$' old.csv)" = 4 ]
    [ "$(grep -c '^CURAND API;0$' old.csv)" = 6 ]
    [ "$(grep -c '^CODE CHANGED' old.csv)" = 4 ]
}

@test "as hipify-perl it takes that tool's flags, warnings and statistics" {
    run -0 --separate-stderr hipify-perl -print-stats -experimental -o=b.hip a.cu
    cmp b.hip ported
    [ "$stderr" = "a.cu:3: warning: unsupported ROCm HIP identifier: CUeglFrame

[HIPIFY] info: file 'a.cu' statistics:
  CONVERTED refs count: 3
  TOTAL lines of code: 3
  WARNINGS: 1
[HIPIFY] info: CONVERTED refs by names:
  cuda.h => hip/hip_runtime.h: 1
  cudaFree => hipFree: 2" ]
    mkdir skipped
    cp a.cu skipped/b.cu
    cp a.cu c.cu
    hipify-perl -whitelist=x,CUeglFrame -exclude-dirs=skipped -exclude-files=c.cu ./*.cu skipped/b.cu 2>&1 |
        cmp - ported
}

@test "as hipify-clang it writes FILE.hip, and takes the flags of a compiler" {
    hipify-clang a.cu --cuda-path=/nowhere -p build -DX=1 -I . -extra-arg -roc -v -- -x cuda -std=c++17
    cmp a.cu.hip ported
    hipify-clang -o-dir=flat -print-stats-csv "$PWD/a.cu"
    cmp flat/a.cu.hip ported
    [ -s flat/a.cu.csv ]
}

@test "in place, the first backup, later edits, the mode and a link all stay" {
    chmod 775 a.cu
    cp a.cu original
    ln -s a.cu 'my link.cu'
    hipify -inplace a.cu
    echo 'int edit = cudaSuccess;' >>a.cu
    hipify -inplace a.cu 'my link.cu'
    cmp a.cu.prehip original
    [ "$(cat a.cu)" = "$(cat ported; echo 'int edit = hipSuccess;')" ]
    [ "$(stat -c %a a.cu)" = 775 ]
    [ -L 'my link.cu' ]
}

@test "a tree gets the compatibility headers that it needs, by relative paths" {
    mkdir -p 'src/a b'
    echo '__device__ int n = warpSize;' | tee 'src/a b/k.cu' >./-k.cu
    hipify --o-tree out --compat-dir src/compat -- -k.cu './src/a b/k.cu'
    grep -qx '#include "src/compat/warp.h"' out/-k.cu
    grep -qx '#include "../compat/warp.h"' 'out/src/a b/k.cu'
    [ "$(ls out/src/compat)" = warp.h ]
}

@test "each bad input is named, and the others are ported" {
    printf 'a\0b' >binary.cu
    ln -s loop.cu loop.cu
    truncate -s 65M large.cu
    run -2 hipify --quiet-warnings --o-tree out --o-stats a.csv binary.cu loop.cu large.cu no.cu . a.cu
    [ "${lines[0]}" = "hipify: binary.cu: is binary or UTF-16; save it as UTF-8 if it is source" ]
    [ "${lines[1]}" = "hipify: loop.cu: Too many levels of symbolic links" ]
    [[ ${lines[2]} == "hipify: large.cu: "* ]]
    [ "${lines[3]}" = "hipify: no.cu: No such file or directory" ]
    [ "${lines[4]}" = "hipify: .: is a folder; port a tree with gpuport-port" ]
    [ "$(ls -A out)" = a.cu ]
    [ "$(grep -c 'ERROR: Statistics is invalid' a.csv)" = 5 ]
}

@test "a misuse that would lose a file is refused" {
    mkdir other
    cp a.cu other
    for words in '-o a.cu a.cu' '--o-tree . a.cu' '--o-stats a.cu a.cu' '-o b a.cu other/a.cu' \
        '--o-dir flat a.cu other/a.cu' '--o-tree out other/../a.cu' '--inplace -o b a.cu' \
        '--inplace' '--hip-version 4.5 a.cu' '-unknown a.cu'; do
        # shellcheck disable=SC2086 # several words
        run -2 hipify $words
        [ "${#lines[@]}" = 1 ]
    done
    cmp a.cu other/a.cu
    [ "$(echo *)" = "a.cu other ported" ]
}

@test "a full disk leaves the input and no part of an output" {
    yes 'int n = cudaSuccess;' | head -n 1000 >big.cu
    cp big.cu original
    run -2 bash -c 'ulimit -f 8; hipify --inplace big.cu'
    [ "$output" = "hipify: big.cu.prehip: File too large" ]
    cmp big.cu original
    [ "$(find . -name '*.tmp' -o -name '*.prehip')" = "" ]
    run -2 sh -c 'hipify big.cu >/dev/full'
}
