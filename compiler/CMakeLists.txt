# A folder includes only itself and the folders above it here, beside include/, the top-level common/
# and, from link/cpu, cpu-device/common.
#
#   common            what the stages agree on: the object's records, the installation's paths
#   driver/nvcc       hostrpc-nvcc, which runs hostrpc-c++ and the host compiler
#   driver            hostrpc-c++ and hostrpc-cc
#   summary/ranges    the bytes that accesses cover, as formulas of a function's arguments
#   summary           what host functions do, from the code that their objects carry
#   pass/ir           targets, analyses and utilities for device IR
#   pass/plan         what each host call needs
#   pass/prepare      the rewrites before planning
#   pass/emit         wrappers and tables
#   pass              the host-rpc pass, and its plugin for opt
#   frontend/ast      reading clang's AST
#   frontend/checks   what cannot be carried
#   frontend/record   the records in an object
#   frontend/statements  the parts of device code that become generated host functions
#   frontend/cuda     the front end for CUDA and HIP
#   frontend/nvcc     what nvcc accepts and computes, where clang differs
#   frontend/openmp   the front end for OpenMP offloading
#   frontend/program  the front end for --main-on-device
#   frontend          the clang plugin
#   link/inputs       options, input files and external tools
#   link/codegen      LLVM's optimiser and back ends
#   link/image        the device link and the host link, for any platform
#   link/cpu          from NVPTX IR to an image for the CPU device
#   link/cuda         the platform for NVIDIA GPUs and the CPU device
#   link/hip          the platform for AMD GPUs
#   link/openmp       the platform for libomptarget
#   link/program      from a whole C program to one kernel
#   link              the link step's main, which chooses among those

add_compile_definitions(
  HOSTRPC_VERSION="${PROJECT_VERSION}"
  HOSTRPC_LLVM_BIN_DIR="${LLVM_TOOLS_BINARY_DIR}"
  HOSTRPC_LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}"
  HOSTRPC_WITH_CUDA=$<BOOL:${HOSTRPC_WITH_CUDA}>
  HOSTRPC_CUDA_PATH="${HOSTRPC_CUDA_PATH}")
link_libraries(hostrpc_llvm)

add_library(hostrpc_installation STATIC common/installation.cpp)
target_compile_definitions(hostrpc_installation PRIVATE HOSTRPC_ROCM_PATH="${HOSTRPC_ROCM_PATH}")

add_library(hostrpc_driver STATIC
  driver/clang_run.cpp driver/command_line.cpp driver/hip.cpp driver/openmp.cpp driver/side_files.cpp driver/whole_program.cpp)
target_compile_definitions(hostrpc_driver PRIVATE HOSTRPC_WITH_HIP=$<BOOL:${HOSTRPC_WITH_HIP}>
                                                  HOSTRPC_WITH_OPENMP=$<BOOL:${HOSTRPC_WITH_OPENMP}>)
# clang's option table. The small static library starts faster than all of clang does.
find_library(HOSTRPC_CLANG_OPTIONS NAMES clangOptions clang-cpp PATHS "${LLVM_LIBRARY_DIR}"
             NO_DEFAULT_PATH REQUIRED)
target_link_libraries(hostrpc_driver PRIVATE "${HOSTRPC_CLANG_OPTIONS}" hostrpc_llvm)
set(cuda_major 0)
if(HOSTRPC_WITH_CUDA)
  file(STRINGS "${HOSTRPC_CUDA_PATH}/include/cuda.h" cuda_major REGEX "^#define CUDA_VERSION ")
  string(REGEX REPLACE ".* ([0-9]+)[0-9][0-9][0-9]$" [[\1]] cuda_major "${cuda_major}")
endif()
function(add_driver name clang)
  add_executable(${name} driver/main.cpp)
  target_compile_definitions(${name} PRIVATE HOSTRPC_DRIVER_NAME="${name}"
                                             HOSTRPC_CLANG_NAME="${clang}"
                                             HOSTRPC_CUDA_MAJOR=${cuda_major})
  target_link_libraries(${name} PRIVATE hostrpc_contracts hostrpc_driver hostrpc_installation)
  hostrpc_ship(${name} bin)
endfunction()
add_driver(hostrpc-c++ clang++)
add_driver(hostrpc-cc clang)

if(HOSTRPC_WITH_CUDA)
  add_executable(hostrpc-nvcc
    driver/nvcc/architectures.cpp driver/nvcc/command_line.cpp driver/nvcc/compile.cpp
    driver/nvcc/dependencies.cpp driver/nvcc/dialect.cpp driver/nvcc/host_compiler.cpp
    driver/nvcc/link.cpp driver/nvcc/main.cpp driver/nvcc/steps.cpp driver/nvcc/toolkit.cpp)
  target_link_libraries(hostrpc-nvcc PRIVATE hostrpc_installation "${HOSTRPC_CLANG_OPTIONS}")
  hostrpc_ship(hostrpc-nvcc bin)

  # The hooks that the link step puts into self-contained objects.
  set(hooks "")
  foreach(source cuda/every_hook cuda/driver_api cuda/imports cuda/managed_variables
                 cuda/runtime_api cuda/runtime_hooks cuda/unload exit)
    string(REPLACE / - name "hooks-${source}.bc")
    list(APPEND hooks "${CMAKE_CURRENT_BINARY_DIR}/${name}")
    hostrpc_compile_to_bitcode("${PROJECT_SOURCE_DIR}/host-rt/hooks/${source}.cpp"
                               "${CMAKE_CURRENT_BINARY_DIR}/${name}"
                               -fhosted -fno-convergent-functions -fPIC -fvisibility-inlines-hidden)
  endforeach()
  set(bitcode "${HOSTRPC_PRIVATE_DIR}/cuda-hooks.bc")
  add_custom_command(OUTPUT "${bitcode}" COMMAND "${HOSTRPC_LLVM_LINK}" ${hooks} -o "${bitcode}"
                     DEPENDS ${hooks} VERBATIM)
  hostrpc_ship_bitcode(hostrpc_cuda_hooks_bitcode "${bitcode}")
endif()

add_library(hostrpc_summary STATIC
  summary/analysis.cpp summary/closure.cpp summary/embedded_code.cpp summary/host_symbols.cpp
  summary/host_use.cpp
  summary/known_calls.cpp summary/library_calls.cpp summary/marks.cpp summary/memory_model.cpp
  summary/parameters.cpp summary/reused_results.cpp summary/shadow_checks.cpp
  summary/marked_copy.cpp summary/pieces.cpp summary/pointer_uses.cpp summary/printing.cpp
  summary/ranges/bounds.cpp summary/ranges/expression.cpp summary/ranges/piece_set.cpp
  summary/ranges/sure_writes.cpp summary/ranges/trip_counts.cpp
  summary/summaries.cpp)
target_link_libraries(hostrpc_summary PUBLIC hostrpc_contracts hostrpc_format ${CMAKE_DL_LIBS})
hostrpc_build_quickly(hostrpc_summary <llvm/IR/IntrinsicInst.h>)

add_library(hostrpc_pass STATIC
  common/signature_record.cpp
  pass/ir/alignment_claims.cpp pass/ir/amdgpu.cpp pass/ir/bitcode.cpp pass/ir/building.cpp
  pass/ir/call_graph.cpp pass/ir/diagnostics.cpp pass/ir/divergence.cpp pass/ir/formula.cpp
  pass/ir/hidden_parameter.cpp pass/ir/ordering_points.cpp pass/ir/pointer_flow.cpp
  pass/ir/result_reads.cpp pass/ir/target.cpp pass/ir/thread_state.cpp
  pass/ir/named_streams.cpp pass/ir/result_uses.cpp
  pass/ir/memory_effects.cpp pass/plan/call_order.cpp
  pass/plan/call_table.cpp pass/plan/callee.cpp pass/plan/device_argument.cpp
  pass/plan/errno_flow.cpp pass/plan/find_calls.cpp pass/plan/lending.cpp
  pass/plan/bytes_ahead.cpp pass/plan/plan_call.cpp pass/plan/pointer_fields.cpp
  pass/plan/plan_pointers.cpp pass/plan/site_contracts.cpp pass/plan/plan_result.cpp pass/plan/result_members.cpp
  pass/plan/pointer_usages.cpp pass/plan/posted_calls.cpp pass/plan/remarks.cpp
  pass/plan/needless_trips.cpp pass/plan/team_calls.cpp pass/plan/tokens.cpp
  pass/prepare/adapters.cpp pass/prepare/allocated_blocks.cpp pass/prepare/code_pointers.cpp
  pass/prepare/device_library.cpp pass/prepare/inline_helpers.cpp pass/prepare/library_variables.cpp
  pass/prepare/openmp_entries.cpp pass/prepare/stream_calls.cpp pass/prepare/whole_aggregates.cpp
  pass/prepare/host_accesses.cpp pass/prepare/host_variables.cpp pass/prepare/statement_checks.cpp
  pass/prepare/throw_sites.cpp
  pass/prepare/library_state.cpp pass/prepare/result_checks.cpp
  pass/prepare/member_checks.cpp pass/prepare/result_accesses.cpp pass/prepare/member_flow.cpp
  pass/emit/device_runtime.cpp pass/emit/device_variables.cpp pass/emit/device_wrappers.cpp
  pass/emit/host_module.cpp pass/emit/host_wrapper.cpp pass/emit/object_lists.cpp
  pass/emit/openmp_forks.cpp pass/emit/receipts.cpp pass/emit/thread_ends.cpp
  pass/host_rpc.cpp)
target_link_libraries(hostrpc_pass PUBLIC hostrpc_contracts hostrpc_format hostrpc_summary)
hostrpc_build_quickly(hostrpc_pass <llvm/IR/IRBuilder.h>)

add_library(hostrpc-pass MODULE pass/opt_plugin.cpp)
target_link_libraries(hostrpc-pass PRIVATE hostrpc_pass)
hostrpc_ship(hostrpc-pass lib/hostrpc)

# clang's own symbols come from the process that loads the plugin.
add_library(hostrpc-frontend MODULE
  frontend/ast/body_scan.cpp frontend/ast/device_abi.cpp frontend/ast/device_walk.cpp
  frontend/ast/host_abi.cpp frontend/ast/host_symbol.cpp frontend/ast/relaxation.cpp
  frontend/ast/library_builtins.cpp frontend/ast/signature.cpp frontend/ast/structs.cpp frontend/ast/views.cpp frontend/ast/type_checks.cpp
  frontend/checks/checks.cpp frontend/checks/overloads.cpp frontend/checks/shadow_use.cpp
  frontend/checks/managed_checks.cpp frontend/checks/unevaluated.cpp
  frontend/record/callees.cpp frontend/record/device_imports.cpp frontend/record/ir_records.cpp
  frontend/record/program_object.cpp frontend/record/unit.cpp frontend/record/count_functions.cpp
  frontend/record/member_contracts.cpp frontend/record/user_contracts.cpp
  frontend/record/managed_variables.cpp frontend/record/registration.cpp
  frontend/ast/library_types.cpp frontend/ast/openmp_sides.cpp
  frontend/statements/builder.cpp frontend/statements/classify_calls.cpp
  frontend/statements/classify_nodes.cpp frontend/statements/describe.cpp
  frontend/statements/device_half.cpp
  frontend/statements/effects.cpp frontend/statements/expression_tree.cpp
  frontend/statements/function_plan.cpp frontend/statements/host_half.cpp
  frontend/statements/operands.cpp frontend/statements/outliner.cpp
  frontend/statements/partition.cpp frontend/statements/refusals.cpp frontend/statements/scope.cpp frontend/statements/sharing.cpp
  frontend/statements/sides.cpp frontend/statements/fingerprint.cpp
  frontend/cuda/consumer.cpp
  frontend/nvcc/action.cpp frontend/nvcc/cast_alignment.cpp frontend/nvcc/device_pass_text.cpp
  frontend/nvcc/declarations.cpp frontend/nvcc/execution_spaces.cpp
  frontend/nvcc/kernel_limits.cpp frontend/nvcc/lambda_traits.cpp frontend/nvcc/numerics.cpp
  frontend/nvcc/preprocessor.cpp frontend/nvcc/respelling.cpp
  frontend/openmp/consumer.cpp frontend/openmp/host_symbols.cpp frontend/openmp/region_uses.cpp
  frontend/program/consumer.cpp frontend/program/directives.cpp
  frontend/plugin.cpp)
# These files use the names of LLVM, and the others those of clang.
set_source_files_properties(
  frontend/record/device_imports.cpp frontend/record/ir_records.cpp
  frontend/record/program_object.cpp frontend/record/unit.cpp
  frontend/record/managed_variables.cpp frontend/record/registration.cpp
  frontend/nvcc/kernel_limits.cpp frontend/nvcc/numerics.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(hostrpc-frontend PRIVATE hostrpc_pass)
hostrpc_build_quickly(hostrpc-frontend <clang/Sema/Sema.h>)
# GCC 12 reports a null pointer inside clang's headers that cannot occur.
target_compile_options(hostrpc-frontend PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-nonnull>)
hostrpc_ship(hostrpc-frontend lib/hostrpc)

# The link step as far as an image for the CPU device, which has a unit test.
add_library(hostrpc_cpu_retarget STATIC
  link/inputs/host_inputs.cpp link/inputs/options.cpp link/inputs/read_inputs.cpp
  link/inputs/select_units.cpp link/inputs/tools.cpp
  link/codegen/back_end_settings.cpp link/codegen/call_path.cpp link/codegen/code_generation.cpp
  link/codegen/finished_code.cpp link/codegen/low_bits.cpp link/codegen/parking.cpp
  link/codegen/register_limit.cpp link/codegen/undefined_values.cpp link/codegen/vector_copies.cpp
  link/cpu/alignment_checks.cpp link/cpu/bus_counting.cpp link/cpu/hostile_accesses.cpp
  link/cpu/hostile_ordering.cpp link/cpu/image_builder.cpp link/cpu/inline_ptx.cpp
  link/cpu/intrinsics.cpp link/cpu/kernels.cpp link/cpu/math.cpp link/cpu/memory_spaces.cpp
  link/cpu/native_code.cpp link/cpu/ptx_comparison.cpp link/cpu/ptx_floating.cpp
  link/cpu/ptx_instruction.cpp link/cpu/ptx_integer.cpp link/cpu/ptx_memory.cpp
  link/cpu/ptx_ordering.cpp link/cpu/ptx_packed.cpp link/cpu/ptx_parser.cpp
  link/cpu/ptx_texture.cpp link/cpu/ptx_thread.cpp
  link/cpu/support_check.cpp)
target_link_libraries(hostrpc_cpu_retarget PUBLIC hostrpc_pass hostrpc_installation)
hostrpc_build_quickly(hostrpc_cpu_retarget <llvm/IR/IRBuilder.h>)

add_library(hostrpc_program OBJECT
  link/program/alignment.cpp link/program/alignment_guards.cpp link/program/arithmetic.cpp
  link/program/barriers.cpp link/program/call_route.cpp link/program/calls.cpp
  link/program/errno_variable.cpp link/program/exports.cpp link/program/function_pointers.cpp
  link/program/host_calls.cpp link/program/host_side.cpp link/program/host_variables.cpp
  link/program/kernel.cpp link/program/library.cpp link/program/lower.cpp
  link/program/mappings.cpp link/program/places.cpp
  link/program/plain_code.cpp link/program/recursion.cpp link/program/refusals.cpp
  link/program/sections.cpp link/program/source_names.cpp link/program/stack.cpp
  link/program/start.cpp link/program/variables.cpp
  link/program/control/jumps.cpp link/program/control/signals.cpp
  link/program/threads/aligned_loops.cpp
  link/program/threads/atomics.cpp link/program/threads/needs.cpp link/program/threads/openmp.cpp
  link/program/threads/primitives.cpp link/program/threads/schedules.cpp
  link/program/threads/sharing.cpp link/program/threads/thread_locals.cpp)
target_compile_definitions(hostrpc_program PRIVATE HOSTRPC_WITH_HIP=$<BOOL:${HOSTRPC_WITH_HIP}>)
hostrpc_build_quickly(hostrpc_program <llvm/IR/IRBuilder.h>)

add_executable(hostrpc_link
  link/image/device_link.cpp link/image/host_link.cpp link/image/managed_variables.cpp
  link/cuda/assembler.cpp link/cuda/imports.cpp link/cuda/lacking_calls.cpp link/cuda/platform.cpp
  link/cuda/self_contained.cpp
  link/hip/amdgpu_code.cpp link/hip/managed_registration.cpp link/hip/platform.cpp
  link/openmp/gpu_runtime.cpp link/openmp/platform.cpp
  link/images.cpp link/main.cpp)
target_link_libraries(hostrpc_link PRIVATE hostrpc_program hostrpc_cpu_retarget ${CMAKE_DL_LIBS})
hostrpc_build_quickly(hostrpc_link <llvm/IR/IRBuilder.h>)
# The name under which clang looks for the link step.
set_target_properties(hostrpc_link PROPERTIES OUTPUT_NAME clang-linker-wrapper)
hostrpc_ship(hostrpc_link lib/hostrpc)
