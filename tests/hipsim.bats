#!/usr/bin/env bats
# Programs on the simulated GPU: what is right passes, and each planted fault is found.

load helpers
load hipsim

# Prints the path of faults.hip's program, which the first call builds.
faults() {
    local program=$BATS_FILE_TMPDIR/faults
    [ -x "$program" ] || (cd "$FIXTURES" && hipsim hipcc -O0 faults.hip -o "$program")
    echo "$program"
}

line_of() {
    grep -n "^CASE($1)" "$FIXTURES/faults.hip" | cut -d: -f1
}

@test "kernels compute what a GPU would, on waves of 64 lanes" {
    passes device gfx90a
    [[ $output == *$'\n0| 1.50|text|  ff|c%|1\n-1| 1.50|text|  ff|c%|1\n'* ]]
}

@test "kernels compute what a GPU would, on waves of 32 lanes" {
    passes device gfx1030
}

@test "each planted fault is found at its line, and nothing else is" {
    local count=0 line name kind
    while read -r line name kind; do
        run -1 hipsim --findings found.csv "$(faults)" "$name"
        [[ $output == *"hipsim: faults.hip:$line: $kind: in "* ]]
        [ "$(cut -d, -f1-3 found.csv)" = "kind,file,line"$'\n'"$kind,faults.hip,$line" ]
        count=$((count + 1))
    done < <(grep -n '' "$FIXTURES/faults.hip" | sed -n 's|^\([0-9]*\):.* // \([a-z_]*\): |\1 \2 |p')
    [ "$count" -ge 18 ]
}

@test "a crash names the kernel, the block and the thread, with the checks on or off" {
    for option in --jobs=2 --no-checks; do
        run -1 hipsim "$option" "$(faults)" crash
        [[ $output == *": crash: in crashing: Segmentation fault (block 2,0,0, thread 0,3,0)" ]]
    done
}

@test "a function that is not simulated stops the program with its name" {
    run -1 hipsim "$(faults)" function
    [[ $output == "hipsim: "*"faults.hip:$(line_of function): unsupported: hipIpcGetMemHandle is not simulated" ]]
}

@test "a copy past the end of an allocation fails" {
    run -1 hipsim "$(faults)" long_copy
    [[ ${lines[1]} == *"faults.hip:$(line_of long_copy): out-of-bounds: a copy's write of 44 bytes at offset 0 of an allocation of 40 bytes" ]]
}

@test "global and shared memory start poisoned" {
    run -0 hipsim "$(faults)" poison
}

@test "--no-checks lets a race pass" {
    run -0 hipsim --no-checks "$(faults)" read_race
}

@test "a run with --jobs 1 repeats exactly" {
    hipsim --jobs 1 "$(faults)" order >first
    hipsim --jobs 1 "$(faults)" order | cmp - first
    [ "$(wc -l <first)" = 8193 ]
}

@test "a finding counts even if the command hides the program's output and status" {
    run -1 hipsim sh -c "$(faults) past_end >/dev/null 2>&1; $(faults) past_end >/dev/null; true"
    [ "${#lines[@]}" = 1 ]
}

@test "a program for another GPU is refused" {
    run -2 hipsim --arch gfx1030 "$(faults)"
    [ "$output" = "hipsim: faults was built for gfx90a, not gfx1030; build it again, or give --arch gfx90a" ]
}

@test "the runtime has memory, streams, graphs, modules and textures" {
    passes runtime gfx90a
}

@test "hipBLAS computes, and kshapes reads its log" {
    passes blas gfx90a
    hipsim --blas-log blas.log ./program products
    run -0 --separate-stderr kshapes blas.log
    [ "$(column op <<<"$output" | sort | xargs)" = "gemm gemm gemv" ]
    grep -q '^gemm,1,1,2,3,' <<<"$output"
}
