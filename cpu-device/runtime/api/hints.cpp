// Calls that can change only a program's speed. They check their arguments as a GPU would.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/allocators.h"

using namespace hostrpc::cpu;

namespace {

void require_pool(cudaMemPool_t pool) {
  require(address_of(pool) - address_of(default_pool(0)) < static_cast<uint64_t>(device_count()));
}

void require_migratable(Context &context, const void *start, size_t bytes) {
  require(bytes != 0);
  const bool is_pageable =
      view_of(context, address_of(start), bytes).kind == Memory::Kind::kPageable;
  require(is_pageable ? has_pageable_access() : context.memory().is_managed(address_of(start)));
}

#if CUDART_VERSION >= 13000
using Location = cudaMemLocation;

void require_location(const cudaMemLocation &location) {
  require(location.type != cudaMemLocationTypeInvalid);
  require_at_most(location.type, cudaMemLocationTypeHostNumaCurrent);
  if (location.type == cudaMemLocationTypeDevice) require_ordinal(location.id);
}
#else
using Location = int;

void require_location(int device) {
  if (device != cudaCpuDeviceId) require_ordinal(device);
}
#endif

}  // namespace

extern "C" {

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return context_call([&](Context &) { require_at_most(preference, cudaFuncCachePreferEqual); });
}

// This and the size of a bank are the documented answers of a device on which they are fixed.
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
  return context_call([&](Context &) { out(preference) = cudaFuncCachePreferNone; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig banks) {
  return context_call([&](Context &) { require_at_most(banks, cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *banks) {
  return context_call([&](Context &) { out(banks) = cudaSharedMemBankSizeFourByte; });
}

// With no profiler attached, these two do nothing on a GPU either.
cudaError_t cudaProfilerStart() {
  return context_call([](Context &) {});
}

cudaError_t cudaProfilerStop() { return cudaProfilerStart(); }

// The device has no cache that could keep a window of memory.
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue *value) {
  return call_on(stream, [&](Context &context) {
    context.streams().name_of(stream);
    require(value != nullptr);
    require(attribute == cudaStreamAttributeAccessPolicyWindow
                ? value->accessPolicyWindow.num_bytes == 0
                : attribute == cudaStreamAttributeSynchronizationPolicy ||
                      attribute == cudaStreamAttributePriority);
  });
}

cudaError_t cudaCtxResetPersistingL2Cache() {
  return context_call([](Context &) {});
}

// The pool keeps no memory that has been freed, which any threshold allows.
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value) {
  return context_call([&](Context &) {
    require_pool(pool);
    require(value != nullptr);
    if (attribute != cudaMemPoolAttrReleaseThreshold) lacks("this attribute of a memory pool");
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_to_keep*/) {
  return context_call([&](Context &) { require_pool(pool); });
}

// A prefetch is work in its stream, and so orders other streams as any work does.
#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *start, size_t bytes, Location location, unsigned flags,
                                 cudaStream_t stream) {
#else
cudaError_t cudaMemPrefetchAsync(const void *start, size_t bytes, Location location,
                                 cudaStream_t stream) {
  const unsigned flags = 0;
#endif
  return call_on(stream, [&](Context &context) {
    require(flags == 0);
    require_location(location);
    require_migratable(context, start, bytes);
    context.submit(stream, cudaGraphNodeTypeEmpty, [] {});
  });
}

cudaError_t cudaMemAdvise(const void *start, size_t bytes, cudaMemoryAdvise advice,
                          Location location) {
  return context_call([&](Context &context) {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy) {
      require_location(location);
    }
    require_migratable(context, start, bytes);
  });
}

// Attachment restricts only devices that lack cudaDevAttrConcurrentManagedAccess.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *start, size_t bytes,
                                     unsigned flags) {
  return call_on(stream, [&](Context &context) {
    const bool is_legacy = context.streams().name_of(stream).handle == cudaStreamLegacy;
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            (flags == cudaMemAttachSingle && !is_legacy));
    const uint64_t address = address_of(start);
    if (kManagedWindow.holds(context.memory().base(), address)) {
      const uint64_t whole = owner_of(context, address)->memory().managed().size_at(address);
      require(bytes == 0 || bytes == whole);
    } else {
      require_migratable(context, start,
                         bytes == 0 && context.memory().is_managed(address) ? 1 : bytes);
    }
    context.check_not_captured(stream);
    context.submit(stream, cudaGraphNodeTypeEmpty, [] {});
  });
}

}  // extern "C"
