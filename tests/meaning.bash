#!/usr/bin/env bash
# Ported programs on the simulated GPU, with the HIP in $ROCM_PATH or else the installed one.

hip_version() {
    sed -n 's/^#define HIP_VERSION_M[AJIN]*OR  *//p' "${ROCM_PATH:-/usr}/include/hip/hip_version.h" |
        paste -sd.
}

# runs_ported FILE ARCH: that program of fixtures/hipify/meaning, which checks itself, passes.
runs_ported() {
    cp "$FIXTURES"/meaning/{"$1",check.h} .
    hipify --quiet-warnings --hip-version "$(hip_version)" --o-tree out --compat-dir compat "$1" check.h
    hipsim --arch "$2" sh -c "hipcc -w -std=c++17 out/$1 -o program && ./program"
}
