#!/usr/bin/env bats
load ../helpers

@test "every answer of Arm's tests and of the edge cases agrees" {
    check_mlgo_queries "$REFERENCE/mlgo/public"
    check_mlgo_queries "$REFERENCE/mlgo/edge"
}

@test "every verdict of Arm's tests agrees, and each fault has a line" {
    table=$REFERENCE/mlgo/public/files.csv
    paste <(column file <"$table") <(column expected <"$table") >verdicts
    [ "$(wc -l <verdicts)" -ge 20 ]
    while read -r file expected; do
        if [ "$expected" = valid ]; then
            mlgo-query --check "$REFERENCE/mlgo/public/$file"
        else
            run -2 mlgo-query --check "$REFERENCE/mlgo/public/$file"
            [[ $output =~ $file:[1-9][0-9]*:\  ]]
        fi
    done <verdicts
}

@test "kshapes keeps every call of the reference lists of GEMM shapes" {
    for file in "$REFERENCE"/shapes/*gemm*.csv; do
        total() { column count | awk '{ sum += $1 } END { print sum }'; }
        [ "$(kshapes --quiet "$file" | total)" = "$(total <"$file")" ]
    done
}
