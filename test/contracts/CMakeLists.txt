# libc_test.cpp looks up each of the table's names in the system's headers.
set(table "${PROJECT_SOURCE_DIR}/common/contracts/libc.contracts")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" text)
string(REGEX MATCHALL "\n[A-Za-z0-9_]+(, [A-Za-z0-9_]+)*(\\(| refused)" heads "${text}")
string(REGEX REPLACE "\\(| refused|;" "" names "${heads}")
string(REGEX REPLACE "([A-Za-z0-9_]+),?" "LIBC_FUNCTION(\\1)" functions "${names}")
file(CONFIGURE OUTPUT libc_functions.inc CONTENT "@functions@\n" @ONLY)

add_executable(contracts_test contracts_test.cpp libc_test.cpp version2_test.cpp)
target_include_directories(contracts_test SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(contracts_test PRIVATE hostrpc_contracts GTest::gtest_main)
gtest_discover_tests(contracts_test TEST_PREFIX contracts. PROPERTIES TIMEOUT 60)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME contracts.c_library_page
         COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/scripts/c_library_page.py" --check)
if(HOSTRPC_CLANG)
  add_test(NAME contracts.every_library_function
           COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/scripts/glibc_functions.py" check
                   --clang "${HOSTRPC_CLANG}")
endif()
