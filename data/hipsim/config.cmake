# Every ROCm package under hipsim: the real headers, and hipsim's runtime for all the libraries.
get_filename_component(hipsim_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(hipsim_prefix hip HIP ${CMAKE_FIND_PACKAGE_NAME})
  set(${hipsim_prefix}_INCLUDE_DIR "${hipsim_root}/include")
  set(${hipsim_prefix}_INCLUDE_DIRS "${hipsim_root}/include")
  set(${hipsim_prefix}_LIBRARIES hip::host)
  set(${hipsim_prefix}_HIPCC_EXECUTABLE "${hipsim_root}/bin/hipcc")
endforeach()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)

foreach(hipsim_target
    hip::host hip::device hip::amdhip64 hip-lang::host hip-lang::device hip-lang::amdhip64
    hiprtc::hiprtc roc::hipblas roc::hipblaslt roc::rocblas hip::hiprand roc::rocrand hip::hipfft
    roc::hipsparse roc::rocsparse roc::hipsolver rccl::rccl MIOpen hip::hipcub roc::rocprim
    roc::rocprim_hip roc::rocthrust)
  if(NOT TARGET ${hipsim_target})
    add_library(${hipsim_target} SHARED IMPORTED)
    set_target_properties(${hipsim_target} PROPERTIES
      IMPORTED_LOCATION "${hipsim_root}/lib/libamdhip64.so"
      INTERFACE_INCLUDE_DIRECTORIES "${hipsim_root}/include"
      INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)
  endif()
endforeach()
set_target_properties(hip::device PROPERTIES
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip>")
