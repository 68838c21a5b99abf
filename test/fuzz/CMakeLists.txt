# ctest runs each fuzzer briefly, from a fixed seed. For a long run, from the build's test/fuzz:
#   mkdir found && ./NAME_fuzzer -max_total_time=600 -dict=SOURCE/NAME.dict found SOURCE/seeds/NAME
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})

# The remaining arguments are the sources under test, which need instrumenting too.
function(hostrpc_add_fuzzer name runs)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/")
  add_library(${name}_instrumented OBJECT ${ARGN})
  # Or clang-tidy would check each of them twice.
  set_target_properties(${name}_instrumented PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${name}_instrumented ${CMAKE_DL_LIBS})

  # libFuzzer adds to the first folder that it is given, so that must not be the seeds'.
  set(here "${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME fuzz.${name}
           COMMAND sh -c [[rm -rf "$1" && mkdir "$1" && exec "$0" "$@"]]
                   $<TARGET_FILE:${name}_fuzzer> ${name}_corpus "${here}/seeds/${name}"
                   "-dict=${here}/${name}.dict" -seed=1 -runs=${runs} -verbosity=0)
  set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 60)
endfunction()

hostrpc_add_fuzzer(format 20000 common/format/format.cpp)
get_target_property(contract_sources hostrpc_contracts SOURCES)
list(TRANSFORM contract_sources PREPEND common/contracts/)
hostrpc_add_fuzzer(contracts 5000 ${contract_sources})
target_include_directories(contracts_instrumented
                           PRIVATE $<TARGET_PROPERTY:hostrpc_contracts,INCLUDE_DIRECTORIES>)
