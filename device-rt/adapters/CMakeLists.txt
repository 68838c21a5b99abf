# Device code that calls the host, so the pass links it before it looks for such calls.
function(hostrpc_add_device_adapters kind)
  hostrpc_add_device_part(adapters ${kind} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}"
                          "blocks.cpp;options.cpp;results.cpp;streams.cpp" ${ARGN})
endfunction()
