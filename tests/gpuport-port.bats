#!/usr/bin/env bats
# Porting a tree, and porting it again.
load helpers

# source_file PATH NAME: twelve lines, with a CUDA call on the last.
source_file() {
    mkdir -p "$(dirname "$1")"
    { seq -f "int $2_%g;" 11 && echo "void $2(void *p) { cudaFree(p); }"; } >"$1"
}

ported_once() {
    source_file src/a.h a
    source_file src/lib/b.h b
    gpuport-port src out
}

snapshot() {
    (cd "$1" && find . -name .gpuport -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort)
}

@test "sources and build files are ported, the rest is copied, and the source is untouched" {
    cp -r "$ROOT/data/examples/heat" src
    printf 'cudaFree\0' >src/data.bin
    before=$(snapshot src)
    run -0 gpuport-port src new/out
    [[ ${lines[1]} =~ ^([0-9]+)\ of\ ([0-9]+)\ references\ ported,\ in\ 4\ of\ 4\ source\ files$ ]]
    [ "${BASH_REMATCH[1]}" = "${BASH_REMATCH[2]}" ]
    run -1 grep -rE 'cuda[A-Z_]|nvcc' new/out --exclude-dir='.gpuport' --exclude-dir='gpuport_compat' -I
    cmp src/data.bin new/out/data.bin
    [ "$(snapshot src)" = "$before" ]
    [ "$(jq .total.files new/out/.gpuport/report.json)" = 4 ]
    [ "$(cd new/out/.gpuport && echo *)" = 'base lock manifest places.csv report.html report.json statistics.csv' ]
}

@test "many files give the same port and totals with one job and with several" {
    mkdir src
    for i in $(seq 300); do echo "void f$i(void *p) { cudaFree(p); }" >"src/$i.h"; done
    run -0 gpuport-port -j 3 src three
    [ "${lines[1]}" = "300 of 300 references ported, in 300 of 300 source files" ]
    gpuport-port -j 1 src one
    [ "$(snapshot one)" = "$(snapshot three)" ]
}

@test ".git is never touched, build trees are left out, and submodules are ported" {
    source_file src/sub/a.h a
    source_file src/.git/hook.h hook
    source_file src/build/made.h made
    echo 'gitdir: ../.git/modules/sub' >src/sub/.git
    touch src/build/CMakeCache.txt src/stale.o
    mkdir -p out/.git && echo mine >out/.git/HEAD
    run -0 gpuport-port src out
    [ "${lines[0]}" = "port-tree: build: is a build tree, and is left out" ]
    [ "$(cd out && find . -name .gpuport -prune -o -type f -print | sort | xargs)" = './.git/HEAD ./sub/a.h' ]
    grep -q hipFree out/sub/a.h
}

@test "modes, empty folders and links are kept, and a loop is named" {
    source_file src/a.h a
    mkdir -m 750 src/empty src/deep
    install -m 755 /dev/null src/run
    chmod 444 src/a.h
    ln -s a.h src/near.h
    ln -s "$PWD/src/a.h" src/deep/absolute.h
    ln -s loop src/loop
    ln -s .. src/deep/up
    run -0 gpuport-port src out
    [[ $output == *"deep/up: warning: is a link loop"*"loop: warning: is a link loop"* ]]
    [ "$(stat -c %a out/a.h out/empty out/run | xargs)" = '444 750 755' ]
    [ "$(readlink out/near.h out/deep/absolute.h out/loop | xargs)" = 'a.h ../a.h loop' ]
}

@test "odd bytes and odd paths port byte for byte" {
    mkdir -- '-my src'
    for name in '-dash.h' "it's a \$(b).h" $'new\nline.h' $'caf\xe9.h'; do
        printf '\xef\xbb\xbf// caf\xe9\r\nvoid f() { cudaFree(0); }' >"./-my src/$name"
    done
    run -0 gpuport-port --exclude "no'ne" -- '-my src' '-my out'
    [ "${lines[1]}" = "4 of 4 references ported, in 4 of 4 source files" ]
    for file in './-my src'/*; do
        LC_ALL=C sed s/cudaFree/hipFree/ "$file" | cmp - "./-my out/${file##*/}"
    done
}

@test "CUDA in other languages is reported with its line" {
    mkdir src
    printf 'program p\n  use cudafor\nend\n' >src/p.f90
    printf '# import cupy\nimport os\nimport pycuda.autoinit\n' >src/p.py
    echo 'import numpy' >src/plain.py
    gpuport-port src out
    [ "$(cut -d, -f1-4 out/.gpuport/places.csv | xargs)" = \
        'file,line,name,kind p.f90,2,CUDA Fortran,foreign p.py,3,PyCUDA,foreign' ]
}

@test "--exclude copies, and --hip-version and --roc reach the porters" {
    source_file src/third_party/x/a.h a
    echo 'void f() { cublasSscal(h, 1, a, x, 1); }' >src/b.h
    echo 'LIBS = -lcublas' >src/Makefile
    gpuport-port --exclude third_party/ --roc --hip-version 6.2 src out
    cmp src/third_party/x/a.h out/third_party/x/a.h
    grep -q rocblas_sscal out/b.h
    grep -q -- -lrocblas out/Makefile
}

@test "a binary or too large source is named and copied, and the rest is ported" {
    source_file src/a.h a
    printf 'cudaFree\0' >src/binary.cu
    truncate -s 65M src/huge.cu
    run -2 gpuport-port src out
    [[ $output == *"binary.cu: was not ported, and is copied"*"huge.cu: was not ported"* ]]
    cmp src/binary.cu out/binary.cu
    grep -q hipFree out/a.h
}

@test "what cannot be read is named, and its last port stays" {
    ported_once
    chmod 000 src/a.h src/lib
    unprivileged=()
    [ "$(id -u)" != 0 ] || unprivileged=(setpriv --bounding-set=-all --inh-caps=-all)
    run -2 "${unprivileged[@]}" gpuport-port src out
    chmod 755 src/lib
    [[ $output == *"a.h: warning: Permission denied"*"lib: warning: Permission denied"* ]]
    grep -q hipFree out/a.h
    grep -q hipFree out/lib/b.h
}

@test "misuse gets one message, and makes nothing" {
    source_file src/a.h a
    ln -s src alias
    refused() {
        run -2 gpuport-port "${@:2}"
        [[ ${#lines[@]} == 1 && $output == *"$1"* ]]
    }
    refused 'alias/deep/out: is inside the source' src alias/deep/out
    refused 'is the source itself' src src/.
    refused 'holds the source' src .
    refused 'nowhere: No such file or directory' nowhere out
    refused 'is not a folder' src/a.h out
    refused "unrecognized option '--frobnicate'" --frobnicate src out
    refused 'not a whole number' -j none src out
    refused 'banana' --hip-version banana src out
    refused 'give SRC and OUT' src
    [[ ! -e out && $(ls -A src) == a.h ]]
}

@test "a stranger's file in the way is not overwritten" {
    source_file src/a.h a
    mkdir out && echo mine >out/a.h
    run -2 gpuport-port src out
    [[ $output == *"out/a.h: exists, and is not from an earlier port"* ]]
    [ "$(cat out/a.h)" = mine ]
}

@test "a rerun with nothing new rewrites nothing" {
    ported_once
    before=$(stat -c %i out/a.h)
    run -0 gpuport-port src out
    [ "${lines[0]}" = "port-tree: 0 updated, 0 merged with your edits, 0 renamed, 0 removed, 0 in conflict" ]
    [ "$(stat -c %i out/a.h)" = "$before" ]
}

@test "a rerun merges upstream's changes with the user's edits, modes and files" {
    ported_once
    sed -i 's/int a_1;/long mine;/' out/a.h && chmod 600 out/a.h && echo note >out/own.txt
    sed -i 's/int a_9;/cudaStream_t theirs;/' src/a.h && chmod 755 src/lib/b.h
    gpuport-port src out
    [ "$(sed -n '1p;9p' out/a.h | xargs)" = 'long mine; hipStream_t theirs;' ]
    [ "$(stat -c %a out/a.h out/lib/b.h | xargs)" = '600 755' ]
    [ "$(cat out/own.txt)" = note ]
}

@test "a conflict is marked, and is exit 1 until it is settled" {
    ported_once
    sed -i 's/int a_2;/long mine;/' out/a.h
    sed -i 's/int a_2;/short theirs;/' src/a.h
    run -1 gpuport-port src out
    [[ ${lines[0]} == "port-tree: a.h:2: conflict: "* ]]
    [ "$(sed -n 2,6p out/a.h | xargs)" = '<<<<<<< your edit long mine; ======= short theirs; >>>>>>> new port' ]
    grep -q '^a.h,2,merge conflict,' out/.gpuport/places.csv
    sed -i 's/int a_10;/int later;/' src/a.h
    run -1 gpuport-port src out
    [ "$(grep -c '^<<<<<<<' out/a.h)" = 1 ]
    sed -i '2d;4,6d' out/a.h
    gpuport-port src out
    [ "$(sed -n '2p;10p' out/a.h | xargs)" = 'long mine; int later;' ]
}

@test "deletions are followed, but an edited file is kept as a conflict" {
    ported_once
    echo '// mine' >>out/a.h
    rm -r src/a.h src/lib
    run -1 gpuport-port src out
    [[ ! -e out/lib && -f out/a.h.conflict && $(tail -n 1 out/a.h) == '// mine' ]]
    run -1 gpuport-port src out
    rm out/a.h.conflict
    gpuport-port src out
    [ "$(tail -n 1 out/a.h)" = '// mine' ]
}

@test "a file that the user deleted stays deleted" {
    ported_once
    rm out/a.h
    gpuport-port src out
    echo 'int more;' >>src/a.h
    run -1 gpuport-port src out
    [[ ! -e out/a.h && $(tail -n 1 out/a.h.conflict) == 'int more;' ]]
}

@test "edits follow a file that upstream renames and changes" {
    ported_once
    sed -i 's/int a_1;/long mine;/' out/a.h
    mkdir src/new && mv src/a.h src/new/renamed.h
    sed -i 's/int a_9;/int theirs;/' src/new/renamed.h
    source_file src/other.h other
    run -0 gpuport-port src out
    [ "${lines[0]}" = "port-tree: a.h: is now new/renamed.h, with your edits" ]
    [[ ! -e out/a.h && $(sed -n '1p;9p' out/new/renamed.h | xargs) == 'long mine; int theirs;' ]]
}

@test "upstream's changes follow a file that the user renames" {
    ported_once
    mv out/a.h out/a.hip
    sed -i 's/int a_9;/int theirs;/' src/a.h
    gpuport-port src out
    [[ ! -e out/a.h && $(sed -n 9p out/a.hip) == 'int theirs;' ]]
}

@test "a file may become a folder, and a folder a link, and nothing is written through a link" {
    ported_once
    rm src/a.h && source_file src/a.h/in.h in
    mv src/lib src/moved && ln -s moved src/lib
    gpuport-port src out
    [[ -f out/a.h/in.h && $(readlink out/lib) == moved ]]
    rm -r out/moved && ln -s ../src/moved out/moved
    echo 'int more;' >>src/moved/b.h
    run -2 gpuport-port src out
    grep -q cudaFree src/moved/b.h
}

@test "binary files that both sides changed are both kept" {
    mkdir src && printf 'a\0' >src/x.bin
    gpuport-port src out
    printf 'mine\0' >out/x.bin && printf 'theirs\0' >src/x.bin
    run -1 gpuport-port src out
    [ "$(cat out/x.bin out/x.bin.conflict | tr '\0' ' ')" = 'mine theirs ' ]
}

@test "changed rules port again, and keep the edits" {
    ported_once
    sed -i 's/int a_1;/long mine;/' out/a.h
    mkdir rules && printf 'cuda,hip\ncudaFree,myFree\n' >rules/runtime.csv
    gpuport-port --rules rules src out
    [ "$(sed -n '1p;12p' out/a.h | xargs)" = 'long mine; void a(void *p) { myFree(p); }' ]
}

@test "in place, the first backup is kept and no edit is lost" {
    source_file src/a.h a
    cp src/a.h first
    echo 'int plain;' >src/plain.h
    gpuport-port --in-place src
    echo 'cudaStream_t mine;' >>src/a.h
    gpuport-port --in-place src
    cmp first src/a.h.prehip
    [ "$(tail -n 2 src/a.h | xargs)" = 'void a(void *p) { hipFree(p); } hipStream_t mine;' ]
    [ "$(cd src && echo *)" = 'a.h a.h.prehip plain.h' ]
}

@test "a run whose writes fail loses nothing, and the next one finishes" {
    ported_once
    sed -i 's/int a_1;/long mine;/' out/a.h
    seq -f 'int more_%g;' 2000 >>src/a.h
    head -c 20000 /dev/zero >src/big.bin
    run -2 bash -c 'ulimit -f 8 && gpuport-port src out'
    [[ $output == *"File too large"* && $(wc -l <out/a.h) == 12 && ! -e out/big.bin ]]
    gpuport-port src out
    [[ $(head -n 1 out/a.h) == 'long mine;' && $(wc -l <out/a.h) == 2012 ]]
}

@test "the examples of gpuport-port(1) and port-tree(1) run" {
    run_examples gpuport-port.1
    run_examples port-tree.1
}

@test "a notebook with a picture on one line is searched to its end" {
    mkdir -p src
    { head -c 900000 /dev/zero | tr '\0' A && printf '\n"import cupy"\n'; } >src/book.ipynb
    gpuport-port src out
    grep -q '^book.ipynb,2,CuPy,foreign' out/.gpuport/places.csv
}
