#!/usr/bin/env bats
# Winograd's convolution, through each tool and the library.

load helpers
load tuning

H100=$ROOT/data/devices/h100.csv
LAYER=descriptor=mb16ic256ih28oc256kh3ph1
PANELS='family=panels tile_m=16 tile_n=16 item_m=4 item_n=8'

@test "both tiles are right in both layouts, at edges and with every update" {
    cat >jobs.csv <<'END'
descriptor,layout,epilogue,alpha,beta,offset_a,offset_c,config
mb3ic5ih9iw8oc7kh3kw3ph1pw1,nchw,bias+relu,2,0.5,3,4,tile_m=8 tile_n=16 tile_k=4 winograd=4
mb3ic5ih9iw8oc7kh3kw3ph1pw1,nchw,bias+relu,0,1,3,4,tile_m=8 tile_n=16 tile_k=4 winograd=4
mb1ic9ih5oc3oh6kh3ph2,nhwc,gelu,,1,,1,tile_m=8 tile_n=8 tile_k=4 split=2 winograd=2
mb2ic3ih3oc33kh3,nhwc,,,,,,family=reshaped winograd=4
mb1ic1ih7oc1kh3ph1,nchw,,,,,,family=native winograd=2
END
    simulated kbench --quiet --runs 0 --timeout 120 jobs.csv allow_winograd=1 >results.csv
    [ "$(column status <results.csv | xargs)" = "ok ok ok ok ok" ]
}

@test "it is picked only where the caller allows it, and where it applies" {
    kgen --for "$H100" $LAYER allow_winograd=1 | grep -q '^ \* launch: transform,'
    for words in allow_winograd=0 dtype=f16 descriptor=ic8ih9oc8kh3sh2 descriptor=g2ic8ih9oc8kh3 \
        descriptor=ic8ih9oc8kh3dh1 descriptor=ic8id9oc8kd3; do
        kgen --for "$H100" $LAYER allow_winograd=1 $words config=winograd=4 >kernel.cl
        run -1 grep transform kernel.cl
    done
    run -2 kgen --for "$H100" $LAYER config=winograd=3
    [ "$output" = "kgen: winograd 3 is not 0, 2 or 4" ]
}

@test "its tolerance catches a dropped channel, and is not granted unasked" {
    kgen descriptor=mb1ic600ih6oc8kh3ph1 allow_winograd=1 config="$PANELS winograd=4" >good.cl
    sed 's|let: stride_c = .*|&\n * let: k = k - 1|' good.cl >short.cl
    run -1 --separate-stderr kbench --quiet --runs 0 good.cl short.cl
    [ "$(column status <<<"$output" | xargs)" = "ok wrong" ]
    run -1 --separate-stderr kbench --quiet --runs 0 good.cl allow_winograd=0
    [ "$(column status <<<"$output")" = wrong ]
}

@test "the tuner searches it, and its tree serves only the calls that allow it" {
    setup_tuning
    printf '%s\n' descriptor,allow_winograd "${LAYER#*=},1" "${LAYER#*=},0" >layers.csv
    tune --quiet --evals 12 --log results.csv layers.csv >/dev/null
    mlgo-train --quiet results.csv >trees.mlgo
    [ "$(grep -c 'gpuport-config.*allow_winograd=1' trees.mlgo)" -eq 1 ]
    mlgo-query --device-file fake.csv --explain trees.mlgo layers.csv 2>reasons | column config >picks
    head -n 1 picks | grep -q winograd=
    [ "$(grep -o 'tree [0-9]*, for' reasons | sort -u | wc -l)" -eq 2 ]
    mlgo-query --leaves trees.mlgo | column allow_winograd | grep -qx 1
}

@test "gp_conv runs it, and keeps tagged filters transformed" {
    export LD_LIBRARY_PATH=$BUILD/lib
    # shellcheck disable=SC2046 # a list of options
    cc "$ROOT/tests/fixtures/winograd.c" $(pkg-config --cflags --libs gpuport) -o winograd
    run -0 ./winograd "$PANELS winograd=2"
    [ "$output" = "45 45 90" ]
}
