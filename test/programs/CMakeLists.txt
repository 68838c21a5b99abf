# See docs/internals/whole-programs.md.
file(GLOB cases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c openmp/*.c openmp/*.case zlib/*.case)
if(NOT HOSTRPC_WITH_OPENMP)
  list(FILTER cases EXCLUDE REGEX ^openmp/)
  add_test(NAME program.openmp COMMAND echo "skipped: the native builds need LLVM's OpenMP runtime")
  set_tests_properties(program.openmp PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
foreach(case IN LISTS cases)
  string(REGEX REPLACE "\\.[a-z]+$" "" name "${case}")
  foreach(level 0 2)
    add_test(NAME program.${name}.O${level}
             COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/differential.py"
                     "${CMAKE_CURRENT_SOURCE_DIR}/${case}" --level ${level}
                     --native "${HOSTRPC_CLANG}" --driver $<TARGET_FILE:hostrpc-cc>)
    set_tests_properties(program.${name}.O${level} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
