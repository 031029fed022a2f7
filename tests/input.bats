#!/usr/bin/env bats
# What all the tuning tools do alike with their input.

load helpers
load tuning

setup() {
    setup_tuning
}

# names_utf16 FILE COMMAND...: the command refuses FILE in each form of UTF-16, and says so.
names_utf16() {
    local file=$1 form
    shift
    cp "$file" plain
    for form in UTF-16 UTF-16LE UTF-16BE; do
        iconv -t $form plain >"$file"
        run -2 "$@"
        [[ $output == *"$file"*": this is "*"UTF-16; save it as UTF-8 text" ]]
    done
    cp plain "$file"
}

@test "every reader names UTF-16 when it refuses it" {
    for tool in kshapes 'kgen --for fake.csv' 'kbench --quiet' mlgo-train kreport "ktune --kbench $FAKEBENCH"; do
        # shellcheck disable=SC2086 # a command with its options
        names_utf16 shapes.csv $tool shapes.csv
    done
    names_utf16 fake.csv kgen --for fake.csv m=8 n=8 k=8
    echo 8,8,8,1 >arm.csv
    names_utf16 arm.csv tune --arm arm.csv
    names_utf16 arm.csv kshapes --format arm arm.csv
    cp "$ROOT"/tests/fixtures/kbench/moody.* "$ROOT/tests/fixtures/mlgo/workload.mlgo" .
    names_utf16 workload.mlgo mlgo-query --check workload.mlgo
    names_utf16 moody.json kbench --list moody.json
    names_utf16 moody.cl kbench --quiet moody.json
    names_utf16 moody.cl kbench --quiet moody.cl
}

@test "an endless file that is not text is refused before it fills memory" {
    run -2 sh -c 'ulimit -v 500000 && mlgo-query --check /dev/zero'
    [ "$output" = "mlgo-query: /dev/zero: this is binary or UTF-16; save it as UTF-8 text" ]
}

@test "a word that misspells a column is refused by every tool" {
    for tool in kshapes 'kgen --for fake.csv' 'kbench --quiet' mlgo-train tune 'tune --arm'; do
        # shellcheck disable=SC2086 # a command with its options
        run -2 $tool m=8 n=8 k=8 dtpye=f16
        [[ $output == *": there is no column dtpye; did you mean dtype?" ]]
    done
    kgen --for fake.csv m=8 n=8 k=8 >gemm.cl
    for miss in transa:trans_a btach:batch alfha:alpha epiloguee:epilogue Confg:config; do
        run -2 kbench gemm.cl "${miss%:*}=1"
        [ "$output" = "kbench: there is no column ${miss%:*}; did you mean ${miss#*:}?" ]
    done
}

@test "a config's key as a word, and a column that looks like ours, pass with a warning" {
    run -0 --separate-stderr kshapes -q m=8 n=8 k=8 tile_m=32 ldd=8 layer=1
    [ "$(column tile_m <<<"$output") $(column ldd <<<"$output")" = "32 8" ]
    # shellcheck disable=SC2154 # set by run
    [ "$stderr" = "kshapes: warning: tile_m is a key of a config, and has no effect here; write config='tile_m=32'" ]

    printf '%s\n' 'm,n,k,datatype,Batch Count,alpah,type_of_layer' 8,8,8,f16,4,2,dense >near.csv
    for tool in 'kshapes -q' 'kgen --for fake.csv'; do
        # shellcheck disable=SC2086 # a command with its options
        run -0 --separate-stderr $tool near.csv
        [ "$(grep -o 'warning.*' <<<"$stderr")" = "$(printf 'warning: near.csv: column %s has no effect; did you mean %s?\n' \
            datatype dtype 'Batch Count' batch alpah alpha)" ]
    done
    run -0 --separate-stderr kshapes -q <<<$'m,n,k,dtype,type\n8,8,8,f16,dense'
    [ -z "$stderr" ]
}
