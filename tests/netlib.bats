#!/usr/bin/env bats
# libgpuport-blas.so: Netlib's testers, NumPy, and the way to the next BLAS. FULL=1 tests all types.

# shellcheck disable=SC2154 # bats sets stderr
load helpers

TESTERS=$(echo /usr/lib/*/blas)
BLAS=$BUILD/lib/libgpuport-blas.so
TYPES=${FULL:+s d c z}
# The calls are many and tiny, and this device of PoCL's makes them without waking a thread.
export POCL_DEVICES=basic

# tester PROGRAM INPUT: runs one, and prints what it says. Without FULL, the streaming ops are
# handed on, since each is a build.
tester() {
    rm -f ./*.out
    GPUPORT_BLAS_VECTORS=${FULL:+on} LD_LIBRARY_PATH=$TESTERS LD_PRELOAD=$BLAS "$TESTERS/$1" <"$TESTERS/$2"
    cat ./*.out 2>/dev/null || true
}

# passes ROUTINES RUNS: each routine passed its error exits and RUNS runs, with no call handed on.
passes() {
    [ "$(grep -c 'PASSED THE TESTS OF ERROR-EXITS' <<<"$output")" -eq "$1" ]
    [ "$(grep -c 'PASSED THE.*COMPUTATIONAL TESTS' <<<"$output")" -eq $(($1 * $2)) ]
    [[ $output != *'*****'* && $output != *libgpuport-blas* ]]
}

level_3_routines() {
    case $1 in [sd]) echo 6 ;; *) echo 9 ;; esac
}

level_2_routines() {
    case $1 in [sd]) echo 16 ;; *) echo 17 ;; esac
}

@test "Netlib's testers of level 1 pass" {
    for type in s d c z; do
        for program in "xblat1$type" "x${type}cblat1"; do
            GPUPORT_LOG=trace run -0 --separate-stderr tester "$program" sin2
            [ "$(grep -c -e '- PASS -' <<<"$output")" -eq "$(grep -c 'Test of subprogram' <<<"$output")" ]
            [[ $output != *FAIL* && $stderr != *'libgpuport-blas: warning'* ]]
            for op in swap scal copy axpy nrm2 asum iamax dot; do
                [[ -z ${FULL:-} || $stderr == *"gpuport call: op=$op"* ]]
            done
        done
    done
}

@test "Netlib's Fortran testers pass" {
    for type in ${TYPES:-s z}; do
        run -0 tester "xblat3$type" "${type}blat3.in"
        passes "$(level_3_routines "$type")" 1
        run -0 tester "xblat2$type" "${type}blat2.in"
        passes "$(level_2_routines "$type")" 1
    done
}

@test "Netlib's CBLAS testers pass, in both orders" {
    for type in ${TYPES:-s z}; do
        run -0 tester "x${type}cblat3" "${type}in3"
        passes "$(level_3_routines "$type")" 2
        run -0 tester "x${type}cblat2" "${type}in2"
        passes "$(level_2_routines "$type")" 2
    done
}

numpy() {
    LD_PRELOAD=$BLAS /usr/bin/python3 -c "import os, numpy as np
a = np.arange(-600, 600).reshape(40, 30) % 7 - 3
b = np.arange(30 * 20).reshape(30, 20) % 5 - 2
f, g = a.astype(np.float32), b.astype(np.float32)
$1"
}

@test "NumPy multiplies on our kernels" {
    GPUPORT_LOG=trace run -0 --separate-stderr numpy '
assert (f @ g == a @ b).all() and (g.T @ f.T == b.T @ a.T).all()
assert (f @ f.T == a @ a.T).all() and (f @ g[:, 3] == a @ b[:, 3]).all()
z = f + 1j * f[::-1].astype(np.float64)
assert (z @ z.conj().T == np.einsum("ik,jk->ij", z, z.conj())).all()
big, whole = np.tile(f, (5, 4)), np.tile(a, (5, 4))
assert (big @ np.tile(g, (4, 7)) == whole @ np.tile(b, (4, 7))).all()'
    calls=$(grep '^gpuport call:' <<<"$stderr")
    [[ $calls == *' m=40 n=20 k=30 '* && $calls == *op=syrk* && $calls == *op=gemv* ]]
    [[ $calls == *dtype=c64* && $calls == *' m=200 n=140 k=120 '* ]]
}

@test "vectors stay on the host unless the user opts in" {
    GPUPORT_LOG=trace run -0 numpy 'assert f[0] @ f[1] == a[0] @ a[1]'
    [ -z "$output" ]
    GPUPORT_BLAS_VECTORS=on GPUPORT_LOG=trace run -0 numpy 'assert f[0] @ f[1] == a[0] @ a[1]'
    [[ $output == *'gpuport call: op=dot n=30 '* ]]
}

@test "the caller's floating-point flags stay as they were" {
    run -0 numpy '
np.seterr(all="raise")
assert np.isinf(f * np.float32(1e20) @ (f.T * np.float32(1e20))).any()'
}

@test "calls below the threshold go to the next BLAS, and the others do not" {
    GPUPORT_LOG=trace GPUPORT_BLAS_THRESHOLD=24000 run -0 numpy '
assert (f @ g == a @ b).all() and (f[1:] @ g == a[1:] @ b).all()'
    [ "$(grep -c '^gpuport call:' <<<"$output")" -eq 1 ]
    [[ $output == *' m=40 n=20 k=30 '* ]]
}

@test "a threshold that is no number is named, and ignored" {
    GPUPORT_BLAS_THRESHOLD=many run -0 numpy 'assert (f @ g == a @ b).all()'
    [[ $output == 'libgpuport-blas: warning: GPUPORT_BLAS_THRESHOLD'*many*'using 0' ]]
}

@test "without a device, one warning is given and the next BLAS does the work" {
    GPUPORT_DEVICE=absent run -0 numpy 'assert (f @ g == a @ b).all() and (f @ g == a @ b).all()'
    [ "${#lines[@]}" -eq 1 ]
    [[ $output == 'libgpuport-blas: warning: '*absent*'next BLAS' ]]
}

@test "a forked process gets right results" {
    run -0 numpy '
f @ g
if os.fork() == 0:
    os._exit(0 if (f @ g == a @ b).all() else 1)
assert os.wait()[1] == 0'
    [[ $output == *'a forked process'* ]]
}

@test "a fork during another thread's first call does not hang the child" {
    cc -pthread "$ROOT/tests/fixtures/fork-in-first-call.c" -L"$BUILD/lib" -lgpuport-blas -o forks
    LD_LIBRARY_PATH=$BUILD/lib POCL_DEVICES=pthread ./forks
}

@test "it exports the BLAS names and nothing else" {
    run -0 nm -D --defined-only "$BLAS"
    [ "$(grep -cE ' T ([isdcz][a-z2]+_|cblas_[isdcz][a-z2_]+)$' <<<"$output")" -eq 288 ]
    [ "${#lines[@]}" -eq 288 ]
}

@test "the manual's examples run" {
    export LD_LIBRARY_PATH=$BUILD/lib LIBRARY_PATH=$BUILD/lib
    run_examples gpuport-blas.7
}
