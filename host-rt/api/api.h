// What the entry points share: the process's runtime, and the C API's way of returning errors.
#pragma once

#include <functional>

#include "host-rt/backends/cuda/backend.h"
#include "host-rt/runtime/runtime.h"

namespace hostrpc {

Runtime &runtime();

// `backend` is CUDA's, or null.
inline const cuda::Driver *driver_of(const Backend *backend) {
  return backend != nullptr ? &static_cast<const cuda::CudaBackend *>(backend)->driver() : nullptr;
}

// Runs the body of a C function. An exception becomes its status, and hostrpc_last_error().
hostrpc_status status_of(const char *function, const std::function<void()> &body) noexcept;
// Likewise for a body that calls the driver or waits for the service.
hostrpc_status status_outside_calls(const char *function,
                                    const std::function<void()> &body) noexcept;

template <typename T>
T *not_null(T *pointer) {
  if (pointer == nullptr) throw Error("an argument is null");
  return pointer;
}

}  // namespace hostrpc
