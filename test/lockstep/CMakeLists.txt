# The real device runtime on waves in lockstep, against the real Channel.
# See docs/internals/verification.md.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)
add_compile_definitions(HOSTRPC_INTRINSICS="test/lockstep/intrinsics.h")
# The sanitizers do not follow these fibers.
add_compile_options(-fno-sanitize=all)

# It switches fibers at every basic block, so here optimising pays.
add_library(lockstep_machine OBJECT
  control_flow.cpp host_functions.cpp intrinsics.cpp machine.cpp wave.cpp)
target_compile_options(lockstep_machine PRIVATE -O2)
target_link_libraries(lockstep_machine PUBLIC Boost::context hostrpc_core)

set(device_runtime "${PROJECT_SOURCE_DIR}/device-rt/call.cpp")
add_executable(lockstep_test
  buffer_test.cpp contention_test.cpp scalar_test.cpp wave_test.cpp "${device_runtime}")
# In a unity source, clang-tidy would no longer check it for the device.
set_source_files_properties("${device_runtime}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Each block reports to its wave. Exceptions would add ways out of a function that no lane takes.
target_compile_options(lockstep_test PRIVATE
  -fsanitize-coverage=bb,no-prune,trace-pc,control-flow -fno-exceptions)
target_link_libraries(lockstep_test PRIVATE lockstep_machine hostrpc_core GTest::gtest_main)
gtest_discover_tests(lockstep_test TEST_PREFIX lockstep. PROPERTIES TIMEOUT 120)
