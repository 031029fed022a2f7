#!/usr/bin/env bash
# Loaded by the suites that tune on a pretended GPU, through tests/property/fakebench.c.

FAKEBENCH=$BUILD/tests/fakebench

# use_device NAME DRIVER
use_device() {
    cat >"$FAKE_DEVICE" <<END
device,vendor,driver,compute_units,clock_mhz,group_size,local_bytes,global_bytes,buffer_bytes
$1,Test,$2,64,1500,1024,65536,17179869184,4294967296
END
}

# Also writes shapes.csv, and five.csv with the five configs of CONFIGS.
setup_tuning() {
    cd "$BATS_TEST_TMPDIR" || return
    export FAKE_DEVICE=$PWD/fake.csv FAKE_RULES=$PWD/rules.csv FAKE_JOBS=$PWD/jobs
    use_device 'Paper GPU' 1.0
    printf '%s\n' name,m,n,k square,1024,1024,1024 wide,2048,768,512 flat,512,512,256 >shapes.csv
    CONFIGS=()
    for band in 2 3 5 6 7; do CONFIGS+=("family=tiles band=$band"); done
    printf '%s\n' config "${CONFIGS[@]}" >five.csv
}

tune() {
    ktune --kbench "$FAKEBENCH" "$@"
}

# rules 'CONFIG,M,STATUS,TIME_MS,FACTOR,ACTION'...
rules() {
    printf '%s\n' config,m,status,time_ms,factor,action "$@" >"$FAKE_RULES.new"
    mv "$FAKE_RULES.new" "$FAKE_RULES"
}

# cells FILE COLUMN...: those columns of each row, joined by |.
cells() {
    local file=$1 name
    shift
    for name; do column "$name" <"$file" >"cells.$name"; done
    paste -d '|' "${@/#/cells.}"
}

# The jobs that a log has as new candidates more than once.
searched_twice() {
    cells "$1" stage m n k config | sed -n 's/^\(search\|cross\)|//p' | sort | uniq -d
}

# await COMMAND...: waits up to a minute for it to succeed.
await() {
    for _ in $(seq 1200); do
        "$@" 2>/dev/null && return
        sleep 0.05
    done
    echo "waited in vain for: $*" >&2
    return 1
}

# has_lines FILE COUNT
has_lines() {
    [ "$(wc -l <"$1")" -ge "$2" ]
}
