#!/usr/bin/env bats
# The convolutions of DeepBench, ResNet and MobileNet. `tests/bench/routines verify` runs them whole.

load ../helpers

# The lists have the same columns: name, mb, g, ic, ih, iw, oc, oh, ow, kh, kw, sh, sw, ph, pw, dh,
# dw, count, descriptor, gemm_m, gemm_n and gemm_k.
layers() {
    tail -q -n +2 "$REFERENCE"/shapes/*conv*.csv
}

@test "each layer has a kernel for a GPU, whose product has the listed sizes" {
    layers | cut -d , -f 2,19-22 | sort -u >sizes
    [ "$(wc -l <sizes)" -gt 200 ]
    while IFS=, read -r mb descriptor m n k; do
        kgen --for "$ROOT/data/devices/h100.csv" "descriptor=$descriptor" >kernel.cl 2>/dev/null
        grep -q "the product has m = $((mb * m)), n = $n, k = $k;" kernel.cl
    done <sizes
}

@test "each layer's filter, strides and padding verify on small images with few channels" {
    layers | awk -F , '
        function few(channels) { return channels < 8 ? channels : 8 }
        BEGIN { print "descriptor,layout,dtype" }
        {
            layer = sprintf("g%dmb2ic%doc8ih%diw%dkh%dkw%dsh%dsw%dph%dpw%ddh%ddw%d", few($3),
                few($4), $10 + 3 * $12, $11 + 3 * $13, $10, $11, $12, $13, $14, $15, $16, $17)
            if (!seen[layer]++) print layer (++count % 2 ? ",nchw,f32" : ",nhwc,f16")
        }' >jobs.csv
    run -0 --separate-stderr kbench --quiet --runs 0 jobs.csv
    [ "$(column status <<<"$output" | grep -cx ok)" -eq "$(tail -n +2 jobs.csv | wc -l)" ]
}
