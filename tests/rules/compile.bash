#!/usr/bin/env bash
# What the checks of the rules share. Sets $version and $libraries from the folder $rocm.
# shellcheck disable=SC2034,SC2154

version=$(sed -n 's/^#define HIP_VERSION_M[AJIN]*OR  *//p' "$rocm/include/hip/hip_version.h" | paste -sd.)
libraries='' includes=''
while read -r library headers; do
    [ -e "$rocm/include/${headers%% *}" ] || continue
    libraries+=" $library"
    for header in $headers; do
        [ ! -e "$rocm/include/$header" ] || includes+="#include <$header>"$'\n'
    done
done <<'END'
runtime hip/hip_runtime.h hip/hip_gl_interop.h hip/hip_math_constants.h
driver hip/hip_runtime.h
device hip/hip_fp16.h hip/hip_bf16.h hip/hip_fp8.h hip/hip_fp6.h hip/hip_fp4.h
complex hip/hip_complex.h
rtc hip/hiprtc.h
blas hipblas/hipblas.h hipblaslt/hipblaslt.h rocblas/rocblas.h
rand hiprand/hiprand.h hiprand/hiprand_kernel.h hiprand/hiprand_mtgp32_host.h rocrand/rocrand.h rocrand/rocrand_kernel.h rocrand/rocrand_mtgp32_11213.h
fft hipfft/hipfft.h hipfft/hipfftXt.h
sparse hipsparse/hipsparse.h rocsparse/rocsparse.h
solver hipsolver/hipsolver.h rocsolver/rocsolver.h
dnn miopen/miopen.h
cub hipcub/hipcub.hpp
nccl rccl/rccl.h
END

# compile: prints the errors in standard input, which comes after all of those headers. Fails if
# clang stopped before the end.
compile() {
    local system=(-isystem "$rocm/include")
    [ "$rocm" != /usr ] || system=()
    { cat <(echo "$includes") - | clang-19 -x hip --cuda-host-only -nogpulib --rocm-path="$rocm" \
        "${system[@]}" -I"$(hipify --print-include-dir)" -std=c++17 -fsyntax-only \
        -DHIPBLAS_V2 -DMIOPEN_BETA_API -DHIP_ENABLE_WARP_SYNC_BUILTINS -ferror-limit=0 \
        -fno-caret-diagnostics -fno-spell-checking -Wno-everything - 2>&1 || true; } |
        awk '{ print } /fatal error/ { print >"/dev/stderr"; exit 1 }'
}
