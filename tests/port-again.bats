#!/usr/bin/env bats
# Porting again: renames, runs that die, and ports that an earlier release made.
load helpers

# licensed PATH NAME [LINES]: a few lines of its own, under a header of fourteen.
licensed() {
    mkdir -p "$(dirname "$1")"
    { seq -f "${MARK-// }Clause %g of the licence." 14 && seq -f "int $2_%g;" "${3:-4}"; } >"$1"
}

snapshot() {
    (cd "$1" && find . -name .gpuport -prune -o -printf '%p %y %m\n' -type f -exec cksum {} + | sort)
}

@test "a shared licence header makes no rename upstream, in comments or not" {
    for MARK in '// ' ''; do
        rm -rf src out
        licensed src/old.h old
        [ -n "$MARK" ] || licensed src/other.h other
        gpuport-port src out
        echo 'int mine;' >>out/old.h
        rm src/old.h && licensed src/new.h new
        run -1 gpuport-port src out
        cmp src/new.h out/new.h
        [[ $(tail -n 1 out/old.h) == 'int mine;' && -f out/old.h.conflict ]]
    done
}

@test "a shared licence header does not make the user's new file a renamed one" {
    licensed src/old.h old
    gpuport-port src out
    rm out/old.h && licensed out/mine.h mine && cp out/mine.h before
    sed -i '1s/Clause/Article/' src/old.h
    run -1 gpuport-port src out
    cmp before out/mine.h
    cmp src/old.h out/old.h.conflict
}

@test "a file with two likely heirs is a conflict, unless one has its name" {
    licensed src/a.h a 8
    licensed src/b.h b 8
    gpuport-port src out
    echo 'int mine;' | tee -a out/a.h >>out/b.h
    mkdir src/new
    cp src/a.h src/one.h && mv src/a.h src/two.h
    cp src/b.h src/three.h && mv src/b.h src/new
    run -1 gpuport-port src out
    [ "$(grep -rl mine out --exclude-dir=.gpuport | sort | xargs)" = 'out/a.h out/new/b.h' ]
}

@test "after the user moved a folder, each of its files is opened a few times" {
    for i in $(seq 60); do licensed "src/lib/$i.txt" "f$i"; done
    gpuport-port src out
    mv out/lib out/moved
    for file in src/lib/*; do echo 'int theirs;' >>"$file"; done
    port-tree plan src out
    mkdir out/.gpuport/work/stage
    strace -o opened -e trace=openat port-tree merge src out
    diff -r src/lib out/moved
    [ "$(grep -c '/moved/7.txt' opened)" -le 4 ]
}

# A clean merge, a conflict, renames by either side, a removal, and a file that only looks renamed.
changed_on_both_sides() {
    for name in clean marked upstream user removed; do licensed "src/$name.txt" $name 12; done
    gpuport-port src out
    sed -i 's/_1;/_mine;/' out/*.txt
    sed -i 's/_9;/_theirs;/; s/marked_1;/marked_first;/; s/upstream_1;/upstream_first;/' src/*.txt
    mv src/upstream.txt src/renamed.txt
    mv out/user.txt out/mine.txt
    rm src/removed.txt && licensed src/added.txt added
}

@test "a merge that is killed, or finds the disk full, at any write ends as an undisturbed one" {
    changed_on_both_sides
    cp -a out whole
    run -1 gpuport-port src whole
    port-tree plan src out
    mkdir out/.gpuport/work/stage
    for fault in rename:signal=KILL write:signal=KILL write:error=ENOSPC; do
        for ((step = 1; ; step++)); do
            rm -rf try && cp -a out try
            strace -o trace -e inject=$fault:when=$step port-tree merge src try &>/dev/null || true
            grep -qE 'INJECTED|SIGKILL' trace || break
            run -1 port-tree merge src try
            diff <(snapshot try) <(snapshot whole)
        done
        [ $step -gt 10 ]
    done
}

@test "a source that its porter could not write stops the merge, so a rename is not missed" {
    licensed src/a.h a 300
    gpuport-port src out
    echo 'int mine;' >>out/a.h
    mv src/a.h src/b.h
    run -2 bash -c 'ulimit -f 2 && gpuport-port src out'
    gpuport-port src out
    [[ ! -e out/a.h && $(tail -n 1 out/b.h) == 'int mine;' ]]
}

@test "a port by release 0.1.0 keeps its edits and its open conflict" {
    cp -r "$ROOT/tests/fixtures/release/port/." .
    sed -i 's/steps = 10/steps = 20/' src/app.cu
    rm src/NOTES
    run -1 gpuport-port src out
    [[ $output == *'limit.h:2: conflict'* && ! -e out/NOTES ]]
    [ "$(grep ' = ' out/app.cu | xargs)" = 'int size = 64; int steps = 20;' ]
    sed -i '2d;4,6d' out/limit.h
    gpuport-port src out
    [ "$(tail -n 1 out/limit.h)" = 'int limit = 2;' ]
}

@test "the statistics and places of release 0.1.0 are read whole" {
    state=$ROOT/tests/fixtures/release/port/out/.gpuport
    stats-merge --format csv "$state/statistics.csv" | cmp - "$state/statistics.csv"
    diff <(stats-merge --format places "$state/places.csv" | sort) <(sort "$state/places.csv")
}
