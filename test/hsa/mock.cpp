#include "test/hsa/mock.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

HsaMock hsa_mock;

namespace {

// An agent's handle is its type. A pool's is twice that, plus one if it is fine-grained.
bool is_fine_grained(hsa_amd_memory_pool_t pool) { return pool.handle % 2 != 0; }

template <typename Value>
hsa_status_t give(void *to, Value value) {
  *static_cast<Value *>(to) = value;
  return HSA_STATUS_SUCCESS;
}

}  // namespace

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data) {
  const hsa_status_t status = callback({HSA_DEVICE_TYPE_GPU}, data);
  return status != HSA_STATUS_SUCCESS ? status : callback({HSA_DEVICE_TYPE_CPU}, data);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
  if (attribute != HSA_AGENT_INFO_DEVICE) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return give(value, static_cast<hsa_device_type_t>(agent.handle));
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data) {
  const hsa_status_t status = callback({2 * agent.handle}, data);
  const bool has_more = agent.handle == HSA_DEVICE_TYPE_GPU || hsa_mock.cpu_has_fine_grained_pool;
  return status == HSA_STATUS_SUCCESS && has_more ? callback({2 * agent.handle + 1}, data) : status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value) {
  if (attribute == HSA_AMD_MEMORY_POOL_INFO_SEGMENT) return give(value, HSA_AMD_SEGMENT_GLOBAL);
  if (attribute != HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  return give<uint32_t>(value, is_fine_grained(pool)
                                   ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED
                                   : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host_ptr, size_t size, hsa_agent_t *agents,
                                         int num_agent, hsa_amd_memory_pool_t pool, uint32_t flags,
                                         void **agent_ptr) {
  if (pool.handle / 2 != HSA_DEVICE_TYPE_CPU) return HSA_STATUS_ERROR_INVALID_AGENT;
  if (agents != nullptr || num_agent != 0 || flags != 0) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  hsa_mock.locked_bytes = size;
  hsa_mock.is_fine_grained = is_fine_grained(pool);
  *agent_ptr = static_cast<char *>(host_ptr) + HsaMock::kDistanceOnGpu;
  return HSA_STATUS_SUCCESS;
}
