#!/usr/bin/env bats
# Our rules against the table of AMD's HIPIFY, library by library.
load ../helpers

# Names whose targets in the reference are in no HIP header, or that are users' files. And
# hiprtcGetBitcode gives no code that a module can load, and HIPCUB_WARP_THREADS is a whole wave.
KNOWN_ERRORS='helper_cuda.h helper_math.h nv_bfloat16 __nv_bfloat16
    cudaDevAttrMaxBlocksPerMultiprocessor CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID CU_GRAPH_DEBUG_DOT_FLAGS_RUNTIME_TYPES
    cudaErrorLossyQuery cudaGraphNodeTypeConditional CUB_PTX_WARP_THREADS
    nvrtcGetCUBIN nvrtcGetCUBINSize'

# Writes LIBRARY NAME EXPECTED GOT WARNED for each name of the reference. EXPECTED is - if none.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir in
    awk -F, -v known="$KNOWN_ERRORS" '
        BEGIN { split(known, list, /[ \n]+/); for (i in list) skip[list[i]] }
        NR == 1 || $4 == "caffe2" || $1 in skip { next }
        {
            target = $4 == "dnn" ? $3 : $2
            file = "in/" ($6 == "header" ? NR ".h" : "names.cu")
            print ($6 == "header" ? "#include <" $1 ">" : $6 == "namespace" ? $1 "::" \
                  : "@ " $1 ($6 == "function" ? "(...)" : "")) " // " NR >file
            if ($6 == "header")
                close(file)
            print NR, $4, $1, target == "" ? "-" : target, file, ++lines[file] >"names"
        }' "$REFERENCE/hip/reference-names.csv"
    sed -i 's/^@ /, /' in/names.cu
    hipify --quiet-warnings --o-tree=out --o-warnings=warnings.csv -- in/*
    cat out/in/* >ported
    awk 'FILENAME == "ported" {
            if (/ \/\/ [0-9]+$/ && match($0, /[^ ,<>(:]+[>(:]*[^ ]* \/\/|<[^>]*>/)) {
                text = $0
                sub(/^(, |#include <)/, "", text)
                sub(/([>(]|:: | \/\/).*/, "", text)
                got[$NF] = text
            }
            next
        }
        FILENAME == "warnings.csv" { split($0, cell, ","); warned[cell[1], cell[2]]; next }
        { print $2, $3, $4, $1 in got ? got[$1] : "-", ($5, $6) in warned }' \
        ported warnings.csv names >verdicts
}

# at_least PERCENT AWK: AWK prints "yes" for a name that agrees and its verdict for one that does not.
at_least() {
    awk "$2" "$BATS_FILE_TMPDIR/verdicts" | awk -v least="$1" '
        $0 == "yes" { agreed++; next }
        { print }
        END { print agreed + 0 " of " NR; exit NR == 0 || agreed * 100 < least * NR }'
}

# A header agrees if it is the reference's, in its library's folder. The functions that the
# reference leaves alone and our compatibility headers replace, to keep their meaning on 64
# lanes, are not counted.
supported() {
    # shellcheck disable=SC2016 # awk's fields
    at_least 98 '$1 == "'"$1"'" && $3 != "-" && !($2 == $3 && $4 ~ /^gpuport_/) {
        tail = substr($4, length($4) - length($3))
        print $4 == $3 || tail == "/" $3 ? "yes" : $0 }'
}

@test "runtime: 98% of the supported names agree" { supported runtime; }
@test "driver: 98% of the supported names agree" { supported driver; }
@test "device: 98% of the supported names agree" { supported device; }
@test "complex: 98% of the supported names agree" { supported complex; }
@test "NVRTC: 98% of the supported names agree" { supported rtc; }
@test "cuBLAS: 98% of the supported names agree" { supported blas; }
@test "cuRAND: 98% of the supported names agree" { supported rand; }
@test "cuFFT: 98% of the supported names agree" { supported fft; }
@test "cuSPARSE: 98% of the supported names agree" { supported sparse; }
@test "cuSOLVER: 98% of the supported names agree" { supported solver; }
@test "cuTENSOR: 98% of the supported names agree" { supported tensor; }
@test "cuDNN: 98% of the names that MIOpen has agree" { supported dnn; }
@test "CUB: 98% of the supported names agree" { supported cub; }

@test "98% of the unsupported names stay with a warning, unless a rule has a target for them" {
    cut -d, -f1-6 "$ROOT"/data/rules/*.csv | awk -F, '$2 $5 != "" { print $1 }' >targeted
    # shellcheck disable=SC2016 # awk's fields
    at_least 98 'BEGIN { while ((getline name <"targeted") > 0) targeted[name] }
        $3 == "-" && !($2 in targeted) { print $4 == $2 && $5 ? "yes" : $0 }'
}

@test "a target that the reference lacks is the exception: under 10% of its unsupported names" {
    # shellcheck disable=SC2016 # awk's fields
    at_least 90 '$3 == "-" { print $4 == $2 ? "yes" : $0 }'
}
