# A folder includes only itself and the folders above it here. The two processes share only common.
# compiler/link/cpu builds the images that they run.
#
#   common           the image format, and the protocol between the two processes
#   device/hostile   hostile mode's model of weak memory
#   device           the device process, which runs kernels
#   runtime/base     settings, errors and system calls
#   runtime/process  the host's side of the device process, and the memory that they share
#   runtime/context  contexts, streams and graphs
#   runtime/api      the CUDA Runtime and Driver APIs

if(NOT HOSTRPC_WITH_CUDA)
  return()
endif()

# The device process. Images import from libm and libgcc_s, which it must load though it uses
# little of them itself. Sanitizers would claim its address range and its fault handlers.
add_executable(hostrpc_cpu_process
  device/block.cpp device/bus_counting.cpp device/dispatcher.cpp device/heap.cpp
  device/host_link.cpp device/hostile/adversary.cpp device/hostile/weak_memory.cpp
  device/hostile_accesses.cpp device/hostile_schedule.cpp device/main.cpp
  device/pageable_memory.cpp device/pools.cpp device/rounding.cpp device/services.cpp
  device/textures.cpp device/warp.cpp device/worker.cpp)
target_compile_options(hostrpc_cpu_process PRIVATE -O2 -fno-sanitize=all)
set_source_files_properties(device/rounding.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)
target_link_options(hostrpc_cpu_process PRIVATE
  -pie -fno-sanitize=all -static-libstdc++ LINKER:--no-as-needed,--gc-sections,-z,now)
target_link_libraries(hostrpc_cpu_process PRIVATE
  Boost::context Threads::Threads ${CMAKE_DL_LIBS} m gcc_s)

# What programs link in place of libcudart. It holds the device process's executable.
add_library(hostrpc_cpu_device SHARED
  runtime/api/copies.cpp runtime/api/device.cpp runtime/api/driver.cpp
  runtime/api/driver_contexts.cpp runtime/api/errors.cpp runtime/api/functions.cpp
  runtime/api/graphs.cpp runtime/api/hints.cpp runtime/api/launch.cpp runtime/api/memory.cpp
  runtime/api/modules.cpp runtime/api/per_thread.cpp runtime/api/properties.cpp
  runtime/api/streams.cpp runtime/api/textures.cpp
  runtime/base/settings.cpp runtime/context/captures.cpp runtime/context/context.cpp
  runtime/context/graph.cpp runtime/context/kernels.cpp runtime/context/runtime.cpp
  runtime/context/streams.cpp runtime/process/arena.cpp runtime/process/bus_counter.cpp
  runtime/process/device_process.cpp runtime/process/loaded_image.cpp
  runtime/process/managed_variables.cpp runtime/process/memory.cpp
  runtime/process/pageable_server.cpp runtime/process/spawn.cpp)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map")
set_target_properties(hostrpc_cpu_device PROPERTIES
  OUTPUT_NAME hostrpc-cpu-device SOVERSION 0 LINK_DEPENDS "${exports}")
target_include_directories(hostrpc_cpu_device SYSTEM PUBLIC "${HOSTRPC_CUDA_PATH}/include")
target_link_libraries(hostrpc_cpu_device PRIVATE Boost::headers Threads::Threads)
# Its threads outlive a dlclose, and its calls of its own entry points must not be interposed.
target_link_options(hostrpc_cpu_device PRIVATE
  "LINKER:--version-script=${exports},-z,nodelete,-Bsymbolic-functions")
hostrpc_ship(hostrpc_cpu_device lib)

# The bytes go through a generated source, so that a compiler cache sees them change.
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/device_program.c")
add_custom_command(OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:hostrpc_cpu_process>" "-DOUTPUT=${embedded}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/runtime/embed_program.cmake"
  DEPENDS hostrpc_cpu_process runtime/embed_program.cmake
  VERBATIM)
target_sources(hostrpc_cpu_device PRIVATE "${embedded}")
