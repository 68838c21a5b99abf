// The hooks that keep the table of allocations. `Api` is RuntimeApi, DriverApi or HipApi.
#pragma once

#include "host-rt/hooks/vendor_api.h"

namespace hostrpc::hooks {

struct Extent {
  size_t width, height, depth;
};

struct PitchedPointer {
  void *base;
  size_t pitch, width, height;
};

// To the calls whose names end in _ptsz, the null stream is the thread's own.
inline void *per_thread_stream(void *stream) {
  constexpr uintptr_t kPerThreadStream = 2;
  return stream != nullptr ? stream : reinterpret_cast<void *>(kPerThreadStream);
}

// The API of those calls.
template <typename Api>
struct PerThread : Api {
  static bool runs_work(void *stream) { return Api::runs_work(per_thread_stream(stream)); }
  static bool enqueue(void *stream, void (*function)(void *), void *argument) {
    return Api::enqueue(per_thread_stream(stream), function, argument);
  }
};

template <typename Api>
void record(Allocated what, const void *base, size_t size) {
  Api::record(what, base, size, Api::current_place());
}

template <typename Api, Allocated kWhat = Allocated::kDevice, typename Real, typename... Rest>
int allocate(Real real, void **base, size_t size, Rest... rest) {
  const int status = real(base, size, rest...);
  if (status == kSuccess) record<Api>(kWhat, *base, size);
  return status;
}

template <typename Api, typename... Args>
int allocate_pinned(Args... args) {
  return allocate<Api, Allocated::kPinned>(args...);
}

template <typename Api, typename... Args>
int allocate_managed(Args... args) {
  return allocate<Api, Allocated::kManaged>(args...);
}

template <typename Api, typename Real, typename... Rest>
int allocate_rows(Real real, void **base, size_t *pitch, size_t width, size_t rows, Rest... rest) {
  const int status = real(base, pitch, width, rows, rest...);
  if (status == kSuccess) record<Api>(Allocated::kDevice, *base, *pitch * rows);
  return status;
}

template <typename Api, typename Real>
int allocate_box(Real real, PitchedPointer *box, Extent extent) {
  const int status = real(box, extent);
  if (status == kSuccess)
    record<Api>(Allocated::kDevice, box->base, box->pitch * extent.height * extent.depth);
  return status;
}

// A captured allocation is the graph's, and exists only once that runs.
template <typename Api, typename Real>
int allocate_async(Real real, void **base, size_t size, void *stream) {
  const int status = real(base, size, stream);
  if (status == kSuccess && Api::runs_work(stream)) Api::record_in_stream(*base, size);
  return status;
}

template <typename Api, typename Real>
int allocate_from_pool(Real real, void **base, size_t size, void *pool, void *stream) {
  const auto from_pool = [&](void **, size_t, void *) { return real(base, size, pool, stream); };
  return allocate_async<Api>(from_pool, base, size, stream);
}

// `Address` is a pointer, or the driver's integer.
template <typename Real, typename Address, typename... Rest>
int release(Real real, Address address, Rest... rest) {
  const void *base = reinterpret_cast<void *>(address);
  const uint64_t serial = __hostrpc_freeing(base);
  const int status = real(address, rest...);
  if (status == kSuccess) __hostrpc_freed(base, serial);
  return status;
}

// The host function goes ahead of the free, since another stream may use the memory right after it.
template <typename Api, typename Real, typename Address>
int release_async(Real real, Address address, void *stream) {
  if (!__hostrpc_bounds_required()) return release(real, address, stream);
  const void *base = reinterpret_cast<void *>(address);
  if (__hostrpc_allocation_serial(base) == 0 || !Api::runs_work(stream)) {
    return real(address, stream);
  }
  const Place place = Api::current_place();
  void *const ticket = __hostrpc_queue_free(base, place.device, place.context);
  if (!Api::enqueue(stream, __hostrpc_free_reached, ticket)) __hostrpc_free_reached(ticket);
  const int status = real(address, stream);
  __hostrpc_free_returned(ticket, status == kSuccess);
  return status;
}

}  // namespace hostrpc::hooks
