# The compiler reads constant formats, and the host runtime all others.
add_library(hostrpc_format STATIC format.cpp)
set_target_properties(hostrpc_format PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                VISIBILITY_INLINES_HIDDEN ON)
