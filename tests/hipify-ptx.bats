#!/usr/bin/env bats
# Inline PTX becomes C++. What that computes is checked against an NVIDIA GPU in probes.bats.
# shellcheck disable=SC2154 # ports sets warnings

load helpers
load hipify

# said TEXT: prints the warnings for that body of a kernel, and checks that it stays as it is.
said() {
    printf '#include <hip/hip_runtime.h>\n__global__ void k(int a, int b) { cudaFree;\n%s\n}\n' "$1" >a.cu
    "$SANITIZED/bin/hipify" a.cu 2>said | sed 1,2d | diff - <(sed 1,2d a.cu)
    sed -n 's/^hipify: a.cu:3: warning: //p' said
}

@test "one instruction becomes one statement" {
    ports '__device__ int f(int a, int *p) { asm("mul.hi.s32 %0, %1, 7;" : "=r"(a) : "r"(p[1])); return a; }' \
        '#include <gpuport/ptx.h>
__device__ int f(int a, int *p) { a = gpuport_ptx::mul_hi<int32_t>(p[1], 7); return a; }'
    [ "$warnings" = "" ]
}

@test "registers, predicates and several statements become a block, whose outputs are written last" {
    ports '__device__ void f(int &a, int b) {
    asm("{ .reg .pred p; setp.lt.s32 p, %1, 0; // a comment\n"
        "@!p add.s32 %0, %0, %1; }" : "+r"(a) : "r"(b++));
}' '#include <gpuport/ptx.h>
#include <gpuport/ptx_float.h>
__device__ void f(int &a, int b) {
    {
        uint32_t ptx_0 = a;
        uint32_t ptx_1 = b++;
        bool ptx_p{};
        ptx_p = gpuport_ptx::setp<int32_t, gpuport_ptx::lt>(ptx_1, 0);
        if (!ptx_p) ptx_0 = gpuport_ptx::add<int32_t>(ptx_0, ptx_1);
        a = ptx_0;
    }
}'
}

@test "a register that one asm statement declares serves the next ones, until its brace closes" {
    cat >a.cu <<'END'
__global__ void k(int *v) {
    asm("{ .reg .pred %p; .reg .u32 t<2>;");
    asm("setp.ne.u32 %p, %0, 0;" :: "r"(v[0]));
    asm("@%p mov.u32 t1, %0; }" :: "r"(v[1]));
    asm("mov.u32 %0, t1;" : "=r"(v[2]));
}
END
    run -0 "$SANITIZED/bin/hipify" a.cu -o a.hip
    [[ ${lines[0]} == "hipify: a.cu:5: warning: 't1' is inline PTX that has no translation;"* ]]
    grep -Fx '    bool ptx_p_open1; uint32_t ptx_t0_open2, ptx_t1_open2;' a.hip
    grep -Fx '    if (ptx_p_open1) ptx_t1_open2 = v[1];' a.hip
}

@test "a comment ends with its line, however that ends" {
    for end in '\n' '\r\n' '\r'; do
        printf '__device__ void f() { asm(R"(// first%bmembar.gl;)"); }\n' "$end" >a.cu
        hipify a.cu | grep -F '{ __threadfence(); }'
    done
}

@test "PTX in a macro is translated there, and evaluates its arguments once" {
    cat >a.cu <<'END'
#define SQUARE(to, from) asm("mul.lo.u32 %0, %1, %1;" : "=r"(to) : "r"(from))
__global__ void k(unsigned *v) { if (*v) SQUARE(v[1], v[2]++); else SQUARE(*v, 3); }
END
    hipify a.cu -o a.hip
    [ "$(grep -o '\bfrom\b' a.hip | wc -l)" = 2 ]
    compiles a.hip gfx90a
}

@test "what has no translation stays, and is warned of by instruction" {
    run -0 said 'asm("add.s32 %0, %0, 1; wgmma.fence.sync.aligned; bar.sync 1, 64;" : "+r"(a));'
    [ "${lines[0]}" = "'wgmma.fence.sync.aligned' is inline PTX that has no translation; build the path for sm_80, or use rocWMMA" ]
    [[ ${lines[1]} == "'bar.sync' is inline PTX that has no translation in this form; AMD GPUs have one barrier"* ]]
    [ "${#lines[@]}" = 2 ]
}

@test "PTX that is malformed or built by macros stays, with a warning" {
    while IFS='|' read -r reason text; do
        run -0 said "$text"
        [[ $output == "'inline PTX' $reason;"* ]]
    done <<'END'
is built by macros|asm("add." TYPE " %0, %0, 1;" : "+r"(a));
is built by macros|asm("add.s32 %0, %0, 1;" : OUTPUT(a));
is malformed|asm("add.s32 %0, %0, 1;" : "r"(a));
is malformed|asm("add.s32 %0, %0, %1;" : "+r"(a) : "7"(b));
names an operand that it does not have|asm("add.s32 %0, %0, %99999999999;" : "+r"(a));
has a malformed operand|asm("add.s32 %0, %0, 1x;" : "+r"(a));
has a malformed operand|asm("add.s32 %0, %0, 1 */ exit(1);" : "+r"(a));
has a malformed operand|asm("add.s32 3, %0, 1;" : "+r"(a));
lacks a semicolon, or goes on in another asm statement|asm("add.s32 %0, %0, 1" : "+r"(a));
jumps to a label that it does not have|asm("bra.uni away; mov.u32 %0, 1;" : "=r"(a));
declares a register that is malformed, or a vector|asm("{ .reg .u32 t<; }");
opens a brace that no asm statement closes|asm("{ add.s32 %0, %0, 1;" : "+r"(a));
closes a brace that no asm statement opens|asm("add.s32 %0, %0, 1; }" : "+r"(a));
declares registers for other asm statements, where C++ cannot|if (a) asm("{ .reg .u32 t;");
END
    run -0 said "asm(\"$(printf 'add.s32 %%0, %%0, 1;%.0s' {1..15000})\" : \"+r\"(a));"
    [[ $output == "'inline PTX' is longer than 256 KiB;"* ]]
}

@test "seeded damage to PTX never crashes the translator" {
    for set in ptx warp; do "$ROOT/tests/fixtures/probes/generate" $set; done | awk 'BEGIN { srand(1) }
        match($0, /asm volatile\("[^"]*"/) {
            at = RSTART + 14 + int(rand() * (RLENGTH - 15)); marks = "{}[]|,;:%@!<>.-(0 "
            print "__device__ void f() {" substr($0, RSTART, at - RSTART) \
                substr(marks, 1 + int(rand() * length(marks)), 1) substr($0, at + int(rand() * 3))
        }' | sed 's/"memory");.*/"memory"); }/' >a.cu
    "$SANITIZED/bin/hipify" --quiet-warnings --o-warnings places.csv a.cu -o a.hip
    [ "$(column kind <places.csv | grep -c ptx)" -gt 500 ]
}

@test "AMD's assembly and a CPU's are left alone, and an empty statement gets AMD's registers" {
    keeps '__device__ void f(float x) { asm volatile("v_add_f32 %0, %0, %0" : "+v"(x)); asm volatile("s_nop 0"); }
void g() { asm volatile("pause" ::: "memory"); }'
    [ "$warnings" = "" ]
    echo 'void g(void) { __asm__("vadd.s32 q0, q1, q2; fcvt.ps.f16 f0, f1"); }' >host.c
    hipify host.c 2>&1 | cmp - host.c
    ports '__device__ void f(float x) { asm volatile("" : "+f"(x)); }' \
        '__device__ void f(float x) { asm volatile("" : "+v"(x)); }'
}

@test "a branch for the device is taken if its PTX has a translation" {
    ports '#ifdef __CUDA_ARCH__
asm("membar.gl;");
#else
portable();
#endif' '#include <gpuport/ptx.h>
#ifdef __HIP_DEVICE_COMPILE__
__threadfence();
#else
portable();
#endif'
    [ "$warnings" = "" ]
}

@test "a stand-in for tensor cores says once that it is slow, and what to use" {
    printf '#include <mma.h>\nusing namespace nvcuda;\nusing nvcuda::wmma::fragment;\n' >a.cu
    run -0 hipify --compat-dir compat a.cu -o a.hip
    [ "$output" = "hipify: a.cu:1: warning: 'mma.h' is not in HIP, so gpuport/wmma.h stands in; it multiplies without AMD's matrix instructions, which is right but slow: for speed use rocWMMA, or hipBLAS" ]
    # The headers that it includes in turn are copied too.
    compiles a.hip gfx1030
}

@test "the examples of the page on PTX run" {
    run -0 run_examples gpuport-ptx.7
    [[ $output == *'= gpuport_ptx::bfe<uint32_t>(word, 8, 4);'* ]]
}
