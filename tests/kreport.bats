#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr

load helpers

# night FILE 'M,CONFIG,STATUS,TIME_MS,SPREAD,STAGE,DISTURBED'...
night() {
    local file=$1
    shift
    echo device,n,k,m,config,status,time_ms,spread,stage,disturbed >"$file"
    printf 'GPU,1000,1000,%s\n' "$@" >>"$file"
}

verdicts() {
    "$SANITIZED/bin/kreport" --csv "$@" | column verdict | xargs
}

@test "the examples run" {
    run -0 run_examples kreport.1
    [ "${lines[-1]}" = "exit status 1" ]
}

@test "a change beyond the noise is a regression, and one within it is not" {
    night old.csv 100,a,ok,1,0.02 200,a,ok,1,0.1 300,a,ok,2,0.01
    night new.csv 100,a,ok,1.1,0.02 200,a,ok,1.1,0.1 300,a,ok,3 300,b,ok,1,0.01
    run -1 kreport old.csv new.csv
    diff - <(echo "$output") <<END
GPU
problem        before_ms  time_ms  gflops  change  noise  verdict  config
100x1000x1000          1      1.1   181.8   10.0%   4.0%  slower   a
200x1000x1000          1      1.1   363.6   10.0%  20.0%  same     a
300x1000x1000          2        1     600  -50.0%   3.0%  faster   b
Regression: 1 same, 1 faster, 1 slower.
END
    run -0 kreport --threshold 11 old.csv new.csv
}

@test "a restless control kernel widens the noise" {
    night old.csv 100,a,ok,1
    night new.csv 100,a,ok,1.1 7,c,ok,{1,1,1.1,1.2,1.2},,control,0
    [ "$(verdicts old.csv new.csv)" = same ]
}

@test "a large rise within a larger noise is not called the same" {
    night old.csv 100,a,ok,1,0.6 200,a,ok,{1,1.01,1.02},0.6
    night new.csv 100,a,ok,2,0.6 200,a,ok,{2,2.01,2.02},0.6
    [ "$(verdicts old.csv new.csv)" = "inconclusive slower" ]
}

@test "a disturbed night is inconclusive, and says so" {
    night old.csv 100,a,ok,1 200,a,ok,1
    night new.csv 100,a,ok,2,,search,1 200,a,ok,2,,search,0
    run -0 kreport old.csv new.csv
    [ "${lines[-1]}" = "Inconclusive: 2 inconclusive. new.csv was disturbed in 1 of 2 rows." ]
}

@test "problems that come, go and break are told apart" {
    night old.csv 100,a,ok,1 200,a,ok,1 400,a,build
    night new.csv 100,a,crash 300,a,ok,1 400,a,unfit
    [ "$(verdicts old.csv new.csv)" = "broken absent new failed" ]
    run -1 kreport old.csv new.csv
}

@test "the finals overrule a lucky time, and a config that is wrong anywhere wins nothing" {
    night log.csv 100,lucky,ok,1,,search 100,steady,ok,2,,search 100,lucky,ok,3,,final \
        100,bad,ok,0.5,,search 200,bad,wrong
    run -0 kreport --csv log.csv
    [ "${lines[1]}" = "GPU,100x1000x1000,2,100,0.0%,steady" ]
}

@test "times on different devices are never compared" {
    night old.csv 100,a,ok,1
    sed 's/^GPU/CPU/; s/ok,1/ok,9/' old.csv >new.csv
    run -0 kreport old.csv new.csv
    [ "${lines[-1]}" = "No problem has a time on one device in both nights: 1 new, 1 absent." ]
}

@test "--by compares the two sides of one run, where a config is the same as itself" {
    night run.csv 100,a,ok,1,,old 100,a,ok,2,,new 200,a,ok,1,,old 200,b,ok,2,,new
    [ "$(verdicts --by stage run.csv)" = "same slower" ]
}

@test "the page has four charts, needs no other file, and keeps a user's text as text" {
    # shellcheck disable=SC2016 # the backquotes must not run
    name='`touch ran`<script>'
    for file in old.csv "$name.csv"; do
        printf '%s\n' name,m,n,k,config,status,time_ms,detail "$name,8,8,8,$name,ok,1," \
            "$name,8,8,8,b,build,,$name" >"$file"
    done
    run -0 "$SANITIZED/bin/kreport" --html page.html old.csv "$name.csv"
    [ "$(grep -c '<svg' page.html)" -eq 4 ]
    grep -q '<text>.*touch ran`&#60;script&#62; 8x8x8' page.html
    run -1 grep -E '<script|src=|href=.[^#]' page.html
    [ ! -e ran ]
}

@test "without gnuplot the page has its tables" {
    night log.csv 100,a,ok,1
    run -0 --separate-stderr env PATH=/nowhere "$BUILD/bin/kreport" --html page.html log.csv
    [ "$stderr" = "kreport: warning: page.html: left out the charts, which need gnuplot" ]
    grep -q '>100x1000x1000<' page.html
}

@test "bad input gets one message, and no page" {
    night log.csv 100,a,ok,1 100,b,ok,fast
    run -2 kreport --html page.html log.csv
    [[ $output == 'kreport: log.csv:3: time_ms '*fast* ]]
    echo m,n,k >shapes.csv
    run -2 kreport --html page.html shapes.csv
    [ "$output" = "kreport: shapes.csv: there is no column status; give results from ktune or kbench" ]
    [ ! -e page.html ]
}
