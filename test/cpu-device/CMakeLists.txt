add_executable(cpu_retarget_test retarget_test.cpp)
target_link_libraries(cpu_retarget_test PRIVATE hostrpc_cpu_retarget GTest::gtest_main)
target_compile_definitions(cpu_retarget_test PRIVATE
  LINKER_PATH="${CMAKE_LINKER}"
  LIBDEVICE_PATH="${HOSTRPC_CUDA_PATH}/nvvm/libdevice/libdevice.10.bc")
gtest_discover_tests(cpu_retarget_test TEST_PREFIX cpu-device. PROPERTIES TIMEOUT 60)

# Builds `output` from a CUDA source, with the project's own driver and the remaining arguments.
function(build_for_cpu_device output source)
  get_target_property(toolchain hostrpc-toolchain MANUALLY_ADDED_DEPENDENCIES)
  add_custom_command(OUTPUT ${output}
    COMMAND "${HOSTRPC_BIN_DIR}/hostrpc-c++" --offload-arch=cpu -std=c++20 ${HOSTRPC_WARNINGS}
            "-I${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${source}" ${ARGN} -o ${output}
    DEPENDS ${source} support.h stream_support.h ../e2e/parts/await.h hostrpc-toolchain ${toolchain}
    VERBATIM COMMAND_EXPAND_LISTS)
  target_sources(cpu_device_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${output}")
endfunction()

function(add_cuda_tests name source)
  build_for_cpu_device(${name} ${source} ${ARGN}
    "-I$<JOIN:$<TARGET_PROPERTY:GTest::gtest,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>"
    $<TARGET_FILE:GTest::gtest_main> $<TARGET_FILE:GTest::gtest>)
  add_executable(cpu_${name} IMPORTED)
  set_property(TARGET cpu_${name} PROPERTY IMPORTED_LOCATION "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  gtest_add_tests(TARGET cpu_${name} SOURCES ${source} TEST_PREFIX cpu-device.${name}.
                  TEST_LIST tests)
  set_tests_properties(${tests} PROPERTIES TIMEOUT 60)
endfunction()

add_custom_target(cpu_device_tests ALL)
add_cuda_tests(kernels_O0 kernel_test.cu -O0 -g)
add_cuda_tests(kernels_O2 kernel_test.cu -O2)
add_cuda_tests(ptx ptx_test.cu -O1)
add_cuda_tests(alignment_O0 alignment_test.cu -O0)
add_cuda_tests(alignment_O2 alignment_test.cu -O2)
add_cuda_tests(runtime runtime_test.cu)
add_cuda_tests(graphs graph_test.cu)
add_cuda_tests(devices devices_test.cu)
add_cuda_tests(faults fault_test.cu)
add_cuda_tests(pageable pageable_test.cu)
build_for_cpu_device(plugin.so plugin.cu -shared -fPIC)
