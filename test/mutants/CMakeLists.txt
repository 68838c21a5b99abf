# Shows that hostile mode can fail. Each mutant is the real runtime less one safeguard, and lives in
# a folder of its name, with its own `probe`. See docs/internals/hostile-mode.md.

set(here "${CMAKE_CURRENT_BINARY_DIR}")
get_target_property(toolchain hostrpc-toolchain MANUALLY_ADDED_DEPENDENCIES)
set(toolchain hostrpc-toolchain ${toolchain} "${HOSTRPC_PRIVATE_DIR}/device-rt-nvptx.bc")
add_custom_target(hostrpc_mutants ALL DEPENDS probe)

add_custom_command(OUTPUT probe.o
  COMMAND "${HOSTRPC_BIN_DIR}/hostrpc-c++" --offload-arch=cpu -std=c++20 -O2 ${HOSTRPC_WARNINGS}
          -c "${CMAKE_CURRENT_SOURCE_DIR}/probe.cu" -o probe.o
  DEPENDS probe.cu ${toolchain}
  VERBATIM)
add_custom_command(OUTPUT probe
  COMMAND "${HOSTRPC_BIN_DIR}/hostrpc-c++" --hostrpc-hostile probe.o -o probe
  DEPENDS probe.o
  VERBATIM)

# Writes `name`/`file`, and adds the test that the probe's `scenario` catches the change.
function(mutate name scenario file old new)
  add_custom_command(OUTPUT "${here}/${name}/${file}"
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}/${file}"
            "-DOUTPUT=${here}/${name}/${file}" "-DOLD=${old}" "-DNEW=${new}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/mutate.cmake"
    DEPENDS "${PROJECT_SOURCE_DIR}/${file}" mutate.cmake
    VERBATIM)
  target_sources(hostrpc_mutants PRIVATE "${here}/${name}/probe")
  add_test(NAME mutant.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${here}" ${name}
                                       ${scenario})
  set_tests_properties(mutant.${name} PROPERTIES PROCESSORS 2)
endfunction()

# A driver takes the device runtime from beside itself, so the mutant gets a toolchain of links.
function(add_device_mutant name scenario header old new)
  mutate(${name} ${scenario} ${header} "${old}" "${new}")
  set(bitcode "${here}/${name}.bc")
  hostrpc_compile_for_device(../../device-rt/call.cpp "${bitcode}" "-I${here}/${name}"
                             "-I${here}/${name}/include")
  add_custom_command(OUTPUT "${bitcode}" APPEND DEPENDS "${here}/${name}/${header}")
  add_custom_command(OUTPUT "${here}/${name}/probe"
    COMMAND rm -rf ${name}/bin ${name}/lib
    COMMAND cp -al "${HOSTRPC_BIN_DIR}" "${HOSTRPC_LIB_DIR}" ${name}
    COMMAND ln -f "${bitcode}" ${name}/lib/hostrpc/device-rt-nvptx.bc
    COMMAND ${name}/bin/hostrpc-c++ --hostrpc-hostile probe.o -o ${name}/probe
    DEPENDS probe.o "${bitcode}"
    VERBATIM)
endfunction()

# The whole library is built again, as a unity build may have inlined the original anywhere.
function(add_host_mutant name scenario source old new)
  mutate(${name} ${scenario} ${source} "${old}" "${new}")
  hostrpc_add_copy_of_core(mutant_${name} SHARED "${PROJECT_SOURCE_DIR}/${source}")
  target_sources(mutant_${name} PRIVATE "${here}/${name}/${source}")
  target_link_options(mutant_${name} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
  set_target_properties(mutant_${name} PROPERTIES
    OUTPUT_NAME hostrpc SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY "${here}/${name}/lib")
  add_custom_command(OUTPUT "${here}/${name}/probe"
    COMMAND cp probe ${name}/probe
    DEPENDS probe mutant_${name}
    VERBATIM)
endfunction()

add_device_mutant(no_release buffers include/hostrpc/device/buffer_call.h "release_to_host()" "(void)0")
add_device_mutant(no_acquire buffers include/hostrpc/device/buffer_call.h "acquire_from_host()" "(void)0")
add_test(NAME mutant.no_release_for_team
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${here}" no_release team)
set_tests_properties(mutant.no_release_for_team PROPERTIES PROCESSORS 2)
add_device_mutant(no_fence_in_place in_place include/hostrpc/device/buffer_call.h
                  "may_be_used_in_place(call_, index)" "false")
add_device_mutant(no_call_release pinned device-rt/builtins.h
                  "__atomic_thread_fence(__ATOMIC_RELEASE)" "(void)0")
add_device_mutant(no_call_acquire pinned device-rt/builtins.h
                  "__atomic_thread_fence(__ATOMIC_ACQUIRE)" "(void)0")
add_device_mutant(no_delivery fault include/hostrpc/device/posted_call.h
                  "__atomic_thread_fence(__ATOMIC_SEQ_CST)" "(void)0")
# A missing wait can show in any mode, so these pass only a scenario that needs none.
add_device_mutant(no_flag_wait flag:scalars include/hostrpc/device/posted_call.h
                  "await_posted(receipt)" "(void)0")
add_device_mutant(no_barrier_wait barrier:scalars include/hostrpc/device/posted_call.h
                  "while (!is_known_consumed(position))" "while (false)")
# With no check at all, any run would fail. The host writes the high half last.
add_device_mutant(half_reply_tag scalars include/hostrpc/device/output_cells.h
                  "return {words[0], words[1]}"
                  "return {words[1] >> 48 << 48 | words[0] << 16 >> 16, words[1]}")
add_device_mutant(no_output_tags small:scalars include/hostrpc/device/output_cells.h
                  "return is_fresh" "return is_fresh || wire::has_reply_tag(cells[0], tag)")
add_host_mutant(no_ring_tags scalars host-rt/service/ring.cpp "return wire::has_tag(differences, 0)"
                "return true || differences == 0")
