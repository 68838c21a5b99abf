// What the hooks ask of CUDA. A hook asks only the API that its own call belongs to, so a program
// that uses the runtime alone does not need libcuda. None of this changes the last error.
#pragma once

#include "host-rt/hooks/vendor_api.h"

#pragma GCC visibility push(hidden)
namespace hostrpc::hooks {

int current_device();

struct CudaTable {
  static void record(Allocated what, const void *base, size_t size, Place place) {
    __hostrpc_allocated_as(what, base, size, place.device, place.context);
  }
  static void record_in_stream(const void *base, size_t size) {
    __hostrpc_allocated_in_stream(base, size);
  }
};

struct RuntimeApi : CudaTable {
  static Place current_place() { return {current_device(), nullptr}; }
  // Returns false while the stream is being captured into a graph, or if it is unusable.
  static bool runs_work(void *stream);
  static bool enqueue(void *stream, void (*function)(void *), void *argument);
};

struct DriverApi : CudaTable {
  static Place current_place();
  static bool runs_work(void *stream);
  static bool enqueue(void *stream, void (*function)(void *), void *argument);
  static bool has_primary_context(int device);
};

}  // namespace hostrpc::hooks
#pragma GCC visibility pop
