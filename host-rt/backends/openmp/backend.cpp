#include "host-rt/backends/openmp/backend.h"

#include <atomic>
#include <thread>

#include "host-rt/base/loader.h"

namespace hostrpc::openmp {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const Region *innermost_region = nullptr;
std::atomic<unsigned> running_regions = 0;

// A handle is never null.
void *handle_of(int device) { return reinterpret_cast<void *>(static_cast<uintptr_t>(device) + 1); }
int number_of(void *handle) { return static_cast<int>(reinterpret_cast<uintptr_t>(handle) - 1); }

}  // namespace

Region::Region(int device) : outer_(innermost_region), device_(device) {
  innermost_region = this;
  ++running_regions;
}

Region::~Region() {
  --running_regions;
  innermost_region = outer_;
}

std::optional<int> Region::current_device() {
  return innermost_region != nullptr ? std::optional(innermost_region->device_) : std::nullopt;
}

std::unique_ptr<Backend> OpenMpBackend::load(const std::string &library) {
  const auto loaded = SharedLibrary::open(library.c_str());
  if (!loaded) return nullptr;
  const auto find = [&](auto &slot, const char *name) {
    if (!loaded.find(slot, name)) fatal(library + " has no " + name);
  };
  Library calls{};
  find(calls.get_initial_device, "omp_get_initial_device");
  find(calls.get_uid_from_device, "omp_get_uid_from_device");
  find(calls.get_mapped_ptr, "omp_get_mapped_ptr");
  find(calls.target_alloc, "omp_target_alloc");
  find(calls.target_alloc_host, "llvm_omp_target_alloc_host");
  find(calls.target_memcpy, "omp_target_memcpy");
  return std::make_unique<OpenMpBackend>(calls);
}

void *OpenMpBackend::current_handle() const {
  const std::optional<int> device = Region::current_device();
  return device ? handle_of(*device) : nullptr;
}

std::optional<ContextName> OpenMpBackend::name_of(void *handle) const {
  if (handle == nullptr) return std::nullopt;
  return ContextName{handle, context_id(number_of(handle))};
}

std::unique_ptr<Device> OpenMpBackend::device_of(ContextName name) const {
  return make_device(library_, number_of(name.handle));
}

// A region belongs to a task of the thread that met it, and no other thread can wait for that.
void OpenMpBackend::synchronise(ContextName /*name*/) const {
  while (running_regions != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

uint64_t OpenMpBackend::variable_address(const void *shadow) const {
  const std::optional<int> device = Region::current_device();
  return device ? reinterpret_cast<uint64_t>(library_.get_mapped_ptr(shadow, *device)) : 0;
}

bool OpenMpBackend::reads_host_memory() const {
  const std::optional<int> device = Region::current_device();
  return device && plugin_of(library_, *device) == Plugin::kHost;
}

}  // namespace hostrpc::openmp
