// The runtime API's copies and fills, and the symbols that they can name.
#include "cpu-device/runtime/api/boxes.h"
#include "cpu-device/runtime/process/managed_variables.h"

using namespace hostrpc::cpu;

namespace {

VariableEntry variable(Context &context, const void *symbol) {
  if (const auto managed = ManagedVariables::instance().starting_at(symbol)) return *managed;
  return context.variable(Runtime::instance().symbol(symbol, cudaErrorInvalidSymbol));
}

// The symbol's address in the current device, whichever the stream belongs to.
void *address_in(const void *symbol, size_t offset, size_t bytes) {
  const VariableEntry entry = variable(*Runtime::instance().context(), symbol);
  require(bytes <= entry.bytes && offset <= entry.bytes - bytes);
  return pointer_to(entry.address + offset);
}

Copy peer_copy(Context &context, void *to, int to_device, const void *from, int from_device,
               size_t bytes) {
  for (const int device : {to_device, from_device}) require_ordinal(device);
  return checked_copy(context, to, from, bytes, cudaMemcpyDeviceToDevice);
}

Texture layout_of(cudaArray_const_t array) {
  return usable_context_of(array)->arrays().find(array).layout;
}

// Here the box and its corner are in bytes.
Rows rows_in(Context &context, const Texture &array, const cudaExtent &extent,
             const cudaPos &corner) {
  require(extent.width <= array.pitch && corner.x <= array.pitch - extent.width);
  return rows_of(context, pitched(pointer_to(array.data), array.pitch, array.size[1]), extent,
                 corner);
}

cudaError_t copy_with_array(bool is_to_array, cudaArray_const_t array, const cudaPos &corner,
                            const cudaPitchedPtr &memory, const cudaExtent &extent,
                            cudaMemcpyKind direction, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    const Rows in_array = rows_in(context, layout_of(array), extent, corner);
    const Rows in_memory = rows_of(context, memory, extent);
    context.copy(is_to_array ? checked_copy(in_array, in_memory, extent, direction)
                             : checked_copy(in_memory, in_array, extent, direction),
                 stream);
  });
}

// The deprecated calls run on from the end of one row into the next.
char *byte_in(cudaArray_const_t array, size_t x, size_t y) {
  const Texture layout = layout_of(array);
  require(x < layout.pitch && y < layout.size[1]);
  return static_cast<char *>(pointer_to(layout.row(y, 0) + x));
}

}  // namespace

// Widths count an array's texels, if one takes part, and bytes otherwise.
Copy hostrpc::cpu::checked_copy(Context &context, const cudaMemcpy3DParms &copy) {
  std::optional<size_t> unit;
  for (cudaArray_t array : {copy.dstArray, copy.srcArray}) {
    if (array == nullptr) continue;
    const size_t texel_bytes = layout_of(array).texel_bytes();
    require(unit.value_or(texel_bytes) == texel_bytes && copy.extent.width <= kMaxTextureWidth);
    unit = texel_bytes;
  }
  const cudaExtent extent{copy.extent.width * unit.value_or(1), copy.extent.height,
                          copy.extent.depth};
  const auto side = [&](cudaArray_t array, const cudaPitchedPtr &memory, cudaPos corner) {
    if (array == nullptr) return rows_of(context, memory, extent, corner);
    require(memory.ptr == nullptr && corner.x <= kMaxTextureWidth);
    corner.x *= unit.value_or(1);
    return rows_in(context, layout_of(array), extent, corner);
  };
  return checked_copy(side(copy.dstArray, copy.dstPtr, copy.dstPos),
                      side(copy.srcArray, copy.srcPtr, copy.srcPos), extent, copy.kind);
}

extern "C" {

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind direction,
                            cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    context.copy(checked_copy(context, to, from, bytes, direction), stream);
  });
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind direction) {
  return synchronously([&] { return cudaMemcpyAsync(to, from, bytes, direction, nullptr); });
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind direction,
                              cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    require(width <= to_pitch && width <= from_pitch, cudaErrorInvalidPitchValue);
    const cudaExtent extent{width, height, 1};
    context.copy(checked_copy(rows_of(context, pitched(to, to_pitch, height), extent),
                              rows_of(context, pitched(from, from_pitch, height), extent), extent,
                              direction),
                 stream);
  });
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind direction) {
  return synchronously([&] {
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, direction, nullptr);
  });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream) {
  return call_on(stream,
                 [&](Context &context) { context.copy(checked_copy(context, out(copy)), stream); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy) {
  return synchronously([&] { return cudaMemcpy3DAsync(copy, nullptr); });
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void *from,
                                     size_t pitch, size_t width, size_t height,
                                     cudaMemcpyKind direction, cudaStream_t stream) {
  return copy_with_array(/*is_to_array=*/true, to, {x, y, 0}, pitched(from, pitch, height),
                         {width, height, 1}, direction, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind direction) {
  return synchronously([&] {
    return cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, direction, nullptr);
  });
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t width, size_t height,
                                       cudaMemcpyKind direction, cudaStream_t stream) {
  return copy_with_array(/*is_to_array=*/false, from, {x, y, 0}, pitched(to, pitch, height),
                         {width, height, 1}, direction, stream);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t width, size_t height, cudaMemcpyKind direction) {
  return synchronously([&] {
    return cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, direction, nullptr);
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
                              cudaMemcpyKind direction) {
  char *start = nullptr;
  const cudaError_t error = plain_call([&] { start = byte_in(to, x, y); });
  return error == cudaSuccess ? cudaMemcpy(start, from, bytes, direction) : error;
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind direction) {
  char *start = nullptr;
  const cudaError_t error = plain_call([&] { start = byte_in(from, x, y); });
  return error == cudaSuccess ? cudaMemcpy(to, start, bytes, direction) : error;
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    context.copy(peer_copy(context, to, to_device, from, from_device, bytes), stream);
  });
}

// This is ordered with all work of the three devices.
cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                           size_t bytes) {
  return context_call([&](Context &context) {
    const Copy copy = peer_copy(context, to, to_device, from, from_device, bytes);
    for (const int device : {context.device(), to_device, from_device}) {
      if (const auto other = Runtime::instance().live_context(device)) other->synchronize();
    }
    copy();
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes,
                                    size_t offset, cudaMemcpyKind direction, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    require(direction != cudaMemcpyDeviceToHost && direction != cudaMemcpyHostToHost,
            cudaErrorInvalidMemcpyDirection);
    context.copy(checked_copy(context, address_in(symbol, offset, bytes), from, bytes, direction),
                 stream);
  });
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                               cudaMemcpyKind direction) {
  return synchronously(
      [&] { return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, direction, nullptr); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind direction, cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    require(direction != cudaMemcpyHostToDevice && direction != cudaMemcpyHostToHost,
            cudaErrorInvalidMemcpyDirection);
    context.copy(checked_copy(context, to, address_in(symbol, offset, bytes), bytes, direction),
                 stream);
  });
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind direction) {
  return synchronously(
      [&] { return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, direction, nullptr); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return call_on(stream, [&](Context &context) {
    context.fill(checked_fill(context, to, extent, value), stream);
  });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return context_call(
      [&](Context &context) { context.fill_for_host(checked_fill(context, to, extent, value)); });
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return cudaMemset3DAsync(pitched(to, pitch, height), value, {width, height, 1}, stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset3D(pitched(to, pitch, height), value, {width, height, 1});
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t bytes) {
  return cudaMemset2D(to, bytes, value, bytes, 1);
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
  return context_call(
      [&](Context &context) { out(pointer) = pointer_to(variable(context, symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol) {
  return context_call([&](Context &context) { out(bytes) = variable(context, symbol).bytes; });
}

}  // extern "C"
