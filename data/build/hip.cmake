# What a CMake project that was written for CUDA needs to build with HIP. Written by gpuport.
#
#     cmake -S . -B build -DCMAKE_HIP_ARCHITECTURES=gfx90a

# Subdirectories inherit what is set here.
if(GPUPORT_HIP_INCLUDED OR CMAKE_SCRIPT_MODE_FILE)
  return()
endif()
set(GPUPORT_HIP_INCLUDED TRUE)

if(NOT ROCM_PATH)
  find_path(ROCM_PATH include/hip/hip_runtime.h HINTS ENV ROCM_PATH PATHS /opt/rocm /usr)
endif()
set(ROCM_BIN_DIR "${ROCM_PATH}/bin")
set(ROCM_INCLUDE_DIR "${ROCM_PATH}/include")
set(ROCM_LIBRARY_DIR "${ROCM_PATH}/lib")
set(ROCM_HIPCC "${ROCM_PATH}/bin/hipcc")
set(ROCM_CLANG "${ROCM_PATH}/llvm/bin/clang++")
if(NOT ROCM_PATH STREQUAL "/usr")
  list(APPEND CMAKE_PREFIX_PATH "${ROCM_PATH}")
endif()

# A distribution spreads ROCm over /usr, where neither clang nor CMake before 3.28 finds it.
# hipcc knows which clang goes with it, and where the device libraries are.
file(GLOB gpuport_language "/usr/lib/*/cmake/hip-lang")
if(ROCM_PATH STREQUAL "/usr" AND gpuport_language)
  if(NOT GPUPORT_HIPCC_COMMAND)
    execute_process(COMMAND "${CMAKE_COMMAND}" -E env HIPCC_VERBOSE=1
                            "${ROCM_HIPCC}" --offload-arch=gfx90a "-###" -c -x hip /dev/null
                    OUTPUT_VARIABLE GPUPORT_HIPCC_COMMAND ERROR_QUIET)
    string(REGEX REPLACE "[\"\n]" "" GPUPORT_HIPCC_COMMAND "${GPUPORT_HIPCC_COMMAND}")
    set(GPUPORT_HIPCC_COMMAND "${GPUPORT_HIPCC_COMMAND}" CACHE INTERNAL "")
  endif()
  string(REGEX MATCH "/[^ ]*clang[^ ]*" ROCM_CLANG "${GPUPORT_HIPCC_COMMAND}")
  # Called by its link in /usr/bin, clang would take the linker of another release.
  get_filename_component(ROCM_CLANG "${ROCM_CLANG}" REALPATH)
  string(REGEX REPLACE "[^/]+$" "clang++" ROCM_CLANG "${ROCM_CLANG}")
  string(REGEX MATCHALL "--(hip-version|rocm-path|hip-device-lib-path)=[^ ]*" gpuport_flags
         "${GPUPORT_HIPCC_COMMAND}")
  if(NOT CMAKE_HIP_COMPILER AND NOT DEFINED ENV{HIPCXX})
    set(CMAKE_HIP_COMPILER "${ROCM_CLANG}")
  endif()
  # The environment serves CMake's own tests; the options outlast a project's CMAKE_HIP_FLAGS.
  # From ROCm 5.7 on hipcc names no path, and one would hide the device libraries from clang.
  if(GPUPORT_HIPCC_COMMAND MATCHES "--rocm-path=")
    set(ENV{ROCM_PATH} /usr)
    add_link_options("$<$<LINK_LANGUAGE:HIP>:--rocm-path=/usr>")
  endif()
  if(GPUPORT_HIPCC_COMMAND MATCHES "--hip-device-lib-path=([^ ]*)")
    set(ENV{HIP_DEVICE_LIB_PATH} "${CMAKE_MATCH_1}")
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:${gpuport_flags}>")
  # ROCm 5's own files ask for a CMake that CMake 4 no longer plays.
  if(NOT DEFINED CMAKE_POLICY_VERSION_MINIMUM)
    set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  endif()
  if(CMAKE_VERSION VERSION_LESS 3.28)
    set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_BINARY_DIR}/CMakeFiles/rocm")
    file(WRITE "${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib/cmake/hip-lang/hip-lang-config.cmake"
         "list(APPEND CMAKE_PREFIX_PATH \"${gpuport_language}/..\")\n"
         "include(\"${gpuport_language}/hip-lang-config.cmake\")\n")
  else()
    set(CMAKE_HIP_COMPILER_ROCM_ROOT /usr)
  endif()
endif()

# NVTX's ranges go to roctx, where that is installed.
if(NOT TARGET gpuport::roctx)
  add_library(gpuport::roctx INTERFACE IMPORTED GLOBAL)
  if(EXISTS "${ROCM_LIBRARY_DIR}/libroctx64.so")
    target_link_libraries(gpuport::roctx INTERFACE "${ROCM_LIBRARY_DIR}/libroctx64.so")
  endif()
endif()

# ROCM_ARCHITECTURES stands where the project named NVIDIA's architectures. It is the user's
# choice, else this machine's GPUs, else one GPU with waves of 64 lanes.
if(CMAKE_HIP_ARCHITECTURES)
  set(ROCM_ARCHITECTURES ${CMAKE_HIP_ARCHITECTURES})
else()
  execute_process(COMMAND "${ROCM_BIN_DIR}/rocm_agent_enumerator"
                  OUTPUT_VARIABLE ROCM_ARCHITECTURES ERROR_QUIET)
  string(REGEX MATCHALL "gfx[1-9][0-9a-f]+" ROCM_ARCHITECTURES "${ROCM_ARCHITECTURES}")
  if(NOT ROCM_ARCHITECTURES)
    set(ROCM_ARCHITECTURES gfx90a)
  endif()
  list(REMOVE_DUPLICATES ROCM_ARCHITECTURES)
  set(CMAKE_HIP_ARCHITECTURES ${ROCM_ARCHITECTURES})
endif()

# Projects ask for CUDA's version to learn whether a feature exists. HIP's numbers would say no.
foreach(gpuport_package CUDA CUDAToolkit)
  set(${gpuport_package}_VERSION 12.0)
  set(${gpuport_package}_VERSION_STRING 12.0)
  set(${gpuport_package}_VERSION_MAJOR 12)
  set(${gpuport_package}_VERSION_MINOR 0)
endforeach()

# HIP's headers need this in the files that the C and C++ compilers build.
add_definitions(-D__HIP_PLATFORM_AMD__=1)

# In a tree that keeps CUDA's names, these headers map them. nvcc includes the runtime's unasked.
set(gpuport_names "${CMAKE_CURRENT_LIST_DIR}/cuda/include")
if(EXISTS "${gpuport_names}/cuda_runtime.h")
  include_directories(BEFORE "${gpuport_names}")
  add_compile_options("$<$<COMPILE_LANGUAGE:HIP>:SHELL:-include \"${gpuport_names}/cuda_runtime.h\">")
endif()

# The .cu files among a property of a target, as absolute paths.
function(gpuport_cu_files result target property)
  get_property(sources TARGET ${target} PROPERTY ${property})
  get_property(source_dir TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(binary_dir TARGET ${target} PROPERTY BINARY_DIR)
  list(TRANSFORM sources REPLACE "^\\$<.*:|>+$" "")
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set(paths)
  foreach(source ${sources})
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${source_dir}")
    if(NOT EXISTS "${path}")
      get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${binary_dir}")
    endif()
    list(APPEND paths "${path}")
  endforeach()
  set(${result} "${paths}" PARENT_SCOPE)
endfunction()

# CMake has no separable compilation for HIP, so the property is turned into clang's flag.
function(gpuport_separate_compilation target directory)
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(separate TARGET ${target} PROPERTY HIP_SEPARABLE_COMPILATION)
  if("${separate}" STREQUAL "")
    get_directory_property(separate DIRECTORY "${directory}"
                           DEFINITION CMAKE_HIP_SEPARABLE_COMPILATION)
  endif()
  if(separate AND NOT type MATCHES "INTERFACE|UTILITY")
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:HIP>:-fgpu-rdc>)
    set(scope PRIVATE)
    if(type MATCHES "STATIC|OBJECT")
      set(scope INTERFACE)
    endif()
    target_link_options(${target} ${scope} $<$<LINK_LANGUAGE:HIP>:-fgpu-rdc>)
    # Before release 16, clang looks for device code only in the archives that -l names.
    if(type MATCHES "STATIC" AND CMAKE_HIP_COMPILER_VERSION VERSION_LESS 16)
      target_link_options(${target} INTERFACE "$<BUILD_INTERFACE:-L$<TARGET_FILE_DIR:${target}>>"
                          "$<BUILD_INTERFACE:-l$<TARGET_FILE_BASE_NAME:${target}>>")
    endif()
  endif()
endfunction()

# nvcc optimises kernels in every build type, unless it is given -G, whose port is "-g -O0".
function(gpuport_optimise_kernels target directory)
  get_property(type TARGET ${target} PROPERTY TYPE)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  get_directory_property(flags DIRECTORY "${directory}" DEFINITION CMAKE_HIP_FLAGS)
  get_directory_property(more DIRECTORY "${directory}" DEFINITION CMAKE_HIP_FLAGS_${build_type})
  if(NOT type MATCHES "INTERFACE|UTILITY" AND NOT "${flags} ${more}" MATCHES "-g -O0")
    target_compile_options(${target} BEFORE PRIVATE
                           "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-Xarch_device -O3>")
  endif()
endfunction()

# One library that is missing stops CMake for all targets. gpuport-port --build wants to know of
# each, so there the name goes to the linker, which fails for that target alone.
if(DEFINED ENV{GPUPORT_KEEP_GOING} AND NOT COMMAND _target_link_libraries)
  function(target_link_libraries)
    list(TRANSFORM ARGV REPLACE "^CUDA::|-NOTFOUND$" "" OUTPUT_VARIABLE names)
    _target_link_libraries(${names})
  endfunction()
endif()

# Runs when the whole project has been read. CMake takes .cu for CUDA's suffix, and would pass
# over such a file in silence, so each is marked as HIP for the targets that may compile it.
function(gpuport_finish_targets)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT languages MATCHES "HIP")
    return()
  endif()
  set(waiting "${CMAKE_SOURCE_DIR}")
  set(directories)
  set(passed_on)
  while(waiting)
    list(POP_FRONT waiting directory)
    get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
    get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
    list(APPEND waiting ${children})
    list(APPEND directories "${directory}")
    foreach(target ${targets})
      gpuport_cu_files(own ${target} SOURCES)
      gpuport_cu_files(shared ${target} INTERFACE_SOURCES)
      list(APPEND passed_on ${shared})
      foreach(source ${own})
        get_property(language SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE)
        if(NOT language MATCHES "^(C|CXX)$")
          set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE HIP)
        endif()
      endforeach()
      gpuport_separate_compilation(${target} "${directory}")
      gpuport_optimise_kernels(${target} "${directory}")
    endforeach()
  endwhile()
  if(passed_on)
    set_property(SOURCE ${passed_on} DIRECTORY ${directories} PROPERTY LANGUAGE HIP)
  endif()
endfunction()

get_property(gpuport_is_deferred GLOBAL PROPERTY GPUPORT_IS_DEFERRED)
if(NOT gpuport_is_deferred)
  set_property(GLOBAL PROPERTY GPUPORT_IS_DEFERRED TRUE)
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL gpuport_finish_targets)
endif()

# FindCUDA's commands, on CMake's HIP language. HIP_HIPCC_FLAGS holds what CUDA_NVCC_FLAGS held.
macro(gpuport_find_hip)
  find_package(hip ${ARGN})
  if(hip_FOUND)
    enable_language(HIP)
  endif()
endmacro()

function(gpuport_add_target command target)
  cmake_parse_arguments(given "" "" OPTIONS ${ARGN})
  cmake_language(CALL ${command} ${target} ${given_UNPARSED_ARGUMENTS})
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  string(JOIN " " flags ${HIP_HIPCC_FLAGS} ${HIP_HIPCC_FLAGS_${build_type}} ${given_OPTIONS})
  string(REPLACE "," "$<COMMA>" flags "${flags}")
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:${flags}>")
  # Not target_link_libraries, which would fix the signature that the project may use later.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hip::host)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES hip::host)
endfunction()

function(gpuport_add_executable)
  gpuport_add_target(add_executable ${ARGN})
endfunction()

function(gpuport_add_library)
  gpuport_add_target(add_library ${ARGN})
endfunction()

# cuda_compile(VARIABLE SOURCES...): the target that is given VARIABLE compiles the sources itself.
function(gpuport_compile variable)
  cmake_parse_arguments(given "STATIC;SHARED;MODULE" "" OPTIONS ${ARGN})
  string(JOIN " " flags ${HIP_HIPCC_FLAGS} ${given_OPTIONS})
  set(sources)
  foreach(source ${given_UNPARSED_ARGUMENTS})
    get_filename_component(source "${source}" ABSOLUTE)
    set_property(SOURCE "${source}" APPEND_STRING PROPERTY COMPILE_FLAGS " ${flags}")
    list(APPEND sources "${source}")
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

function(gpuport_add_fft_to_target target)
  find_package(hipfft REQUIRED)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hip::hipfft)
endfunction()

function(gpuport_add_blas_to_target target)
  find_package(hipblas REQUIRED)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES roc::hipblas)
endfunction()

# cuda_select_nvcc_arch_flags(VARIABLE ...): CMake passes the architectures itself.
function(gpuport_select_arch_flags variable)
  set(${variable} "" PARENT_SCOPE)
  set(${variable}_readable "${ROCM_ARCHITECTURES}" PARENT_SCOPE)
endfunction()
