#!/usr/bin/env bats
# hipsim on the headers in ROCM_PATH, which must include hipBLAS, hipCUB, hipRAND and rocThrust.

load ../helpers
load ../hipsim

@test "the device, the runtime and hipBLAS work with these headers" {
    passes device gfx90a
    passes device gfx1030
    passes runtime gfx90a
    passes blas gfx90a
}

@test "hipCUB, rocThrust and hipRAND run on 64 lanes" {
    passes libraries gfx90a
}

@test "hipCUB, rocThrust and hipRAND run on 32 lanes" {
    passes libraries gfx1030
}
