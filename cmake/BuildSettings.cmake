# Language, warnings and layout shared by every target.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # The drivers find their parts by name, and a project with no build type still wants them fast.
  foreach(config DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
    set(CMAKE_${config}_POSTFIX "")
  endforeach()
  add_compile_options($<$<CONFIG:>:-O2>)
  add_compile_definitions($<$<CONFIG:>:NDEBUG>)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

set(HOSTRPC_WARNINGS -Wall -Wextra)
if(HOSTRPC_WERROR)
  list(APPEND HOSTRPC_WARNINGS -Werror)
endif()
add_compile_options(${HOSTRPC_WARNINGS})
# GCC 12 reports an overlap inside std::string's operator+ that cannot happen.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")

# The build tree has the layout of an installation, so the drivers find their parts the same way
# in both: bin/, include/, lib/, share/ and, for what only the drivers use, lib/hostrpc/.
set(HOSTRPC_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(HOSTRPC_LIB_DIR "${PROJECT_BINARY_DIR}/lib")
set(HOSTRPC_PRIVATE_DIR "${PROJECT_BINARY_DIR}/lib/hostrpc")
file(MAKE_DIRECTORY "${HOSTRPC_BIN_DIR}" "${HOSTRPC_PRIVATE_DIR}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

# Everything that hostrpc-c++ needs in order to build a program.
add_custom_target(hostrpc-toolchain ALL)

# Puts `target` in `folder` of both the build tree and the installation.
function(hostrpc_ship target folder)
  foreach(kind RUNTIME LIBRARY ARCHIVE)
    # The expression keeps a multi-config generator from adding a folder.
    set_property(TARGET ${target}
                 PROPERTY ${kind}_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/${folder}>")
  endforeach()
  file(RELATIVE_PATH to_lib "/${folder}" /lib)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "$ORIGIN/${to_lib}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  set(exported "")
  if(target STREQUAL "hostrpc")
    set(exported EXPORT hostrpcTargets)
  endif()
  install(TARGETS ${target} ${exported} DESTINATION ${folder})
  add_dependencies(hostrpc-toolchain ${target})
endfunction()
