# Builds libhostrpc-VENDOR-hooks.a, with a member for each line of the vendor's list of hooked calls,
# whose kinds `header` defines. Further arguments are sources.
function(hostrpc_add_hooks vendor header)
  set(list "${PROJECT_SOURCE_DIR}/common/hooked_calls/${vendor}.def")
  set(target hostrpc_${vendor}_hooks)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} hooks REGEX "^HOOK")
  add_library(${target} STATIC exit.cpp ${ARGN})
  foreach(hook IN LISTS hooks)
    string(REGEX MATCH "(cu|cuda|hip)[A-Z][A-Za-z0-9_]+" name "${hook}")
    file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "#include \"${header}\"\n${hook}\n")
    target_sources(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  endforeach()
  # C programs link these too, so they must not need the C++ runtime.
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-plt)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME hostrpc-${vendor}-hooks
                                             VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF)
  hostrpc_ship(${target} lib/hostrpc)
endfunction()

hostrpc_add_hooks(cuda host-rt/hooks/cuda/cuda_hook.h
  cuda/driver_api.cpp cuda/managed_variables.cpp cuda/runtime_api.cpp cuda/runtime_hooks.cpp
  cuda/unload.cpp)

if(HOSTRPC_WITH_HIP)
  hostrpc_add_hooks(hip host-rt/hooks/hip/hook.h hip/hip_api.cpp hip/unload.cpp)
endif()

if(NOT HOSTRPC_WITH_OPENMP)
  return()
endif()

add_library(hostrpc-openmp-hooks STATIC
  openmp/images.cpp openmp/pinned.cpp openmp/regions.cpp exit.cpp)
# Apart from the hooks, which a shared library hides.
add_library(hostrpc-openmp-tool STATIC openmp/tool.cpp)
foreach(target hostrpc-openmp-hooks hostrpc-openmp-tool)
  # C programs link these too, so they must not need the C++ runtime.
  target_compile_options(${target} PRIVATE -fno-exceptions)
  set_target_properties(${target} PROPERTIES VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF)
  hostrpc_ship(${target} lib/hostrpc)
endforeach()
