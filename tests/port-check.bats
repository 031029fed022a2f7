#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are make's
load helpers

# A stand-in for the compiler, where only its command line matters.
fake_compiler() {
    printf '#!/bin/sh\necho "$*" >>"%s/commands"\n' "$PWD" >fake
    chmod +x fake
}

@test "each file is compiled, and a missing dependency is told from a porting fault" {
    mkdir -p src/app src/far/include/util
    echo '#define SEVEN 7' >src/far/include/util/seven.h
    printf '#include <util/seven.h>\n__global__ void k(int *p) { *p = SEVEN; }\n' >src/app/good.cu
    echo '#include <nowhere/lib.h>' >src/lacks.cu
    mkdir -p cuda/include && touch cuda/include/nvjpeg.h
    echo '#include <nvjpeg.h>' >src/nvidia.cu
    echo '__global__ void k(int *p) { asm("mov.u32 %0, %%nsmid;" : "=r"(*p)); }' >src/ptx.cu
    run -1 gpuport-port --check --isystem cuda/include src out
    [ "${lines[-1]}" = "1 of 4 compile" ]
    [ "$(jq -r '.checks[] | .unit, .status' out/.gpuport/report.json | xargs)" = \
        'app/good.cu ok lacks.cu missing nvidia.cu failed ptx.cu failed' ]
    grep -q "^lacks.cu,[0-9]*,nowhere/lib.h,dependency,.*,#include <nowhere/lib.h>" out/.gpuport/places.csv
    grep -q "file not found" out/.gpuport/check/lacks.cu.log
    gpuport-port src unchecked
    diff -r -x .gpuport out unchecked
}

@test "a part that another file includes is no fault, and a project's switch is defined" {
    mkdir -p 'src/a b'
    echo '__global__ void k(real *p) { *p = 1; }' >'src/a b/part.cu'
    printf 'typedef float real;\n#include "a b/part.cu"\n' >src/whole.cu
    printf '#ifdef USE_HIP\n#include <hip/hip_runtime.h>\n#else\ncudaError_t e;\n#endif\n' >src/both.cu
    printf '#if HAS_HIP_FP8\n#error\n#endif\n' >>src/both.cu
    echo 'CC = nvcc' >src/makefile.hip
    run -0 gpuport-port --check src out
    [ "${lines[-2]}" = "files that compile only as part of one that includes them: 1" ]
    [ "${lines[-1]}" = "3 of 3 compile" ]
    [[ $output == *"AMD back end already there: -DUSE_HIP"* ]]
    [ "$(jq -r '.checks[].status' out/.gpuport/report.json | xargs)" = 'included ok ok' ]
    echo 'int broken = ;' >>src/whole.cu
    run -1 gpuport-port --check src out
    [ "${lines[-1]}" = "1 of 3 compile" ]
}

@test "compile_commands.json gives the flags, with paths moved into the port" {
    fake_compiler
    mkdir -p src/inc src/build toolkit
    touch src/inc/a.h src/a.cu src/plain.cpp src/build/CMakeCache.txt toolkit/cuda_runtime.h
    echo 'void f() { cudaFree(0); }' >src/host.c
    echo "-I\"$PWD/src/inc\" -isystem=$PWD/toolkit" >src/build/flags.rsp
    cat >src/build/compile_commands.json <<END
[{"directory": "$PWD/src/build", "file": "../a.cu",
  "command": "nvcc -D 'A=b c' --options-file flags.rsp -I. -std=c++14 -arch=sm_70 -fplugin=x.so"},
 {"directory": "/elsewhere/project", "file": "host.c", "arguments": ["gcc", "-Iinc", "-UB"]},
 {"directory": "/elsewhere/project", "file": "plain.cpp", "arguments": ["g++"]}]
END
    run -0 gpuport-port --check --compiler ./fake --arch gfx1030 -D MINE src out
    [ "${lines[-1]}" = "2 of 2 compile" ]
    grep -q -- "-xhip .*=gfx1030 .* -DMINE -DA=b c -Iinc -I$PWD/src/build -std=c++14 ./a.cu\$" commands
    grep -q -- "-xc .* -DMINE -Iinc -UB ./host.c\$" commands
}

@test "of two headers of one name, the nearer is taken" {
    fake_compiler
    mkdir -p tree/{one,two}/{src,inc}
    touch tree/{one,two}/inc/a.h
    echo '#include "a.h"' >tree/two/src/a.cu
    (cd tree && find . -type f -print0) | "$SANITIZED/bin/port-check" --compiler ./fake --logs logs tree
    grep -q -- " -I./two/inc/ ./two/src/a.cu\$" commands
}

@test "a shared header wins over another program's copy of it" {
    mkdir -p src/common src/apps/a src/apps/b
    echo '#include <help.h>' >src/apps/a/a.cu
    echo '#error' >src/apps/b/help.h
    touch src/common/help.h src/apps/b/Makefile
    run -0 gpuport-port --check src out
}

@test "host files that use CUDA are checked too, with the macros that the build sets" {
    mkdir src
    printf 'F = -DALWAYS=1\nifeq ($(GPU), 1)\nF += -DGPU\nendif\nifdef DEBUG\nF += -DNEVER\nendif\n' >src/Makefile
    printf '#if !ALWAYS || !defined(GPU) || defined(NEVER)\n#error\n#endif\n' >src/k.cu
    printf '#include <cuda.h>\nvoid run(CUfunction f) { cuParamSetTexRef(f, 0, 0); }\n' >src/host.cpp
    echo 'int plain = ;' >src/plain.cpp
    run -1 gpuport-port --check src out
    [ "$(jq -r '.checks[] | .unit, .status' out/.gpuport/report.json | xargs)" = 'host.cpp failed k.cu ok' ]
}

@test "a database may start with a BOM, and one in UTF-16 is named" {
    fake_compiler
    mkdir src && touch src/a.cu
    printf '\xef\xbb\xbf[{"directory": "/p", "file": "a.cu", "command": "nvcc -DSEEN"}]' >src/compile_commands.json
    gpuport-port --check --compiler ./fake src out
    grep -q -- -DSEEN commands
    iconv -t UTF-16 src/compile_commands.json >wide.json
    run -2 gpuport-port --check --compiler ./fake -p wide.json src out
    [[ $output == *"port-check: $PWD/wide.json: "*UTF-16* ]]
}

@test "a broken database or compiler is trouble, not a file that fails" {
    mkdir src && touch src/a.cu
    run -2 gpuport-port --check --compiler false src out
    [[ ${lines[0]} == "port-check: false cannot compile HIP for gfx90a"* && -f out/a.cu ]]
    [[ $output != *" of "?" compile"* ]]
    echo '[{"file": "a.cu"' >src/compile_commands.json
    run -2 gpuport-port --check src out
    [[ $output == *"port-check: $PWD/src/compile_commands.json:2: "* ]]
}

@test "the examples of port-check(1) run" {
    run_examples port-check.1
}
