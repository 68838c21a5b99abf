add_test(NAME layering.tree COMMAND Python3::Interpreter check_layers.py
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME layering.checker COMMAND Python3::Interpreter -m unittest check_layers_test
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
