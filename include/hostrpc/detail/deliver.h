// Lays out a call's arguments as wire::Given says, and hands them to the device runtime.
#pragma once

#include <hostrpc/detail/send.h>
#include <hostrpc/detail/view_arguments.h>

namespace hostrpc::detail {

// Which of its bytes go ahead, and the object that holds them.
template <typename Argument>
HOSTRPC_INLINED inline hostrpc_arg_object object_of(const Argument &argument) {
  constexpr uint64_t kMoreThanAnyMemory = uint64_t{1} << 43;
  const wire::Operand &operand = argument.operand;
  uint64_t kind = HOSTRPC_ARG_POINTER | HOSTRPC_ARG_FROM_HOST;
  if (!operand.is_output()) kind |= HOSTRPC_ARG_TO_HOST;
  if (operand.given == wire::Given::kText) {
    kind |= HOSTRPC_ARG_TEXT;
    if (argument.is_terminated) kind |= HOSTRPC_ARG_EXACT;
  } else {
    kind |= HOSTRPC_ARG_SIZED | device::least<uint64_t>(argument.bytes, device::kNoLimit) << 32;
  }
  return {static_cast<int64_t>(operand.is_sized() ? argument.words[0] : 0),
          static_cast<int64_t>(kind),
          static_cast<int64_t>(device::least(argument.bytes, +kMoreThanAnyMemory)), nullptr};
}

template <typename Argument>
HOSTRPC_INLINED inline void add_words(device::Call &call, hostrpc_arg_object *objects,
                                      const Argument &argument) {
#pragma unroll
  for (size_t i = 0; i < Argument::kWords; ++i) call.values[call.num_args++] = argument.words[i];
  if (!argument.operand.is_located()) return;
  objects[call.num_buffers] = object_of(argument);
  call.buffers[call.num_buffers] = {argument.words[0], &objects[call.num_buffers]};
  ++call.num_buffers;
}

// Once this is inlined, every count and index in it is a constant.
template <typename... Arguments>
class LaidOut {
 public:
  static constexpr size_t kBuffers = (0 + ... + Arguments::kBuffers);

  HOSTRPC_INLINED void set(uint32_t call_no, bool is_standard, const int *error_number,
                           const Arguments &...arguments) {
    device::Call call{call_no, 0, 0, values_, buffers_, error_number != nullptr};
    (add_words(call, objects_, arguments), ...);
    const auto add = [&](uint64_t word) { values_[call.num_args++] = word; };
    ((arguments.operand.is_sized() ? add(arguments.bytes) : void()), ...);
    if (error_number != nullptr) add(wire::ErrnoValue{*error_number, 0}.pack());
    call.names_caller = !is_standard && call.num_buffers != 0;
    call.is_self_contained = is_standard;
    call_ = call;
  }

  HOSTRPC_INLINED const device::Call &call() const { return call_; }

 private:
  static constexpr size_t kValues = (1 + ... + Arguments::kWords) +
                                    kBuffers * (1 + wire::Location::kValues) +
                                    (kBuffers != 0 ? wire::Caller::kValues : 0);
  static_assert(kValues <= wire::kMaxSharedValues, "hostrpc: this call has too many arguments");

  device::Call call_;
  uint64_t values_[kValues];
  device::Buffer buffers_[kBuffers != 0 ? kBuffers : 1];
  hostrpc_arg_object objects_[kBuffers != 0 ? kBuffers : 1];
};

template <typename... Arguments>
HOSTRPC_INLINED inline uint64_t deliver(uint32_t call_no, bool is_standard, int *error_number,
                                        const Arguments &...arguments) {
  LaidOut<Arguments...> layout;
  layout.set(call_no, is_standard, error_number, arguments...);
  // The fences of a call with buffers also cover what a handle points to.
  const bool fences = LaidOut<Arguments...>::kBuffers == 0 && !is_standard;
  constexpr bool kHasMembers = (false || ... || (Arguments::kDescriptionWords > 1));
  if (fences) fence_before_call();
  const device::Outcome outcome = LaidOut<Arguments...>::kBuffers == 0
                                      ? send_values(layout.call())
                                      : send_with_buffers<kHasMembers>(layout.call());
  if (fences) fence_after_call();
  if (error_number != nullptr) *error_number = outcome.error_number;
  return outcome.value;
}

}  // namespace hostrpc::detail
