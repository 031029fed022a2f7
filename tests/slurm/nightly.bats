#!/usr/bin/env bats
# nightly.mk on the Slurm of tests/slurm/cluster.

load ../helpers
load ../tuning

setup() {
    setup_tuning
    unset MAKEFLAGS MAKELEVEL
    cat >Makefile <<END
SHAPES = shapes.csv
DEVICES = cpu
NIGHT = 1
SLURM_TASKS = 3
include $BUILD/share/gpuport/nightly.mk
END
}

@test "a task that fails is submitted again, and resumes" {
    rules "${CONFIGS[3]},2048,,,,fault"
    make KBENCH="$FAKEBENCH" KTUNE_FLAGS='--candidates five.csv' 3>&- &
    await grep -q 'the device is lost' nights/cpu/1/part-2.out
    rules
    wait $!
    [ "$(column stage <nights/cpu/1/results.csv | grep -c search)" -eq 15 ]
    [ -z "$(searched_twice nights/cpu/1/results.csv)" ]
}

is_measuring_on_n2() {
    task=$(squeue --noheader --array --nodelist=n2 --states=running --format=%K)
    has_lines "nights/cpu/1/part-$task.csv" 2
}

@test "on PoCL, with one node stopped midway, every shape is tuned and no row comes twice" {
    printf '%s\n' m,n,k 64,64,64 96,48,80 128,16,64 1,256,128 33,65,17 100,100,100 >shapes.csv
    make BUDGET=20 3>&- &
    make=$!
    await is_measuring_on_n2
    # As if its power were cut: the daemon goes, and so does all that it started.
    mapfile -t processes < <(scontrol listpids '*' n2 | awk 'NR > 1 { print $1 }')
    kill -KILL "$(cat "$CLUSTER/n2.pid")" "${processes[@]}"
    cp "nights/cpu/1/part-$task.csv" before.csv
    wait "$make"

    [[ $(sinfo --noheader --nodes=n2 --format=%T) == down* ]]
    [ "$(cells nights/cpu/1/results.csv status m n k | grep ^ok | sort -u | wc -l)" -eq 6 ]
    [ -z "$(searched_twice nights/cpu/1/results.csv)" ]
    [ -z "$(sort nights/cpu/1/results.csv | uniq -d)" ]
    [ -z "$(grep -vxFf nights/cpu/1/results.csv before.csv || true)" ]
    [ "$(cat nights/cpu/1/verdict)" = "nightly: cpu: published heuristics/cpu.mlgo" ]
}
