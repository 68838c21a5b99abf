find_package(GTest REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

# Tests take longer to optimise than to run.
add_compile_options(-O0)

# Adds a library of `type` that compiles the host runtime's sources again, but for any that follow.
function(hostrpc_add_copy_of_core target type)
  get_target_property(sources hostrpc_core SOURCES)
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/host-rt/" REGEX "^[^/$]")
  list(REMOVE_ITEM sources ${ARGN})
  add_library(${target} ${type} ${sources})
  get_target_property(libraries hostrpc_core LINK_LIBRARIES)
  target_link_libraries(${target} PUBLIC ${libraries})
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:hostrpc_core,COMPILE_DEFINITIONS>)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:hostrpc_core,INCLUDE_DIRECTORIES>)
  # Unoptimised, most of the time goes on headers. clang-tidy has seen these sources.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_subdirectory(contracts)
add_subdirectory(cpu-device)
add_subdirectory(device-libc)
add_subdirectory(docs)
add_subdirectory(e2e)
add_subdirectory(fuzz)
add_subdirectory(hip)
add_subdirectory(hsa)
add_subdirectory(layering)
add_subdirectory(lit)
add_subdirectory(lockstep)
add_subdirectory(model)
add_subdirectory(mutants)
add_subdirectory(packaging)
add_subdirectory(programs)
add_subdirectory(property)
add_subdirectory(unit)
add_subdirectory(sanitizers)

add_test(NAME scripts.bench_report COMMAND Python3::Interpreter -m unittest tests.bench_report_test
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/scripts")

# Last, as it labels the tests above.
add_subdirectory(quick)
