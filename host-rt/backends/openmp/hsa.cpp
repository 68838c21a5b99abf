// Pins memory for an AMD GPU through ROCm's HSA runtime, which libomptarget has loaded. Its own
// llvm_omp_target_lock_mem gives coarse-grained memory, which is not coherent while a kernel runs,
// and what llvm_omp_target_alloc_host gives goes at its teardown, under the service thread.
#include "host-rt/backends/openmp/device.h"
#include "host-rt/base/loader.h"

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

// The arguments must have the types of the function's parameters.
template <typename... Arguments>
int call_hsa(const char *name, Arguments... arguments) {
  int (*function)(Arguments...) = nullptr;
  if (!SharedLibrary::if_loaded(kHsaLibrary).find(function, name))
    fatal(std::string("cannot pin the ring: no ") + kHsaLibrary + " with " + name + " is loaded");
  return function(arguments...);
}

std::optional<uint32_t> hsa_info(const char *getter, uint64_t handle, int attribute) {
  uint32_t value = 0;
  const int status = call_hsa(getter, handle, attribute, static_cast<void *>(&value));
  return status == kHsaSuccess ? std::optional(value) : std::nullopt;
}

int take_if_fine_grained(uint64_t pool, void *found) {
  constexpr const char *kGetter = "hsa_amd_memory_pool_get_info";
  if (hsa_info(kGetter, pool, kPoolSegment) != kGlobalSegment ||
      (hsa_info(kGetter, pool, kPoolGlobalFlags).value_or(0) & kFineGrained) == 0)
    return kHsaSuccess;
  *static_cast<std::optional<uint64_t> *>(found) = pool;
  return kHsaStopIterating;
}

int search_if_cpu(uint64_t agent, void *found) {
  if (hsa_info("hsa_agent_get_info", agent, kAgentDeviceType) != kCpuAgent) return kHsaSuccess;
  return call_hsa("hsa_amd_agent_iterate_memory_pools", agent, take_if_fine_grained, found);
}

}  // namespace

// The pool gives the memory its coherence, and leaves it where it is.
uint64_t pin_fine_grained(void *memory, size_t size) {
  std::optional<uint64_t> pool;
  call_hsa("hsa_iterate_agents", search_if_cpu, static_cast<void *>(&pool));
  if (!pool) fatal("cannot pin the ring: HSA offers no fine-grained host memory");
  uint64_t *const all_agents = nullptr;
  void *address = nullptr;
  const int status =
      call_hsa("hsa_amd_memory_lock_to_pool", memory, size, all_agents, 0, *pool, 0U, &address);
  if (status != kHsaSuccess) fatal("cannot pin the ring: HSA's status " + std::to_string(status));
  return reinterpret_cast<uint64_t>(address);
}

}  // namespace hostrpc::openmp
