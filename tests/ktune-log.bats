#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
# ktune's log: kills, resuming, and faults of the host.

load helpers
load tuning

setup() {
    setup_tuning
    FIVE=(--kbench "$FAKEBENCH" --leaders 0 --candidates five.csv --log log.csv m=64 n=64 k=64)
}

@test "the third of five candidates crashes; killed after it, the rerun measures two more" {
    rules "${CONFIGS[2]},,crash" "${CONFIGS[3]},,,,,hang"
    ktune "${FIVE[@]}" 3>&- &
    await has_lines log.csv 4
    kill -KILL $!
    wait $! || true
    rules
    rm jobs
    run -0 --separate-stderr ktune "${FIVE[@]}"
    [ "$(cut -d ' ' -f 2- jobs)" = "$(printf '%s\n' "${CONFIGS[@]:3}")" ]
    [ "$(column status <log.csv | xargs)" = "ok ok crash ok ok" ]
    [ "$(cells log.csv status config | grep ^crash)" = "crash|${CONFIGS[2]}" ]
}

@test "100 kills at random moments lose no row and repeat none" {
    printf '%s\n' config 'family=tiles band='{1..64}' split='{1..16} >many.csv
    RANDOM=1
    for _ in $(seq 100); do
        : >new
        FAKE_SECONDS=0.005 ktune --kbench "$FAKEBENCH" --candidates many.csv --log log.csv \
            shapes.csv >new 3>&- &
        await has_lines new $((RANDOM % 3))
        sleep "0.0$((RANDOM % 30 + 10))"
        kill -KILL $!
        wait $! || true
        cat new >>printed
    done 2>/dev/null
    tune --budget 0 --log log.csv shapes.csv
    has_lines log.csv 30
    [ -z "$(grep -vxFf log.csv printed || true)" ]
    [ "$(grep -c ^name, log.csv)" -eq 1 ]
    [ -z "$(searched_twice log.csv)" ]
}

@test "a finished run, run again, measures nothing" {
    tune --candidates five.csv --log log.csv shapes.csv
    rm jobs
    tune --candidates five.csv --log log.csv shapes.csv
    [ ! -e jobs ]
}

@test "a torn last line is cut off, and an empty log or a torn header is no fault" {
    : >log.csv
    ktune "${FIVE[@]}"
    cp log.csv whole.csv
    truncate -s -9 log.csv
    run -0 --separate-stderr ktune "${FIVE[@]}"
    [ "${stderr_lines[0]}" = "ktune: warning: log.csv: cut off a torn last line" ]
    cmp log.csv whole.csv
    truncate -s 20 log.csv
    ktune "${FIVE[@]}"
    cmp log.csv whole.csv
}

@test "a second run on one log is refused; Ctrl-C ends the first with what it found" {
    rules "${CONFIGS[2]},,,,,hang"
    ktune "${FIVE[@]}" 2>errors 3>&- &
    await has_lines log.csv 3
    run -2 ktune "${FIVE[@]}"
    [ "$output" = "ktune: log.csv: another run is writing this log; wait for it, or name another --log" ]
    kill -INT $!
    wait $!
    grep -q '^ktune: 64x64x64: .* ms' errors
    [ "$(column status <log.csv | xargs)" = "ok ok" ]
}

@test "rows of another driver are kept, and their candidates are measured anew" {
    ktune "${FIVE[@]}"
    use_device 'Paper GPU' 2.0
    ktune "${FIVE[@]}"
    [ "$(column driver <log.csv | uniq -c | xargs)" = "5 1.0 5 2.0" ]
}

@test "one log takes problems with other columns" {
    tune --budget 0 --log log.csv m=64 n=64 k=64
    tune --budget 0 --log log.csv m=64 n=64 k=64 lda=80 order=col
    [ "$(cells log.csv lda order status | xargs)" = "||ok 80|col|ok" ]
}

@test "a file with foreign columns is left as it is" {
    for text in 'date,amount\n2020-01-01,5' 'notes with no line end' 'm,n,k\n1,2,3\n'; do
        printf '%b' "$text" | tee log.csv >before
        run -2 ktune "${FIVE[@]}"
        [[ $output == 'ktune: log.csv: '*'name another --log' ]]
        cmp log.csv before
    done
}

@test "a lost device stops the run, and is not held against the candidate" {
    rules "${CONFIGS[2]},,,,,fault"
    run -2 --separate-stderr ktune "${FIVE[@]}"
    [ "${stderr_lines[-1]}" = "fakebench: the device is lost" ]
    [ "$(column status <log.csv | xargs)" = "ok ok" ]
}

@test "a full disk stops the run, and leaves whole lines" {
    run -2 bash -c "ulimit -f 1; FAKE_JOBS= ktune --kbench $FAKEBENCH --log log.csv shapes.csv >/dev/null"
    [[ $output == *'ktune: log.csv: File too large'* ]]
    [ "$(awk -F , '{ print NF }' log.csv | uniq | wc -l)" -eq 1 ]
    [ -z "$(tail -c 1 log.csv)" ]
}
