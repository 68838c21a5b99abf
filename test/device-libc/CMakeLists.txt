add_executable(device_libc_test heap_test.cpp libc_test.cpp)
# The reference must be glibc's own function, not what the compiler would put in its place.
set_source_files_properties(libc_test.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)
target_link_libraries(device_libc_test PRIVATE
  hostrpc_device_libc_native GTest::gtest_main Threads::Threads)
gtest_discover_tests(device_libc_test TEST_PREFIX device-libc. PROPERTIES TIMEOUT 60)
