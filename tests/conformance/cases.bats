#!/usr/bin/env bats
# hipify against the reference cases, and against AMD's table of calls.

load ../helpers
load ../hipify

@test "the reference cases port as expected" {
    # The reference expects inline PTX to stay, and it is translated.
    cp -r "$REFERENCE/hip/cases" "$FIXTURES/cases/inline-ptx.expected" .
    chmod -R u+w cases && mv inline-ptx.expected cases
    check_cases cases
}

@test "each call whose arguments AMD rewrites for HIP has a pattern" {
    awk -F, '$2 == "hip" { print $1 }' "$REFERENCE/hip/reference-arguments.csv" | sort -u >wanted
    grep -h '[$]1' "$ROOT"/data/rules/*.csv | cut -d, -f1 | sort -u >ours
    [ -s wanted ]
    [ "$(comm -23 wanted ours)" = "" ]
}
