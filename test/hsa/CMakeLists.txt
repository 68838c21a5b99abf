# How OpenMP's ring is pinned for an AMD GPU, against a mock that is written to HSA's headers.
find_path(HOSTRPC_HSA_INCLUDE_DIR hsa/hsa_ext_amd.h HINTS "${HOSTRPC_ROCM_PATH}/include")
if(NOT HOSTRPC_HSA_INCLUDE_DIR)
  add_test(NAME hsa.all COMMAND echo "skipped: it needs the headers of ROCm's HSA runtime")
  set_tests_properties(hsa.all PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

add_library(hsa_mock SHARED mock.cpp)
target_include_directories(hsa_mock SYSTEM PRIVATE "${HOSTRPC_HSA_INCLUDE_DIR}")
set_target_properties(hsa_mock PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1)

add_executable(hsa_pinning_test pinning_test.cpp)
target_link_libraries(hsa_pinning_test PRIVATE hsa_mock hostrpc_core GTest::gtest_main)
gtest_discover_tests(hsa_pinning_test TEST_PREFIX hsa.)
