#!/usr/bin/env bats
load helpers

FILES=$BATS_TEST_DIRNAME/fixtures/mlgo
H100=$BATS_TEST_DIRNAME/../data/devices/h100.csv

# arm KIND DTYPE NODES...: one of Arm's trees for g76, whose first node is on line 9.
arm() {
    printf '%s\n' '<header>' 'gemm-version, [1,2,1]' 'ip-type, gpu' '</header>' \
        '<heuristics-table>' "0, g76, 8, $2, best-performance, static, $1, [m,n,k,b]" \
        '</heuristics-table>' '<heuristic, 0>' "${@:3}" '</heuristic>'
}

# forest 'LABELS|CONFIG'...: a tree of one leaf for each.
forest() {
    local id=0 tree
    echo '<header>, gemm-version, [1,2,1], ip-type, gpu, gpuport-version, 1, </header>'
    echo '<heuristics-table>'
    for tree; do echo "$((id++)), gpuport-config, [${tree%|*}]"; done
    echo '</heuristics-table>'
    id=0
    for tree; do echo "<heuristic, $((id++))>, l, 0, gpuport-config, [${tree#*|}], </heuristic>"; done
}

# chain DEPTH: a tree whose path for m=1 has that many branches.
chain() {
    arm gemm-type f32 "$(awk -v depth="$1" 'BEGIN {
        for (i = 0; i < depth; i++)
            printf "b, %d, var, m, <, num, 5., %d, %d\nl, %d, gemm-type, reshaped\n", 2*i, 2*i+2, 2*i+1, 2*i+1
        printf "l, %d, gemm-type, reshaped-only-rhs", 2 * depth }')"
}

ask() {
    mlgo-query "$1" heuristic=gemm-type ip=g76 dtype=f32 m=1 n=1 k=1 "${@:2}"
}

pick() {
    mlgo-query --device-file "$H100" "$@" | column config
}

@test "every edge case gets the verdict and answer of Arm's reader" {
    check_mlgo_queries "$FILES" "$SANITIZED/bin/mlgo-query"
}

@test "what is written reads back the same, and damage never leaves half a table" {
    "$SANITIZED/tests/trees" 1
}

@test "each fault of structure has its line and cause" {
    leaf='gemm-type, reshaped'
    refused() {
        arm gemm-type f32 "${@:2}" >f.mlgo
        run -2 mlgo-query --check f.mlgo
        [[ $output == "mlgo-query: f.mlgo:$1"* ]]
    }
    refused '8: tree 0 has no node'
    refused '8: tree 0 has no node 0, its root' "l, 1, $leaf"
    refused '10: node 0 is already defined on line 9' "l, 0, $leaf" "l, 0, $leaf"
    refused '10: node 4 cannot be reached from node 0' "l, 0, $leaf" "l, 4, $leaf"
    refused '9: node 0 leads to node 2, which is not defined' 'b,0,var,m,<,num,1.,1,2' "l,1,$leaf"
    refused '9: node 1 is reached a second time' 'b,0,var,m,<,num,1.,1,1' "l,1,$leaf"
    refused '9: expected a threshold with a point, such as 10.0, found "10"' 'b,0,var,m,<,num,10,1,2'
    refused '9: expected m, n, k, b, r_mn, r_mk, r_nk, r_mnk or workload, found "mnkb"' 'b,0,var,mnkb'
    refused '9: expected gemm-type, the kind of tree 0, found "gpuport-config"' 'l,0,gpuport-config'
}

@test "a path of 1,002 branches is a miss, and 100,001 nodes are refused" {
    chain 1002 >deep.mlgo
    run -1 ask deep.mlgo
    [ "$output" = "mlgo-query: the path through tree 0 has more than 1001 branches" ]
    [ "$(ask deep.mlgo m=9)" = reshaped ]
    chain 49999 >most.mlgo
    run -0 "$SANITIZED/bin/mlgo-query" --check most.mlgo
    [[ $output == *"paths of more than 1001 branches"* ]]
    chain 50000 >more.mlgo
    run -2 mlgo-query --check more.mlgo
    [[ $output == *"tree 0 has more than 100000 nodes" ]]
}

@test "only the extension may have more than 100 trees" {
    sed '/<\/heuristics-table>/i 100, more, 8, f32, best-performance, static, gemm-type, []' \
        "$FILES/trees-100.mlgo" >arm.mlgo
    run -2 mlgo-query --check arm.mlgo
    [[ $output == *"there are more than 100 trees" ]]
    forest device=d{1..150}'|family=tiles' >ours.mlgo
    [ "$(mlgo-query --list ours.mlgo | column device | tail -n 1)" = d150 ]
}

@test "a file past the limit on size is refused before it is read" {
    truncate -s 3G huge.mlgo
    run -2 mlgo-query --check huge.mlgo
    [ "$output" = "mlgo-query: huge.mlgo: is larger than the limit of 2147483648 bytes" ]
}

@test "sizes above 2^24 are rounded to binary32, up to 2^32 - 1" {
    arm gemm-type f32 'b,0,var,m,==,num,16777216.,1,2' l,1,gemm-type,native l,2,gemm-type,reshaped >f.mlgo
    [ "$(ask f.mlgo m=16777217)" = native ]
    [ "$(ask f.mlgo m=4294967295)" = reshaped ]
    run -2 ask f.mlgo m=4294967296
}

@test "a miss names the keys of the file, and other rows are still answered" {
    printf 'note,heuristic,ip,dtype,m,n,k\na,gemm-type,g77,f16,1,1,1\nb,gemm-type,g76,f16,1,1,1\n' >q.csv
    arm gemm-type f16 l,0,gemm-type,reshaped >f.mlgo
    run -1 --separate-stderr mlgo-query f.mlgo q.csv
    [ "${lines[1]}" = a,gemm-type,g77,f16,1,1,1, ]
    [ "${lines[2]}" = b,gemm-type,g76,f16,1,1,1,reshaped ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == *"q.csv:2: no tree for heuristic=gemm-type ip=g77 dtype=f16; the file has heuristic=gemm-type ip=g76 dtype=f16" ]]
}

@test "a bad cell leaves no partial output" {
    printf 'm,n,k\n8,8,8\n8,x,8\n' >q.csv
    run -2 --separate-stderr mlgo-query --device-file "$H100" "$FILES/extended.mlgo" q.csv
    [ "$output" = "" ]
    [ "$stderr" = 'mlgo-query: q.csv:3: n "x" is not a number' ]
}

@test "--check warns of leaves that Arm's library would ignore or divide by" {
    warns() {
        arm "$1" "$2" "l, 0, $1, $3" >f.mlgo
        run -0 mlgo-query --check f.mlgo
        [[ $output == "${4:+mlgo-query: f.mlgo:9: warning: }"*"$4" && ($4 || ! $output) ]]
    }
    warns gemm-config-reshaped f32 '[4,4,4,2,0,1,1,1,1]' ''
    warns gemm-config-reshaped f32 '[4,4,4,0,1,1,1,1,0]' "divide by this leaf's v0, which is 0"
    warns gemm-config-reshaped f16 '[5,4,4,1,1,1,1,0,0]' 'm0 is 5, and must be 2, 3, 4 or 8'
    warns gemm-config-reshaped-only-rhs f32 '[1,4,2,1,1,1,1]' '4, 8 or 16 with export_cl_image'
    warns gemm-config-native qasymm8 '[1,5,4]' 'n0 is 5, and must be 2, 3, 4, 8 or 16'
    warns gemm-type f32 native 'it never picks native for f32'
    warns gemm-type qasymm8 reshaped 'it never picks reshaped for qasymm8'
}

@test "a bad config or a later version of the extension is refused by line" {
    forest 'dtype=f32|tile_m=x' >f.mlgo
    run -2 mlgo-query --check f.mlgo
    [ "$output" = 'mlgo-query: f.mlgo:5: tile_m "x" is not a number' ]
    sed -i 's/gpuport-version, 1/gpuport-version, 2/' f.mlgo
    run -2 mlgo-query --check f.mlgo
    [[ $output == "mlgo-query: f.mlgo:1: gpuport-version 2 is unknown"* ]]
}

@test "trees match by device, then architecture, then vendor" {
    trees=('device=NVIDIA H100 80GB HBM3, driver=1|family=tiles tile_m=16'
        'device=NVIDIA H200, architecture=sm_90, vendor=NVIDIA|family=tiles tile_m=32'
        'device=Tesla T4, architecture=sm_75, vendor=NVIDIA|family=tiles tile_m=128'
        'device=gfx90a, vendor=Advanced Micro Devices|family=tiles tile_m=8')
    for first in 0 1 2; do
        forest "${trees[@]:first}" >f.mlgo
        [ "$(pick f.mlgo m=8 n=8 k=8)" = "${trees[first]#*|}" ]
    done
    forest "${trees[3]}" >f.mlgo
    run -1 mlgo-query --device-file "$H100" f.mlgo m=8 n=8 k=8
}

@test "another driver is noted and is no miss, and the same driver comes first" {
    forest 'architecture=sm_90, driver=580|family=tiles tile_m=16' \
        'architecture=sm_90, driver=570|family=tiles tile_m=32' >f.mlgo
    [ "$(pick f.mlgo m=8 n=8 k=8)" = 'family=tiles tile_m=16' ]
    sed -i 's/=580/=560/' f.mlgo
    run -0 mlgo-query --explain --device-file "$H100" f.mlgo m=8 n=8 k=8
    [[ $output == *"tile_m=32, from f.mlgo:7: leaf 0 of tree 1; tuned with driver 570, not 580"* ]]
}

@test "a column-major problem asks the tree of its row-major twin" {
    forest 'trans_a=0, trans_b=1|family=tiles tile_m=16' >f.mlgo
    [ "$(pick f.mlgo m=8 n=8 k=8 order=col trans_a=T)" = 'family=tiles tile_m=16' ]
    run -1 mlgo-query --device-file "$H100" f.mlgo m=8 n=8 k=8 trans_a=T
}

@test "a leaf that does not fit falls back on the rules" {
    forest 'dtype=f32|family=tiles product=wgmma copy=async item_m=64 item_n=64' >f.mlgo
    GPUPORT_SHIPPED=off run -0 mlgo-query --explain f.mlgo m=8 n=8 k=8
    [[ $output == *"leaf 0 of tree 0 does not fit: "*"; so the built-in rules"* ]]
}

@test "an unmeasured shape gets a split for its own depth, or the rules if it is unlike any" {
    export GPUPORT_SHIPPED=off
    tuned='family=tiles product=mma copy=async tile_k=32 item_m=32 item_n=32 stages=4 overlap=1'
    forest "dtype=f32|$tuned split=128], measured, [64,64,500000,1], 0.2, measured, [4096,4096,256,1" |
        sed 's/1\], <\/heuristic>/1], 0.3, <\/heuristic>/' >f.mlgo
    [ "$(pick f.mlgo m=64 n=64 k=500000)" = "$tuned split=128" ]
    [ "$(pick f.mlgo m=4000 n=4000 k=300)" = "$tuned" ]
    [[ $(pick f.mlgo m=128 n=128 k=400000) =~ ^$tuned\ split=[0-9]{2,3}$ ]]
    run -0 mlgo-query --explain --device-file "$H100" f.mlgo m=50000 n=1 k=2000
    [[ $output == *"was measured on no shape like this one; so the built-in rules"* ]]
}

@test "Arm's trees give jobs for a Mali" {
    arm gemm-type f32 l,0,gemm-type,reshaped-only-rhs | sed 's/g76/g710/
        6a 1, g710, 8, f32, best-performance, static, gemm-config-reshaped-only-rhs, []
        $a <heuristic, 1>, l, 0, gemm-config-reshaped-only-rhs, [5,8,4,2,1,0,0], </heuristic>' >f.mlgo
    run -0 --separate-stderr mlgo-query --device-file "${H100%/*}/mali-g710.csv" f.mlgo m=64 n=64 k=64
    [ "${lines[1]}" = '64,64,64,family=reshaped-only-rhs m0=5 n0=8 h0=2 interleave_rhs=1' ]
}

@test "--explain gives the path, and --list, --leaves and --dot the contents" {
    cp "$FILES/extended.mlgo" f.mlgo
    run -0 mlgo-query --explain --device-file "$H100" f.mlgo m=64 n=64 k=64
    [ "${lines[1]}" = 'mlgo-query: f.mlgo:11: node 0: mnkb <= 1000000.0 is true, as mnkb is 262144' ]
    [ "${lines[2]}" = 'mlgo-query: f.mlgo:12: leaf 1: family=tiles tile_m=32 tile_n=32' ]
    [ "$(mlgo-query --list f.mlgo | column device | head -n 1)" = 'Acme, rev. [2]' ]
    [ "$(mlgo-query --list f.mlgo | column nodes | xargs)" = '3 1' ]
    [ "$(mlgo-query --leaves f.mlgo | column time_ms | xargs)" = '0.005 2.9' ]
    sed -i 's/Acme/"\\\&/' f.mlgo
    run -0 mlgo-query --dot f.mlgo
    [[ $output == *'device=\"\\&amp;, rev. [2]";'*'t0_0 -> t0_2 [label=no];'* ]]
}

@test "the examples of the manual run" {
    run_examples mlgo-query.1
    run_examples gpuport-mlgo.5
}
