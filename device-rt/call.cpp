// The device half of the ABI. The pass inlines it into each wrapper, where the number and
// kinds of the arguments are constants, so a scalar call keeps no trace of the pointer path.
#include <hostrpc/abi.h>
#include <hostrpc/wire.h>

#include "device-rt/exchange.h"
#include "device-rt/locate.h"
#include "device-rt/transfer.h"

// After inlining, the pass turns each call of this into that many bytes of the wrapper's frame.
extern "C" void *__hostrpc_frame_bytes(size_t size);

namespace hostrpc::device {
namespace {

struct Call {
  uint32_t call_no;
  uint32_t num_args;
  uint32_t num_located;
  const hostrpc_arg_object *const *arg_info;
  uint64_t *values;    // The arguments, then a wire::Location for each located pointer.
  uint64_t *pointers;  // The located pointers.
  int *error_number;   // Null unless the call carries it.
};

// Sends ahead what the host will probably ask for, so that most calls take one round trip.
// Returns how many bytes it staged, within `room`.
uint32_t stage_ahead(uint64_t pointer, const wire::Location &location, Global<uint8_t> *to,
                     uint32_t room) {
  if (location.base == 0 || room == 0 || location.staged == 0) return 0;
  if (!location.from_pointer) {
    if (wire::staged_span(location.base, location.size) > room) return 0;
    stage(to, location.base, location.size);
    return location.size;
  }
  const uint64_t in_object = location.base + location.size - pointer;
  const uint32_t fits = room - pointer % wire::kChunkBytes;
  uint32_t size = location.staged < fits ? location.staged : fits;
  if (in_object < size) size = in_object;
  if (location.text) size = text_bytes<uint8_t>(pointer, size);
  stage(to, pointer, size);
  return size;
}

[[gnu::noinline]] uint64_t call_with_pointers(uint32_t call_no, uint64_t *values, uint32_t num_args,
                                              const uint64_t *pointers, uint32_t num_located,
                                              int *error_number) {
  const uint32_t num_values = num_args + num_located * wire::Location::kValues;
  Exchange exchange(call_no, num_values);

  uint32_t room = wire::staging_share(exchange.group().size());
  Global<uint8_t> *next = exchange.staging() + size_t{room} * exchange.group().rank();
  uint64_t *packed = values + num_args;
  for (uint32_t i = 0; i < num_located; ++i, packed += wire::Location::kValues) {
    wire::Location location = wire::Location::unpack(packed[0], packed[1]);
    location.staged = stage_ahead(pointers[i], location, next, room);
    packed[1] = location.pack_details();
    const uint32_t span =
        wire::staged_span(location.from_pointer ? pointers[i] : location.base, location.staged);
    next += span;
    room -= span;
  }

  // Each lane fences for itself and then writes ring words of its own, so no lane depends on
  // another's fence. The same pair covers pinned and managed memory that the host uses in place.
  uint32_t count = num_values;
  for (bool resumes = false;; resumes = true) {
    release_to_host();
    const wire::Reply reply = exchange.round_trip(values, count, resumes);
    acquire_from_host();
    values[0] = perform(reply, exchange.staging());
    count = 1;
    if (reply.step == wire::Step::kReturn) {
      if (error_number != nullptr) *error_number = exchange.errno_of(reply);
      // The patches have been read, and applied, before the staging area passes to its next owner.
      exchange.finish();
      return reply.value;
    }
  }
}

}  // namespace
}  // namespace hostrpc::device

using hostrpc::device::Call;
namespace wire = hostrpc::wire;

[[gnu::always_inline]] void *__kmpc_host_rpc_get_desc(int32_t call_no, int32_t num_args,
                                                      void *arg_info) {
  const size_t bytes = sizeof(uint64_t) * num_args;
  auto *call = static_cast<Call *>(__hostrpc_frame_bytes(sizeof(Call)));
  call->call_no = call_no;
  call->num_args = num_args;
  call->num_located = 0;
  call->error_number = nullptr;
  call->arg_info = static_cast<const hostrpc_arg_object *const *>(arg_info);
  call->values =
      static_cast<uint64_t *>(__hostrpc_frame_bytes(bytes * (1 + wire::Location::kValues)));
  call->pointers = static_cast<uint64_t *>(__hostrpc_frame_bytes(bytes));
  return call;
}

[[gnu::always_inline]] void __kmpc_host_rpc_add_arg(void *desc, int64_t value, int32_t index) {
  Call &call = *static_cast<Call *>(desc);
  call.values[index] = value;
  const hostrpc_arg_object &first = *call.arg_info[index];
  if ((first.kind & (HOSTRPC_ARG_TO_HOST | HOSTRPC_ARG_FROM_HOST)) == 0) return;

  const wire::Location location = hostrpc::device::locate(value, first);
  uint64_t *packed = call.values + call.num_args + size_t{call.num_located} * location.kValues;
  packed[0] = location.base;
  packed[1] = location.pack_details();
  call.pointers[call.num_located++] = value;
}

[[gnu::always_inline]] void __kmpc_host_rpc_add_errno(void *desc, int *error_number,
                                                      int32_t index) {
  Call &call = *static_cast<Call *>(desc);
  call.values[index] = *error_number;
  call.error_number = error_number;
}

[[gnu::always_inline]] int64_t __kmpc_host_rpc_send_and_wait(void *desc) {
  const Call &call = *static_cast<Call *>(desc);
  if (call.num_located != 0) {
    return static_cast<int64_t>(
        hostrpc::device::call_with_pointers(call.call_no, call.values, call.num_args, call.pointers,
                                            call.num_located, call.error_number));
  }
  hostrpc::device::Exchange exchange(call.call_no, call.num_args);
  const wire::Reply reply = exchange.round_trip(call.values, call.num_args, false);
  if (call.error_number != nullptr) *call.error_number = exchange.errno_of(reply);
  exchange.finish();
  return static_cast<int64_t>(reply.value);
}

// Decides whether a string function can run on the device.
extern "C" bool __hostrpc_device_reads(const void *address) {
  return hostrpc::device::can_read(address);
}
