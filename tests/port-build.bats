#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are make's and CMake's
load helpers

# ports SYNTAX TEXT EXPECTED: apart from the lines that define what the port needs.
ports() {
    printf '%s\n' "$2" | "$SANITIZED/bin/port-build" --syntax "$1" "${@:4}" >ported 2>warnings
    diff <(grep -vE 'gpuport_compat|^# [A-Z].*\.$|^(ROCM_PATH|GPU_TARGETS|host_flags|RDC_LINK_FLAGS) \?= ' ported) - <<<"$3"
    port-build --syntax "$1" "${@:4}" <ported >again 2>/dev/null
    cmp ported again
}

stays() {
    ports "$1" "$2" "$2"
    [ ! -s warnings ]
}

@test "make: the compiler, the toolkit's folder and the libraries" {
    ports make 'I = -I/opt/nvidia/hpc_sdk/Linux_x86_64/23.9/cuda/include -L/sw/cuda/12.4/lib64 -I/home/a/cuda/include' \
        'I = -I$(ROCM_PATH)/include -D__HIP_PLATFORM_AMD__ -L$(ROCM_PATH)/lib -I/home/a/cuda/include'
    ports make 'NVCC := /usr/local/cuda-12.4/bin/nvcc' 'NVCC := $(ROCM_PATH)/bin/hipcc'
    grep -qx 'ROCM_PATH ?= $(or $(shell hipconfig --rocmpath),/opt/rocm)' ported
    ports make 'L = -L$(CUDA_HOME)/lib64 -lcudart_static -lcublas -lcufft -lcurl -lm' \
        'L = -L$(ROCM_PATH)/lib -lamdhip64 -lhipblas -lhipfft -lcurl -lm'
    ports make 'CFLAGS += -I/opt/cuda/targets/x86_64-linux/include -O2' \
        'CFLAGS += -I$(ROCM_PATH)/include -D__HIP_PLATFORM_AMD__ -O2'
    ports make 'F = -I${CUDA_INC_DIR} -I$(CUDA_INC)/own' 'F = -I${CUDA_INC_DIR} -D__HIP_PLATFORM_AMD__ -I$(CUDA_INC)/own'
    ports make 'L = $(D)/libcusparse.so.12 -lcublas' 'L = $(D)/libhipsparse.so -lhipblas -lrocblas' --roc
}

@test "make: architectures become one, in every spelling" {
    for flags in '-arch=sm_70' '-arch sm_70' '--gpu-architecture=compute_80 --gpu-code=sm_80' \
        '-gencode arch=compute_50,code=[sm_50,compute_50] -gencode=arch=compute_75,code=sm_75' \
        '-gencode arch=compute_$(SM),code=\"sm_$(SM),compute_$(SM)\"' '-arch=native'; do
        ports make "F = -O2 $flags -g" 'F = -O2 --offload-arch=$(GPU_TARGETS) -g'
    done
    ports make '$(foreach s,$(SMS),$(eval F += -gencode arch=compute_$(s),code=sm_$(s)))' \
        '$(foreach s,$(SMS),$(eval F += --offload-arch=$(GPU_TARGETS)))'
}

@test "make: the host compiler's flags are unwrapped, and nvcc's own are translated or dropped" {
    ports make 'F = -Xcompiler -Wall,-fPIC --compiler-options "-O2 $(C)" -Xcompiler=-Wl,-z,now' \
        'F = -Wall -fPIC -O2 $(call host_flags,$(C)) -Wl,-z,now'
    ports make 'F = -Xptxas -v -ccbin g++ --expt-relaxed-constexpr -rdc=true -fmad=false' \
        'F = -fgpu-rdc -ffp-contract=off'
    ports make $'CU = nvcc\nOPT = -G\nx.o: x.cc\n\t$(CU) $(OPT) -x cu --std c++17 -dc $<' \
        $'CU = hipcc\nOPT = -g -O0\nx.o: x.cc\n\t$(CU) $(OPT) -x hip -std=c++17 -fgpu-rdc -c $<'
}

@test "make: comments, messages, other programs' flags and the user's names stay" {
    stays make '# nvcc -arch=sm_70 -lcudart'
    stays make 'CFLAGS = -arch x86_64 -G 0 # for -lcublas'
    stays make $'all:\n\t@echo "nvcc builds this"\n\tcmake -G Ninja; sort -t , x'
    stays make 'X = $(nvcc) nvcc.txt'
    stays make 'include tools/nvcc/nvcc_wrapper.mk /home/me/opt/cuda/x.mk'
}

@test "what has no counterpart stays, with a warning that gives the line" {
    ports make $'\nL = -lnppig' $'\nL = -lnppig'
    grep -qx "port-build: -:2: warning: '-lnppig' is a library that only NVIDIA has; use RPP.*" warnings
    ports cmake 'cuda_compile_ptx(out a.cu)' 'cuda_compile_ptx(out a.cu)'
    grep -q "warning: 'cuda_compile_ptx' has no counterpart" warnings
}

@test "cmake: the language, in every place that names one" {
    ports cmake 'project(CUDA LANGUAGES CXX CUDA)' 'project(CUDA LANGUAGES CXX HIP)'
    ports cmake 'ENABLE_LANGUAGE ("CUDA")' 'ENABLE_LANGUAGE ("HIP")'
    ports cmake 'set_source_files_properties(a.cpp PROPERTIES LANGUAGE CUDA)' \
        'set_source_files_properties(a.cpp PROPERTIES LANGUAGE HIP)'
    ports cmake 'add_compile_options($<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-G>)' \
        'add_compile_options($<$<COMPILE_LANG_AND_ID:HIP,Clang>:-g;-O0>)'
    ports cmake 'target_compile_features(a PUBLIC cuda_std_17)' \
        'target_compile_features(a PUBLIC hip_std_17)'
}

@test "cmake: architectures and the compiler" {
    ports cmake 'set(CMAKE_CUDA_ARCHITECTURES 70 80 CACHE STRING "")' \
        'set(CMAKE_HIP_ARCHITECTURES "${ROCM_ARCHITECTURES}" CACHE STRING "")'
    ports cmake 'set_target_properties(a PROPERTIES CUDA_ARCHITECTURES "70;80" CUDA_STANDARD 17)' \
        'set_target_properties(a PROPERTIES HIP_ARCHITECTURES "${ROCM_ARCHITECTURES}" HIP_STANDARD 17)'
    ports cmake 'set(CMAKE_CUDA_COMPILER /usr/local/cuda/bin/nvcc)' \
        'set(CMAKE_HIP_COMPILER "${ROCM_CLANG}")'
}

@test "cmake: the toolkit's folder, and nvcc in a custom command" {
    ports cmake 'link_directories($ENV{CUDA_HOME}/lib64 ${CUDA_TOOLKIT_ROOT_DIR}/lib64)' \
        'link_directories(${ROCM_PATH}/lib ${ROCM_PATH}/lib)'
    ports cmake 'add_custom_command(COMMAND ${CMAKE_CUDA_COMPILER} -fatbin a.cu)' \
        'add_custom_command(COMMAND ${CMAKE_HIP_COMPILER} -x hip --offload-device-only -c a.cu)'
    grep -q "'-fatbin' has no exact counterpart" warnings
}

@test "cmake: flags keep the form of their list or string" {
    ports cmake 'list(APPEND CUDA_NVCC_FLAGS "-gencode" "arch=compute_70,code=sm_70" "-Xcompiler=-g,-O1")' \
        'list(APPEND HIP_HIPCC_FLAGS "-g;-O1;-Xarch_device;-O3")'
    ports cmake 'set(CUDA_NVCC_FLAGS ${CUDA_NVCC_FLAGS};-arch=sm_35;-Xcompiler;-O2)' \
        'set(HIP_HIPCC_FLAGS ${HIP_HIPCC_FLAGS};-O2)'
    ports cmake 'set(CMAKE_CUDA_FLAGS "-Xcompiler=-g,-O1")' 'set(CMAKE_HIP_FLAGS "-g -O1 -Xarch_device -O3")'
}

@test "cmake: each library's package is found once, in the branch that links it" {
    ports cmake 'find_package(CUDAToolkit 11.0 REQUIRED)
if(A)
  target_link_libraries(a CUDA::cudart CUDA::cublas_static)
  target_link_libraries(b cublas)
else()
  target_link_libraries(a ${CUDA_CUBLAS_LIBRARIES})
endif()' 'find_package(hip REQUIRED)
if(A)
  find_package(hipblas REQUIRED)
  target_link_libraries(a hip::host roc::hipblas)
  target_link_libraries(b roc::hipblas)
else()
  find_package(hipblas REQUIRED)
  target_link_libraries(a roc::hipblas)
endif()'
}

@test "cmake: comments, messages and the project's own names stay" {
    stays cmake $'# project(a CUDA)\n#[[\nenable_language(CUDA)\n]]\nmessage("needs nvcc and CUDA")'
    stays cmake $'option(USE_CUDA "" ON)\nset(CUDA_ARCHITECTURES 70)\nadd_definitions(-DWITH_CUDA)'
    stays cmake $'add_library(cuda x.c)\ntarget_link_libraries(a cuda)'
    stays cmake $'macro(cuda_add_library)\nendmacro()\ncuda_add_library(a)'
}

@test "the helper is included by a relative path, after the minimum version, but not in a template" {
    mkdir -p src/deep
    printf 'cmake_minimum_required(VERSION 3.21)\r\nproject(a CUDA)' >src/deep/CMakeLists.txt
    printf 'find_dependency(CUDAToolkit 12)\n' >aConfig.cmake.in
    port-build --o-tree out src/deep/CMakeLists.txt aConfig.cmake.in
    printf 'cmake_minimum_required(VERSION 3.21)\r\n%s\r\nproject(a HIP CXX)' \
        'include("${CMAKE_CURRENT_LIST_DIR}/../../gpuport_compat/hip.cmake")' |
        cmp - out/src/deep/CMakeLists.txt
    [ "$(cat out/aConfig.cmake.in)" = 'find_dependency(hip)' ]
    cmp out/gpuport_compat/hip.cmake "$ROOT/data/build/hip.cmake"
}

@test "a build file cut off at any byte is read cleanly" {
    for file in CMakeLists.txt Makefile; do
        text=$(<"$ROOT/data/examples/heat/$file")
        for ((size = 0; size < ${#text}; size++)); do
            printf '%s' "${text:0:size}" >"$file.$size"
            printf '%s' "${text:size}" >"$file.-$size"
        done
        "$SANITIZED/bin/port-build" "$file".* >/dev/null
    done
}

@test "the ported example links for gfx90a with make" {
    gpuport-port "$ROOT/data/examples/heat" heat
    make -C heat GPU_TARGETS=gfx90a
    grep -q amdhsa--gfx90a heat/heat
}

@test "a project of FindCUDA, with separate device code in a subdirectory, links with CMake" {
    mkdir -p src/lib
    cat >src/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.10)
project(old CXX)
find_package(CUDA 9.0 REQUIRED)
set(CUDA_SEPARABLE_COMPILATION ON)
list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_70,code=sm_70 -Xcompiler -fPIC -DSEVEN=7)
add_subdirectory(lib)
cuda_add_executable(old main.cu)
target_link_libraries(old seven ${CUDA_LIBRARIES})
END
    echo 'cuda_add_library(seven STATIC seven.cu)' >src/lib/CMakeLists.txt
    echo '__device__ int seven() { return SEVEN; }' >src/lib/seven.cu
    printf '%s\n' '__device__ int seven();' '__global__ void k(int *p) { *p = seven(); }' \
        'int main() { k<<<1, 1>>>(0); }' >src/main.cu
    gpuport-port src out
    cmake -S out -B build -DCMAKE_HIP_ARCHITECTURES=gfx1030
    cmake --build build
    grep -q amdhsa--gfx1030 build/old
}

# device_flags COMMAND...: what clang's compilations for the GPU are given, in a run of hipcc -###.
device_flags() {
    HIPCC_COMPILE_FLAGS_APPEND='-###' "$@" 2>&1 | grep -e '-fcuda-is-device' | tr ' ' '\n' |
        tr -d '"' | grep -E '^-O|^-f.*math$' | grep -v -e -fno- | xargs
}

@test "make: nvcc is followed through variables and included files" {
    mkdir -p mk app other
    echo 'COMPILE = $(TOOL) $(MORE)' >mk/rules.mk
    printf 'TOOL = nvcc\ninclude $(TOP)/mk/rules.mk\nx.o: x.cu\n\t$(COMPILE) $(OPT) -c $<\n' >mk/common.mk
    printf 'include ../mk/common.mk\nOPT = $(DEEP)\nDEEP = -t 4 -dc\nMORE = -G\n' >app/Makefile
    echo 'MORE = -G' >other/Makefile
    "$SANITIZED/bin/port-build" --o-tree out app/Makefile other/Makefile mk/*
    [ "$(tail -n 2 out/app/Makefile | xargs)" = 'DEEP = -fgpu-rdc -c MORE = -g -O0' ]
    cmp other/Makefile out/other/Makefile
}

@test "make: a distribution's CUDA in /usr gives way to ROCM_PATH" {
    printf 'CUDA_DIR = /usr\nPREFIX = /usr\nall:\n\t/usr/bin/nvcc -I$(CUDA_DIR)/x $(PREFIX)/a.cu\n' | port-build >Makefile
    [ "$(make -sn ROCM_PATH=/r)" = '/r/bin/hipcc -I/r/x /usr/a.cu' ]
}

@test "make: a C file is not given C++'s standard" {
    printf 'F = -std=c++17\nall: a.o b.o\n%%.o: %%.c\n\tnvcc $(F) -c $<\n%%.o: %%.cu\n\tnvcc $(F) -c $<\n' >given
    touch a.c b.cu
    port-build given >Makefile
    [ "$(make -sn)" = $'hipcc -std=c++17 -c a.c -std=gnu17\nhipcc -std=c++17 -c b.cu' ]
    port-build Makefile | cmp - Makefile
    port-build --keep-cuda --o-tree out given
    [ "$(out/gpuport_compat/cuda/bin/nvcc -std=c++17 -c a.c && echo *.o)" = a.o ]
}

@test "make: nvcc's long spellings get clang's" {
    ports make $'a:\n\tnvcc --x cu --include-path=inc --pre-include p.h --optimize 3 -ewp --generate-dependencies-with-compile a.cc --output-file $@' \
        $'a:\n\thipcc -x hip -Iinc -includep.h -O3 -MD a.cc -o$@'
    printf 'a:\n\tnvcc a.cu\n' >given && port-build --keep-cuda --o-tree out given
    [ "$(out/gpuport_compat/cuda/bin/nvcc --hip-flags --system-include 'a b' -dopt on | head -n 2)" = $'-isystema b\n-Xarch_device' ]
}

@test "make: a variable for the architecture may name an AMD GPU" {
    printf 'ARCH = sm_60\nall:\n\tnvcc -arch=$(ARCH) a.cu\n' | port-build >Makefile
    [ "$(make -n GPU_TARGETS=gfx90a)" = 'hipcc --offload-arch=gfx90a a.cu' ]
    [ "$(make -n ARCH=gfx1030)" = 'hipcc --offload-arch=gfx1030 a.cu' ]
}

@test "make: kernels are optimised and exact, whatever the host is told, unless -G is given" {
    touch k.cu
    port-build >Makefile <<'END'
CFLAGS = -Wall -Ofast -DKEPT
LOW = -O1
quoted: ; @:
	nvcc -arch=sm_80 --compiler-options "$(CFLAGS)" -c k.cu
plain:
	nvcc -arch=sm_80 -Xcompiler -ffast-math,-O0 -c k.cu
low:
	nvcc -arch=sm_80 $(LOW) -c k.cu
debug:
	nvcc -arch=sm_80 -G -c k.cu
END
    for target in quoted plain low; do [ "$(device_flags make $target)" = -O3 ]; done
    [ "$(device_flags make debug)" = -O0 ]
    [[ $(make -n quoted | xargs) == *' -Wall -Ofast -Xarch_device -O3 -DKEPT -c k.cu' ]]
}

@test "make: objects after a source are not taken for sources" {
    ports make $'app: k.cu h.o\n\tnvcc k.cu h.o m.cu -o app' $'app: k.cu h.o\n\thipcc k.cu -x none h.o -x hip m.cu -o app'
    printf 'S = k.cu\nO = $(C:.c=.o)\nC = h.c\napp: $(O) $(S)\n\tnvcc $^ -o $@\n' | port-build >Makefile
    touch k.cu h.o
    [ "$(make -n)" = 'hipcc k.cu -x none h.o -o app' ]
}

@test "make: separate compilation links, by nvcc and by -dlink and g++" {
    mkdir src && cd src
    echo '__device__ int seven() { return 7; }' >two.cu
    printf '%s\n' '__device__ int seven();' '__global__ void k(int *p) { *p = seven(); }' \
        '__managed__ int n; void go() { k<<<1, 1>>>(&n); }' >one.cu
    echo 'void go(); int main() { go(); }' >main.cpp
    cat >Makefile <<'END'
all: app direct
app: libgpu.a main.o
	g++ main.o -L. -lgpu -L/usr/local/cuda/lib64 -lcudart -o app
direct: one.o two.o main.o
	nvcc -arch=sm_80 -rdc=true $^ -o $@
libgpu.a: one.o two.o linked.o
	ar rcs $@ $^
linked.o: one.o two.o
	nvcc -arch=sm_80 -dlink one.o two.o -o $@
%.o: %.cu
	nvcc -arch=sm_80 -dc $< -o $@
END
    gpuport-port . ../out
    make -C ../out GPU_TARGETS=gfx90a
    [ "$(grep -l amdhsa--gfx90a ../out/app ../out/direct | wc -l)" = 2 ]
    hipsim sh -c 'make -B -C ../out direct && ../out/direct'
}

@test "cmake: lists stay lists, help texts stay, and a dropped variable is named" {
    ports cmake 'set(F "-fatbin")
add_custom_command(OUTPUT k COMMAND nvcc ${F} k.cu)
set(CMAKE_CUDA_FLAGS ${CMAKE_CUDA_FLAGS} "-arch=${MY_ARCH}")
my_option(MY_ARCH "passed to nvcc as -arch=")' 'set(F "-x;hip;--offload-device-only;-c")
add_custom_command(OUTPUT k COMMAND hipcc ${F} k.cu)
set(CMAKE_HIP_FLAGS ${CMAKE_HIP_FLAGS} "")
my_option(MY_ARCH "passed to nvcc as -arch=")'
    grep -q ":3: warning: 'MY_ARCH' no longer chooses the architecture" warnings
    ports cmake 'target_compile_options(a PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Ofast,-ffast-math>")' \
        'target_compile_options(a PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:-Ofast;SHELL:-Xarch_device -O3;SHELL:-Xarch_host -ffast-math>")'
}

@test "cmake: a project of CUDA alone configures, and with no build type its kernels are optimised" {
    mkdir src && touch src/k.cu
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(p CUDA)' 'find_package(CUDAToolkit REQUIRED)' \
        'add_library(p k.cu)' >src/CMakeLists.txt
    gpuport-port src out
    cmake -S out -B build -DCMAKE_HIP_ARCHITECTURES=gfx90a
    grep -q '^HIP_FLAGS = .*-Xarch_device -O3' build/CMakeFiles/p.dir/flags.make
}

@test "autoconf: the compiler, the toolkit and the probes, but not the help" {
    ports autoconf 'AC_ARG_WITH(cuda, AS_HELP_STRING([--with-cuda], [where nvcc is,
  by default /usr/local/cuda]), [], [with_cuda=/usr/local/cuda])
AC_PATH_PROG(NVCC, nvcc)
NVCCFLAGS="-arch=sm_70 -lineinfo"
LDFLAGS="-L$with_cuda/lib64"
AC_CHECK_LIB([cublas], [cublasSgemm_v2], [], [AC_MSG_ERROR([no cublasSgemm_v2])])' \
        'AC_ARG_WITH(cuda, AS_HELP_STRING([--with-cuda], [where nvcc is,
  by default /usr/local/cuda]), [], [with_cuda=${ROCM_PATH:-$(hipconfig --rocmpath)}])
AC_PATH_PROG(NVCC, hipcc)
NVCCFLAGS="--offload-arch=${GPU_TARGETS:-gfx90a} -gline-tables-only"
LDFLAGS="-L$with_cuda/lib"
AC_CHECK_LIB([hipblas], [hipblasSgemm], [], [AC_MSG_ERROR([no cublasSgemm_v2])])'
    ports autoconf 'AC_CHECK_LIB([cublas], [cublasInit])' 'AC_CHECK_LIB([hipblas], [hipblasCreate])'
}

@test "warnings late in a long file have their lines" {
    { seq -f 'x%g = 1' 5000 && echo 'L = -lnppig -lnvjpeg' && echo 'M = -lcupti'; } | port-build 2>warnings >/dev/null
    [ "$(cut -d: -f3 warnings | xargs)" = '5001 5001 5002' ]
}

@test "the examples of port-build(1) run" {
    run_examples port-build.1
}
