# find_package(gpuport) gives gpuport::gpuport, gpuport::blas and gpuport::clblast.
get_filename_component(_gpuport_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
get_filename_component(_gpuport_include "${_gpuport_lib}/../include" ABSOLUTE)

function(_gpuport_import target file include)
  if(NOT TARGET ${target})
    add_library(${target} SHARED IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION "${_gpuport_lib}/${file}"
      IMPORTED_SONAME "${file}"
      INTERFACE_INCLUDE_DIRECTORIES "${include}"
      INTERFACE_LINK_LIBRARIES OpenCL)
  endif()
endfunction()

_gpuport_import(gpuport::gpuport libgpuport.so.0 "${_gpuport_include}")
_gpuport_import(gpuport::blas libgpuport-blas.so.0 "")
_gpuport_import(gpuport::clblast libgpuport-clblast.so.0 "${_gpuport_lib}/gpuport/clblast/include")
