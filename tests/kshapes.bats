#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load helpers
load kshapes

@test "a cuBLAS log gives its column-major calls, counted over files" {
    run -0 --separate-stderr shapes "$LOGS/cublas-f32.log" "$LOGS/cublas-f32.log"
    has 'm=1536 n=384 k=512 trans_a=1 order=col count=2' 'm=40 n=40 k=72 batch=6 trans_a=1 order=col count=2'
    has 'op=gemv m=72 n=40 trans_a=1 order=col count=2'
    [ "$stderr" = 'kshapes: 22 calls, 11 shapes, 0 calls not used' ]
}

@test "the typed, Ex, batched and 64-bit calls of cuBLAS" {
    run -0 --separate-stderr shapes "$LOGS/cublas-types.log"
    has 'm=1536 n=384 k=512 trans_a=1 order=col dtype=f16 count=2' \
        'm=8 n=16 k=32 batch=4 trans_a=1 order=col dtype=bf16 out_dtype=f32' \
        'm=64 n=48 k=32 order=col dtype=tf32' 'm=1 n=2 k=3 order=col' \
        'm=64 n=48 k=32 trans_a=1 order=col dtype=qasymm8 out_dtype=i32' \
        'm=10 n=20 k=30 batch=7 trans_b=1 order=col dtype=f64 lda=12' \
        'm=5 n=6 k=7 trans_a=C order=col dtype=c32' 'op=trsm m=8 n=4 order=col' 'op=syrk n=8 k=4 order=col'
    [[ $stderr == *"cublas-types.log:120: warning: 1 call not used: gpuport has no kernels for type"* ]]
    has 'op=axpy n=100'
}

@test "the handle's math mode makes tf32, and prefixes, line ends and other output change nothing" {
    sed 's/MathMode=CUBLAS_DEFAULT_MATH/MathMode=CUBLAS_TF32_TENSOR_OP_MATH/' "$LOGS/cublas-f32.log" >tf32.log
    [ "$(shapes tf32.log | column dtype | sort -u)" = tf32 ]
    sed 's/^/[rank 0] /; s/$/  \r/; 3~7i epoch 1, loss 0.3!' "$LOGS/cublas-f32.log" >noisy.log
    diff <(shapes noisy.log) <(shapes "$LOGS/cublas-f32.log")
}

@test "a record that is cut short is counted, and not guessed at" {
    head -n 31 "$LOGS/cublas-f32.log" >cut.log
    run -1 --separate-stderr shapes cut.log
    [ "${stderr_lines[0]}" = 'kshapes: cut.log:25: warning: 1 call not used: the record is cut short' ]
}

@test "a cuBLASLt log gives types, epilogues and batches, and cuBLAS's own calls count once" {
    run -0 --separate-stderr shapes "$LOGS/cublaslt-f16.log"
    [ "$stderr" = 'kshapes: 14 calls, 14 shapes, 0 calls not used' ]
    has 'm=512 n=384 k=2048 trans_a=1 order=col dtype=f16 epilogue=bias bias_by=row' \
        'm=512 n=2048 k=384 trans_b=1 order=col dtype=f16' 'm=40 n=40 k=72 batch=6 trans_a=1 order=col dtype=f16'
    [ "$(cat "$LOGS/cublas-f32.log" "$LOGS/cublaslt-f16.log" | shapes | column dtype | grep -c f16)" = 3 ]
}

@test "a row-major operand of cuBLASLt is a transposed column-major one" {
    echo '[t][cublasLt][1][Trace][cublasLtMatmul] A=0X1 Adesc=[type=R_32F rows=8 cols=32 ld=32 order=ORDER_ROW]' \
        'Bdesc=[type=R_32F rows=32 cols=16 ld=32] Cdesc=[type=R_32F rows=8 cols=16 ld=8]' \
        'Ddesc=[type=R_32F rows=8 cols=16 ld=8] computeDesc=[computeType=COMPUTE_32F epilogue=EPILOGUE_GELU_AUX_BIAS] beta=1' >lt.log
    run -0 --separate-stderr shapes lt.log
    has 'm=8 n=16 k=32 trans_a=1 order=col epilogue=bias+gelu beta=1 bias_by=row'
}

@test "lines of rocblas-bench" {
    cat >roc.log <<END
./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 64 -n 32 -k 16 --alpha -1 --lda 64 --ldb 32 --beta 0 --ldc 64
./rocblas-bench -f gemm -r z --transposeA C -m 4 -n 5 -k 6 --alpha 1 --alphai 2
rocblas-bench -f gemm_strided_batched_ex -m 8 -n 9 -k 10 --a_type f16_r --stride_a 0 --b_type f16_r --beta 1 --c_type f32_r --d_type f32_r --batch_count 5 --compute_type f32_r
./rocblas-bench -f gemm -m 8 -n 8 -k 8 --lda 4
./rocblas-bench -f geam -r f32_r -n 8
END
    run -0 --separate-stderr shapes roc.log
    has 'm=64 n=32 k=16 trans_b=1 order=col alpha=-1' 'm=4 n=5 k=6 trans_a=C order=col dtype=c64 alpha=1+2i' \
        'm=8 n=9 k=10 batch=5 order=col dtype=f16 out_dtype=f32 stride_a=0 beta=1'
    [[ $stderr == *"roc.log:4: warning: 1 call not used: lda 4 is less than 8"*"5 calls, 3 shapes, 2 calls not used" ]]
}

@test "oneDNN's verbose output, old and new" {
    echo 'onednn_verbose,v1,1.7e12,primitive,'{create:cache_miss,exec}',cpu,matmul,brg:avx2,undef,src:bf16::blocked:ab::f0' \
        'wei:bf16::blocked:ba::f0 dst:bf16::blocked:ab::f0,attr-scratchpad:user ,,2x8:8x4,1.2' | sed 's/ onednn_verbose/\n&/' >new.log
    run -0 --separate-stderr shapes "$LOGS/onednn.log" new.log
    has 'm=10 n=20 k=30 trans_b=1 count=2 epilogue=bias+relu' 'm=128 n=128 k=64 batch=12 trans_b=1' \
        'm=16 n=48 k=32 dtype=qasymm8 out_dtype=i32' 'm=4 n=10 k=72 trans_b=1' 'm=2 n=4 k=8 trans_b=1 dtype=bf16' \
        'op=conv descriptor=mb1_ic8oc16_ih14oh14kh3sh1dh0ph1_iw14ow14kw3sw1dw0pw1 layout=nhwc'
}

@test "benchdnn's batch files: options, lists, names with counts, comments and includes" {
    mkdir in
    printf '%s\n' '# products' '--dt=f32,f16 --wtag=ba 10x30:30x20_n"layer*3" # two' --reset \
        "12x8x4:\\" 1x4x6 --batch=more >in/all
    echo '--mb=7 ic16ih3oc5n"fc" ic8ih9oc8kh3n_c*2 --dir=BWD_D ic2oc2' >in/more
    run -0 --separate-stderr shapes in/all
    has 'name=layer m=10 n=20 k=30 trans_b=1 count=3' 'name=layer m=10 n=20 k=30 trans_b=1 dtype=f16 count=3' \
        'm=8 n=6 k=4 batch=12 stride_b=0' 'name=fc m=7 n=5 k=144 trans_b=1' \
        'name=_c op=conv count=2 descriptor=ic8ih9oc8kh3n_c*2 mb=7'
    [[ $stderr == *"in/more:1: warning: 1 call not used: gpuport has no backward pass"* ]]
    echo --batch=loop >loop
    run -2 kshapes loop
    [[ $output == *"does a file include itself?" ]]
    run -2 kshapes <<<'10x30:31x20'
    [ "$output" = 'kshapes: -:1: in "10x30:31x20" the two values of K differ' ]
}

@test "Arm's lists, and the library's trace" {
    run -0 --separate-stderr shapes dtype=f16 <<<$'100,100,30,3\r\n\r\n1,2,3,1\r\n100,100,30,3'
    has 'm=100 n=100 k=30 batch=3 dtype=f16 count=2' 'm=1 n=2 k=3 dtype=f16'
    run -0 --separate-stderr shapes <<<$'build: compiling\ngpuport call: m=2 n=3 k=4 order=col beta=2'
    has 'm=2 n=3 k=4 order=col beta=2'
}

@test "tables merge by meaning, with the most work first, and --top and --coarse narrow them" {
    printf '%s\n' name,m,n,k,lda,trans_b,count,note a,8,8,8,8,T,2,x b,8,8,8,,1,3,y c,9,9,9,,0,1, d,8,8,8,16,1,1, >t.csv
    run -0 --separate-stderr shapes t.csv
    [ "$(column name <<<"$output" | xargs)" = 'a c d' ]
    has 'name=a m=8 n=8 k=8 trans_b=1 count=5 note=x'
    run -0 --separate-stderr shapes --top 1 --coarse t.csv
    [ "$(column count <<<"$output")" = 6 ]
    [ "${stderr_lines[1]}" = 'kshapes: the top 1 have 80.8% of the work' ]
}

@test "a table as people save it gives the clean file's result" {
    printf 'name,m,n,k,trans_a,alpha\n=1+1,1024,35,64,1,0.5\n' >clean.csv
    shapes clean.csv >expected
    grep -q "^'=1+1," expected
    while IFS= read -r table; do
        # shellcheck disable=SC2059 # the escapes are the point
        printf "$table" | shapes | diff - expected
    done <<'END'
\xef\xbb\xbfName;M;N;K;Trans A;Alpha\r\n=1+1;1024,0;35;64;T;0,5\r\n;;;;;\r\n
name\tm\tn\tk\ttransA\talpha\r=1+1\t1024.0\t35\t6.4e1\t1\t.5
Our shapes\nDevice,H100\n\n name , m , n , k , trans_a , alpha ,\n\n"'=1+1", "1024", 35 ,64,1,"0,5",\n
sep=;\nname;m;n;k;trans_a;alpha\nname;m;n;k;trans_a;alpha\n=1+1;1024;35;64;1;0.5\nTotal;1024;35;64;1;0.5\n
END
}

@test "bad input gets one message, exit 2 and no output" {
    refused() {
        run -2 --separate-stderr shapes "${@:2}"
        [[ $output == "" && $stderr == "kshapes: $1"* ]]
    }
    refused 'absent: No such file' absent
    refused '-:3: m "1,024" is ambiguous' <<<$'m,n,k\n1,1,1\n"1,024",1,1'
    refused '-:2: the row has 4 cells and the header 3' <<<$'m,n,k\n1,024,1,1'
    refused "-:1: a shape of Arm's tuner is M,N,K,B, and this has 5 fields" <<<1,2,3,4,5
    refused '-: there is no BLAS call in it' <<<hello
    refused '/dev/zero: this is binary or UTF-16; save it as UTF-8 text' /dev/zero
    refused '-: this is compressed' < <(gzip <"$LOGS/onednn.log")
}

@test "logs with bytes changed never crash it" {
    for log in "$LOGS"/*.log; do
        awk '{ line[NR] = $0 } END { srand(1)
            for (round = 0; round < 40; round++) for (i = 1; i <= NR; i++) {
                at = int(rand() * length(line[i]))
                print (rand() < 0.8 ? line[i] : substr(line[i], 1, at) substr(",:x=[] (", 1 + rand() * 9, 1) \
                    (rand() < 0.3 ? "" : substr(line[i], at + 1 + rand() * 9)))
            } }' "$log" >changed.log
        shapes --format log changed.log >out.csv
    done
}

@test "the examples of the manual run" {
    run_examples kshapes.1
}

@test "f16 and strided-batched calls, as cuBLAS logged them on an H200" {
    kshapes --quiet "$ROOT/tests/fixtures/logs/cublas-batched.log" >shapes.csv
    [ "$(cat shapes.csv)" = "m,n,k,batch,trans_a,trans_b,order,dtype,count,out_dtype
128,128,64,12,1,0,col,f16,1,
256,128,64,1,0,0,col,f16,2,
96,64,32,1,1,0,col,f16,1,
64,32,16,5,0,0,col,f32,1,
32,24,16,7,0,1,col,f16,1,
80,48,16,1,0,1,col,bf16,1,f32
33,17,9,1,0,0,col,f64,1," ]
}
