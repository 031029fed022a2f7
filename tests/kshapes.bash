#!/usr/bin/env bash
# Loaded by the suites of kshapes.
# shellcheck disable=SC2034,SC2154 # the suites use LOGS, and run sets output

LOGS=$BATS_TEST_DIRNAME/fixtures/logs

shapes() {
    "$SANITIZED/bin/kshapes" "$@"
}

# has ROW...: the table in $output has each row, given as its cells that are not at their defaults.
has() {
    local row
    awk -F , 'NR == 1 { split($0, name); next } { line = ""
        for (i = 1; i <= NF; i++)
            if ($i != "" && (name[i] "=" $i) !~ /^(op=gemm|batch=1|trans_.=0|order=row|dtype=f32|count=1)$/)
                line = line " " name[i] "=" $i
        print substr(line, 2) }' <<<"$output" >rows
    for row; do grep -Fx -- "$row" rows || { cat rows && return 1; }; done
}
