#!/usr/bin/env bash
# What the suites of hipify share.

FIXTURES=$ROOT/tests/fixtures/hipify

# ports BEFORE AFTER [OPTION]...: a.cu, which begins with the runtime's header, ports to that text,
# and its port ports to itself. Leaves "LINE NAME KIND" for each warning in $warnings.
ports() {
    local before=$1 after=$2
    shift 2
    printf '#include <cuda_runtime.h>\n%s\n' "$before" >a.cu
    printf '#include <hip/hip_runtime.h>\n%s\n' "$after" >wanted.cu
    "$SANITIZED/bin/hipify" --quiet-warnings --o-warnings places.csv "$@" -- a.cu wanted.cu >both.hip
    cat wanted.cu wanted.cu | diff - both.hip
    # shellcheck disable=SC2034 # the suites read it
    warnings=$(awk -F, '$1 == "a.cu" { print $2, $3, $4 }' places.csv)
}

# keeps TEXT [OPTION]...: the same for text that must stay as it is.
keeps() {
    ports "$1" "$@"
}

# compiles FILE ARCH...: for AMD GPUs, against the HIP that is installed.
compiles() {
    local file=$1 bitcode
    shift
    bitcode=$(device_libraries)
    clang-19 -x hip "${@/#/--offload-arch=}" --rocm-path=/usr --rocm-device-lib-path="$bitcode" \
        -std=c++17 -O1 -I"$(hipify --print-include-dir)" -c "$file" -o object.o
}

# check_cases FOLDER: each case of its index.csv ports to NAME.expected, with the warnings stated.
check_cases() {
    local name flags warns count=0
    while IFS=, read -r name flags warns _; do
        hipify ${flags:+"$flags"} "$1/$name.cu" >ported.cu 2>said
        diff -w ported.cu "$1/$name.expected"
        if [ "$warns" = some ]; then grep -q "$name.cu:2: warning" said; else diff /dev/null said; fi
        count=$((count + 1))
    done < <(sed 1d "$1/index.csv")
    [ "$count" -ge 19 ]
}

# on_waves PROGRAM.cc [ARCH]...: builds and runs it under hipsim, by default on 32 and 64 lanes.
on_waves() {
    local program=$FIXTURES/$1 arch
    shift
    [ $# != 0 ] || set -- gfx1030 gfx90a
    for arch; do
        hipsim --arch "$arch" hipcc -O0 -w -I. -I"$(hipify --print-include-dir)" "$program" -o program &&
            hipsim --arch "$arch" ./program || return
    done
}
