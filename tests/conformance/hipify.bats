#!/usr/bin/env bats
# hipify against the reference cases, and against AMD's table of names.

load ../helpers
load ../hipify

@test "the reference cases port as expected" {
    check_cases "$REFERENCE/hip/cases"
}

# Ports the names of a library, one to a line, and prints the share in percent of its supported
# names that get AMD's target, and of the others that stay with a warning or that a header declares.
agreement() {
    awk -F, -v library="$1" '$4 == library && $6 != "header" { print $1, $2 }' \
        "$REFERENCE/hip/reference-names.csv" >reference
    awk '{ print $1 "(a, b, c, d, e, f, g, h, i, j, k, l);" }' reference >names.c
    hipify --quiet-warnings --o-warnings places.csv names.c | sed '/^#/d; s/(.*//' >ported
    column line <places.csv >warned
    awk '{ print $1 }' reference >names
    grep -ohwFf names "$(clang-19 -print-resource-dir)/include/__clang_hip_math.h" >>warned || true
    paste ported reference | awk -F '\t' '
        NR == FNR { warned[$1]; next }
        { count = split($2, names, " ") }
        count == 2 { supported++; agreed += $1 == names[2] }
        count == 1 { others++; told += FNR in warned || $1 in warned || $1 != names[1] }
        END { printf "%d %d\n", 100 * agreed / supported, others ? 100 * told / others : 100 }' \
        <(echo 0; cat warned) -
}

@test "98% of the names of the runtime, the driver, device code, complex and NVRTC agree" {
    for library in runtime driver device complex rtc; do
        read -r supported others < <(agreement "$library")
        echo "$library: $supported $others"
        [ "$supported" -ge 98 ]
        [ "$others" -ge 98 ]
    done
}

@test "each call whose arguments AMD rewrites for HIP has a pattern" {
    awk -F, '$2 == "hip" { print $1 }' "$REFERENCE/hip/reference-arguments.csv" | sort -u >wanted
    grep -h '[$]1' "$ROOT"/data/rules/*.csv | cut -d, -f1 | sort -u >ours
    [ -s wanted ]
    [ "$(comm -23 wanted ours)" = "" ]
}
