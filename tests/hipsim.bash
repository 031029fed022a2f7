#!/usr/bin/env bash
# What the suites of hipsim share.

FIXTURES=$ROOT/tests/fixtures/hipsim

# passes FIXTURE ARCH [FLAG]...: builds and runs it; every case passes, with no finding.
passes() {
    hipsim --arch "$2" hipcc -O0 "${@:3}" "$FIXTURES/$1.hip" -o program
    run -0 hipsim --arch "$2" ./program
    # shellcheck disable=SC2154 # run sets it
    diff <(sed -n 's/^CASE(\([a-z_0-9]*\)).*/\1/p' "$FIXTURES/$1.hip") <(grep -v '|' <<<"$output")
}
