# The quick set, which `scripts/test --quick` runs, is every test without the label `slow`. It has
# to take less than 4 minutes on two cores, including the compiling of its end-to-end programs.

# Only slow tests use what these folders build. Most of them compile the host runtime again.
set(slow_folders test/fuzz test/mutants test/packaging test/sanitizers)
set(slow_targets hostrpc-bench)

# Regular expressions for the start of a test's name.
set(slow_tests
  "bundle\\."
  "scripts\\.(bench_report|bundle)$"
  # A case runs at -O2 only, as usual and in one of the three hostile ways.
  "e2e\\..*(\\.O[^2]|@two-slots|@wrap)"
  "e2e\\.(probe|benchmark|shape|soak)"
  "e2e\\.sample\\.(compress|host_library|read_input)\\."
  "e2e\\.(diagnosis|flood|huge|misused_copies|large_grid|launch_blocking|no_starvation)\\."
  "e2e\\.(header_calls|header_refusals|header_views|host_functions|implicit_calls|library_memory)\\."
  "e2e\\.(many_streams|neighbours|scalars|standard_library)\\."
  "e2e\\.endings.*@"
  "hip\\.(7\\..*|calls|hip_7|linking|program|program_teams|rocm_path|sample|statements)\\.test"
  "lit\\.contracts/(hdf5|mpi|sqlite|zlib)"
  "lit\\.header/(print|registered|views)"
  "lit\\.hostile/ordering"
  "lit\\.libraries/"
  "lit\\.link/(archives|managed_variables|reloaded_libraries)"
  "lit\\.nvcc/(dialect-numerics|objects)"
  "lit\\.openmp/(gpus|library_memory|linking|real_runtime|statements)"
  "lit\\.program/openmp"
  "lit\\.ptx/(chain_registers|early_return|recorded_options|registers|same_code)"
  "lit\\.runtime/pageable_memory"
  "lit\\.statements/(as_on_host|linking|throw)"
  "model\\.(killed|mixed|mutant|refuses|servers)"
  "program\\.(.*\\.O0|streams|openmp/(constructs|particles|stencil)|zlib/)"
  "property\\.(O0|graphs\\.O0|sharing\\.O0|sm_90|statements\\.(O0|openmp))")

list(TRANSFORM slow_folders PREPEND "${PROJECT_SOURCE_DIR}/")

# Sets `out` to a directory property's values in `folder` and below it, but for the folders `ARGN`.
function(hostrpc_collect out property folder)
  get_directory_property(values DIRECTORY "${folder}" ${property})
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  list(REMOVE_ITEM children "" ${ARGN})
  foreach(child IN LISTS children)
    hostrpc_collect(more ${property} "${child}" ${ARGN})
    list(APPEND values ${more})
  endforeach()
  set(${out} ${values} PARENT_SCOPE)
endfunction()

# CMake can label a test only from its own folder, but ctest can label any that it has read.
hostrpc_collect(tests TESTS "${PROJECT_SOURCE_DIR}/test")
hostrpc_collect(tests_of_quick_folders TESTS "${PROJECT_SOURCE_DIR}/test" ${slow_folders})
set(tests_of_slow_folders ${tests})
list(REMOVE_ITEM tests_of_slow_folders ${tests_of_quick_folders})
configure_file(label_slow.cmake.in label_slow.cmake @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/label_slow.cmake")

# hostrpc-quick builds all that the quick set needs. Its list is complete once every folder is read.
add_custom_target(hostrpc-quick)
set_target_properties(hostrpc-quick PROPERTIES LEFT_OUT "${slow_folders};${slow_targets}")
function(hostrpc_complete_quick_target)
  get_target_property(left_out hostrpc-quick LEFT_OUT)
  hostrpc_collect(targets BUILDSYSTEM_TARGETS "${PROJECT_SOURCE_DIR}" ${left_out})
  foreach(target IN LISTS targets)
    get_target_property(is_excluded ${target} EXCLUDE_FROM_ALL)
    if(NOT is_excluded AND NOT target IN_LIST left_out)
      add_dependencies(hostrpc-quick ${target})
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL hostrpc_complete_quick_target)
