#!/usr/bin/env bats
# Kernels of every schedule and every choice of the update, run. Oclgrind builds in a moment, so it
# takes most of them, and watches for races and accesses out of bounds as well.

load helpers

all_ok() {
    [ "$(column status <"$1" | sort | uniq -c | xargs)" = "$2 ok" ] || { cat "$1" && false; }
}

@test "every schedule and update is right, without races or stray accesses" {
    simulated kbench --runs 0 --workers 1 --timeout 120 "$ROOT/tests/fixtures/kgen/schedules.csv" >results.csv
    all_ok results.csv 23
}

@test "set and sum, with and without alpha and beta" {
    local job=(m=9 n=7 k=5 config='tile_m=8 tile_n=8 tile_k=4')
    kgen --update=set alpha=2 "${job[@]}" >1.cl
    kgen --update=set,no-alpha "${job[@]}" >2.cl
    kgen --update=sum alpha=2 "${job[@]}" >3.cl
    kgen --update=sum,no-alpha order=col "${job[@]}" >4.cl
    kgen --update=sum,beta,no-alpha beta=3 "${job[@]}" >5.cl
    simulated kbench --runs 0 --workers 1 ./?.cl >results.csv
    all_ok results.csv 5
    run -2 kbench 3.cl beta=2
    [[ $output == *"the kernel needs beta_is_1" ]]
}

@test "the kept copy holds each result" {
    kgen m=8 n=8 k=4 alpha=2 beta=3 config='tile_m=8 tile_n=8 tile_k=4 keep=1 store=1' |
        sed 's/\(c\[.*\]\) = result;/\1 = kept[i][v];/' >kept.cl
    grep -F '= kept[i][v];' kept.cl
    simulated kbench --runs 0 kept.cl >results.csv
    all_ok results.csv 1
}

@test "Arm's four layouts of B" {
    packs() {
        run -0 simulated "$BUILD/tests/packed" "family=reshaped-only-rhs n0=2 k0=2 h0=2 transpose_rhs=$1 interleave_rhs=$2"
        [ "$output" = "$3" ]
    }
    packs 0 0 'a b e f c d g h'
    packs 0 1 'a b c d e f g h'
    packs 1 0 'a e b f c g d h'
    packs 1 1 'a e c g b f d h'
}

@test "the chosen work-item prints its loads and stores behind Polly's prefix" {
    kgen --debug=loads,stores --debug-block 1,0,0 --debug-thread 3,0,0 m=4 n=2 k=2 \
        config='tile_m=2 tile_n=2 tile_k=2 item_m=1 item_n=1 vector=1' >debug.cl
    kbench --quiet --runs 0 debug.cl >results.csv 2>printed
    all_ok results.csv 1
    local prefix='> block-id: 1 0 0 | thread-id: 3 0 0 '
    [ "$(head -n 6 printed | sed -E 's/= -?[0-9]+\.0{6}$/= N/')" = \
        "$(printf '%s\n  %s = N\n' "$prefix" 'A[3][1]' "$prefix" 'B[1][1]' "$prefix" 'C[3][1]')" ]
    [ "$(grep '^>' printed | sort -u)" = "$prefix" ]
}

@test "sizes that no tile divides, and NaN in C with beta 0, are right in each family" {
    # kbench fills C with NaN where beta is 0, and guards the memory around it.
    {
        echo m,n,k,config
        for family in tiles panels vector; do
            printf "%s,family=$family\n" 500,500,8 36,36,16
        done
        printf '%s,\n' 33,33,17 2,2,2 7,1,1 2,1,2
    } | kbench --runs 0 >results.csv
    all_ok results.csv 10
}

@test "a kernel with 64-bit indexes is right" {
    kbench --runs 0 m=3 n=5 k=7 lda=9000000 config='tile_m=8 tile_n=8 split=2' >results.csv
    kgen m=3 n=5 k=7 lda=9000000 | grep -F 'long m, long n'
    all_ok results.csv 1
}

@test "f16 at 16^3 is right through the device's matrix instruction, if any, and through the fallback" {
    printf 'config\nproduct=mma tile_m=16 tile_n=16\nproduct=fma tile_m=16 tile_n=16\n' |
        kbench --runs 0 - m=16 n=16 k=16 dtype=f16 >results.csv
    local first=unfit
    if kbench --describe | column features | grep -qw ptx; then first=ok; fi
    [ "$(column status <results.csv | xargs)" = "$first ok" ]
}

@test "a damaged header is refused, under the sanitizers too" {
    kgen m=8 n=8 k=8 config=split=2 >gemm.cl
    damaged() {
        sed "$1" gemm.cl >damaged.cl
        run "$SANITIZED/bin/kbench" --quiet --runs 0 damaged.cl
        [[ $status != 0 && $output == *"$2"* && $output != *Sanitizer* ]]
    }
    damaged '/ \* job:/d' 'no header comment with a job'
    damaged '/launch:/d' 'it has no launch line'
    damaged 's/let: works = /let: works = absent + /' absent
    damaged 's/launch: gemm, works/launch: gemm/' 'expected 2 formulas'
    damaged 's/int m,/int mass,/' "argument 'mass'"
    damaged "s/let: works = /&$(printf '(%.0s' {1..900})/" 'the header comment'
}
