# find_package(CLBlast) gives the target clblast, as CLBlast's own package does.
include("${CMAKE_CURRENT_LIST_DIR}/../../../../../cmake/gpuport/gpuportConfig.cmake")
_gpuport_import(clblast libgpuport-clblast.so.0 "${_gpuport_lib}/gpuport/clblast/include")
