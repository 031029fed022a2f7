#!/usr/bin/env bats
load helpers

# add_package SUITE NAME HEADER TEXT: puts a package of one header into the folder "mirror".
add_package() {
    local root=$1-$2 index
    index=mirror/dists/$1/main/binary-$(dpkg --print-architecture)
    mkdir -p "$root/DEBIAN" "$index" "$(dirname "$root/usr/include/$3")"
    printf '%b\n' "$4" >"$root/usr/include/$3"
    printf 'Package: %s\nVersion: 1%s\nArchitecture: all\nMaintainer: none\nDescription: none\n' \
        "$2" "$1" >"$root/DEBIAN/control"
    dpkg-deb -Znone --build "$root" "mirror/$root.deb" >/dev/null
    printf '%s\nFilename: %s\nSize: %s\nSHA256: %s\n\n' "$(cat "$root/DEBIAN/control")" "$root.deb" \
        "$(stat -c %s "mirror/$root.deb")" "$(sha256sum <"mirror/$root.deb" | cut -c -64)" >>"$index/Packages"
    printf 'Suite: %s\nDate: Thu, 01 Jan 2015 00:00:00 UTC\nSHA256:\n %s %s %s\n' "$1" \
        "$(sha256sum <"$index/Packages" | cut -c -64)" "$(stat -c %s "$index/Packages")" \
        "${index#mirror/dists/"$1"/}/Packages" >"mirror/dists/$1/Release"
}

# The mirror is not signed, so this apt is told to accept that.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    add_package sid libamdhip64-dev hip/hip_version.h '#define HIP_VERSION_MAJOR 6\n#define HIP_VERSION_MINOR 4'
    add_package sid libhipfft-dev hipfft/hipfft.h 'typedef int hipfftHandle;'
    add_package experimental libamdhip64-dev hip/hip_version.h '#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 2'
    printf 'Acquire::AllowInsecureRepositories "1";\nAPT::Get::AllowUnauthenticated "1";\n' >unsigned.conf
    touch keys.gpg
    from=(--mirror "copy:$PWD/mirror" --keyring keys.gpg)
}

@test "a suite's headers are unpacked, and experimental falls back on sid" {
    export APT_CONFIG=$PWD/unsigned.conf
    run -0 gpuport-headers "${from[@]}" six
    [ "${lines[-1]}" = "HIP 6.4 and 1 libraries are in $PWD/six; set ROCM_PATH to it" ]
    [[ $output == *"warning: sid has no libhipblas-dev"* ]]
    gpuport-headers "${from[@]}" --suite experimental 'a b/seven'
    [ "$(xargs <'a b/seven/share/hip/version')" = "HIP_VERSION_MAJOR=7 HIP_VERSION_MINOR=2" ]
    [[ -f 'a b/seven/include/hipfft/hipfft.h' && -f 'a b/seven/amdgcn/bitcode/ocml.bc' ]]
    [ "$(ls 'a b')" = seven ]
}

@test "an unsigned mirror, an unknown suite and a folder in use are refused, and nothing is left" {
    run -2 gpuport-headers "${from[@]}" new/rocm
    [ "${lines[-1]}" = "gpuport-headers: cannot read sid from copy:$PWD/mirror" ]
    APT_CONFIG=$PWD/unsigned.conf run -2 gpuport-headers "${from[@]}" --suite nosuch new/rocm
    [ -z "$(ls -A new)" ]
    run -2 gpuport-headers "${from[@]}" mirror
    [ "$output" = "gpuport-headers: mirror exists; name a new or empty folder" ]
}

@test "--check names the command for a missing ROCm header, and finds it in ROCM_PATH" {
    mkdir -p src rocm/include/hipfft
    echo '#include <cufft.h>' >src/a.cu
    run -1 gpuport-port --check src out
    grep -q "run 'gpuport-headers DIR' and set ROCM_PATH=DIR" out/.gpuport/places.csv
    touch rocm/include/hipfft/hipfft.h
    ROCM_PATH=$PWD/rocm run -0 gpuport-port --check src out
}
