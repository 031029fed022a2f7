#!/usr/bin/env bats

load helpers
load tuning

setup() {
    setup_tuning
}

@test "the examples run, and the pick verifies" {
    run -0 run_examples gpuport-tune.1
    [ "$(cells tuned/picks.csv name status)" = "small|ok" ]
    grep -q '<svg' tuned/report.html
}

@test "each shape's pick is its own winner, with shapes from a pipe and a folder with a blank" {
    rules ",,,9" "${CONFIGS[0]},1024,,1" "${CONFIGS[1]},2048,,1" "${CONFIGS[4]},512,,1"
    gpuport-tune --kbench="$FAKEBENCH" --candidates five.csv - beta=1 'my out' <shapes.csv
    [ "$(cells 'my out/picks.csv' beta config | sed 's/family.*=//' | xargs)" = "1|2 1|3 1|7" ]
    [ "$(cd 'my out' && echo *)" = "heuristics.mlgo picks.csv report.html results.csv" ]
}

@test "a pick that fails leaves the old heuristics in place" {
    gpuport-tune --kbench "$FAKEBENCH" --evals 2 shapes.csv out
    echo old >out/heuristics.mlgo
    rules ",512,wrong"
    run -1 gpuport-tune --kbench "$FAKEBENCH" --evals 2 shapes.csv out
    [ "${lines[-1]}" = "gpuport-tune: a pick failed, so no heuristics were written; see out/picks.csv" ]
    [ "$(cat out/heuristics.mlgo)" = old ]
}

@test "a shape that cannot be tuned gives exit status 1, and the others their heuristics" {
    printf '%s\n' m,n,k,dtype 64,64,64,f32 64,64,64,f64 >two.csv
    run -1 gpuport-tune --kbench "$FAKEBENCH" --evals 2 two.csv out
    [ "$(column status <out/picks.csv | xargs)" = "ok unfit" ]
    mlgo-query --check out/heuristics.mlgo
}

@test "bad input gets one message, and leaves nothing" {
    for arguments in 'none.csv out' '--fast shapes.csv out' shapes.csv 'shapes.csv out --budget' \
        '--budget soon shapes.csv out' '--device nosuch shapes.csv out' 'shapes.csv five.csv'; do
        # shellcheck disable=SC2086 # several words
        run -2 gpuport-tune $arguments
        [[ ${#lines[@]} -eq 1 && ! -e out ]]
    done
}

@test "Ctrl-C ends the search, and the heuristics are made from what it found" {
    FAKE_SECONDS=0.01 setsid env --default-signal=INT \
        gpuport-tune --kbench "$FAKEBENCH" --budget 600 shapes.csv out 3>&- &
    await has_lines out/results.csv 20
    kill -INT -- -$!
    wait $!
    [ "$(column status <out/picks.csv | xargs)" = "ok ok ok" ]
}
