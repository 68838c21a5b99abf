# A kind of device is a name, as in device-rt-NAME.bc, and these options of clang's.
set(hostrpc_nvptx_options --target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx63
    -Wno-unknown-cuda-version "-DHOSTRPC_INTRINSICS=\"device-rt/nvptx.h\"")
# For no processor and no version of the code object: the link gives it the program's.
set(hostrpc_amdgpu_options --target=amdgcn-amd-amdhsa -flto -Xclang -mcode-object-version=none
    "-DHOSTRPC_INTRINSICS=\"device-rt/amdgpu.h\"")

find_program(HOSTRPC_LLVM_LINK llvm-link PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)

# Compiles `source`, a full path, to the file `bitcode`. Further arguments are options.
function(hostrpc_compile_to_bitcode source bitcode)
  get_filename_component(name "${bitcode}" NAME_WLE)
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/${name}.d")
  add_custom_command(
    OUTPUT "${bitcode}"
    COMMAND "${HOSTRPC_CLANG}"
            -std=c++20 -O2 -ffreestanding -nogpulib -fno-exceptions -fno-rtti -fconvergent-functions
            ${HOSTRPC_WARNINGS} ${ARGN}
            "-I${PROJECT_SOURCE_DIR}" "-I${PROJECT_SOURCE_DIR}/include"
            -MD -MF "${depfile}" -emit-llvm -c "${source}" -o "${bitcode}"
    DEPENDS "${source}"
    DEPFILE "${depfile}"
    VERBATIM)
endfunction()

# Likewise for NVPTX, with `source` in the calling folder.
function(hostrpc_compile_for_device source bitcode)
  get_directory_property(options DIRECTORY "${CMAKE_CURRENT_FUNCTION_LIST_DIR}"
                         DEFINITION hostrpc_nvptx_options)
  hostrpc_compile_to_bitcode("${CMAKE_CURRENT_SOURCE_DIR}/${source}" "${bitcode}"
                             ${options} ${ARGN})
endfunction()

# Ships device-`name`-`kind`.bc, made of the list `sources` in `folder`. Further arguments are options.
function(hostrpc_add_device_part name kind folder sources)
  set(parts "")
  foreach(source IN LISTS sources)
    set(part "${CMAKE_CURRENT_BINARY_DIR}/${source}-${kind}.bc")
    # Unrolled, these loops would swell every kernel that uses one.
    hostrpc_compile_to_bitcode("${folder}/${source}" "${part}" ${ARGN} -fno-unroll-loops)
    list(APPEND parts "${part}")
  endforeach()
  set(bitcode "${HOSTRPC_PRIVATE_DIR}/device-${name}-${kind}.bc")
  add_custom_command(
    OUTPUT "${bitcode}"
    COMMAND "${HOSTRPC_LLVM_LINK}" ${parts} -o "${bitcode}"
    DEPENDS ${parts}
    VERBATIM)
  hostrpc_ship_bitcode(hostrpc_device_${name}_${kind} "${bitcode}")
endfunction()

# Makes `bitcode` part of the toolchain and of the installation.
function(hostrpc_ship_bitcode target bitcode)
  add_custom_target(${target} DEPENDS "${bitcode}")
  add_dependencies(hostrpc-toolchain ${target})
  install(FILES "${bitcode}" DESTINATION lib/hostrpc)
endfunction()

add_subdirectory(adapters)
add_subdirectory(libc)

# The device runtime and the device's C library are bitcode, which the device link merges into each
# program. Further arguments are the options for that kind of device.
function(hostrpc_add_device_runtime kind)
  set(bitcode "${HOSTRPC_PRIVATE_DIR}/device-rt-${kind}.bc")
  hostrpc_compile_to_bitcode("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/call.cpp" "${bitcode}" ${ARGN})
  hostrpc_ship_bitcode(hostrpc_device_rt_${kind} "${bitcode}")
  hostrpc_add_device_libc(${kind} ${ARGN})
  hostrpc_add_device_adapters(${kind} ${ARGN})
endfunction()

hostrpc_add_device_runtime(nvptx ${hostrpc_nvptx_options})
if(HOSTRPC_WITH_HIP OR HOSTRPC_WITH_OPENMP)
  hostrpc_add_device_runtime(amdgpu ${hostrpc_amdgpu_options})
endif()
add_subdirectory(openmp)
add_subdirectory(program)
