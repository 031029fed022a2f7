#!/usr/bin/env bats
# gpuport-port --build and --test: real builds, their failures, and commands that must be stopped.
# shellcheck disable=SC2016 # the dollars are make's and the shell's
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir src tmp
    export TMPDIR=$PWD/tmp
}

program() {
    printf '%s\n' '#include <cuda_runtime.h>' '__global__ void k() {}' \
        'int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }' >"$1"
}

verdict() {
    jq -r ".facts.${1:-build}" out/.gpuport/report.json
}

@test "a Makefile's switch for the GPU is turned on, and neither SRC nor OUT changes" {
    program src/a.cu
    printf 'GPU=0\nall:\nifeq ($(GPU),1)\n\tnvcc -c a.cu && nvcc a.o\nendif\n' >src/Makefile
    echo 'add_cuda_part(a.cu)' >src/CMakeLists.txt # of a larger project, so it builds nothing alone
    run -0 gpuport-port --build --arch gfx1030 src out
    [ "${lines[-1]}" = 'build: make GPU=1 succeeds (objects: 1 of 1 compile, and all links)' ]
    [ "$(echo src/* out/* tmp/*)" = 'src/CMakeLists.txt src/Makefile src/a.cu out/CMakeLists.txt out/Makefile out/a.cu tmp/*' ]
    run -0 gpuport-port --build=make src out
    [ "$(verdict)" = 'make succeeds, but compiles no kernel for an AMD GPU' ]
}

@test "the build goes on after errors, and a missing dependency is told from a fault" {
    mkdir src/sub src/more
    echo '#include <nowhere.h>' >src/sub/lacks.c
    printf '\nint x = undeclared;\n' >src/more/bad.c
    echo 'int main(void) {}' >src/good.c
    echo 'all: lacks.o' >src/sub/Makefile
    echo 'all: bad.o' >src/more/Makefile
    printf 'all: below all-recursive app tool\nbelow:\n\t$(MAKE) -C sub\nall-recursive:\n\t$(MAKE) -C more || exit 1\napp: good.o\n\tcc $< -lhipnothing\ntool:\n\tno-such-tool\n' >src/Makefile
    run -1 gpuport-port --build src out
    [ "$(verdict)" = "make fails (objects: 1 of 3 compile; links that fail: 1; other steps that fail: 1; \
missing dependencies: 3, faults of the port: 1)" ]
    [ "$(cut -d, -f1-4 out/.gpuport/places.csv | sort | xargs)" = "app,0,hipnothing,dependency file,line,name,kind \
more/bad.c,2,undeclared,error sub/lacks.c,1,nowhere.h,dependency tool,0,no-such-tool,dependency" ]
    grep -q 'nowhere.h: No such file' out/.gpuport/check/build.log
}

@test "a package that CMake cannot find is a missing dependency, unless it is optional" {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(p NONE)' 'find_package(Nowhere REQUIRED)' >src/CMakeLists.txt
    run -1 gpuport-port --build src out
    grep -q ',Nowhere,dependency,' out/.gpuport/places.csv
    echo 'int x = undeclared;' >src/a.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(p C)' 'message(STATUS "Could NOT find Optional")' \
        'add_library(a a.c)' >src/CMakeLists.txt
    run -1 gpuport-port --build src out
    [[ $(verdict) == *'missing dependencies: 0, faults of the port: 1)' ]]
}

@test "a library that CMake lacks fails only the targets that link it" {
    program src/a.cu
    echo 'int main() {}' >src/b.cpp
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(p CXX CUDA)' 'add_executable(a a.cu)' \
        'add_executable(b b.cpp)' 'target_link_libraries(b CUDA::nvjpeg)' 'find_library(LOST nowhere)' \
        'add_executable(c b.cpp)' 'target_link_libraries(c ${LOST})' >src/CMakeLists.txt
    run -1 gpuport-port --build src out
    [ "$(verdict)" = "cmake fails (objects: 3 of 3 compile; links that fail: 2; missing dependencies: 1, faults of the port: 1)" ]
    grep -q ',nvjpeg,link,' out/.gpuport/places.csv
    grep -q ',LOST,dependency,' out/.gpuport/places.csv
}

@test "C that includes curand.h, and launches by cuParamSetv, builds and passes its arguments" {
    cat >src/a.c <<'END'
#include <cuda.h>
#include <curand.h>
#include <stdio.h>
int main(void) {
    CUfunction f = (CUfunction)8;
    int n = 7;
    return cuParamSetv(f, 0, &n, 4) || cuParamSeti(f, 4, 9) || cuParamSetSize(f, 8) ||
           cuFuncSetBlockShape(f, 16, 2, 1) || cuLaunchGrid(f, 5, 3) || !cuParamSeti(f, 4093, 0);
}
END
    cat >src/launch.c <<'END'
#include <stdio.h>
int hipModuleLaunchKernel(void *f, int x, int y, int z, int bx, int by, int bz, int shared, void *stream, void *list, int **extra) {
    return !printf("%d %d %d, %d %d %d, %d bytes: %d %d\n", x, y, z, bx, by, bz, *extra[3], extra[1][0], extra[1][1]);
}
END
    gpuport-port --exclude launch.c --build='cc -D__HIP_PLATFORM_AMD__ a.c launch.c && ./a.out' src out
    [ "$(tail -n 1 out/.gpuport/check/build.log)" = '5 3 1, 16 2 1, 8 bytes: 7 9' ]
}

@test "autotools: configure is ported with its source, and is not made again" {
    program src/a.cu
    cat >src/configure.ac <<'END'
AC_INIT([a], [1])
AC_PROG_CC
AC_PATH_PROG([NVCC], [nvcc], [no], [/usr/local/cuda/bin])
AC_CHECK_HEADER([cuda_runtime_api.h], [], [AC_MSG_ERROR([no header])])
AC_CHECK_LIB([cudart], [cudaMalloc], [], [AC_MSG_ERROR([no library])])
AC_SUBST([GPUFLAGS], ["-arch=sm_70 --expt-relaxed-constexpr"])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
    printf 'a: a.cu\n\t@NVCC@ @GPUFLAGS@ a.cu @LIBS@\n' >src/Makefile.in
    (cd src && autoconf && rm -r autom4te.cache)
    run -0 gpuport-port --build src out
    [[ $(verdict) == 'autotools succeeds ('* && ! out/configure.ac -nt out/configure ]]
}

@test "Meson's CUDA language builds through the port's nvcc" {
    program src/a.cu
    cat >src/meson.build <<'END'
project('a', 'cuda')
executable('a', 'a.cu', cuda_args: ['-arch=sm_70', '-lineinfo'], dependencies: dependency('cuda'))
END
    run -0 gpuport-port --build src out
    [ "$(verdict)" = 'meson succeeds (objects: 1 of 1 compile, and all links)' ]
}

@test "a PyTorch extension keeps PyTorch's names, and its flags are translated as it builds" {
    mkdir -p torch/utils/hipify
    printf '%s\n' 'import re' 'PYTORCH_MAP = {"device.h": "renamed.h"}' 'RE_PYTORCH_PREPROCESSOR = re.compile("device.h")' \
        'MATH_TRANSPILATIONS = {"std::max": "::max"}' \
        'def hipify(text, ignores): print(RE_PYTORCH_PREPROCESSOR.sub(lambda m: PYTORCH_MAP[m[0]], text), *ignores)' \
        >torch/utils/hipify/hipify_python.py
    echo 'class version: hip = "6.4"' >torch/__init__.py
    printf 'CUDA_HOME = None\ndef CUDAExtension(**o): print(*o["extra_compile_args"]["nvcc"])\n' >torch/utils/cpp_extension.py
    cat >src/setup.py <<'END'
import subprocess
from torch.utils.cpp_extension import CUDAExtension, CUDA_HOME
assert b"release 12" in subprocess.check_output([CUDA_HOME + "/bin/nvcc", "-V"])
CUDAExtension(extra_compile_args={"nvcc": ["-gencode", "arch=compute_80,code=sm_80", "--threads", "4",
    "-U__CUDA_NO_HALF_OPERATORS__", "--expt-relaxed-constexpr", "-lineinfo", "-I/a b", "-DX=a=b"]})
END
    printf '#include <ATen/cuda/CUDAContext.h>\ncudaStream_t s = at::cuda::getCurrentCUDAStream();\n' >src/e.cu
    run -0 gpuport-port src out
    [[ $output == *"setup.py builds a PyTorch extension: PyTorch's own names"* ]]
    [ "$(grep -v hip_runtime out/e.cu)" = $'#include <ATen/cuda/CUDAContext.h>\nhipStream_t s = at::cuda::getCurrentCUDAStream();' ]
    [ "$(PYTHONPATH=$PWD python3 out/setup.py)" = '-U__HIP_NO_HALF_OPERATORS__ -gline-tables-only -I/a b -DX=a=b -Xarch_device -O3' ]
    touch out/gpuport_compat/device.h
    [ "$(python3 -c 'import runpy, torch.utils.hipify.hipify_python as h; runpy.run_path("out/gpuport_compat/pytorch.py")
h.hipify("".join(h.MATH_TRANSPILATIONS) + "device.h gpuport_compat/device.h")')" = "renamed.h gpuport_compat/device.h $PWD/out/gpuport_compat/*" ]
    echo 'class version: hip = None' >torch/__init__.py
    PYTHONPATH=$PWD run -1 gpuport-port --build src out
    grep -q ',PyTorch is not for ROCm,dependency,' out/.gpuport/places.csv
}

@test "a build that asks, runs on or fills the disk is stopped and named, and leaves nothing" {
    run -1 gpuport-port --build='printf "Accept? " && read -r answer' src out
    [[ $(verdict) == *'was stopped: it asks a question: sh waits for input' ]]
    grep -q 'Accept?' out/.gpuport/places.csv
    run -1 gpuport-port --time-limit 1 --build="setsid sleep 600 & echo \$! >'$PWD/pid'; wait" src out
    [[ $(verdict) == *'was stopped: sleep still runs after 1 s'* ]]
    run -1 kill -0 "$(<pid)"
    run -1 gpuport-port --disk-limit 2 --build='while :; do head -c 1000000 /dev/zero >>big; sleep 0.1; done' src out
    [[ $(verdict) == *'was stopped: it fills the disk'* ]]
    [ "$(echo out/* tmp/*)" = 'out/* tmp/*' ]
}

@test "--test: the demo's example builds and runs right under hipsim, and OUT gains nothing" {
    run -0 gpuport-port --test ./heat "$ROOT/data/examples/heat" out
    [ "${lines[-1]}" = 'test: passes on 64 lanes (gfx90a), with no finding' ]
    [ "$(<out/.gpuport/check/test-gfx90a.log)" = 'heat: 1000.00 at the start, 1000.00 at the end' ]
    [[ ! -e out/heat && $(echo tmp/*) == 'tmp/*' ]]
}

@test "--test: a failure that only 64 lanes have says so, and a finding has its line" {
    mkdir src/sub
    cat >src/sub/a.hip <<'END'
#include <hip/hip_runtime.h>
__global__ void k(int *p) {
    p[__lane_id()] = 1;
}
int main() { int *p; return hipMalloc(&p, 32 * sizeof *p) || (k<<<1, 64>>>(p), hipDeviceSynchronize()); }
END
    run -1 gpuport-port --test 'cd sub && hipcc a.hip && ./a.out' src out
    [ "$(verdict test)" = 'fails on 64 lanes (gfx90a; findings: 1) and passes on 32' ]
    grep -q '^sub/a.hip,3,out-of-bounds,finding,.*p\[__lane_id()\] = 1;' out/.gpuport/places.csv
    [ "$(jq -r '.blockers[].harm' out/.gpuport/report.json | uniq)" = wrong ]
}

@test "--test: a plain failure, a failed build and an absent program each say what they are" {
    run -1 gpuport-port --test 'echo 3 is not 4; exit 5' src out
    [ "$(verdict test)" = 'fails on 64 lanes (gfx90a; exit status 5) and on 32' ]
    grep -q '3 is not 4' out/.gpuport/places.csv
    echo 'int hipIpcCloseMemHandle(void *); int main(void) { return hipIpcCloseMemHandle(0); }' >src/a.c
    run -1 gpuport-port --exclude a.c --test 'cc a.c -lamdhip64 && ./a.out' src out
    [[ $(verdict test) == 'has no verdict: '* ]]
    run -2 gpuport-port --test ./absent src out
    [[ $output == *'./absent: not found'* ]]
    run -2 gpuport-port --test true --arch gfx1 src out
    [[ $output == *'--arch gfx1 is not one of gfx90a'* ]]
    printf 'all:\n\tfalse\n' >src/Makefile
    run -1 gpuport-port --test true src out
    [[ $(verdict test) == 'was not run, since under hipsim make fails'* ]]
}

@test "an unknown build system or GPU says what to pass" {
    run -2 gpuport-port --build src out
    [[ $output == *"has no CMakeLists.txt, "*"--build='COMMAND'"* ]]
    run -2 gpuport-port --build 'make all' src out
    [ "$output" = "gpuport-port: join a command to its option: --build='COMMAND'" ]
    run -2 gpuport-port --build=true --arch 'sm_80;' src out
    [[ $output == *"is not the name of an AMD GPU, such as gfx90a"* ]]
}

@test "the examples of port-run(1) run" {
    run_examples port-run.1
}
