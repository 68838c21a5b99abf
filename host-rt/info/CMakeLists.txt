add_executable(hostrpc-info
  child.cpp compiled_probes.cpp cuda_devices.cpp main.cpp report.cpp toolkits.cpp)
target_link_libraries(hostrpc-info PRIVATE hostrpc ${CMAKE_DL_LIBS})
target_compile_definitions(hostrpc-info PRIVATE
  HOSTRPC_VERSION="${PROJECT_VERSION}"
  HOSTRPC_CUDA_PATH="${HOSTRPC_CUDA_PATH}"
  HOSTRPC_ROCM_PATH="${HOSTRPC_ROCM_PATH}"
  HOSTRPC_WITH_HIP=$<BOOL:${HOSTRPC_WITH_HIP}>
  HOSTRPC_WITH_OPENMP=$<BOOL:${HOSTRPC_WITH_OPENMP}>)
# It only waits for other programs.
target_compile_options(hostrpc-info PRIVATE -O0)
hostrpc_ship(hostrpc-info bin)

set(probes "${HOSTRPC_PRIVATE_DIR}/probes")
foreach(name by_name.cu kernel.cu region.c)
  configure_file(probes/${name} "${probes}/${name}" COPYONLY)
  install(FILES probes/${name} DESTINATION lib/hostrpc/probes)
endforeach()

# Without this PTX, hostrpc-info needs an nvcc on the machine that it runs on.
set(nvcc "${HOSTRPC_CUDA_PATH}/bin/nvcc")
set(nvcc_status "")
if(HOSTRPC_WITH_CUDA)
  # It may be missing, or refuse this machine's GCC.
  execute_process(COMMAND "${nvcc}" -E -x cu /dev/null
                  RESULT_VARIABLE nvcc_status OUTPUT_QUIET ERROR_QUIET)
endif()
if(nvcc_status EQUAL 0)
  add_custom_command(OUTPUT "${probes}/by_name.ptx"
    COMMAND "${nvcc}" -ptx -arch=compute_75 -std=c++17 "-I${PROJECT_SOURCE_DIR}/include"
            -MD -MF "${CMAKE_CURRENT_BINARY_DIR}/by_name.d"
            "${probes}/by_name.cu" -o "${probes}/by_name.ptx"
    DEPENDS "${probes}/by_name.cu"
    DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/by_name.d"
    VERBATIM)
  target_sources(hostrpc-info PRIVATE "${probes}/by_name.ptx")
  install(FILES "${probes}/by_name.ptx" DESTINATION lib/hostrpc/probes)
endif()
