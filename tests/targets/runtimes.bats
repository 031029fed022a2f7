#!/usr/bin/env bats
# kbench's spread of random jobs, over all families and types, on runtimes other than PoCL.

load ../helpers

# spread COMMAND...: runs under that command.
spread() {
    "$@" "$BUILD/tests/random-jobs" 1 "${KERNELS:-28}" 5 >jobs.csv
    "$@" kbench --runs 0 --workers 1 --timeout 300 jobs.csv >results.csv || { grep -v ,ok, results.csv && false; }
    [ "$(column status <results.csv | grep -cx ok)" -ge "$((3 * ${KERNELS:-28}))" ]
    echo "# $(column status <results.csv | sort | uniq -c | xargs)" >&3
}

@test "on Intel's CPU runtime" {
    spread env OCL_ICD_VENDORS="$TARGETS/intel/etc/OpenCL/vendors"
}

@test "on Mesa's llvmpipe" {
    spread "$ROOT/tests/targets/within" "$TARGETS/sid" llvmpipe
}
