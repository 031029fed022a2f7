#!/usr/bin/env bats
# libgpuport-clblast.so. `make test-clblast` runs all of CLBlast's testers.

load helpers

OURS=$BUILD/lib/libgpuport-clblast.so
PREFIX=$BUILD/lib/gpuport/clblast

@test "some of CLBlast's testers pass, with nothing left to CLBlast" {
    run -0 "$ROOT/tests/clblast-testers" "$OURS" scal
    [ "${lines[-1]}" = '1 of 1 testers pass' ]
}

@test "every routine of Debian's CLBlast is exported, in C and in C++" {
    names() { nm -D --defined-only "$1" | cut -d ' ' -f 3 | sort; }
    names /usr/lib/*/libclblast.so.1 | grep -v Tune |
        grep -E '^CLBlast|^_ZN7clblast([0-9]+[A-Za-z0-9]*I[^N]*EENS_10StatusCode|10ClearCache|9FillCacheE|18OverrideP)' >theirs
    [ "$(wc -l <theirs)" -gt 460 ]
    diff theirs <(names "$OURS")
}

@test "our C header declares what CLBlast's does" {
    # Conflicting declarations would be errors.
    {
        echo '#include "/usr/include/clblast_c.h"'
        sed -n '/^CLBlastStatusCode/,/;$/p' "$PREFIX/include/clblast_c.h"
        sed -n 's/^    \(CLBlast[A-Za-z]*\) = \(.*\),$/_Static_assert(\1 == \2, "");/p' "$PREFIX/include/clblast_c.h" |
            grep -v 'Z ==\|PrecisionAny'
    } >both.c
    cc -DCL_TARGET_OPENCL_VERSION=120 -fsyntax-only both.c
}

@test "bad arguments get CLBlast's statuses, and change nothing" {
    "$BUILD/tests/clblast" statuses
    ASAN_OPTIONS=detect_leaks=0 "$SANITIZED/tests/clblast" hostile
}

@test "rotations and half precision work" {
    "$BUILD/tests/clblast" rotations
    "$BUILD/tests/clblast" halves
}

@test "FillCache leaves a kernel for each routine" {
    [ -n "${FULL:-}" ] || skip 'it builds 150 kernels; set FULL=1'
    export GPUPORT_CACHE=$PWD/cache
    "$BUILD/tests/clblast" fills
    GPUPORT_LOG=trace "$BUILD/tests/clblast" rotations 2>trace.log
    [ "$(grep ^build: trace.log | sort -u)" = 'build: from the cache' ]
}

@test "a C++ project that finds CLBlast with CMake builds on ours, and kshapes reads its calls" {
    cmake -S "$ROOT/tests/fixtures/clblast" -B . -DCMAKE_PREFIX_PATH="$PREFIX;$BUILD" >/dev/null
    make -s
    ldd ./client | grep -F libgpuport-clblast.so.0
    [ "$(GPUPORT_LOG=trace ./client 2>trace.log)" = '0 -2047 0 32' ]
    [ "$(kshapes trace.log 2>/dev/null | column op | xargs)" = dot ]
}

@test "the manual's examples run" {
    export LD_LIBRARY_PATH=$BUILD/lib
    run_examples gpuport-clblast.7
}
