#!/usr/bin/env bats
# Convolutions: their descriptors, views and schedules. FULL=1 adds random ones.

load helpers

H100=$ROOT/data/devices/h100.csv

# completes DESCRIPTOR AS [WORDS...]
completes() {
    "$SANITIZED/bin/kgen" --for "$H100" "descriptor=$1" "${@:3}" >kernel.cl
    [ "$(sed -n 's/^ \* job: op=conv descriptor=//p' kernel.cl)" = "$2" ]
}

# refused DESCRIPTOR MESSAGE [WORDS...]
refused() {
    run -2 "$SANITIZED/bin/kgen" --for "$H100" "descriptor=$1" "${@:3}"
    [[ $output == 'kgen: '*"$2"* ]]
}

@test "descriptors are completed by benchdnn's rules" {
    completes ic3ih224oc8oh112kh7sh2 mb2ic3ih224iw224oc8oh112ow112kh7kw7sh2sw2ph2pw2
    completes 'mb1_ic4ih9oc4kh3ph1dh1n"res2a*3"' mb1ic4ih9iw9oc4oh7ow7kh3kw3ph1pw1dh1dw1
    completes ic4iw9oc2oc4kw3 mb5ic4iw9oc4ow7kw3pw0 mb=5
    completes mb3ic2id5oc2kd3sw1pw0 mb3ic2id5ih5iw5oc2od3oh3ow3kd3kh3kw3pd0ph0pw0 mb=0
    completes ic2oc2ih8iw8kh3kw3sh2 mb2ic2ih8iw8oc2oh3ow6kh3kw3sh2ph0pw0
    completes ic2oc2iw20ow4kw3 mb2ic2iw20oc2ow4kw3
}

@test "bad descriptors are refused by name" {
    refused ic4ih2oc4kh5 'the output size oh comes to -2, which is not positive'
    refused g3ic4ih8oc6kh3 'g 3 does not divide ic 4'
    refused g2ic4ih8oc3kh3 'g 2 does not divide oc 3'
    refused ic4oc4ih8kh3kw5 'iw is missing or 0'
    refused ih8kh3oc4 'ic is missing or 0'
    refused ic4oc4ih8kh3sh0 'sh is missing or 0'
    refused ic4oc4 'it has no axis'
    refused ic4oc4id4kd1iw4kw1 'with d, it needs both of h and w or neither'
    refused ic4__oc4ih8kh3 'no key begins "_oc4ih8kh3"'
    refused ic4oc4ih8kh3ph-1 'ph needs a number of 0 or more'
    refused ic4oc4ih99999999999999999999kh3 'ih is past the limit'
    refused ic4oc4id200000000kd200000000dd200000000 'is not positive'
    refused ic4096oc4ih40000kh3 'more than the limit of 2147483647 elements'
    refused ic4oc4ih800kh3 'mb 99999 gives more than the limit' mb=99999
    refused ic4oc4ih8kh3 'op conv takes dtype f32, f16 or bf16, not f64' dtype=f64
    refused ic4oc4ih8kh3 'a descriptor names a convolution, and op is gemm' op=gemm
}

@test "random shapes are read back as they were written" {
    "$SANITIZED/tests/random-routines" 1 2000 f16 conv >jobs.csv
    [ "$(wc -l <jobs.csv)" -eq 2001 ]
}

@test "convolutions are right in 1, 2 and 3 dimensions, both layouts and each schedule" {
    cat >jobs.csv <<'END'
descriptor,layout,dtype,epilogue,config
g2mb3ic16ih9iw7oc6oh5kh3kw2sh2ph1pw0dw1,nchw,f32,bias+relu,tile_m=16 tile_n=32 tile_k=8
g2mb3ic16iw40oc8ow22kw5sw2pw1,nhwc,f16,bias,tile_m=16 tile_n=16 tile_k=8 staged=1
mb2ic3id5oc5od3kd3sd2,nchw,bf16,,family=panels tile_m=8 tile_n=16 item_m=2 item_n=4
g8mb2ic8ih9oc8kh3ph1sh2,nhwc,f16,bias+gelu,
g3mb2ic3ih9oc6kh3ph1dh1,nchw,f32,bias,
END
    run -0 --separate-stderr kbench --quiet --runs 0 jobs.csv
    [ "$(column status <<<"$output" | grep -cx ok)" -eq 5 ]
    [ "$(column config <<<"$output" | grep -c family=depthwise)" -eq 2 ]
}

@test "one step can take a whole window, and the key is ignored where it cannot" {
    cat >jobs.csv <<'END'
descriptor,layout,dtype,alpha,config
mb2ic3ih9oc5kh3sh2ph1,nhwc,f16,1,tile_m=16 tile_n=8 item_n=2 whole=1
g2mb2ic6iw11oc6kw4dw1,nchw,f32,2,tile_m=4 tile_n=16 item_m=2 slices=8 split=3 whole=1
mb1ic8ih5oc3kh3ph1,nchw,f32,1,tile_m=4 tile_n=8 pack_a=across-k whole=1
mb1ic3ih5oc3kh3,nhwc,f32,0,tile_m=8 tile_n=8 whole=1
mb1ic30ih4oc3kh3,nhwc,f32,1,tile_m=8 tile_n=8 whole=1
END
    simulated kbench --quiet --runs 0 --timeout 120 jobs.csv >results.csv
    [ "$(column status <results.csv | grep -cx ok)" -eq 5 ]
    kgen --for "$H100" descriptor=ic30ih40oc32kh3 config=whole=1 | grep 'for (int step'
    kgen --for "$H100" m=64 n=64 k=64 config=whole=1 | grep 'for (int step'
}

@test "a first layer in f16 has no loop over k on tensor cores" {
    for layout in nchw nhwc; do
        kgen --for "$H100" descriptor=mb8ic3ih200oc48kh5sh2 dtype=f16 layout=$layout >kernel.cl
        grep -q 'config:.* whole=1' kernel.cl
        run -1 grep 'for (int step' kernel.cl
    done
}

@test "random convolutions are right" {
    [ -n "${FULL:-}" ] || skip 'FULL=1 runs this'
    "$BUILD/tests/random-routines" 2 30 f32 conv | kbench --quiet --runs 0
    "$BUILD/tests/random-routines" 3 30 f16 conv | kbench --quiet --runs 0 - config='tile_m=16 tile_n=16'
}

@test "no copy is made of the windows" {
    for layout in nchw nhwc; do
        for dtype in f32 f16; do
            kgen --for "$H100" descriptor=mb32ic64ih56oc64kh3ph1 layout=$layout dtype=$dtype >kernel.cl
            run -1 grep packed_a kernel.cl
        done
    done
    refused ic4oc4ih8kh3 'would copy the windows' layout=nhwc config=family=reshaped
}

# The k loop of a kernel, as far as its first product.
loop() {
    kgen --for "$H100" "$@" config='tile_m=64 tile_n=64 tile_k=16' |
        sed -n '/for (int step = /,/for (int round = /p'
}

@test "a step of k divides only its own number, and has no mask without padding" {
    loop descriptor=mb8ic64ih56oc64kh3ph1 >padded
    grep -q '?' padded
    [ "$(grep -c ' [/%] ' padded)" -gt 0 ]
    [ "$(grep ' [/%] ' padded | grep -vc '\bstep\b')" -eq 0 ]
    loop descriptor=mb8ic64ih56oc64kh3 >plain
    grep -q 'a_next' plain
    run -1 grep '?' plain
}

@test "the manual's example runs" {
    export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig LD_LIBRARY_PATH=$BUILD/lib
    run_examples gp_conv.3
}
