#include "host-rt/backends/openmp/backend.h"

#include <atomic>
#include <thread>

namespace hostrpc::openmp {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const Region *innermost_region = nullptr;
std::atomic<unsigned> running_regions = 0;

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
  return loaded ? std::make_unique<OpenMpBackend>(Library{{loaded, library.c_str()}}) : nullptr;
}

void *OpenMpBackend::current_handle() const {
  const std::optional<int> device = Region::current_device();
  return device ? handle_of(*device) : nullptr;
}

std::optional<ContextName> OpenMpBackend::name_of(void *handle) const {
  if (handle == nullptr) return std::nullopt;
  return ContextName{handle, context_id(ordinal_of(handle))};
}

std::unique_ptr<Device> OpenMpBackend::device_of(ContextName name) const {
  return make_device(library_, ordinal_of(name.handle));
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
