# What `cpack` makes: one archive, and two Debian packages, so that the runtime needs no LLVM.

set(CPACK_GENERATOR TGZ)
find_program(HOSTRPC_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(HOSTRPC_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_VENDOR libhostrpc)
set(CPACK_PACKAGE_CONTACT "The libhostrpc project" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_FILE_NAME "hostrpc-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.(git|toolchain|mypy_cache)(/|$)" /__pycache__/
                              "^${PROJECT_SOURCE_DIR}/build[^/]*/")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME hostrpc)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS hostrpc-compiler)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
    "The runtime, the headers and hostrpc-info: all that nvcc, NVRTC and the Driver API need.")

set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME hostrpc-compiler)
set(CPACK_DEBIAN_COMPILER_DESCRIPTION
    "hostrpc-nvcc, hostrpc-c++ and hostrpc-cc, under which a kernel calls the host with an ordinary call.")
# dpkg-shlibdeps would not see the programs that the drivers run, and the runtime's package brings
# the C and C++ libraries. CUDA and ROCm are left out, as they come from many sources.
set(needed "hostrpc (= ${PROJECT_VERSION})" "libllvm22 (>= 1:${LLVM_PACKAGE_VERSION})"
           clang-22 clang-tools-22 lld-22 libomp-22-dev)
if(HOSTRPC_WITH_OPENMP)
  list(APPEND needed liboffload-22-dev)
endif()
list(JOIN needed ", " CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS)

include(CPack)
