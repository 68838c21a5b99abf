foreach(name references tutorial)
  add_test(NAME docs.${name} COMMAND Python3::Interpreter -B -m unittest -v ${name}_test
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endforeach()
set_tests_properties(docs.tutorial PROPERTIES TIMEOUT 300
                     ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${HOSTRPC_BIN_DIR}")
