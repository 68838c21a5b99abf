# The contract language. It needs nothing of LLVM.
set(table "${CMAKE_CURRENT_SOURCE_DIR}/libc.contracts")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" text)
file(CONFIGURE OUTPUT libc_contracts.inc CONTENT "R\"table(@text@)table\"\n" @ONLY)

add_library(hostrpc_contracts STATIC binding.cpp clauses.cpp contract_set.cpp count_parser.cpp
                                     counts.cpp members.cpp parser.cpp record.cpp)
target_include_directories(hostrpc_contracts PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# libhostrpc links it too, and must not export it.
set_target_properties(hostrpc_contracts PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                   VISIBILITY_INLINES_HIDDEN ON)

# The side files that the drivers find by name.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/hostrpc")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/libraries"
     "${PROJECT_BINARY_DIR}/share/hostrpc/contracts" SYMBOLIC)
if(HOSTRPC_WITH_COMPILER)
  install(DIRECTORY libraries/ DESTINATION share/hostrpc/contracts COMPONENT compiler)
endif()
