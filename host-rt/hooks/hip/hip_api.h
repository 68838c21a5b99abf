// What the hooks ask of HIP. Before HIP 7 any call replaces the thread's last error, so none of
// this may follow a call of the program's that has failed.
#pragma once

#include "host-rt/api/hip_entry_points.h"
#include "host-rt/hooks/vendor_api.h"

#pragma GCC visibility push(hidden)
namespace hostrpc::hooks {

struct HipApi {
  static int device();
  static Place current_place() { return {hip::kFirstDeviceInTable + device(), nullptr}; }
  // Returns false while the stream is being captured into a graph, or if it is unusable.
  static bool runs_work(void *stream);
  static bool enqueue(void *stream, void (*function)(void *), void *argument);

  static void record(Allocated what, const void *base, size_t size, Place place) {
    __hostrpc_hip_allocated(what, base, size, place.device - hip::kFirstDeviceInTable);
  }
  static void record_in_stream(const void *base, size_t size) {
    __hostrpc_hip_allocated_in_stream(base, size);
  }

  // A kernel runs on its stream's device, which need not be the current one.
  static void prepare_launch_in(void *stream);
  // Whether hipHostMalloc with these flags gives memory that is coherent while a kernel runs.
  static bool is_coherent(unsigned flags = 0);
};

}  // namespace hostrpc::hooks
#pragma GCC visibility pop
