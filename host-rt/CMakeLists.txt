# A folder includes only those above it, and include/ and common/. test/layering checks that.
#
#   base             errors, settings, threads, recycled memory, the loader, glibc's internals
#   reports          statistics and traces
#   memory           allocations, the pages that copies are lent in, and host-owned results
#   print            faster substitutes for printf and its like
#   call             one message's host calls: the fast path and the general one
#   formatting       the text of hostrpc::print
#   service          the ring, channels, and the threads that serve them
#   modules          calls by name, from modules that the pass has not linked
#   library          the host's half of the device's C library
#   shutdown         exit, also under a running kernel
#   runtime          images, contexts, and the interface of a back end
#   backends/cuda    the CUDA driver, and the CPU device
#   backends/hip     HIP's runtime
#   backends/openmp  libomptarget
#   api              the entry points, the process's Runtime, and the choice of back end
#   info             hostrpc-info
#   hooks            what the next three share. All four link into users' programs.
#   hooks/cuda
#   hooks/hip
#   hooks/openmp
#   program          the launcher of a whole program, which links into it too

# An object library, so that the unit tests can reach what the shared library hides.
add_library(hostrpc_core OBJECT
  base/address_space.cpp base/fatal.cpp base/flush.cpp base/kernel_output.cpp base/last_calls.cpp
  base/last_words.cpp base/loader.cpp base/locality.cpp base/messages.cpp base/process_state.cpp
  base/recycling.cpp base/settings.cpp base/system_call_watch.cpp
  reports/observer.cpp reports/statistics.cpp reports/trace.cpp reports/trace_file.cpp
  memory/allocation_table.cpp memory/call_watch.cpp memory/closed_pages.cpp
  memory/guarded_pages.cpp memory/host_results.cpp memory/result_copy.cpp
  memory/result_graph.cpp memory/result_types.cpp
  copy/argument_list.cpp copy/arrived_bytes.cpp copy/bounce_buffer.cpp copy/fetched_buffer.cpp
  copy/faults.cpp copy/output_buffer.cpp copy/unfollowed_pointers.cpp copy/write_log.cpp
  print/conversions.cpp print/decimal.cpp print/joined_lines.cpp print/parsed_format.cpp
  print/printer.cpp print/substitutes.cpp
  call/bound_image.cpp call/conversation.cpp call/copies.cpp call/fast_path.cpp
  call/formula.cpp call/invoke.cpp call/lane_call.cpp call/lane_result.cpp
  call/pointer_argument.cpp call/requests.cpp
  call/copies_changes.cpp call/pointer_bytes.cpp
  call/spans.cpp call/structure.cpp call/structure_members.cpp call/target.cpp call/translation.cpp
  formatting/fields.cpp formatting/print_call.cpp
  service/channel.cpp service/driver_frames.cpp service/idle_policy.cpp service/ring.cpp
  service/ring_audit.cpp service/service.cpp service/service_thread.cpp service/thread_pool.cpp
  service/waiting_calls.cpp service/watchdog.cpp service/held_answers.cpp
  service/kernel_watch.cpp
  modules/declaration.cpp modules/declaration_parser.cpp modules/foreign_call.cpp
  modules/host_symbols.cpp modules/named_functions.cpp modules/open_image.cpp modules/site_plan.cpp
  modules/site_description.cpp modules/standard_functions.cpp modules/glibc_declarations.cpp
  modules/print_site.cpp
  library/blocks.cpp library/command_line.cpp library/device_stream.cpp library/fixed_stream.cpp
  library/growing_stream.cpp library/host_memory.cpp library/mirror.cpp library/results.cpp library/streams.cpp
  shutdown/exit.cpp shutdown/finalizers.cpp shutdown/leaving.cpp
  runtime/context.cpp runtime/device_tables.cpp runtime/images.cpp runtime/page_table.cpp
  runtime/ready_contexts.cpp runtime/runtime.cpp
  backends/cuda/backend.cpp backends/cuda/driver.cpp backends/cuda/memory_kinds.cpp
  backends/hip/backend.cpp
  backends/openmp/backend.cpp backends/openmp/device.cpp backends/openmp/hsa.cpp
  api/allocation_entry_points.cpp api/attach.cpp api/c_api.cpp api/entry_points.cpp
  api/openmp_entry_points.cpp api/print_entry_points.cpp)
set_target_properties(hostrpc_core PROPERTIES CXX_VISIBILITY_PRESET hidden
                                              VISIBILITY_INLINES_HIDDEN ON)
# The calls into the C library are a good part of what a launch costs.
target_compile_options(hostrpc_core PRIVATE -fno-plt)
target_link_libraries(hostrpc_core PUBLIC
  hostrpc_contracts hostrpc_ffi hostrpc_format Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hostrpc_core PRIVATE hostrpc_fmt)

add_library(hostrpc SHARED)
target_link_libraries(hostrpc PRIVATE hostrpc_core)
# The service thread and the fault handler may outlive the last library that uses them.
target_link_options(hostrpc PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(hostrpc PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
hostrpc_ship(hostrpc lib)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/hostrpc" DESTINATION include)

add_subdirectory(hooks)
