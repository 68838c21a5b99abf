// The runtime API's calls that allocate, register and describe memory.
#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/allocators.h"

using namespace hostrpc::cpu;

extern "C" {

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
  return context_call(unsafe_in_capture([&](Context &context) {
    out(pointer) = pointer_to(allocate(context.memory().device(), bytes));
  }));
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
  return plain_call([&] {
    require_ordinal(device);
    out(pool) = default_pool(device);
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
  return cudaDeviceGetDefaultMemPool(pool, device);
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    out(pointer) = pointer_to(allocate_in_stream(context, bytes, pool, stream));
  });
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocFromPoolAsync(pointer, bytes,
                                 default_pool(device_of(stream).value_or(current_device)), stream);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  return context_call(unsafe_in_capture([&](Context &context) {
    out(pointer) = pointer_to(allocate_rows(context, out(pitch), width, height));
  }));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *box, cudaExtent extent) {
  return context_call(unsafe_in_capture([&](Context &context) {
    size_t rows = 0;
    require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    out(box) = {.ptr = nullptr, .pitch = 0, .xsize = extent.width, .ysize = extent.height};
    box->ptr = pointer_to(allocate_rows(context, box->pitch, extent.width, rows));
  }));
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
  return context_call(unsafe_in_capture([&](Context &context) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    out(pointer) = pointer_to(allocate(context.memory().managed(), bytes));
  }));
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  return context_call(unsafe_in_capture([&](Context &context) {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    out(pointer) = pointer_to(allocate(context.memory().pinned(), bytes));
  }));
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
  return cudaHostAlloc(pointer, bytes, cudaHostAllocDefault);
}

cudaError_t cudaFree(void *pointer) {
  return context_call(
      unsafe_in_capture([&](Context &context) { free_when_idle(context, address_of(pointer)); }));
}

cudaError_t cudaFreeHost(void *pointer) {
  return context_call(
      unsafe_in_capture([&](Context &context) { free_host_memory(context, address_of(pointer)); }));
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
  return call_on(stream,
                 [&](Context &context) { free_in_stream(context, address_of(pointer), stream); });
}

cudaError_t cudaHostRegister(void *start, size_t bytes, unsigned flags) {
  return context_call(
      unsafe_in_capture([&](Context &context) { register_host(context, start, bytes, flags); }));
}

cudaError_t cudaHostUnregister(void *start) {
  return context_call(
      unsafe_in_capture([&](Context &context) { unregister_host(context, start); }));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  return context_call([&](Context &context) {
    out(attributes) = {};
    const uint64_t address = address_of(pointer);
    Memory &memory = context.memory();
    Memory::Kind kind = Memory::Kind::kPageable;
    result_of([&] { kind = view_of(context, address, 1).kind; });  // Fails for what has been freed.
    attributes->device =
        kind == Memory::Kind::kPageable ? cudaInvalidDeviceId : memory.owner_of(address);
    if (kind == Memory::Kind::kDevice) {
      attributes->type = cudaMemoryTypeDevice;
      if (attributes->device == context.device()) attributes->devicePointer = pointer_to(address);
      return;
    }
    attributes->hostPointer = pointer_to(address);
    if (kind == Memory::Kind::kPageable) {
      if (has_pageable_access()) attributes->devicePointer = pointer_to(address);
      return;
    }
    attributes->type = memory.is_managed(address) ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
    attributes->devicePointer =
        pointer_to(memory.is_registered(address) ? memory.registered_address_of(address) : address);
  });
}

cudaError_t cudaHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags) {
  return context_call([&](Context &context) {
    require(flags == 0);
    out(device_pointer) = pointer_to(device_address_of(context, host_pointer));
  });
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  return context_call([&](Context &context) {
    out(free_bytes) = context.memory().device().free_bytes();
    out(total_bytes) = context.memory().device().total_bytes();
  });
}

}  // extern "C"
