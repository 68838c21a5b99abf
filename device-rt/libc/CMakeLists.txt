# The part of the C library that runs on the device, as one bitcode file.
set(sources
  allocate.cpp
  bits.cpp
  ctype.cpp
  heap.cpp
  memory.cpp
  search.cpp
  string.cpp
  tokens.cpp
  wide.cpp)

set(parts "")
foreach(source IN LISTS sources)
  set(part "${CMAKE_CURRENT_BINARY_DIR}/${source}.bc")
  # Unrolled, these loops would swell every kernel that uses one.
  hostrpc_compile_for_device(${source} "${part}" -fno-unroll-loops)
  list(APPEND parts "${part}")
endforeach()

find_program(HOSTRPC_LLVM_LINK llvm-link PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
set(bitcode "${HOSTRPC_PRIVATE_DIR}/device-libc-nvptx.bc")
add_custom_command(
  OUTPUT "${bitcode}"
  COMMAND "${HOSTRPC_LLVM_LINK}" ${parts} -o "${bitcode}"
  DEPENDS ${parts}
  VERBATIM)
hostrpc_ship_bitcode(hostrpc_device_libc "${bitcode}")

if(HOSTRPC_BUILD_TESTS)
  add_library(hostrpc_device_libc_native OBJECT ${sources})
  # Freestanding, or the loops under test would become calls of glibc. A misaligned access traps, as
  # it does on a GPU.
  target_compile_options(hostrpc_device_libc_native PRIVATE
    -ffreestanding -fsanitize=alignment -fsanitize-undefined-trap-on-error)
endif()
