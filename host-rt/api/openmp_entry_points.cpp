#include "host-rt/api/openmp_entry_points.h"

#include "host-rt/backends/openmp/allocations.h"
#include "host-rt/backends/openmp/backend.h"
#include "host-rt/runtime/runtime.h"

namespace {

// The hooks are called only once it has been loaded.
const hostrpc::openmp::OpenMpBackend &openmp_backend() {
  return static_cast<const hostrpc::openmp::OpenMpBackend &>(
      *hostrpc::Runtime::instance().backend(hostrpc::Api::kOpenMp));
}

uint64_t mapped_address(const void *shadow) { return openmp_backend().variable_address(shadow); }
bool shares_host_memory() { return openmp_backend().reads_host_memory(); }

}  // namespace

const hostrpc::RuntimeHooks __hostrpc_openmp_hooks{mapped_address, shares_host_memory};

int __hostrpc_openmp_run(int device, int (*run)(void *region), void *region) {
  __hostrpc_before_wait("an OpenMP target region");
  const hostrpc::openmp::Region running(device);
  hostrpc::Runtime::instance().before_launch(hostrpc::Api::kOpenMp);
  return run(region);
}

void *__hostrpc_openmp_tool() { return hostrpc::openmp::allocation_tool(); }
