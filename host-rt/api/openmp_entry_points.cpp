// libomptarget allocates for map clauses by itself and tells only a tool (OMPT) of that, so the
// table of allocations is kept from a tool's callbacks.
#include "host-rt/api/openmp_entry_points.h"

#include "host-rt/api/api.h"
#include "host-rt/backends/openmp/backend.h"
#include "host-rt/base/kernel_output.h"

namespace hostrpc::openmp {
namespace {

// From OpenMP 5.1's omp-tools.h, which only clang's own include folder has.
constexpr int kScopeBegin = 1;
constexpr int kScopeEnd = 2;
constexpr int kDataAlloc = 1;
constexpr int kDataDelete = 4;
constexpr int kDataOperationEvent = 34;
constexpr int kSubmitEvent = 35;

using Callback = void (*)();
using Lookup = Callback (*)(const char *name);

struct Tool {
  int (*initialize)(Lookup lookup, int initial_device, void *data);
  void (*finalize)(void *data);
  uint64_t data;
};

// Resetting a CUDA or HIP device must leave these allocations alone.
constexpr int kNoResettableDevice = -1;

void on_data_operation(int scope, void * /*task*/, void * /*region*/, void * /*id*/, int operation,
                       void *source, int /*source_device*/, void *target, int device, size_t size,
                       const void * /*code*/) {
  if (operation == kDataDelete && scope == kScopeBegin)
    AllocationTable::instance().remove(reinterpret_cast<uint64_t>(source));
  if (operation != kDataAlloc || scope != kScopeEnd || target == nullptr || size == 0) return;
  const auto base = reinterpret_cast<uint64_t>(target);
  // The device is told of whole pages, and those of the host's plugin hold the host's objects too.
  const Readers readers = host_can_read(base) ? Readers() : Readers{context_id(device)};
  AllocationTable::instance().add({base, base + size}, kNoResettableDevice, nullptr,
                                  MemoryKind::kDeviceOnly, readers);
}

// By now the region's own map clauses have been carried out.
void on_submit(int scope, void * /*region*/, void * /*id*/, unsigned /*teams*/) {
  if (scope == kScopeBegin && Region::current_device())
    runtime().prepare_launch(Api::kOpenMp, std::nullopt);
}

int register_callbacks(Lookup lookup, int /*initial_device*/, void * /*data*/) {
  const auto set = reinterpret_cast<int (*)(int, Callback)>(lookup("ompt_set_callback"));
  set(kDataOperationEvent, reinterpret_cast<Callback>(on_data_operation));
  set(kSubmitEvent, reinterpret_cast<Callback>(on_submit));
  return 1;
}

// The runtime calls an image's hooks only once the back end is loaded.
const OpenMpBackend &loaded_backend() {
  return static_cast<const OpenMpBackend &>(*runtime().backend(Api::kOpenMp));
}

uint64_t mapped_address(const void *shadow) { return loaded_backend().variable_address(shadow); }
bool shares_host_memory() { return loaded_backend().reads_host_memory(); }

}  // namespace
}  // namespace hostrpc::openmp

using namespace hostrpc;

const RuntimeHooks __hostrpc_openmp_hooks{openmp::mapped_address, openmp::shares_host_memory};

int __hostrpc_openmp_run(int device, bool is_deferred, int (*run)(void *region), void *region) {
  __hostrpc_before_wait("an OpenMP target region");
  const openmp::Region running(device);
  // A region has no stream. Nothing shows the end of a deferred one, as of a launch that is not
  // seen.
  runtime().before_launch(Api::kOpenMp, is_deferred ? LaunchStream() : LaunchStream(nullptr));
  if (is_deferred) runtime().expect_unseen_ends(Api::kOpenMp);
  const int status = run(region);
  runtime().after_launch(/*has_finished=*/true);
  flush_kernel_output();
  return status;
}

void *__hostrpc_openmp_tool() {
  static openmp::Tool tool{openmp::register_callbacks, [](void * /*data*/) {}, 0};
  return &tool;
}
