# Defines hostrpc_fmt: the headers of {fmt}, with which the runtime formats for hostrpc::print.
#
# Its CMake package is not used, so that a project which includes this one can have targets of its
# own for another version.

find_path(HOSTRPC_FMT_INCLUDE_DIR fmt/format.h)
set(version 0)
if(HOSTRPC_FMT_INCLUDE_DIR)
  file(GLOB headers "${HOSTRPC_FMT_INCLUDE_DIR}/fmt/base.h" "${HOSTRPC_FMT_INCLUDE_DIR}/fmt/core.h")
  foreach(header IN LISTS headers)
    file(STRINGS "${header}" definition REGEX "^#define FMT_VERSION ")
    if(definition MATCHES "[0-9]+")
      set(version ${CMAKE_MATCH_0})
    endif()
  endforeach()
endif()
if(version LESS 90100)
  unset(HOSTRPC_FMT_INCLUDE_DIR CACHE)
  message(FATAL_ERROR "{fmt} 9.1 or later was not found. Install it (on Debian, libfmt-dev), or add "
                      "its prefix to CMAKE_PREFIX_PATH.")
endif()

add_library(hostrpc_fmt INTERFACE)
target_include_directories(hostrpc_fmt SYSTEM INTERFACE "${HOSTRPC_FMT_INCLUDE_DIR}")
target_compile_definitions(hostrpc_fmt INTERFACE FMT_HEADER_ONLY)
