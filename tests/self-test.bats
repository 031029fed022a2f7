#!/usr/bin/env bats

load helpers

@test "the self-test verifies a device's paths, times a shape, and writes one file" {
    printf '%s\n' check,m,n,k paths,40,24,300 time,128,128,128 time,4096,4096,4096 >list.csv
    run -0 --separate-stderr kbench --self-test list.csv
    [[ ${lines[1]} == "128x128x128: "*" GFLOP/s, "*" of the peak"* ]]
    [[ ${lines[2]} == *" passed, 0 failed, 0 beyond this device; see gpuport-self-test.csv" ]]
    [ "$(column status <gpuport-self-test.csv | sort -u)" = ok ]
    column config <gpuport-self-test.csv | grep -q swap=1
    [ "$(column check <gpuport-self-test.csv | uniq | xargs)" = "paths time" ]
    run -1 grep -F -e / -e "$(date +%Y-)" gpuport-self-test.csv
}

@test "a driver that cannot build fails the self-test, and its paths stay out of the file" {
    printf '%s\n' m,n,k,config 8,8,8,family=native >list.csv
    # Only the generator's kernels use this name.
    GPUPORT_CACHE=off POCL_EXTRA_BUILD_FLAGS=-Dc_buffer=+ run -1 kbench --self-test --output mine.csv list.csv
    [[ $output == *"8x8x8: build with family=native: "*"0 passed, 1 failed"* ]]
    [[ $(column detail <mine.csv) == *FILE* ]]
    run -1 grep / mine.csv
}

@test "every row of the self-test's own list is a problem" {
    grep -v ',each,' "$ROOT/data/shapes/self-test.csv" | kshapes >/dev/null
}

@test "a bad list or path is refused before any work" {
    run -2 kbench --self-test <(printf 'check,m,n,k\nall,8,8,8\n')
    [[ $output == *':2: check '*all* ]]
    run -2 kbench --self-test --output absent/report.csv
    [ "$output" = "kbench: absent/report.csv: No such file or directory" ]
}
