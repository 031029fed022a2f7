# Under hipsim each package has HIP's version, and serves a request for any other.
file(READ "${CMAKE_CURRENT_LIST_DIR}/../../../share/hip/version" hipsim_version)
string(REGEX MATCHALL "[0-9]+" hipsim_version "${hipsim_version}")
string(REPLACE ";" "." PACKAGE_VERSION "${hipsim_version}")
set(PACKAGE_VERSION_COMPATIBLE TRUE)
