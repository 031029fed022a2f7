#!/usr/bin/env bats
# hipsim's command line, and the ways in which projects build.

load helpers

# Writes a library and a program whose kernel calls into it. The program exits with 42.
write_project() {
    echo '__attribute__((device)) int answer(int x) { return 2 * x; }' >library.hip
    cat >kernel.hip <<'END'
#include <hip/hip_runtime.h>
__device__ int answer(int x);
__global__ void ask(int *p) { *p = answer(*p); }
void launch(int *p) { ask<<<1, 1>>>(p); }
END
    cat >main.cpp <<'END'
#include <hip/hip_runtime_api.h>
void launch(int *p);
int main() { int *p; if (hipMallocManaged((void **)&p, 4)) return 1; *p = 21; launch(p); return *p; }
END
}

@test "the manual's example is right on 32 lanes and wrong on 64" {
    run -0 run_examples hipsim.1
    [ "$output" = "wrong on 64 lanes" ]
}

@test "it exits as the command did, and leaves the command its options" {
    # shellcheck disable=SC2016 # the inner shell expands these
    run -7 hipsim sh -c 'echo "$0 ${POSIXLY_CORRECT-unset}"; exit 7' --arch
    [ "$output" = "--arch unset" ]
    run -139 hipsim sh -c 'kill -SEGV $$'
    [ "$output" = "hipsim: sh: Segmentation fault" ]
}

@test "a run without findings writes a table without rows" {
    hipsim --findings found.csv true
    [ "$(cat found.csv)" = kind,file,line,kernel,message ]
}

@test "an absent command, an unknown GPU, and a missing compiler or HIP get one message" {
    run -2 hipsim
    [ "$output" = "hipsim: no command is given; try 'hipsim --help'" ]
    run -2 hipsim ./absent
    [ "$output" = "hipsim: ./absent: no such command" ]
    run -2 hipsim --arch sm_80 true
    [ "$output" = "hipsim: --arch sm_80 is not one of gfx90a, gfx906, gfx908, gfx942, gfx1030, gfx1100" ]
    run -2 hipsim --compiler absent++ true
    [[ $output == "hipsim: the compiler absent++ is missing; install "* && ${#lines[@]} == 1 ]]
    ROCM_PATH=$PWD run -2 hipsim true
    [[ $output == "hipsim: $PWD has no include/hip/hip_version.h; install "* ]]
}

@test "bitcode from a newer LLVM is refused, with both versions" {
    mkdir -p rocm/amdgcn/bitcode
    ln -s /usr/include rocm/include
    # The start of a file whose producer is LLVM99.1.0.
    printf 'BC\xc0\xde\x35\x14\0\0\x05\0\0\0\x62\x0c\x30\x24\x4a\x59\xbe\x66\xdf\xfb\xb5\x4f\x03%040d' 0 \
        >rocm/amdgcn/bitcode/ocml.bc
    ROCM_PATH=$PWD/rocm run -2 hipsim true
    [[ $output == *"/ocml.bc is bitcode of LLVM 99.1.0, and hipsim is linked with LLVM "[1-9]* ]]
}

@test "nothing is left running, or in the temporary folder, also after a signal" {
    mkdir tmp
    export TMPDIR=$PWD/tmp
    # shellcheck disable=SC2016 # the inner shell expands these
    for end in true 'kill $PPID; wait'; do
        run hipsim sh -c 'setsid sleep 600 & echo $! >pid; '"$end"
        [ ! -d "/proc/$(cat pid)" ]
    done
    [ "$status" = 143 ]
    rmdir tmp
}

@test "hipconfig and rocm_agent_enumerator describe the simulation, also when it is nested" {
    # shellcheck disable=SC2016 # the inner shell expands these
    run -0 hipsim hipsim --arch gfx1030 sh -c \
        'rocm_agent_enumerator; [ "$(hipconfig --rocmpath)" = "$ROCM_PATH" ] && hipconfig --platform'
    [ "$output" = $'gfx1030\namd' ]
}

@test "CMake's HIP language builds with separate compilation" {
    write_project
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(example LANGUAGES CXX HIP)
find_package(hip 5 REQUIRED)
add_executable(program main.cpp kernel.hip library.hip)
target_compile_options(program PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-fgpu-rdc>)
target_link_options(program PRIVATE -fgpu-rdc)
target_link_libraries(program hip::host)
END
    hipsim cmake -B build
    hipsim cmake --build build
    run -42 hipsim build/program
}

@test "device code is linked from a static library, and its absence is an error" {
    write_project
    hipsim hipcc -O0 -fgpu-rdc -c library.hip kernel.hip
    ar rc liblibrary.a library.o
    g++ -D__HIP_PLATFORM_AMD__ -c main.cpp
    hipsim hipcc -fgpu-rdc main.o kernel.o -L. -llibrary -o program
    run -42 hipsim ./program
    run -1 hipsim hipcc -fgpu-rdc main.o kernel.o -o program
    [[ $output == *"error: undefined symbol in device code: _Z6answeri"* ]]
}

@test "g++ links the runtime, and the program runs outside hipsim too" {
    write_project
    cat library.hip >>kernel.hip
    hipsim --arch gfx1030 hipcc -O0 --offload-arch=gfx90a -c kernel.hip
    # shellcheck disable=SC2016 # the inner shell expands these
    hipsim sh -c 'g++ -D__HIP_PLATFORM_AMD__ main.cpp kernel.o -lamdhip64 -Wl,-rpath,"$ROCM_PATH/lib"'
    run -42 hipsim --arch gfx1030 ./a.out
    run -42 ./a.out
}

@test "inline PTX does not build" {
    echo '__attribute__((global)) void k() { asm volatile("bar.sync 0;"); }' >ptx.hip
    run -1 hipsim hipcc --genco ptx.hip
    [[ $output == "ptx.hip:1: error: invalid instruction for gfx90a: bar.sync"* ]]
}

@test "a ported program of the driver API loads what it compiled at run time" {
    cat >main.cu <<'END'
#include <cuda.h>
#include <nvrtc.h>
int main() {
    CUcontext context; CUctxCreateParams parameters = {}; CUmodule module; nvrtcProgram program; size_t size;
    if (cuCtxCreate(&context, &parameters, 0, 0) || nvrtcCreateProgram(&program, "", "", 0, 0, 0) ||
        nvrtcCompileProgram(program, 0, 0) || nvrtcGetCUBINSize(program, &size)) return 1;
    char *code = new char[size];
    return nvrtcGetCUBIN(program, code) || cuModuleLoadData(&module, code) ? 1 : 42;
}
END
    hipify --quiet-warnings main.cu >main.cpp
    g++ -w -D__HIP_PLATFORM_AMD__ -I"$(hipify --print-include-dir)" -c main.cpp
    run -42 hipsim sh -c 'hipcc main.o && ./a.out'
}
