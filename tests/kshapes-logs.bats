#!/usr/bin/env bats
# The logs of ROCm's libraries, cuDNN, PyTorch and old versions of oneDNN.
# shellcheck disable=SC2154 # run sets stderr
load helpers
load kshapes

@test "no line of a mixed ROCm log vanishes" {
    run -0 --separate-stderr shapes "$LOGS"/{rocm-mixed,hipblaslt-bench,rocblas-profile}.log
    [ "$stderr" = 'kshapes: 50 calls, 6 shapes, 0 calls not used' ]
    has 'm=320 n=48 k=160 trans_a=1 order=col dtype=f16' 'm=896 n=224 k=448 order=col dtype=bf16' \
        'op=conv dtype=f16 descriptor=mb4ic48ih40iw56oc96oh20ow28kh3kw3sh2sw2ph1pw1' \
        'm=768 n=192 k=384 trans_a=1 order=col dtype=f16' 'm=384 n=96 k=512 trans_a=1 order=col count=40' \
        'op=gemv m=300 n=200 order=col dtype=f64 count=6'
}

@test "rocBLAS's trace, where the result is D and a call's command line does not count again" {
    run -0 --separate-stderr shapes "$LOGS/rocblas-trace.log"
    has 'm=64 n=32 k=16 trans_b=1 order=col count=2 alpha=-1' \
        'm=4 n=5 k=6 batch=3 trans_a=C order=col dtype=c64 alpha=1+2i' \
        'm=8 n=9 k=10 batch=5 order=col dtype=f16 out_dtype=f32 ldc=16 stride_a=0 beta=1' \
        'op=trmm m=12 n=7 batch=2 order=col dtype=f64 uplo=upper' 'op=axpy n=1000 alpha=2'
    [[ $stderr == *":10: warning: 1 call not used: the line is cut short"*"no routine geam"*"8 calls, 5 shapes, 2 calls not used" ]]
}

@test "hipBLASLt's trace, command lines and profile" {
    run -0 --separate-stderr shapes "$LOGS/hipblaslt.log"
    has 'm=40 n=24 k=96 trans_a=1 order=col dtype=bf16 epilogue=bias+gelu bias_by=row' \
        'm=16 n=4 k=8 batch=3 order=col dtype=tf32 stride_a=0' \
        'm=128 n=64 k=256 trans_a=1 order=col dtype=e4m3 count=7 out_dtype=bf16 scaling_a=tensor scaling_b=channel'
    [[ $stderr == *"type f4_r"*"cut short"*"11 calls, 3 shapes, 2 calls not used" ]]
}

@test "MIOpen's forward convolutions are read, and its other commands counted" {
    run -0 --separate-stderr shapes "$LOGS/miopen.log"
    has 'op=conv dtype=bf16 descriptor=g2mb2ic8id6ih9iw11oc4od3oh9ow11kd3kh3kw1sd2pd1ph2pw0dh1 layout=nhwc'
    [[ $stderr == *search*backward*deconvolution*bnorm*"cut short"*"6 calls, 1 shape, 5 calls not used" ]]
}

@test "TunableOp's table" {
    run -0 --separate-stderr shapes "$LOGS/tunableop.csv"
    has 'm=25 n=40 k=16 trans_b=1 order=col' 'm=32 n=16 k=8 batch=12 order=col dtype=f16' \
        'm=96 n=8 k=64 trans_a=1 order=col dtype=bf16 epilogue=bias lda=72 bias_by=row' \
        'm=64 n=32 k=128 trans_a=1 order=col dtype=e4m3 out_dtype=f16 scaling_a=channel scaling_b=channel'
    [[ $stderr == *"5 calls, 4 shapes, 1 call not used" ]]
    [ "$(sed 's/,/";"/g; s/.*/"&"/' "$LOGS/tunableop.csv" | shapes)" = "$output" ]
}

@test "cuDNN's log of one PyTorch program, through the legacy functions and the graph interface" {
    for interface in legacy graph; do
        run -0 --separate-stderr shapes "$LOGS/cudnn-$interface.log"
        has 'op=conv count=2 descriptor=mb2ic16ih20iw24oc32oh20ow24kh3kw3ph1pw1' \
            'op=conv dtype=f16 descriptor=g4mb4ic32ih17iw17oc48oh9ow13kh5kw3sh2ph2pw0dw1 layout=nhwc' \
            'op=conv dtype=f16 epilogue=bias+relu descriptor=mb1ic8ih9iw9oc8oh9ow9kh3kw3ph1pw1 layout=nhwc'
        [[ $stderr == *"1 call not used: gpuport has no backward pass"* ]]
    done
    has 'op=conv dtype=bf16 descriptor=mb1ic8id6ih10iw12oc16od6oh10ow12kd3kh3kw3pd1ph1pw1'
    [[ $stderr == *"7 calls, 5 shapes, 1 call not used" ]]
    run -1 --separate-stderr shapes < <(head -n 30 "$LOGS/cudnn-graph.log")
    [[ $stderr == *"1 call not used: the record is cut short"* ]]
}

@test "oneDNN's verbose output of versions 0.x and 1.x" {
    cat >old.log <<END
mkldnn_verbose,exec,convolution,jit:avx2,forward_inference,fsrc:nhwc fwei:OIhw8i8o fbia:x fdst:nhwc,alg:convolution_direct,mb3_g1ic8oc16_ih7oh7kh1sh1dh0ph0_iw7ow7kw1sw1dw0pw0,0.2
mkldnn_verbose,exec,inner_product,forward_inference,fsrc:nc fwei:oi fbia:undef fdst:nc,,mb5ic24oc10,0.1
mkldnn_verbose,exec,inner_product,gemm:blas,backward_data,fsrc:nc fwei:oi fbia:undef fdst:nc,,mb5ic24oc10,0.1
dnnl_verbose,exec,cpu,matmul,gemm:jit,undef,src_f32::blocked:abc:f0 wei_f32::blocked:acb:f0 dst_f32::blocked:abc:f0,,,b6m10n20k30,0.1
dnnl_verbose,exec,cpu,matmul,gemm:jit
END
    run -0 --separate-stderr shapes old.log
    has 'op=conv epilogue=bias descriptor=mb3_g1ic8oc16_ih7oh7kh1sh1dh0ph0_iw7ow7kw1sw1dw0pw0 layout=nhwc' \
        'm=5 n=10 k=24 trans_b=1' 'm=10 n=20 k=30 batch=6 trans_b=1'
    [[ $stderr == *"5 calls, 3 shapes, 2 calls not used" ]]
}

@test "every log gives the same with CR or CR LF for line ends" {
    for log in "$LOGS"/*; do
        shapes <"$log" >expected 2>&1
        tr '\n' '\r' <"$log" | shapes 2>&1 | cmp - expected
        sed 's/$/\r/' "$log" | shapes 2>&1 | cmp - expected
    done
}

@test "every beginning of a line is read or counted, and never crashes it" {
    awk '{ for (i = 1; i <= length($0); i++) print substr($0, 1, i) }' \
        "$LOGS"/{rocblas-trace.log,rocblas-profile.log,hipblaslt.log,miopen.log,tunableop.csv,onednn.log} >cut.log
    run -0 --separate-stderr shapes --format log cut.log
    [[ $stderr == *"calls not used" ]]
}
