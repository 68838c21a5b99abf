# Random calls and statements must do the same in a kernel as on the host. For more seeds, run
# `python3 -m generator --help` in this folder.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

function(add_property_test name)
  add_test(NAME property.${name}
           COMMAND Python3::Interpreter -m generator --compiler "${HOSTRPC_BIN_DIR}/hostrpc-c++"
                   ${ARGN}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(property.${name} PROPERTIES TIMEOUT 600)
endfunction()

add_property_test(O0 --seed 1 --cases 120 --level 0 --canaries)
add_property_test(O2 --seed 2 --cases 120 --level 2 --canaries)
add_property_test(sharing.O0 --kind sharing --seed 4 --cases 24 --level 0)
add_property_test(sharing.O2 --kind sharing --seed 5 --cases 24 --level 2)
add_property_test(graphs.O0 --kind graphs --seed 6 --cases 16 --level 0)
add_property_test(graphs.O2 --kind graphs --seed 7 --cases 16 --level 2 --canaries)
set(statements --kind statements --plain-compiler "${LLVM_TOOLS_BINARY_DIR}/clang++")
add_property_test(statements.O0 ${statements} --seed 8 --cases 20 --level 0 --std c++17 --canaries)
add_property_test(statements.O2 ${statements} --seed 9 --cases 20 --level 2 --std c++20)
if(TARGET hostrpc-openmp-hooks)
  add_property_test(statements.openmp ${statements} --seed 10 --cases 12 --level 1 --openmp)
endif()
add_property_test(sm_90 --seed 3 --cases 6 --level 2 --arch sm_90 --build-only)
