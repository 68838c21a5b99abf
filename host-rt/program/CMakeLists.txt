# The linker takes the member of the vendor that the program names.
add_library(hostrpc_program_host STATIC
  clocks.cpp cuda.cpp descriptors.cpp hip.cpp in_place.cpp launcher.cpp library.cpp memory.cpp
  mirror.cpp openmp_settings.cpp results.cpp shared_heap.cpp signals.cpp streams.cpp threads.cpp
  variables.cpp views.cpp)
set_source_files_properties(cuda.cpp hip.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# C programs link it, so it must not need the C++ runtime.
target_compile_options(hostrpc_program_host PRIVATE -fno-exceptions -fno-threadsafe-statics)
set_target_properties(hostrpc_program_host PROPERTIES OUTPUT_NAME hostrpc-program)
hostrpc_ship(hostrpc_program_host lib/hostrpc)
