# See docs/internals/hip.md. No AMD GPU is used.
if(NOT HOSTRPC_WITH_HIP OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_test(NAME hip.all COMMAND echo "skipped: it needs HOSTRPC_WITH_HIP, and clang as the compiler")
  set_tests_properties(hip.all PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
include_directories(SYSTEM "${HOSTRPC_ROCM_PATH}/include")
add_compile_definitions(__HIP_PLATFORM_AMD__)
# The sanitizers do not follow the lanes' fibers.
add_compile_options(-fno-sanitize=all)

# The HIP calls, defined against HIP's own header.
add_library(hip_stand_in SHARED stand-in/device_calls.cpp stand-in/gpu.cpp stand-in/memory_calls.cpp
                                stand-in/memory_info.cpp)
target_link_libraries(hip_stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(hip_stand_in PROPERTIES OUTPUT_NAME amdhip64
                                              LIBRARY_OUTPUT_DIRECTORY stand-in)

# What a program's device code is linked with, to run there.
add_library(hip_waves STATIC stand-in/waves.cpp ../lockstep/control_flow.cpp ../lockstep/wave.cpp)
target_compile_options(hip_waves PRIVATE -O1)

add_executable(hip_declarations_test declarations_test.cpp)
target_link_libraries(hip_declarations_test PRIVATE hostrpc_core GTest::gtest_main)
gtest_discover_tests(hip_declarations_test TEST_PREFIX hip.)

set(hip_7 "${PROJECT_SOURCE_DIR}/.toolchain/hip-7/usr")
find_program(HOSTRPC_LIT lit HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
file(GLOB cases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/lit" lit/*.test)
# Further arguments are lit's.
function(add_lit_test name case)
  add_test(NAME ${name}
           COMMAND "${HOSTRPC_LIT}" --show-all ${ARGN} "${CMAKE_CURRENT_BINARY_DIR}/lit/${case}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "UNSUPPORTED: ")
endfunction()
foreach(case IN LISTS cases)
  add_lit_test(hip.${case} ${case})
endforeach()

if(NOT IS_DIRECTORY "${hip_7}")
  add_test(NAME hip.7 COMMAND echo "SKIP hip.7: scripts/setup --tests could not get Debian's HIP 7")
  set_tests_properties(hip.7 PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
  return()
endif()

add_executable(hip_7_declarations_test declarations_test.cpp)
target_include_directories(hip_7_declarations_test SYSTEM BEFORE PRIVATE "${hip_7}/include")
target_compile_definitions(hip_7_declarations_test PRIVATE EXPECTED_HIP_VERSION=7)
target_link_libraries(hip_7_declarations_test PRIVATE hostrpc_core GTest::gtest_main)
set_target_properties(hip_7_declarations_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME hip.7.declarations COMMAND hip_7_declarations_test --gtest_filter=HipDeclarations.*)

foreach(case calls.test runtime.test sample.test)
  add_lit_test(hip.7.${case} ${case} --param with-hip-7)
endforeach()
