# The host runtime under ASan with UBSan, and under TSan: its unit tests, end-to-end cases that load
# it in place of the plain one, and the fuzzer of the ring.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# The fuzzer has its own.
set_source_files_properties("${PROJECT_SOURCE_DIR}/host-rt/base/fatal.cpp"
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(options_asan -fsanitize=address,undefined -fno-sanitize-recover=all)
# What the fuzzer needs, without the tracing of comparisons, which would slow the other tests.
set(coverage_asan -fsanitize-coverage=inline-8bit-counters,pc-table)
set(options_tsan -fsanitize=thread)
set(linking_tsan -fno-sanitize-link-c++-runtime)  # A unit test replaces operator new.
get_target_property(tests_asan host_runtime_test SOURCES)
set(tests_tsan allocation_table_test.cpp launch_test.cpp thread_pool_test.cpp service_test.cpp)  # The others start no thread.
set(cases allocators buffers bulk c_library collective contracts diagnosis endings host_result
          launching_threads posted reset service_threads)

foreach(sanitizer asan tsan)
  set(core hostrpc_core_${sanitizer})
  hostrpc_add_copy_of_core(${core} STATIC)
  target_sources(${core} PRIVATE "${PROJECT_SOURCE_DIR}/common/format/format.cpp")
  target_compile_options(${core} PRIVATE ${options_${sanitizer}} ${coverage_${sanitizer}}
                                         -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  target_link_options(${core} INTERFACE ${options_${sanitizer}} ${linking_${sanitizer}})
  set_target_properties(${core} PROPERTIES CXX_VISIBILITY_PRESET hidden)

  set(tests host_runtime_test_${sanitizer})
  list(TRANSFORM tests_${sanitizer} PREPEND "${PROJECT_SOURCE_DIR}/test/unit/")
  add_executable(${tests} ${tests_${sanitizer}})
  target_compile_options(${tests} PRIVATE ${options_${sanitizer}} -gline-tables-only)
  target_include_directories(${tests} SYSTEM PRIVATE "${HOSTRPC_CUDA_PATH}/include")
  target_link_libraries(${tests} PRIVATE ${core} GTest::gmock GTest::gtest_main)
  # Or clang-tidy would check each source again.
  set_target_properties(${tests} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${sanitizer}.unit COMMAND ${tests} --gtest_brief=1)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${sanitizer}")
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(hostrpc_${sanitizer} SHARED empty.cpp)
  target_link_libraries(hostrpc_${sanitizer} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${core}>")
  target_link_options(hostrpc_${sanitizer} PRIVATE -shared-libsan LINKER:-z,nodelete)
  set_target_properties(hostrpc_${sanitizer} PROPERTIES OUTPUT_NAME hostrpc SOVERSION 0 EXPORT_COMPILE_COMMANDS OFF
                                                        LIBRARY_OUTPUT_DIRECTORY "${folder}")
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}"
                          -print-file-name=libclang_rt.${sanitizer}-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  foreach(case IN LISTS cases)
    add_test(NAME ${sanitizer}.${case}
             COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/run_case.sh" "${runtime}" "${folder}"
                     "${PROJECT_BINARY_DIR}/test/e2e/unpacked" ${case})
    set_tests_properties(${sanitizer}.${case} PROPERTIES FIXTURES_REQUIRED unpacked PROCESSORS 2)
  endforeach()
endforeach()

add_executable(ring_fuzzer ring_fuzzer.cpp)
target_compile_options(ring_fuzzer PRIVATE ${options_asan} ${coverage_asan} -gline-tables-only
                                           -fsanitize-address-use-after-return=never)
target_link_options(ring_fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(ring_fuzzer PRIVATE hostrpc_core_asan)
add_test(NAME fuzz.ring COMMAND ring_fuzzer -seed=1 -runs=5000 -len_control=0 -max_len=512 -verbosity=0)
set_tests_properties(asan.unit tsan.unit fuzz.ring PROPERTIES TIMEOUT 300)
