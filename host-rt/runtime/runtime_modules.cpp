// The runtime's part in the C API.
#include "host-rt/base/flush.h"
#include "host-rt/runtime/runtime.h"

namespace hostrpc {

const Backend *Runtime::backend_for_modules(const char *driver_library) {
  images_.expect_modules(driver_library);
  return backend(Api::kCuda);
}

bool Runtime::drain() {
  if (serving_process_ == 0) return true;
  after_failure();
  const bool is_complete = service_->drain(service_->channels());
  flush_stream(stdout);
  return is_complete;
}

}  // namespace hostrpc
