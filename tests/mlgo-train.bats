#!/usr/bin/env bats
load helpers

A='family=tiles tile_m=16' B='family=tiles tile_m=32' C='family=tiles tile_m=128'

# results 'M,N,K,CONFIG,TIME[,COUNT[,STATUS[,DRIVER]]]'...
results() {
    echo device,m,n,k,config,time_ms,count,status,driver
    printf '%s\n' "$@" | awk -F , -v OFS=, '{ print "Acme", $1, $2, $3, $4, $5, $6, $7 ? $7 : "ok", $8 }'
}

# A wins up to m = 512, and B above; with noise below the tolerance.
two_regions() {
    awk -v a="$A" -v b="$B" 'BEGIN {
        print "device,m,n,k,config,time_ms,status"
        for (m = 16; m <= 8192; m *= 2) for (n = 16; n <= 4096; n *= 4) {
            printf "Acme,%d,%d,64,%s,%g,ok\n", m, n, a, m * n * (m <= 512 ? 1 : 1.5)
            printf "Acme,%d,%d,64,%s,%g,ok\n", m, n, b, m * n * (m <= 512 ? 1.5 : 1)
            printf "Acme,%d,%d,64,%s split=2,%g,ok\n", m, n, b, m * n * (m <= 512 ? 2 : n == 64 ? 0.995 : 1.2)
        } }'
}

pick() {
    mlgo-query f.mlgo device=Acme "$@" | column config
}

@test "each shape gets its own winner, however small it is beside the others" {
    results "255,2048,16,$A,0.005" "255,2048,16,$B,0.006" "1024,1024,1024,$A,90" \
        "1024,1024,1024,$B,50" "8,8,8,$C,0.001" | "$SANITIZED/bin/mlgo-train" >f.mlgo
    [ "$(pick m=255 n=2048 k=16)" = "$A" ]
    [ "$(pick m=1024 n=1024 k=1024)" = "$B" ]
    [ "$(pick m=8 n=8 k=8)" = "$C" ]
}

@test "random winners of random shapes are all kept" {
    awk 'BEGIN { srand(1); print "device,m,n,k,batch,trans_b,config,time_ms,status"
        for (i = 1; i <= 120; i++) {
            shape = i "," int(2 ^ (13 * rand())) "," int(2 ^ (13 * rand())) ",1," i % 2
            first = int(20 * rand())
            for (j = 0; j < 5; j++)
                printf "Acme,%s,family=tiles split=%d,%g,ok\n", shape, 2 + (first + j) % 20, i * (1 + j / 10)
        } }' >r.csv
    "$SANITIZED/bin/mlgo-train" r.csv >f.mlgo
    awk 'NR == 1 || NR % 5 == 2' r.csv >winners.csv
    diff <(mlgo-query f.mlgo winners.csv | column config) <(column config <winners.csv)
}

@test "two regions give two leaves, split between the sizes that were measured" {
    two_regions >r.csv
    run -0 mlgo-train --output f.mlgo r.csv
    [[ ${lines[1]} == *"50 shapes, 2 leaves; loss 0.0% "*"; cross-validated loss 0.0% (mean speed 1.000 of the best)" ]]
    grep -x 'b, 0, var, m, <=, num, 720.0, 1, 2' f.mlgo
    [ "$(pick m=600 n=99 k=64)" = "$A" ]
    [ "$(pick m=900 n=99 k=64)" = "$B" ]
}

@test "rows in any order give the same bytes" {
    two_regions >r.csv
    cmp <(mlgo-train --tolerance 0 r.csv) <({ head -n 1 r.csv && tail -n +2 r.csv | sort -r; } | mlgo-train --tolerance 0)
}

@test "a leaf minimises time lost by count, not wrong labels" {
    rows=("1,8,8,$A,1" "1,8,8,$B,1.1" "2,8,8,$A,1" "2,8,8,$B,1.1" "3,8,8,$A,9" "3,8,8,$B,1")
    results "${rows[@]}" | mlgo-train --max-leaves 1 >f.mlgo
    [ "$(pick m=1 n=8 k=8)" = "$B" ]
    results "1,8,8,$A,1,1000" "${rows[@]:1}" | mlgo-train --max-leaves 1 >f.mlgo
    [ "$(pick m=3 n=8 k=8)" = "$A" ]
}

@test "with too few leaves, the split is the one that saves the most time" {
    results "1,8,8,$A,0.01" "1,8,8,$B,0.03" "1,8,8,$C,0.03" "2,8,8,$A,110" "2,8,8,$B,100" "2,8,8,$C,110" \
        "3,8,8,$A,110" "3,8,8,$B,110" "3,8,8,$C,100" | mlgo-train --max-leaves 2 >f.mlgo
    [ "$(pick m=2 n=8 k=8)" = "$B" ]
    [ "$(pick m=3 n=8 k=8)" = "$C" ]
}

@test "only ok rows teach, and a config that was wrong anywhere is never a leaf" {
    results "8,8,8,$A,0.1,1,timeout" "8,8,8,$B,5" "8,8,8,$C,1" "9,9,9,$C,,1,wrong" >r.csv
    run -0 mlgo-train -o f.mlgo r.csv
    [ "${lines[0]}" = "mlgo-train: r.csv:5: warning: $C gave a wrong result, so no leaf will hold it" ]
    [ "$(pick m=8 n=8 k=8)" = "$B" ]
}

@test "repeats count as their median, and final rows before the search's" {
    results "8,8,8,$A,"{1,9,9} "8,8,8,$B,5" >r.csv
    mlgo-train r.csv >f.mlgo
    [ "$(pick m=8 n=8 k=8)" = "$B" ]
    sed '1s/$/,stage/; 2s/$/,final/' r.csv | mlgo-train >f.mlgo
    [ "$(pick m=8 n=8 k=8)" = "$A" ]
}

@test "drivers are never pooled, and each tree is stamped" {
    results "8,8,8,$A,1,1,ok,570" "8,8,8,$B,2,1,ok,570" "8,8,8,$A,9,1,ok,580" "8,8,8,$B,3,1,ok,580" >r.csv
    run -0 mlgo-train -o f.mlgo r.csv generator=1
    [[ $output == *'warning: results for "Acme" have driver "570" and driver "580"'* ]]
    [ "$(pick m=8 n=8 k=8 driver=570)" = "$A" ]
    [ "$(pick m=8 n=8 k=8 driver=580)" = "$B" ]
    [ "$(mlgo-train --only driver=570 r.csv | mlgo-query --list - | column driver)" = 570 ]
    mlgo-train -q r.csv 'device=NVIDIA H200' | grep 'device=NVIDIA H200, architecture=sm_90, vendor=NVIDIA'
}

@test "types, transposes and alignment are told apart" {
    printf '%s\n' device,m,n,k,dtype,trans_b,lda,config,time_ms,status "Acme,8,8,8,f32,0,8,$A,1,ok" \
        "Acme,8,8,8,f16,0,8,$B,1,ok" "Acme,8,8,8,f32,1,8,$C,1,ok" "Acme,8,8,8,f32,0,9,$B,1,ok" >r.csv
    mlgo-train r.csv >f.mlgo
    diff <(mlgo-query f.mlgo r.csv | column config) <(column config <r.csv)
    run -1 mlgo-query f.mlgo m=8 n=8 k=8 dtype=f64
}

@test "other ops have trees of their own, whose leaves give their jobs back" {
    printf '%s\n' op,descriptor,layout,side,order,m,n,config,time_ms,status "conv,mb1ic8ih8oc8kh1,,,,,,$A,1,ok" \
        "conv,mb1ic8ih8oc8kh1,nhwc,,,,,$B,1,ok" "conv,mb1ic8ih16oc8kh1sh2,,,,,,$C,1,ok" \
        "symm,,,left,col,8,8,$A,1,ok" "symm,,,right,col,8,8,$B,1,ok" "gemv,,,,col,8,4,$C,1,ok" >r.csv
    "$SANITIZED/bin/mlgo-train" r.csv device=Acme >f.mlgo
    diff <(mlgo-query f.mlgo r.csv | column config) <(column config <r.csv)
    mlgo-query --leaves f.mlgo >leaves.csv
    [ "$(kshapes r.csv leaves.csv | column count | xargs)" = '2 2 2 2 2 2' ]
}

@test "--arm writes only what Arm's library can use, with a tree for the kernel" {
    rhs='family=reshaped-only-rhs' both='family=reshaped'
    results "1,512,64,$rhs m0=1 n0=8 h0=4,2" "1,512,64,$both v0=2,3" "1,512,64,family=native,1" "1,512,64,$A,1" \
        "512,512,64,$rhs,9" "512,512,64,$both v0=2,5" "512,512,64,$both m0=5,1" >r.csv
    run -0 "$SANITIZED/bin/mlgo-train" --arm -o f.mlgo r.csv 'device=Mali-G76 r0p0'
    [ "${lines[0]}" = "mlgo-train: 7 rows, 3 with a config or type that Arm's library cannot use" ]
    run -0 mlgo-query --check f.mlgo
    [ "$output" = "" ]
    run -1 grep -E 'gpuport|measured' f.mlgo
    leaf() { mlgo-query f.mlgo "heuristic=gemm-$1" ip=g76 "m=$2" n=512 k=64; }
    [ "$(leaf type 1)" = reshaped-only-rhs ]
    [ "$(leaf type 512)" = reshaped ]
    [ "$(leaf config-reshaped-only-rhs 1)" = '1 8 4 4 0 0 0' ]
    [ "$(leaf config-reshaped 512)" = '4 4 4 2 1 0 0 0 0' ]
}

@test "--arm refuses two drivers for one GPU, and a name that would break the file" {
    results "8,8,8,family=reshaped,1,1,ok,"{1,2} >r.csv
    run -2 mlgo-train --arm --ip g76 r.csv
    [[ $output == *"come from several devices, drivers or generators"* ]]
    run -2 mlgo-train --arm --ip 'g76,8' r.csv
}

@test "bad input gets one message, and leaves the output as it was" {
    echo before >f.mlgo
    refused() {
        run -2 mlgo-train -o f.mlgo r.csv
        [ "$output" = "mlgo-train: $1" ]
        [ "$(cat f.mlgo)" = before ]
    }
    refused 'r.csv: No such file or directory'
    printf 'm,n,k\n1,1,1\n' >r.csv
    refused 'r.csv: there is no column config; results come from ktune or kbench'
    results "8,8,8,$A,,1,crash" >r.csv
    refused 'there is no ok result to learn from: 1 row, 1 not ok'
    results "8,8,8,$A,fast" >r.csv
    refused 'r.csv:2: time_ms "fast" is not a number'
    results "8,8,8,tile_m=],1" >r.csv
    refused 'r.csv:2: tile_m "]" is not a number'
    run -2 mlgo-train -o r.csv r.csv
}

@test "the examples of the manual run" {
    run_examples mlgo-train.1
}
