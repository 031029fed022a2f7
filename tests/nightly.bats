#!/usr/bin/env bats

load helpers
load tuning

setup() {
    setup_tuning
    unset MAKEFLAGS MAKELEVEL
    cat >Makefile <<END
SHAPES = shapes.csv
DEVICES = gpu
KBENCH = $FAKEBENCH
KTUNE_FLAGS = --candidates five.csv
include $BUILD/share/gpuport/nightly.mk
END
    rules ",,,5" "${CONFIGS[1]},,,2"
}

published() {
    mlgo-query --device-file fake.csv heuristics/gpu.mlgo shapes.csv | column config | sort -u
}

@test "the examples run" {
    run -0 run_examples gpuport-nightly.7
    [ "$(cat nights/cpu/*/verdict)" = "nightly: cpu: published heuristics/cpu.mlgo" ]
}

@test "three nights: the second is killed and resumed, and the third is slower" {
    make NIGHT=1
    [ "$(published)" = "${CONFIGS[1]}" ]

    rules ",,,5" "${CONFIGS[1]},,,2" "${CONFIGS[4]},,,,,hang"
    setsid make NIGHT=2 3>&- &
    await has_lines nights/gpu/2/results.csv 6
    kill -KILL -- -$!
    wait $! || true
    rules ",,,5" "${CONFIGS[1]},,,2" "${CONFIGS[4]},,,1"
    make NIGHT=2
    [ -z "$(searched_twice nights/gpu/2/results.csv)" ]
    [ "$(published)" = "${CONFIGS[4]}" ]
    [ "$(tail -n 1 nights/gpu/2/report.txt)" = "No regression: 3 faster." ]
    cmp heuristics/gpu.mlgo.previous nights/gpu/1/candidate.mlgo

    run -0 make NIGHT=3 CANDIDATE=nights/gpu/1/candidate.mlgo
    [ "$output" = "nightly: gpu: not published, as it is slower: nights/gpu/3/compared.txt" ]
    [ "$(published)" = "${CONFIGS[4]}" ]

    make nightly-rollback
    [ "$(published)" = "${CONFIGS[1]}" ]
}

@test "the page of a night that is not published leads with that verdict" {
    make NIGHT=1
    grep -q '</h1>' <(grep -B 1 '^<p class="verdict">Published heuristics/gpu.mlgo</p>' nights/gpu/1/report.html)
    rules ",,,5" "${CONFIGS[1]},,,2" "${CONFIGS[4]},,,1"
    make NIGHT=2 nightly-tune
    rules ",,,5" "${CONFIGS[1]},,,2"
    run -0 make NIGHT=2
    [ "${lines[0]}" = "nightly: gpu: not published, as it is slower: nights/gpu/2/compared.txt" ]
    grep -q '^<p class="verdict">Not published, as it is slower' nights/gpu/2/report.html
}

@test "a new driver gets the self-test, each night until it passes" {
    make NIGHT=1
    use_device 'Paper GPU' 2.0
    FAKE_FAULTY=1 run -0 make NIGHT=2
    [ "${lines[0]}" = "nightly: gpu: the new driver fails the self-test: nights/gpu/2/self-test.txt" ]
    make NIGHT=3
    make NIGHT=4
    [ "$(echo nights/gpu/*/self-test.csv)" = "nights/gpu/2/self-test.csv nights/gpu/3/self-test.csv" ]
}

@test "a finished night does nothing more" {
    make NIGHT=1
    rm jobs
    make NIGHT=1
    [[ ! -e jobs && ! -e heuristics/gpu.mlgo.previous ]]
}

@test "the published picks are timed again, though the search would not find them" {
    make NIGHT=1
    rm -r nights/gpu/1
    make NIGHT=2 KTUNE_FLAGS='--evals 2'
    [ "$(cells nights/gpu/2/results.csv stage config | grep -c "^search|${CONFIGS[1]}")" -eq 3 ]
}

@test "another device in place of the recorded one is not tuned" {
    make NIGHT=1
    use_device 'Some CPU' 1.0
    run -2 make NIGHT=2
    [ "${lines[0]}" = "nightly: gpu: found Some CPU in place of Paper GPU; if that is meant, remove nights/gpu/name" ]
    [ ! -e nights/gpu/2 ]
}

@test "an absent device publishes nothing" {
    run -2 make KBENCH=kbench DEVICES=nosuch
    [[ ! -e nights && ! -e heuristics ]]
}

@test "a leaf that a new driver gets wrong is withdrawn, and a slower file takes its place" {
    make NIGHT=1
    use_device 'Paper GPU' 2.0
    rules ",,,5" "${CONFIGS[1]},,wrong" "${CONFIGS[2]},,,3"
    run -0 make NIGHT=2
    [[ $output == 'nightly: gpu: withdrew heuristics/gpu.mlgo, as a leaf fails'* ]]
    [ "$(published)" = "${CONFIGS[2]}" ]
}

@test "a winner that is wrong on a shape outside the list is not published, nor tried again" {
    rules ",,,5" "${CONFIGS[1]},,,2" "${CONFIGS[2]},,,3" "${CONFIGS[1]},131,wrong"
    run -2 make NIGHT=1
    [[ $output == *'not published, as a pick fails: nights/gpu/1/wrong.csv'* ]]
    [ ! -e heuristics/gpu.mlgo ]
    make NIGHT=2
    [ "$(published)" = "${CONFIGS[2]}" ]
}

@test "convolutions and other routines are published, and verified again the next night" {
    printf '%s\n' op,n,k,descriptor syrk,64,32 ,,,ic8ih14oc8kh3ph1 >shapes.csv
    make NIGHT=1
    # The published leaf of a shape that is no longer listed still serves programs.
    sed -i s/ic8ih14/ic4ih12/ shapes.csv
    make NIGHT=2
    [ "$(cat nights/gpu/2/verdict)" = "nightly: gpu: published heuristics/gpu.mlgo" ]
    [ "$(cells nights/gpu/2/audit.csv descriptor status | grep -c 'ic8ih14.*ok')" -eq 1 ]
}

@test "under make -j, two words for one device take turns" {
    FAKE_SECONDS=0.005 FAKE_ALONE=$PWD/alone make -j4 DEVICES='gpu 0'
    [ "$(echo heuristics/*)" = "heuristics/0.mlgo heuristics/gpu.mlgo" ]
}
