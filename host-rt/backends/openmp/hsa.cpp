#include "host-rt/backends/openmp/hsa.h"

#include <dlfcn.h>

#include <optional>
#include <string>

#include "host-rt/base/fatal.h"

namespace hostrpc::openmp {
namespace {

// From hsa.h and hsa_ext_amd.h. An agent and a pool are each a 64-bit handle.
constexpr const char *kHsaLibrary = "libhsa-runtime64.so.1";
constexpr int kHsaSuccess = 0;
constexpr int kHsaStopIterating = 1;
constexpr int kAgentDeviceType = 17;
constexpr uint32_t kCpuAgent = 0;
constexpr int kPoolSegment = 0;
constexpr uint32_t kGlobalSegment = 0;
constexpr int kPoolGlobalFlags = 1;
constexpr uint32_t kFineGrained = 2;

using Visit = int (*)(uint64_t handle, void *data);
using GetInfo = int (*)(uint64_t handle, int attribute, void *value);

class Hsa {
 public:
  Hsa() : library_(dlopen(kHsaLibrary, RTLD_NOW | RTLD_NOLOAD)) {}

  template <typename Function>
  Function find(const char *name) const {
    void *function = library_ != nullptr ? dlsym(library_, name) : nullptr;
    if (function == nullptr)
      fatal(std::string("cannot pin the ring: no ") + kHsaLibrary + " with " + name + " is loaded");
    return reinterpret_cast<Function>(function);
  }

  std::optional<uint32_t> info(const char *getter, uint64_t handle, int attribute) const {
    uint32_t value = 0;
    const int status = find<GetInfo>(getter)(handle, attribute, &value);
    return status == kHsaSuccess ? std::optional(value) : std::nullopt;
  }

 private:
  void *library_;
};

struct PoolSearch {
  const Hsa &hsa;
  std::optional<uint64_t> found = std::nullopt;
};

int take_if_fine_grained(uint64_t pool, void *data) {
  auto &[hsa, found] = *static_cast<PoolSearch *>(data);
  constexpr const char *kGetter = "hsa_amd_memory_pool_get_info";
  if (hsa.info(kGetter, pool, kPoolSegment) != kGlobalSegment ||
      (hsa.info(kGetter, pool, kPoolGlobalFlags).value_or(0) & kFineGrained) == 0)
    return kHsaSuccess;
  found = pool;
  return kHsaStopIterating;
}

int search_if_cpu(uint64_t agent, void *data) {
  const Hsa &hsa = static_cast<PoolSearch *>(data)->hsa;
  if (hsa.info("hsa_agent_get_info", agent, kAgentDeviceType) != kCpuAgent) return kHsaSuccess;
  return hsa.find<int (*)(uint64_t, Visit, void *)>("hsa_amd_agent_iterate_memory_pools")(
      agent, take_if_fine_grained, data);
}

}  // namespace

// The pool gives the memory its coherence, and leaves it where it is.
uint64_t pin_fine_grained(void *memory, size_t size) {
  const Hsa hsa;
  PoolSearch search{hsa};
  hsa.find<int (*)(Visit, void *)>("hsa_iterate_agents")(search_if_cpu, &search);
  if (!search.found) fatal("cannot pin the ring: HSA offers no fine-grained host memory");
  using Lock = int (*)(void *, size_t, uint64_t *agents, int, uint64_t pool, uint32_t, void **);
  void *address = nullptr;
  const int status = hsa.find<Lock>("hsa_amd_memory_lock_to_pool")(memory, size, nullptr, 0,
                                                                   *search.found, 0, &address);
  if (status != kHsaSuccess) fatal("cannot pin the ring: HSA's status " + std::to_string(status));
  return reinterpret_cast<uint64_t>(address);
}

}  // namespace hostrpc::openmp
