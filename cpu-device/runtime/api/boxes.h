// Checks the operands of copies and fills, for both APIs and for graphs.
#pragma once

#include <cuda_runtime_api.h>

#include "cpu-device/runtime/api/allocators.h"
#include "cpu-device/runtime/context/transfer.h"

namespace hostrpc::cpu {

inline cudaPitchedPtr pitched(const void *start, size_t pitch, size_t rows) {
  return {const_cast<void *>(start), pitch, pitch, rows};
}

// Fails unless the box lies within one allocation. An empty box has no place.
inline Rows rows_of(Context &context, const cudaPitchedPtr &memory, const cudaExtent &extent,
                    const cudaPos &corner = {}) {
  if (is_empty(extent)) return {{nullptr, Memory::Kind::kDevice}};
  using Wide = unsigned __int128;
  const bool has_slices = extent.depth > 1 || corner.z != 0;
  if (has_slices || extent.height > 1 || corner.y != 0) {
    require(Wide{corner.x} + extent.width <= memory.pitch && memory.pitch <= kMaxPitch,
            cudaErrorInvalidPitchValue);
  }
  require(!has_slices ||
          (Wide{corner.y} + extent.height <= memory.ysize && memory.ysize <= kMaxPitch));
  const uint64_t slice_pitch = has_slices ? memory.pitch * memory.ysize : 0;
  const Wide first = corner.x + Wide{corner.y} * memory.pitch + Wide{corner.z} * slice_pitch;
  const Wide bytes =
      extent.width + Wide{extent.height - 1} * memory.pitch + Wide{extent.depth - 1} * slice_pitch;
  require(memory.ptr != nullptr && address_of(memory.ptr) + first + bytes <= UINT64_MAX);
  return {view_of(context, address_of(memory.ptr) + first, bytes), memory.pitch, slice_pitch};
}

// A direction that calls pageable memory the device's is an error, as on a GPU.
inline Copy checked_copy(const Rows &to, const Rows &from, const cudaExtent &extent,
                         cudaMemcpyKind direction) {
  require(static_cast<unsigned>(direction) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const bool is_within = direction == cudaMemcpyDeviceToDevice;
  if (is_within || direction == cudaMemcpyHostToDevice) require(!to.is_pageable());
  if (is_within || direction == cudaMemcpyDeviceToHost) require(!from.is_pageable());
  return {to, from, extent};
}

inline Copy checked_copy(Context &context, const void *to, const void *from, size_t bytes,
                         cudaMemcpyKind direction) {
  const cudaExtent extent = one_row(bytes);
  return checked_copy(rows_of(context, pitched(to, bytes, 1), extent),
                      rows_of(context, pitched(from, bytes, 1), extent), extent, direction);
}

Copy checked_copy(Context &context, const cudaMemcpy3DParms &copy);

inline Fill checked_fill(Context &context, const cudaPitchedPtr &memory, const cudaExtent &extent,
                         uint32_t value, size_t element_bytes = 1) {
  const Rows to = rows_of(context, memory, extent);
  require(!to.is_pageable() && address_of(memory.ptr) % element_bytes == 0);
  return {to, extent, value, element_bytes};
}

// Waiting first lets the call itself do the copy, with no staging.
template <typename AsyncCall>
cudaError_t synchronously(AsyncCall call) {
  cudaError_t error = cudaStreamSynchronize(nullptr);
  if (error == cudaSuccess) error = call();
  return error == cudaSuccess ? cudaStreamSynchronize(nullptr) : error;
}

}  // namespace hostrpc::cpu
