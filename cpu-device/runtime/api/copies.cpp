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

}  // namespace

Copy hostrpc::cpu::checked_copy(Context &context, const cudaMemcpy3DParms &copy) {
  require(copy.srcArray == nullptr && copy.dstArray == nullptr);
  return checked_copy(rows_of(context, copy.dstPtr, copy.extent, copy.dstPos),
                      rows_of(context, copy.srcPtr, copy.extent, copy.srcPos), copy.extent,
                      copy.kind);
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
