# What other projects use: hostrpc::hostrpc, hostrpc_enable, and the files of find_package and
# pkg-config. The build tree gets those files too.

add_library(hostrpc::hostrpc ALIAS hostrpc)
target_include_directories(hostrpc INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)

set(HOSTRPC_COMPILER_PARTS "")
foreach(part compiler cuda hip openmp)
  string(TOUPPER ${part} option)
  if(HOSTRPC_WITH_COMPILER AND HOSTRPC_WITH_${option})
    list(APPEND HOSTRPC_COMPILER_PARTS ${part})
  endif()
endforeach()

set(from "${CMAKE_CURRENT_LIST_DIR}/package")
if(NOT PROJECT_IS_TOP_LEVEL)
  include("${from}/HostrpcEnable.cmake")
  _hostrpc_use("${PROJECT_BINARY_DIR}" "${HOSTRPC_CUDA_PATH}" "${HOSTRPC_COMPILER_PARTS}")
endif()

set(folder lib/cmake/hostrpc)
set(built "${PROJECT_BINARY_DIR}/${folder}")
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${built}/hostrpcConfigVersion.cmake"
                                 COMPATIBILITY SameMinorVersion)
configure_file("${from}/hostrpcConfig.cmake.in" "${built}/hostrpcConfig.cmake" @ONLY)
foreach(file HostrpcEnable.cmake HostrpcLaunchers.cmake HostrpcSources.cmake launch-driver.sh)
  configure_file("${from}/${file}" "${built}/${file}" COPYONLY)
endforeach()
install(DIRECTORY "${built}/" DESTINATION ${folder} USE_SOURCE_PERMISSIONS
        PATTERN hostrpcTargets* EXCLUDE)
install(EXPORT hostrpcTargets NAMESPACE hostrpc:: DESTINATION ${folder})
export(EXPORT hostrpcTargets NAMESPACE hostrpc:: FILE "${built}/hostrpcTargets.cmake")

configure_file("${from}/hostrpc.pc.in" "${HOSTRPC_LIB_DIR}/pkgconfig/hostrpc.pc" @ONLY)
install(FILES "${HOSTRPC_LIB_DIR}/pkgconfig/hostrpc.pc" DESTINATION lib/pkgconfig)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/CHANGELOG.md"
              "${PROJECT_SOURCE_DIR}/CONTRIBUTING.md" DESTINATION share/doc/hostrpc)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" DESTINATION share/doc/hostrpc)
