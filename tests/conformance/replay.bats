#!/usr/bin/env bats
# The search on recorded spaces: the mean, over 40 seeds, of the best time over the time found.

load ../helpers

least_time() {
    column time_ms | grep . | LC_ALL=C sort -g | head -n 1
}

# reaches SPACE EVALS SHARE
reaches() {
    local space=$REFERENCE/spaces/$1
    for seed in $(seq 40); do
        ktune --replay "$space" --evals "$2" --seed "$seed" | least_time
    done | awk -v best="$(least_time <"$space")" -v share="$3" '
        { sum += best / $1 }
        END { print sum / NR; exit NR != 40 || sum / NR < share }'
}

@test "GEMM on an RTX 3090: 0.95 within 100 evaluations" {
    reaches gemm-rtx3090.csv 100 0.95
}

@test "convolution on an A100: 0.93 within 200 evaluations" {
    reaches conv-a100.csv 200 0.93
}
