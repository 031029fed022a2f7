cmake_minimum_required(VERSION 3.21)
project(heat LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_ARCHITECTURES 80 90)

add_executable(heat src/main.cpp src/step.cu src/total.cu)
target_include_directories(heat PRIVATE include)
target_compile_options(heat PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math -lineinfo>)
target_link_libraries(heat PRIVATE CUDA::cudart)
