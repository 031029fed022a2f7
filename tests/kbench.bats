#!/usr/bin/env bats

load helpers

# One family and one config, so that the tests share their builds.
CONFIG='family=panels tile_m=64 tile_n=16 tile_k=64 item_m=4 item_n=8'

# begin_with STATEMENTS: puts them at the start of the first kernel on standard input.
begin_with() {
    STATEMENTS=$1 awk '{ print }
        /\(ARGUMENTS\)/ && !done { getline; print $0 ENVIRON["STATEMENTS"]; done = 1 }'
}

# Writes broken.cl, whose flaw depends on m.
break_kernel() {
    kgen m=40 n=20 k=30 config="$CONFIG" | begin_with '
        if (m == 41) k -= 1;
        if (m == 42) c_buffer[m * ldc] = 1;
        if (m == 43) alpha = NAN;
        if (m == 44) c_buffer[-1] = 2;
        if (m == 45) c_buffer[n] = 3;
        while (m == 46 && *(volatile __global const float *)a_buffer != 1e9f) continue;
        if (m == 48) *(__global float *)(a_buffer + 1439) = 5;
        if (m == 49) *(__global float *)(b_buffer + 600) = 6;
        if (m == 47) __builtin_trap();' >broken.cl
}

cells() {
    column "$1" <rows.csv | xargs
}

@test "a job gains its result, and unknown columns pass through" {
    printf 'note,m,n,k,config\n"a, b",40,20,30,%s\n' "$CONFIG" >jobs.csv
    kbench jobs.csv >rows.csv 2>errors
    [ "$(head -1 rows.csv)" = \
        note,m,n,k,config,device,driver,generator,timestamp,cold,status,time_ms,spread,gflops,error,detail ]
    [ "$(cells note) $(cells status) $(cells cold)" = "a, b ok 0" ]
    awk "BEGIN { flops = $(cells gflops) * $(cells time_ms) * 1e6
                 exit !(flops > 47990 && flops < 48010 && $(cells error) <= 1) }"
    [ "$(cat errors)" = "kbench: on $(cells device)" ]
}

@test "measuring a result again replaces all of its measurement" {
    kbench --cold --runs 3 --samples m=40 n=20 k=30 config="$CONFIG" >rows.csv
    [ "$(cells cold) $(cells samples_ms | wc -w)" = "1 3" ]
    cp rows.csv old.csv
    kbench --runs 0 old.csv >rows.csv
    [ "$(head -1 rows.csv)" = "$(head -1 old.csv)" ]
    [ "$(cells cold) $(cells status) $(cells time_ms)$(cells samples_ms)" = "0 ok " ]
}

@test "one build serves many shapes, empty ones too, and rows keep their order" {
    printf 'm,n,k\n301,201,101\n2,2,2\n0,5,5\n5,5,0\n129,3,77\n' |
        "$SANITIZED/bin/kbench" --samples --workers 1 - config="$CONFIG" >rows.csv
    [ "$(cells m)" = "301 2 0 5 129" ]
    [ "$(cells status)" = "ok ok ok ok ok" ]
    [ "$(column build_ms <rows.csv | sed 1d | xargs)" = "0.0 0.0 0.0 0.0" ]
    column time_ms <rows.csv | awk '!($1 > 0) { exit 1 }'
}

@test "a row comes out while the input is still open" {
    mkfifo jobs.pipe rows.pipe
    kbench --unordered --quiet <jobs.pipe >rows.pipe 3>&- &
    exec 5>jobs.pipe 6<rows.pipe
    printf 'job,m,n,k,config\nfirst,40,20,30,%s\n' "$CONFIG" >&5
    read -r _ <&6
    read -r row <&6
    [[ $row == first,*,ok,* ]]
    echo "second,8,8,8,$CONFIG" >&5
    read -r row <&6
    [[ $row == second,*,ok,* ]]
    exec 5>&-
    wait $!
}

@test "verification passes sound products and catches flawed ones, in every type" {
    run -0 "$BUILD/tests/verdicts" 1 24
    [ "$output" = "24 problems, 0 misjudged" ]
}

@test "random shapes, layouts and configs all verify" {
    "$BUILD/tests/random-jobs" 1 16 12 >jobs.csv
    kbench --runs 0 jobs.csv >rows.csv || grep -v ,ok, rows.csv
    [ "$(column status <rows.csv | uniq -c | xargs)" = "192 ok" ]
}

@test "kernels broken on purpose are wrong, and the row says where" {
    break_kernel
    printf 'm,ldc\n40,\n41,\n42,\n43,\n44,\n45,24\n' | kbench - kernel=broken.cl >rows.csv || [ $? = 1 ]
    [ "$(cells status)" = "ok wrong wrong wrong wrong wrong" ]
    [ "$(cells time_ms | wc -w)" = 1 ]
    mapfile -t details < <(column detail <rows.csv)
    [[ ${details[1]} =~ ^C\[0]\[0]\ is\ -?[0-9]+\ and\ should\ be\ -?[0-9]+,\ with\ integers ]]
    [ "${details[2]}" = "wrote 1 past the end of C, at index 840 of its buffer" ]
    [[ ${details[3]} == "C[0][0] is nan and should be "* ]]
    [ "${details[4]}" = "wrote 2 before C, at index -1 of its buffer" ]
    [ "${details[5]}" = "wrote 3 in the padding of C, at index 20 of its buffer" ]
}

@test "a kernel that writes into an input is wrong" {
    break_kernel
    printf 'm\n48\n49\n' | kbench - kernel=broken.cl >rows.csv || [ $? = 1 ]
    [ "$(column detail <rows.csv)" = "wrote 5 into A, at index 1439 of its buffer
wrote 6 into B, at index 600 of its buffer" ]
}

@test "a kernel that reads the inputs of another item of a large batch is wrong" {
    kgen m=128 n=128 k=64 batch=30 config="$CONFIG" | begin_with '
        const long all = get_num_groups(0), mine = get_group_id(0);
        const long back = m == 128 && 2 * mine >= all ? 15 : m == 2 && mine == 65535 ? 65535 : 0;
        offset_a -= back * stride_a;
        offset_b -= back * stride_b;' >wraps.cl
    printf 'm,n,k,batch\n128,128,64,30\n2,16,8,70000\n2,16,8,65535\n' |
        kbench --runs 0 - kernel=wraps.cl >rows.csv || [ $? = 1 ]
    [ "$(cells status)" = "wrong wrong ok" ]
    [ "$(column detail <rows.csv | grep -o 'batch item [0-9]*' | xargs)" = "batch item 15 batch item 65535" ]
}

@test "every mutant of a large problem's indexes is caught" {
    head -2 "$ROOT/tests/fixtures/kbench/mutated.csv" >jobs.csv
    run -0 "$ROOT/tests/mutation" 1 12 jobs.csv
    [ "${lines[-1]}" = "12 of 12 mutants caught" ]
}

@test "a device without doubles judges as well" {
    GPUPORT_DISABLE=f64 run -0 "$BUILD/tests/verdicts" 2 16
    [ "$output" = "16 problems, 0 misjudged" ]
}

@test "a wrong row names the thread, and kbench prints the command that shows it" {
    kgen m=40 n=20 k=3 config="$CONFIG" | begin_with 'if (get_group_id(0) == 1) return;' >skips.cl
    kbench skips.cl >rows.csv 2>errors || [ $? = 1 ]
    [[ $(cells detail) == "C[0][16] is nan and should be "*"; written by block 1,0,0 thread 0,0,0" ]]
    [ "$(tail -1 errors)" = "kgen --debug=loads,stores --debug-block 1,0,0 --debug-thread 0,0,0 \
m=40 n=20 k=3 config='${CONFIG/ tile_m=64/}' | kbench" ]
    sh -c "$(tail -1 errors)" >rows.csv 2>printed
    [ "$(cells status) $(cells time_ms)" = "ok " ]
    [ "$(grep block-id printed | sort -u)" = "> block-id: 1 0 0 | thread-id: 0 0 0 " ]
    grep -F '  C[0][16] = ' printed
}

@test "a hang and an abort each get their own status, and the run goes on" {
    break_kernel
    printf 'm\n46\n47\n40\n' | kbench --timeout 1 - kernel=broken.cl >rows.csv || [ $? = 1 ]
    [ "$(cells status)" = "timeout crash ok" ]
}

@test "time spent waiting for a core of a busy host is no timeout" {
    local core hog
    kgen m=8 n=8 k=8 config="$CONFIG" | begin_with '
        for (int i = 0; i < 100000000; i++)
            if (*(volatile __global const float *)b_buffer == 1e9f) break;' >slow.cl
    kbench --runs 1 slow.cl >rows.csv
    core=$(taskset -cp $$ | grep -o '[0-9]*$')
    timeout 60 taskset -c "$core" sh -c 'while :; do :; done' 3>&- &
    hog=$!
    nice -n 7 taskset -c "$core" kbench --runs 1 --timeout "$(awk "BEGIN { print $(cells time_ms) / 400 }")" \
        slow.cl >busy.csv || true
    kill $hog
    [ "$(column status <busy.csv)" = ok ]
}

@test "the time covers every kernel of a call" {
    kgen m=8 n=8 k=8 config=family=reshaped-only-rhs | begin_with '
        for (int i = 0; i < 5000000 && get_global_id(0) == 0; i++)
            if (*(volatile __global const float *)b_buffer == 1e9f) break;' >slow.cl
    [ "$(grep -c 'launch:' slow.cl)" = 2 ]
    kbench slow.cl >rows.csv
    awk "BEGIN { exit !($(cells time_ms) >= 0.64) }"
}

@test "a problem too large for the device is unfit, and nothing is allocated" {
    kbench m=4000000 n=4000000 k=8 >rows.csv
    [[ "$(cells status) $(column detail <rows.csv)" == "unfit C needs 61035173 MiB, and the "* ]]
}

@test "memory stays flat over 10,000 jobs" {
    mkfifo jobs.pipe
    kbench --runs 0 --workers 1 - config="$CONFIG" <jobs.pipe >rows.csv 3>&- &
    exec 5>jobs.pipe
    echo m,n,k >&5
    for done in 2000 4000 6000 8000 10000; do
        seq $((done - 1999)) $done | awk '{ print $1 % 7 + 1 "," $1 % 11 + 1 "," $1 % 13 + 1 }' >&5
        until [ "$(wc -l <rows.csv)" -gt $done ]; do kill -0 $! && sleep 0.1; done
        for pid in $! $(cat "/proc/$!/task/$!/children"); do cat "/proc/$pid/status"; done |
            awk '/^VmRSS/ { sum += $2 } END { print sum }' >>kilobytes
    done
    exec 5>&-
    wait $!
    [ $(($(tail -1 kilobytes) - $(head -1 kilobytes))) -lt 3000 ]
}

@test "bad input gets one message, exit 2 and no rows" {
    run -2 kbench --quiet absent.csv
    [ "$output" = "kbench: absent.csv: No such file or directory" ]
    run -2 kbench --fast
    [ "$output" = "kbench: unknown option --fast; see kbench --help" ]
    printf 'm,n,k\n8,8,8\n8,eight,8\n' >jobs.csv
    run -2 kbench --quiet jobs.csv
    [[ ${#lines[@]} == 1 && $output == "kbench: jobs.csv:3: n "*eight* ]]
    run -2 kbench --quiet m=8 n=8 k=8 config=tiles=3
    [[ ${#lines[@]} == 1 && $output == "kbench: "*tiles* ]]
    echo '__kernel void f(void) {}' >plain.cl
    run -2 kbench --quiet plain.cl
    [[ ${#lines[@]} == 1 && $output == "kbench: plain.cl: "* ]]
    run -2 kbench --device 'no such' m=8 n=8 k=8
    [[ ${#lines[@]} == 1 && $output == "kbench: no device matches 'no such'"* ]]
    mkdir vendors
    OCL_ICD_VENDORS=$PWD/vendors OCL_ICD_FILENAMES='' run -2 kbench m=8 n=8 k=8
    [[ ${#lines[@]} == 1 && $output == "kbench: no OpenCL device found"* ]]
}

@test "a kernel file is refused a problem of another variant" {
    break_kernel
    run -2 kbench --quiet broken.cl dtype=f64
    [[ $output == "kbench: broken.cl: "* ]]
}

@test "a full disk is a fault of the host" {
    run -2 sh -c "kbench --quiet m=40 n=20 k=30 config='$CONFIG' >/dev/full"
    [ "$output" = "kbench: cannot write to standard output: No space left on device" ]
}

@test "the description of the device is one that kgen takes" {
    kbench --describe >device.csv
    kbench --devices | column device | grep -Fx "$(column device <device.csv)"
    [ "$(kgen --for device.csv m=8 n=8 k=8)" = "$(kgen m=8 n=8 k=8)" ]
}

@test "the benchmark verifies and compares gp_gemm and a peer" {
    printf 'name,m,n,k\nsmall,40,20,30\nrow,1,20,30\nother,8,8,8\n' >shapes.csv
    "$BUILD/tests/bench-gemm" --csv --rounds 1 --peers openblas --names 'sm*,row' shapes.csv \
        config="$CONFIG" >rows.csv 2>errors
    [ "$(cells name)" = "small row" ]
    [ "$(cells x_openblas | wc -w) $(cells of_bandwidth | wc -w)" = "2 1" ]
    grep '^f32 against openblas: geometric mean .* over 2 of 2 shapes; worst ' errors
}

@test "fresh shapes keep to their ranges, and a filter does not change them" {
    "$BUILD/tests/bench-gemm" --fresh 5 --list >rows.csv
    [ "$(cut -d , -f 1,3 rows.csv | sed 1d | uniq -c | xargs)" = \
        "30 random,f32 10 random,f64 30 random,f16 10 random,c32 10 random,c64 30 llm,bf16 30 llm,e4m3 \
10 u4-rows1,f16 10 u4-rows16,f16 10 u4-rows2048,f16" ]
    kshapes --quiet rows.csv >/dev/null
    awk -F , '$1 == "random" && (2 * $4 * $5 * $6 < 2e9 || 2 * $4 * $5 * $6 > 2e11) { exit 1 }
              $1 == "random" && $3 == "f16" && $4 % 8 + $5 % 8 + $6 % 8 { exit 1 }' rows.csv
    [ "$(grep 'llm-up.*,bf16,[0-9]' rows.csv | cut -d , -f 4 | sed -n '1p;$p' | xargs)" = "1 2048" ]
    [ "$("$BUILD/tests/bench-gemm" --fresh 5 --list --dtypes c32 | sed 1d)" = "$(grep c32 rows.csv)" ]
    [ "$("$BUILD/tests/bench-gemm" --fresh 6 --list | grep -c -Fxf <(grep random rows.csv))" = 0 ]
}

@test "device time leaves out the host's cost of a call" {
    run -0 "$BUILD/tests/stopwatch"
}

@test "the examples of kbench(1) run" {
    run_examples kbench.1
}
