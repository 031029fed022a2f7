#!/usr/bin/env bash
# Loaded by every suite: puts the built tools on PATH and runs each test in an empty folder.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT
export BUILD=${BUILD:-$ROOT/build}
export SANITIZED=$BUILD/sanitized
export PATH=$BUILD/bin:$PATH
export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig
export GPUPORT_DEVICE=${GPUPORT_TEST_DEVICE:-cpu}
# PoCL's and our own kernel caches are shared by all suites, and kept out of the user's home.
export XDG_CACHE_HOME=$BUILD/test-cache
unset GPUPORT_LOG
# The tests run make too, and that is no part of the make that runs them.
unset MAKEFLAGS MFLAGS MAKELEVEL

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# column NAME: prints that column of the CSV table on standard input, without its header.
column() {
    "$BUILD/tests/column" "$1"
}

# Prints the folder of ROCm's device libraries.
device_libraries() {
    dirname "$(dpkg -L rocm-device-libs rocm-device-libs-17 2>/dev/null | grep -m 1 '/ocml.bc$')"
}

# run_examples PAGE: runs the ``` blocks under EXAMPLES in man/PAGE.scd as one shell script.
run_examples() {
    awk '/^# / { examples = $0 == "# EXAMPLES" }
         examples && /^```/ { inside = !inside; next }
         examples && inside' "$ROOT/man/$1.scd" | sed 's/\\\\/\\/g' >examples.sh
    [ -s examples.sh ]
    sh -eu examples.sh
}

# check_mlgo_queries FOLDER [PROGRAM]: each row of FOLDER/queries.csv gets its expected answer.
check_mlgo_queries() {
    local file heuristic ip dtype m n k batch expected answer count=0
    while IFS=, read -r file heuristic ip dtype m n k batch expected _; do
        answer=$("${2:-mlgo-query}" "$1/$file" heuristic="$heuristic" ip="$ip" dtype="$dtype" \
            m="$m" n="$n" k="$k" batch="$batch" 2>/dev/null) ||
            case $? in 1) answer=miss ;; 2) answer=invalid ;; *) answer=crash ;; esac
        [ "$answer" = "$expected" ] || { echo "$file: $answer, not $expected" && return 1; }
        count=$((count + 1))
    done < <(tail -n +2 "$1/queries.csv" | tr -d '\r')
    [ "$count" -gt 20 ]
}

# simulated COMMAND...: runs it on Oclgrind, and fails if that has anything to report.
simulated() {
    GPUPORT_DEVICE=oclgrind GPUPORT_CACHE=off oclgrind --data-races --log "$BATS_TEST_TMPDIR/oclgrind.log" "$@"
    [ ! -s oclgrind.log ] || { head -n 30 oclgrind.log >&2 && false; }
}
