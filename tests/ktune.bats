#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
# The search. The log has a suite of its own.

load helpers
load tuning

setup() {
    setup_tuning
}

@test "the examples run" {
    run_examples ktune.1
    [ "$(cells results.csv stage status | grep -c '^search|ok$')" -eq 3 ]
}

@test "a budget is kept, and the search improves on every default" {
    start=$SECONDS
    FAKE_SECONDS=0.002 run -0 --separate-stderr tune --budget 4 --log log.csv shapes.csv
    [ $((SECONDS - start)) -lt 10 ]
    [ "$output" = "$(cat log.csv)" ]
    [[ $stderr == 'ktune: tuning on Paper GPU'*'ktune: wide 2048x768x512: '* ]]
    [ -z "$(searched_twice log.csv)" ]
    cells log.csv name stage time_ms | awk -F '|' '
        !first[$1] { first[$1] = $3 }
        $2 == "final" && $3 < first[$1] && !gained[$1]++ { shapes++ }
        END { exit shapes != 3 }'
}

@test "with no budget at all, every shape still gets its ok row" {
    FAKE_SECONDS=0.05 tune --budget 0 shapes.csv >log.csv
    [ "$(cells log.csv name status | sort | xargs)" = "flat|ok square|ok wide|ok" ]
}

@test "the shape that is called most gets the most time, and the other a fair part" {
    printf '%s\n' name,m,n,k,count rare,1024,1024,1024,1 often,1024,1024,1032,10000 \
        other,1024,1024,{1040,1048},1 >four.csv
    FAKE_SECONDS=0.01 tune --budget 3 --leaders 0 four.csv >log.csv
    rare=$(grep -c ^rare log.csv) often=$(grep -c ^often log.csv)
    [ "$often" -gt $((rare * 3 / 2)) ]
    [ "$often" -lt $((rare * 8)) ]
}

@test "rows of one problem are merged, and the user's columns pass through" {
    printf '%s\n' m,n,k,count,layer 64,64,64,2,first 64.0,64,64,3,second >twice.csv
    tune --evals 1 --leaders 0 twice.csv >log.csv
    [ "$(cells log.csv m count layer)" = "64|5|first" ]
}

@test "leaders are measured again in turns, and a lucky first time does not win" {
    rules ",,,9" "${CONFIGS[0]},,,1" "${CONFIGS[1]},,,1.05"
    tune --leaders 0 --candidates five.csv --log log.csv m=512 n=512 k=512
    rules "${CONFIGS[0]},,,1.2" "${CONFIGS[1]},,,1.05"
    rm jobs
    run -0 --separate-stderr tune --candidates five.csv --log log.csv m=512 n=512 k=512
    [ "$(sed 's/.*band=//' jobs | xargs)" = "2 3 2 3 2 3" ]
    [[ $stderr == *"1.05 ms, 255.7 GFLOP/s: ${CONFIGS[1]}"* ]]
}

@test "each shape's winner is measured on the others" {
    tune --budget 3 --log log.csv shapes.csv
    kreport --csv log.csv | column config | sort -u >winners
    while read -r config; do
        [ "$(cells log.csv name config | sort -u | grep -c "|$config\$")" -ge 2 ]
    done <winners
}

@test "a winner that is wrong at another shape wins nowhere" {
    printf '%s\n' m,n,k 1024,1024,3072 2048,2048,2048 >two.csv
    rules ",,,5" "${CONFIGS[1]},,,2" "${CONFIGS[0]},1024,,1" "${CONFIGS[0]},2048,wrong"
    run -0 --separate-stderr tune --candidates five.csv two.csv
    [[ $stderr == *"1024x1024x3072: 2 ms, 3221.2 GFLOP/s: ${CONFIGS[1]}"* ]]
}

@test "a hint from another device is tried first, also on a similar shape" {
    printf '%s\n' m,n,k,config,device,status,time_ms "1024,1024,1024,${CONFIGS[3]},Other,ok,1" \
        "1024,1024,1024,${CONFIGS[0]},Other,ok,7" >hints.csv
    tune --evals 2 --leaders 0 --hints hints.csv m=1024 n=1024 k=2048 >log.csv
    [ "$(column config <log.csv | tail -n 1)" = "${CONFIGS[3]}" ]
}

@test "the control kernel marks a disturbance, and contenders are measured again after it" {
    FAKE_SECONDS=0.02 ktune --kbench "$FAKEBENCH" --budget 100 --log log.csv m=999 n=999 k=999 \
        >/dev/null 2>errors 3>&- &
    await grep -q ,control,0, log.csv
    rules ",,,,3"
    await grep -q ,search,1, log.csv
    rules
    await grep -q ,again,0, log.csv
    kill -INT $!
    wait $!
    grep -q 'warning: the control kernel is 200% slower than before' errors
    [ "$(cells log.csv stage disturbed | grep ^control | cut -d '|' -f 2 | uniq | xargs)" = "0 1 0" ]
}

@test "a terminal shows shapes done, time left and the best so far" {
    FAKE_SECONDS=0.02 script -qec "ktune --kbench $FAKEBENCH --budget 2 shapes.csv >log.csv" screen
    grep -Eq 'searching: 3/3 shapes, [0-9]+ tried, 0:0[01] left; best .* ms' screen
}

@test "a problem with no ok row is named, with exit status 1" {
    rules ",1024,build"
    run -1 --separate-stderr tune --quiet --evals 5 shapes.csv
    [ "${stderr_lines[1]}" = "ktune: square 1024x1024x1024: no candidate is ok; see the columns status and detail" ]
}

@test "a type that the device lacks gives one unfit row" {
    run -1 --separate-stderr tune m=64 n=64 k=64 dtype=f64
    [ "$(column status <<<"$output")" = unfit ]
}

@test "other routines and convolutions share a log with GEMM, and are resumed" {
    printf '%s\n' op,m,n,k,uplo,incx,descriptor,mb gemm,64,64,64 syrk,,64,32,upper gemv,64,32,,,2 \
        ,,,,,,ic8ih14oc8kh3ph1,4 ,,,,,,g8ic8ih14oc8kh3ph1 >mixed.csv
    run -0 --separate-stderr "$SANITIZED/bin/ktune" --kbench "$FAKEBENCH" --evals 3 --log log.csv mixed.csv
    [[ $stderr == *'ktune: syrk 64x32 uplo=upper: '* ]]
    rm jobs
    tune --evals 3 --log log.csv mixed.csv
    [ ! -e jobs ]
    [[ $(kreport log.csv) == *'5 of 5 problems have a winner'* ]]
}

@test "the first shape does not pay for the time that the driver takes to start" {
    # shellcheck disable=SC2016 # for the script to expand
    printf '#!/bin/sh\n[ "$1" = --describe ] || sleep 1.5\nexec %s "$@"\n' "$FAKEBENCH" >slow-start
    chmod +x slow-start
    FAKE_SECONDS=0.01 ktune --kbench ./slow-start --budget 4 --leaders 0 shapes.csv >log.csv
    [ $(($(grep -c ^square log.csv) * 8)) -gt "$(wc -l <log.csv)" ]
}

@test "parts share out the shapes" {
    [ "$(tune --budget 0 --part 1/2 shapes.csv | column name | sort | xargs)" = "flat square" ]
    [ "$(tune --budget 0 --part 2/2 shapes.csv | column name)" = wide ]
    [ "$(tune --budget 0 --part 4/4 shapes.csv | wc -l)" -eq 1 ]
}

@test "Arm's lists of shapes and candidates lead to a file for Arm's library" {
    printf '100,100,30,1\r\n\r\n64,256,128,4\r\n' >arm-shapes.csv
    printf '%s\n' 4,4,4 4,4,4,2,1,1,0 4,8,4,2,3,0,1,1,0 >arm-configs.csv
    tune --arm --leaders 0 --candidates arm-configs.csv arm-shapes.csv >log.csv
    [ "$(cells log.csv m n k batch status | sort | uniq -c | xargs)" = "3 100|100|30|1|ok 3 64|256|128|4|ok" ]
    column config <log.csv | grep -q '^family=reshaped .*n0=8 .*v0=2 h0=3 '
    mlgo-train --arm --ip g76 log.csv >arm.mlgo
    run -0 mlgo-query arm.mlgo heuristic=gemm-config-reshaped ip=g76 dtype=f32 m=9 n=9 k=9 batch=1
    [ "$output" = "4 8 4 2 3 0 1 1 0" ]
}

@test "without a list of candidates, each of Arm's families is searched" {
    echo 128,128,128,1 | tune --arm --evals 12 >log.csv
    [ "$(column config <log.csv | cut -d ' ' -f 1 | sort -u | xargs)" = \
        "family=native family=reshaped family=reshaped-only-rhs" ]
}

@test "bad input gets one message, and no log is made" {
    refused() {
        run -2 "$SANITIZED/bin/ktune" --kbench "$FAKEBENCH" --log log.csv "${@:2}"
        [[ $output == "ktune: $1"* && ${#lines[@]} -eq 1 && ! -e log.csv ]]
    }
    printf 'm,n,k\n8,8,8\n8,x,8\n' >bad.csv
    printf '4,4,4\n4,4\n' >short.csv
    refused 'none.csv: No such file' none.csv
    refused 'bad.csv:3: n ' bad.csv
    refused 'unknown option --fast' --fast shapes.csv
    refused '--budget -1 is not between' --budget -1 shapes.csv
    refused '--part 3 is not' --part 3/2 shapes.csv
    refused 'there are no problems' /dev/null
    refused 'short.csv:2: a shape is M,N,K,B, and this line has 2 fields' --arm short.csv
    refused 'short.csv:2: a candidate has 3 fields' --arm --candidates short.csv m=8 n=8 k=8
    refused 'a T4 file holds one problem, and there are 3' --t4 t4.json shapes.csv
}

@test "a whole run is clean under the sanitizers" {
    "$SANITIZED/bin/ktune" --kbench "$FAKEBENCH" --evals 12 --log log.csv shapes.csv
    "$SANITIZED/bin/ktune" --kbench "$FAKEBENCH" --evals 14 --log log.csv --t4 t4.json m=512 n=512 k=256
    [ "$(grep -c '"invalidity": "correct"' t4.json)" -eq 14 ]
}

# A bowl with its bottom at x=21 y=9 z=b, and a corner that fails.
write_space() {
    awk 'BEGIN {
        print "x,y,z,time_ms,status"
        for (x = 0; x < 30; x++) for (y = 0; y < 30; y++) for (z = 0; z < 3; z++)
            print x "," y "," substr("abc", z + 1, 1) "," (x + y < 8 ? ",compile" \
                : 1 + ((x - 21) ^ 2 + (y - 9) ^ 2) / 100 + (z != 1) ",ok")
    }' >space.csv
}

@test "a replay finds the best of 2,700 points in 80 asks, each a row of the space" {
    write_space
    ktune --replay space.csv --evals 80 --seed 3 >asked.csv
    [ "$(sort -u asked.csv | grep -cxFf - space.csv)" -eq 81 ]
    grep -qx 21,9,b,1,ok asked.csv
    "$SANITIZED/bin/ktune" --replay space.csv --evals 30 --seed 3 | cmp - <(head -n 31 asked.csv)
    [ "$(ktune --replay space.csv --evals 80 --seed 4)" != "$(cat asked.csv)" ]
}

@test "a replay learns a time only by asking for it" {
    write_space
    ktune --replay space.csv --evals 40 >asked.csv
    awk -F , -v OFS=, 'NR == FNR { asked[$0]; next } !($0 in asked) { $4 = 0.01; $5 = "ok" } 1' \
        asked.csv space.csv >changed.csv
    ktune --replay changed.csv --evals 40 | cmp - asked.csv
}

@test "a replay ends when the space does, and refuses a time of zero" {
    printf '%s\n' x,time_ms 1,2 2, 3,1 >space.csv
    [ "$(ktune --replay space.csv --evals 9 | column x | sort | xargs)" = "1 2 3" ]
    echo 4,0 >>space.csv
    run -2 ktune --replay space.csv
    [ "$output" = "ktune: space.csv:5: time_ms 0 is not above 0; leave it empty for a failure" ]
}

# write_t1 VALUES [KEY]: a problem whose kernel is wrong for BIAS=1, with KEY after its arguments.
write_t1() {
    echo '__kernel void fill(__global float *y) { y[get_global_id(0)] = 3 + BIAS; }' >fill.cl
    cat >fill.json <<END
{"Budget": [{"Type": "ConfigurationCount", "BudgetValue": 2}],
 "ConfigurationSpace": {"TuningParameters": [{"Name": "BIAS", "Type": "int", "Values": "$1"}]},
 "KernelSpecification": {
   "Language": "OpenCL", "KernelFile": "fill.cl", "KernelName": "fill",
   "GlobalSize": {"X": "64"}, "LocalSize": {"X": "8"},
   "Arguments": [{"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 64}] ${2-}}}
END
}

t4_words() {
    grep -Eo '"(BIAS|invalidity|correctness)": [^,]*' t4.json | xargs
}

@test "a T1 problem is tuned within its own budget, resumed, and exported as T4" {
    write_t1 '[0, 1, 2]' ', "ReferenceArguments":
        [{"Name": "three", "TargetName": "y", "FillType": "Constant", "FillValue": 3}]'
    run -0 --separate-stderr ktune --workers 1 --log log.csv fill.json
    [[ $stderr == *'ktune: fill.json: '*' ms: BIAS=0'* ]]
    run -0 --separate-stderr ktune --t4 t4.json --log log.csv fill.json
    [ "${#lines[@]}" -eq 1 ]
    [ "$(t4_words)" = "BIAS: 0 invalidity: correct correctness: 1 BIAS: 1 invalidity: correctness correctness: 0" ]
}

@test "a T1 result with no reference says that it is unverified" {
    write_t1 '[0]'
    run -0 --separate-stderr ktune --leaders 0 --t4 t4.json fill.json
    [[ $(column detail <<<"$output") == unverified* ]]
    [[ $stderr == *' ms: BIAS=0 (unverified)'* ]]
    [ "$(t4_words)" = "BIAS: 0 invalidity: correct correctness: 0" ]
}

@test "a T1 space that is too large to list in order is searched" {
    write_t1 'range(1, 500)'
    ktune --evals 1 --leaders 0 fill.json >log.csv
    [[ $(cells log.csv status config) == ok\|BIAS=* && $(column config <log.csv) != BIAS=1 ]]
}
