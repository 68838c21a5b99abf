// The device half of the ABI. The pass inlines it into each wrapper, where the number and
// kinds of the arguments are constants, so a scalar call keeps no trace of the pointer path.
#include <hostrpc/abi.h>
#include <hostrpc/device/buffer_call.h>
#include <hostrpc/device/posted_call.h>
#include <hostrpc/device/scalar_call.h>
#include <hostrpc/device/team_call.h>
#include <hostrpc/device/turns.h>
#include <hostrpc/wire.h>

#include "device-rt/linked_image.h"

// After inlining, the pass turns each call of this into that many bytes of the wrapper's frame.
extern "C" void *__hostrpc_frame_bytes(size_t size);

namespace device = hostrpc::device;
namespace wire = hostrpc::wire;

namespace {

device::Global<device::RequestCopies> request_copies;
using Answering = device::Answering<&request_copies>;

struct Descriptor {
  device::Call call;
  const hostrpc_arg_object *const *arg_info;
  int *error_number;  // If the call carries it.

  [[gnu::always_inline]] int64_t deliver(const device::Outcome &outcome) const {
    if (call.carries_errno) *error_number = outcome.error_number;
    return static_cast<int64_t>(outcome.value);
  }
};

// A function that is not inlined gets a copy, so that the descriptor can stay in registers.
using CallCopy = const device::Call;

template <typename Team>
[[gnu::always_inline]] device::Outcome call_for(CallCopy call) {
  return call.leads_on ? device::call_together<Team, Answering>(call)
                       : device::call_together<Team>(call);
}

}  // namespace

[[gnu::always_inline]] void *__kmpc_host_rpc_get_desc(int32_t call_no, int32_t num_args,
                                                      void *arg_info) {
  auto *desc = static_cast<Descriptor *>(__hostrpc_frame_bytes(sizeof(Descriptor)));
  void *values = __hostrpc_frame_bytes(
      sizeof(uint64_t) * ((1 + wire::Location::kValues) * num_args + wire::Caller::kValues));
  void *buffers = __hostrpc_frame_bytes(sizeof(device::Buffer) * num_args);
  *desc = {.call = {.call_no = static_cast<uint32_t>(call_no),
                    .num_args = static_cast<uint32_t>(num_args),
                    .num_buffers = 0,
                    .values = static_cast<uint64_t *>(values),
                    .buffers = static_cast<device::Buffer *>(buffers),
                    .carries_errno = false},
           .arg_info = static_cast<const hostrpc_arg_object *const *>(arg_info),
           .error_number = nullptr};
  return desc;
}

[[gnu::always_inline]] void __kmpc_host_rpc_add_arg(void *desc, int64_t value, int32_t index) {
  auto &[call, arg_info, error_number] = *static_cast<Descriptor *>(desc);
  call.values[index] = value;
  const hostrpc_arg_object &first = *arg_info[index];
  if ((first.kind & (HOSTRPC_ARG_TO_HOST | HOSTRPC_ARG_FROM_HOST)) != 0)
    call.buffers[call.num_buffers++] = {static_cast<uint64_t>(value), &first};
  call.names_caller |= (first.kind & HOSTRPC_ARG_NAMES_CALLER) != 0;
  call.leads_on |= (first.kind & HOSTRPC_ARG_LEADS_ON) != 0;
}

[[gnu::always_inline]] void __kmpc_host_rpc_add_errno(void *desc, int *error_number,
                                                      int32_t index) {
  Descriptor &descriptor = *static_cast<Descriptor *>(desc);
  descriptor.call.values[index] = wire::ErrnoValue{*error_number, 0}.pack();
  descriptor.call.carries_errno = true;
  descriptor.error_number = error_number;
}

[[gnu::always_inline]] void __kmpc_host_rpc_add_receipt(void *desc, uint32_t receipt) {
  const auto &[call, arg_info, error_number] = *static_cast<Descriptor *>(desc);
  call.values[call.num_args - 1] = wire::ErrnoValue{*error_number, receipt}.pack();
}

[[gnu::always_inline]] void __kmpc_host_rpc_set_self_contained(void *desc) {
  static_cast<Descriptor *>(desc)->call.is_self_contained = true;
}

[[gnu::always_inline]] int64_t __kmpc_host_rpc_send_and_wait(void *desc) {
  const Descriptor &descriptor = *static_cast<Descriptor *>(desc);
  const device::Call &call = descriptor.call;
  return descriptor.deliver(in_turns(call, [&]() __attribute__((always_inline)) {
    if (call.leads_on) return device::call_with_buffers<Answering>(CallCopy(call));
    return call.num_buffers != 0 ? call_with_buffers(CallCopy(call)) : call_with_values(call);
  }));
}

[[gnu::always_inline]] int64_t __kmpc_host_rpc_send_together(void *desc, int32_t team) {
  const Descriptor &descriptor = *static_cast<Descriptor *>(desc);
  return descriptor.deliver(team == HOSTRPC_TEAM_WARP
                                ? call_for<device::WarpTeam>(descriptor.call)
                                : call_for<device::BlockTeam>(descriptor.call));
}

[[gnu::always_inline]] uint32_t __kmpc_host_rpc_send(void *desc) {
  const Descriptor &descriptor = *static_cast<Descriptor *>(desc);
  return in_turns(descriptor.call, [&]() __attribute__((always_inline)) {
    if (descriptor.call.num_buffers == 0) return post_with_values(descriptor.call);
    CallCopy call = descriptor.call;
    const uint32_t receipt = try_post_with_buffers(call);
    if (receipt == 0) descriptor.deliver(call_with_buffers(call));
    return receipt;
  });
}

[[gnu::noinline, gnu::cold]] void __hostrpc_wait_for(uint32_t receipt) {
  device::await_posted(receipt);
}

[[gnu::noinline, gnu::cold]] void __hostrpc_wait_for_all() { device::await_all_posted(); }

[[gnu::noinline, gnu::cold]] int32_t __hostrpc_wait_if_host_sees(uint32_t receipt,
                                                                 const void *address) {
  return device::await_posted_if_host_sees(receipt, address) ? 1 : 0;
}

[[gnu::always_inline]] void __hostrpc_release() { device::release_to_host(); }
[[gnu::always_inline]] void __hostrpc_acquire() { device::acquire_from_host(); }

// Decides whether a string function can run on the device.
extern "C" bool __hostrpc_device_reads(const void *address) { return device::can_read(address); }
