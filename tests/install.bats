#!/usr/bin/env bats
load helpers

# The scripts behind the make targets, which would first bring the tree up to date.
packaging() {
    sh "$ROOT/data/packaging/$1" "${@:2}"
}

@test "installed tools and programs find the library and data under any PREFIX" {
    prefix="$PWD/my prefix"
    packaging install "$BUILD" '' "$prefix"
    LD_DEBUG=libs "$prefix/bin/kshapes" m=1 n=2 k=3 2>&1 | grep -F "calling init: $prefix/bin/../lib/libgpuport.so.0"
    "$prefix/bin/mlgo-query" --list "$prefix/share/gpuport/heuristics" >list.csv
    "$prefix/bin/mlgo-query" --explain --fall-back "$ROOT/tests/fixtures/mlgo/empty-table.mlgo" m=512 n=512 k=512 2>&1 |
        grep -F "$prefix/share/gpuport/heuristics/cpu.mlgo"

    printf '#include <gpuport.h>\n#include <stdio.h>\nint main(void) { puts(gp_version()); }\n' >version.c
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    eval "cc -DCL_TARGET_OPENCL_VERSION=120 version.c $(pkg-config --cflags --libs gpuport)"
    [ "$(./a.out)" = "$(pkg-config --modversion gpuport)" ]
}

@test "DESTDIR stages the files, and uninstall removes just those" {
    mkdir -p stage/opt/bin
    touch stage/opt/bin/other
    packaging install "$BUILD" "$PWD/stage" /opt
    [ "$(head -n 1 stage/opt/lib/pkgconfig/gpuport.pc)" = prefix=/opt ]
    [ "$(readlink stage/opt/lib/libgpuport.so)" = libgpuport.so.0 ]
    [ -f stage/opt/share/man/man1/kshapes.1 ]
    make -s -C "$ROOT" uninstall DESTDIR="$PWD/stage" PREFIX=/opt
    [ "$(find stage ! -type d)" = stage/opt/bin/other ]
}

@test "the package holds working tools, and depends on their libraries" {
    mkdir build
    cp -a "$BUILD"/{bin,lib,include,share} build
    DPKG_DEB_COMPRESSOR_TYPE=none packaging deb build 1.2
    [[ $(dpkg-deb --field build/*.deb Depends) == *libcsv3*'pocl-opencl-icd | opencl-icd'* ]]
    dpkg-deb --extract build/gpuport_1.2_*.deb root
    [ "$(root/usr/bin/kshapes -q m=1 n=2 k=3 | column k)" = 3 ]
}

@test "bash completes options and values" {
    # shellcheck source=/dev/null
    . "$BUILD/share/bash-completion/completions/mlgo-train"
    complete -p mlgo-train
    COMP_WORDS=(mlgo-train --ma) COMP_CWORD=1
    _gpuport mlgo-train
    [ "${COMPREPLY[*]}" = --max-leaves ]
    COMP_WORDS=(mlgo-train dtype '=' b) COMP_CWORD=3
    _gpuport mlgo-train
    [ "${COMPREPLY[*]}" = bf16 ]
}
