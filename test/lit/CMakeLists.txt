find_program(HOSTRPC_LIT lit HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# One ctest test a file, so that they share the cores with the others and a skip is counted as one.
file(GLOB_RECURSE cases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cu *.ll *.test)
list(FILTER cases EXCLUDE REGEX /Inputs/)
foreach(case IN LISTS cases)
  add_test(NAME lit.${case}
           COMMAND "${HOSTRPC_LIT}" --show-all "${CMAKE_CURRENT_BINARY_DIR}/${case}")
  set_tests_properties(lit.${case} PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "UNSUPPORTED: ")
endforeach()
