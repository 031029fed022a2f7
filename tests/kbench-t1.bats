#!/usr/bin/env bats
# T1 problems, and with their help how kbench copes with candidates that misbehave.

load helpers

HANGS=101 CRASHES=102 STRAYS=103 GIVES_NAN=104 IS_SLOW=105

# moody VALUES [SED]: writes p.json, whose kernel has these moods, edited by the script SED.
moody() {
    cp "$ROOT/tests/fixtures/kbench/moody.cl" .
    sed -e "s/\[1, 2, 3, 4, 5\]/[$1]/" -e "${2:-}" "$ROOT/tests/fixtures/kbench/moody.json" >p.json
}

# space X_VALUES [CONDITION] [MORE_JSON]: lists a space of X and of Y in [1, 2, 4].
space() {
    cat >p.json <<EOT
{"ConfigurationSpace": {"TuningParameters": [{"Name": "X", "Type": "int", "Values": "$1"},
    {"Name": "Y", "Type": "int", "Values": "[1, 2, 4]"}],
  "Conditions": [{"Parameters": ["X", "Y"], "Expression": "${2:-Y == 1}"}]} ${3:-}}
EOT
    "$SANITIZED/bin/kbench" --list p.json
}

values() {
    space "$@" | column config | sed 's/^X=//; s/ Y=.*//' | xargs
}

statuses() {
    column status <rows.csv | xargs
}

# Starts kbench on a sound config and then one that hangs, and sets `parent` and `worker`.
start_hanging() {
    moody "1, $HANGS"
    kbench --timeout 100 --workers 1 p.json >rows.csv 2>errors 3>&- &
    parent=$!
    until [ -s rows.csv ]; do kill -0 $parent && sleep 0.05; done
    sleep 0.5
    worker=$(cat /proc/$parent/task/$parent/children)
    worker=${worker% }
}

is_gone() {
    for _ in $(seq 100); do
        grep -qs '^State:.[^Z]' "/proc/$1/status" || return 0
        sleep 0.1
    done
    false
}

@test "a condition means the same in brackets" {
    [ "$(space '[1, 2, 4]' '(X*Y <= 4)' | column config | wc -l)" = 6 ]
    [ "$(space '[1, 2, 4]' 'X*Y <= 4' | column config | paste -sd,)" = \
        "X=1 Y=1,X=1 Y=2,X=1 Y=4,X=2 Y=1,X=2 Y=2,X=4 Y=1" ]
}

@test "expressions have Python's values" {
    [ "$(values '[7 / 2, 7 // 2, -7 // 2, -7 % 3, 7 % -3, 8 / 2, 7.5 % 2]')" = "3.5 3 -4 2 -2 4.0 1.5" ]
    [ "$(values '[-2 ** 2, 2 ** 3 ** 2, 2 ** -1, 1 + 2 * 3, 9 - 3 - 1]')" = "-4 512 0.5 7 5" ]
    [ "$(values '[1] + list(range(32, 97, 32)) + list(range(3, 1, -1))')" = "1 32 64 96 3 2" ]
    [ "$(values '[2 ** i for i in range(6) if i != 2]')" = "1 2 8 16 32" ]
    [ "$(values '[max(3, 9, 4), min([5, 2]), [6, 7, 8][-1], 0 or 5, 3 and 4, True, 1]')" = "9 2 8 5 4 1" ]
    [ "$(values "['float', 'float4']" "Y == 1 and X != 'float'")" = float4 ]
    [ "$(values 'range(9)' 'Y == 1 and 2 < X <= 6 and not X == 4 and X not in [5]')" = "3 6" ]
    [ "$(values 'range(4)' 'Y == 1 and (X == 0 or 6 % X == 0 and X < max(X))')" = "0 1 2" ]
}

@test "conditional expressions nest, and evaluate only the side that is taken" {
    [ "$(values '[1 if 0 else 2 if 0 else 3, 4 if 1 else 1 / 0, 5 + 1 if 0 or 1 else 0]')" = "3 4 6" ]
    [ "$(values '[i if i % 2 else -i for i in range(1, 6) if i != 3]')" = "1 -2 -4 5" ]
    [ "$(values 'range(5)' 'Y == 1 and (8 % X == 0 if X else False)')" = "1 2 4" ]
}

@test "an expression outside the supported set is refused by name" {
    run -2 space '[1]' "__import__('os').system('true')"
    [[ $output == *"'__import__' is not supported; the functions are range, list, min and max" ]]
    run -2 space '[1]' 'X << 2'
    [ "$output" = "kbench: p.json: in \"X << 2\": '<<' is not supported here" ]
    run -2 space '[1]' '(X if Y) > 2'
    [[ $output == *"')' is not supported here" ]]
    run -2 space '[1]' 'i > 1'
    [[ $output == *"'i' is not a known name" ]]
    run -2 space '[1, 2'
    [ "$output" = 'kbench: p.json: parameter X: in "[1, 2": the expression ends too soon' ]
    run -2 space '[1, 0]' 'Y % X == 0'
    [ "$output" = 'kbench: p.json: in "Y % X == 0": division by zero' ]
    run -2 space '[1]' 'X > Y'
    [ "$output" = 'kbench: p.json: no config meets the conditions' ]
}

@test "an expression past a limit is refused by name" {
    run -2 space '[1]' "$(printf '(%.0s' $(seq 5000))1"
    [[ $output == *"nested deeper than the limit of 100" ]]
    run -2 space '[1]' "1$(printf '+1%.0s' $(seq 5000))"
    [[ $output == *"nested deeper than the limit of 100" ]]
    run -2 space '[1]' "$(printf '%070000d' 1)"
    [[ $output == *"is longer than the limit of 65536 bytes" ]]
    run -2 space 'range(10 ** 12)'
    [[ $output == *"a list is longer than the limit of 65536 items" ]]
    run -2 space '[9 ** 9 ** 9]'
    [[ $output == *"a result does not fit in 64 bits" ]]
}

@test "a space past the limit is refused before any of it is listed" {
    parameters=$(printf '{"Name": "P%s", "Values": "range(100)"},' $(seq 9))
    echo "{\"ConfigurationSpace\": {\"TuningParameters\": [${parameters%,}]}}" >p.json
    run -2 kbench --list p.json
    [ "$output" = "kbench: p.json: the space has more than the limit of 1000000 configs" ]
}

@test "every beginning of an expression is read or refused" {
    text="[-X**2 for i in range(1,3) if 'a' not in ['b']][0] <= .5e1"
    for length in $(seq 1 3 ${#text}); do
        run space '[1]' "${text:0:length}"
        [[ $status == 0 || ($status == 2 && $output == "kbench: p.json: "*) ]]
    done
}

@test "a budget is listed in seconds and evaluations" {
    run -0 space '[1, 2, 4]' True ', "Budget": [{"Type": "TuningDuration", "BudgetValue": 30},
        {"Type": "ConfigurationFraction", "BudgetValue": 0.5}]'
    [ "${lines[0]} ${lines[1]}" = "kernel,config,budget,evals p.json,X=1 Y=1,30,5" ]
}

@test "script fills, other languages, bad JSON and foreign configs are refused" {
    moody 1 's/"Generator"/"Script"/'
    run -2 "$SANITIZED/bin/kbench" --quiet p.json
    [[ $output == "kbench: p.json: argument x: FillType Script is refused"* ]]
    moody 1 's/"OpenCL"/"CUDA"/'
    run -2 kbench --quiet p.json
    [ "$output" = 'kbench: p.json: Language is "CUDA", and only OpenCL kernels can be run' ]
    moody 1 's/"KernelName":/"KernelName"/'
    run -2 kbench --quiet p.json
    [[ $output == "kbench: p.json:7: ':' expected"* ]]
    moody 1
    run -2 kbench --quiet p.json config='MOOD=1;x'
    [ "$output" = "kbench: MOOD=1;x is not a parameter of p.json with one of its values" ]
}

@test "a size of 100 with a plain divisor of 16 gives 7 groups" {
    moody 1
    kbench p.json >rows.csv
    [ "$(statuses) $(column error <rows.csv)" = "ok 0" ]
    moody 1 's/"GridDivX": \[16\]/"GlobalSizeType": "CUDA", "GlobalSize": {"X": "8"}/'
    run -1 --separate-stderr kbench p.json
    [ "$(column detail <<<"$output")" = "groups[0] is 8 and should be 7" ]
}

@test "NaN where 19 is expected, and a write past the end, are wrong" {
    moody "$GIVES_NAN, $STRAYS, 1"
    run -1 --separate-stderr kbench p.json
    [ "$(column status <<<"$output" | xargs)" = "wrong wrong ok" ]
    [ "$(column detail <<<"$output")" = "y[19] is nan and should be 19
wrote past the end of y" ]
    [ -z "$(column time_ms <<<"$output" | head -2)" ]
}

@test "a result without a reference says that it is unverified" {
    moody 1 's/ReferenceArguments/Other/'
    kbench p.json >rows.csv
    [[ "$(statuses) $(column detail <rows.csv)" == "ok unverified"* ]]
}

@test "without a reference, configs must agree with the default one" {
    moody "$GIVES_NAN, 1, 2" 's/ReferenceArguments/Other/; s/"Type": "int", /"Default": 2, /'
    run -1 --separate-stderr kbench --runs 0 p.json
    [ "$(column status <<<"$output" | xargs)" = "wrong ok ok" ]
    [ "$(column detail <<<"$output" | uniq)" = "y[19] is nan and should be 19, as with the default config
agrees with the default config" ]
    sed 's/"Name": "groups",/& "Output": 1,/' p.json >marked.json
    kbench --runs 0 marked.json config=MOOD=$GIVES_NAN
    sed 's/"Language"/"CheckAgainstDefault": false, &/' p.json >off.json
    [[ $(kbench --runs 0 off.json config=MOOD=$GIVES_NAN | column detail) == unverified* ]]
}

@test "a raw reference is compared within its threshold" {
    head -c 400 /dev/zero >zeros
    raw='s/"Generator", "DataSource": "i"}/"BinaryRaw", "DataSource": "zeros", "ValidationThreshold"'
    moody 1 "$raw: 198}/"
    [ "$(kbench p.json | column error)" = 0.5 ]
    moody 1 "$raw: 198, \"ValidationMethod\": \"AbsoluteDifference\"}/"
    [[ $(kbench p.json | column detail) == "y[20] is 20 and should be 0, which takes the sum"* ]]
}

@test "raw data gives an argument its size" {
    head -c 400 /dev/zero >zeros
    moody 1 's/"Size": 100,//; s/"Generator", "DataSource": "i . 2"/"BinaryRaw", "DataSource": "zeros"/'
    [ "$(kbench p.json | column detail)" = "y[1] is 0 and should be 1" ]
}

@test "an argument too large for the device is unfit" {
    moody 1 's/"Size": 100,/"Size": "2 ** 45",/'
    kbench p.json >rows.csv
    [ "$(statuses)" = unfit ]
}

@test "a config that never returns costs one timeout row" {
    moody "1, 2, $HANGS, 4, 5"
    kbench --timeout 2 p.json >rows.csv || [ $? = 1 ]
    [ "$(statuses)" = "ok ok timeout ok ok" ]
    grep "MOOD=$HANGS,.*,a run took more than 2 s" rows.csv
}

@test "a config that faults costs one crash row, which names it" {
    moody "1, 2, $CRASHES, 4, 5"
    kbench p.json >rows.csv || [ $? = 1 ]
    [ "$(statuses)" = "ok ok crash ok ok" ]
    grep "MOOD=$CRASHES,.*Segmentation fault" rows.csv
}

@test "a build that never ends or fails costs one row" {
    moody "1, 2, 3, 4"
    mkfifo never.h
    printf '#if MOOD == 2\n#include "never.h"\n#elif MOOD == 3\nnonsense\n#endif\n' >>moody.cl
    kbench --build-timeout 5 p.json >rows.csv || [ $? = 1 ]
    [ "$(statuses)" = "ok timeout build ok" ]
    grep "MOOD=2,.*,the build took more than 5 s" rows.csv
    grep "MOOD=3,.*nonsense" rows.csv
}

@test "a hopeless config is dropped after one sample" {
    moody "1, $IS_SLOW"
    kbench --samples --workers 1 p.json >rows.csv
    [ "$(column samples_ms <rows.csv | awk '{ print (NF >= 5 ? "many" : NF) }' | xargs)" = "many 1" ]
    kbench --samples p.json config=MOOD=$IS_SLOW best_ms=0.01 >rows.csv
    [ "$(column samples_ms <rows.csv | wc -w) $(statuses)" = "1 ok" ]
    kbench --samples p.json config=MOOD=$IS_SLOW best_ms=0.01 runs=4 >rows.csv
    [ "$(column samples_ms <rows.csv | wc -w)" = 4 ]
}

@test "no worker outlives kbench" {
    start_hanging
    kill -KILL "$parent"
    is_gone "$worker"
}

@test "a worker that the system kills ends the run, and no candidate is blamed" {
    start_hanging
    kill -KILL "$worker"
    wait "$parent" || code=$?
    [ "$code" = 2 ]
    [ "$(statuses)" = ok ]
    grep "a worker was killed, perhaps for lack of memory" errors
}

@test "a compiler that cannot write its files ends the run, and no candidate is blamed" {
    moody 1
    run -2 --separate-stderr sh -c 'ulimit -f 1; exec kbench p.json'
    [ -z "$output" ]
}

@test "SIGTERM ends kbench and its worker, and the finished rows stay" {
    start_hanging
    kill -TERM "$parent"
    wait "$parent" || code=$?
    [ "$code $(statuses)" = "143 ok" ]
    [ ! -e "/proc/$worker" ]
}

@test "the budget ends a run, and the job that it cuts short gets no row" {
    moody $HANGS
    run -0 --separate-stderr kbench --budget 0.5 --timeout 100 p.json
    [ "${#lines[@]}" = 1 ]
}

@test "the examples of gpuport-t1(5) run" {
    run_examples gpuport-t1.5
}
