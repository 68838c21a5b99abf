add_executable(host_runtime_test
  address_space_test.cpp allocation_table_test.cpp arrived_bytes_test.cpp bounce_buffer_test.cpp
  channel_test.cpp closed_pages_test.cpp declaration_test.cpp device_tables_test.cpp driver_test.cpp
  exact_powers_test.cpp format_test.cpp host_results_test.cpp json_string_test.cpp
  lane_call_test.cpp launch_test.cpp printing_test.cpp program_heap_test.cpp ring_test.cpp
  service_test.cpp settings_test.cpp system_call_watch_test.cpp thread_pool_test.cpp
  transfer_test.cpp write_log_test.cpp)
target_include_directories(host_runtime_test SYSTEM PRIVATE "${HOSTRPC_CUDA_PATH}/include")
target_link_libraries(host_runtime_test PRIVATE hostrpc_core GTest::gmock GTest::gtest_main)
gtest_discover_tests(host_runtime_test TEST_PREFIX host-rt. PROPERTIES TIMEOUT 60)
