#include "host-rt/call/immediate_call.h"

#include <algorithm>
#include <cstring>

#include "host-rt/base/fatal.h"
#include "host-rt/call/guards.h"
#include "host-rt/call/stand_in.h"

namespace hostrpc {

void ImmediateCall::run(const ReceivedCall &call, ImmediatePlan &plan, uint32_t first,
                        std::span<wire::Reply> replies) {
  if (call.site().shape.direct) return run_values(call, first, replies);
  put_constants(call);
  Invoker invoke(call.bound, call.call_no, call.origin_of(first));
  for (uint32_t rank = first; wire::Reply &reply : replies) {
    run_lane(call, invoke, rank, plan.buffers_of(call, rank), reply);
    ++rank;
  }
}

void ImmediateCall::put_constants(const ReceivedCall &call) {
  const CallSite &site = call.site();
  arguments_.resize(site.shape.num_arguments);
  sent_.clear();
  for (uint32_t i = 0; i < site.shape.num_arguments; ++i) {
    const CallArgument &argument = site.arguments[i];
    if (argument.passing != Passing::kConstant) {
      sent_.push_back(i);
      continue;
    }
    arguments_[i] = reinterpret_cast<uint64_t>(
        call.bound.image().constants[argument.constant].bytes + argument.offset);
  }
}

void ImmediateCall::run_values(const ReceivedCall &call, uint32_t first,
                               std::span<wire::Reply> replies) {
  const CallSite &site = call.site();
  Invoker invoke(call.bound, call.call_no, call.origin_of(first));
  const uint32_t count = ReceivedCall::values_per_lane(site.shape);
  const bool has_constants = std::ranges::any_of(
      std::span(site.arguments, site.shape.num_arguments),
      [](const CallArgument &argument) { return argument.passing == Passing::kConstant; });
  if (has_constants) put_constants(call);
  const bool are_omitted = site.shape.num_omitted != 0;
  const uint64_t *values = call.values + size_t{first} * count;
  for (wire::Reply &reply : replies) {
    if (has_constants) {
      for (size_t i = 0; i < sent_.size(); ++i)
        arguments_[sent_[i]] = values[are_omitted ? i : sent_[i]];
    }
    const Outcome outcome = invoke(has_constants ? arguments_.data() : values);
    reply = {.value = outcome.value, .error_number = static_cast<uint32_t>(outcome.error_number)};
    values += count;
  }
}

void ImmediateCall::run_lane(const ReceivedCall &call, Invoker &invoke, uint32_t rank,
                             std::span<Buffer> buffers, wire::Reply &reply) {
  const CallSite &site = call.site();
  const std::span<const uint64_t> values = call.values_of(rank);
  for (const uint32_t i : sent_) arguments_[i] = values[i];
  const size_t most_moved = call.share_bytes + buffers.size() * 3 * wire::kGuardBytes;
  if (moved_.size() < most_moved && std::ranges::any_of(buffers, &Buffer::moves))
    moved_.resize(most_moved);
  auto next = reinterpret_cast<uint64_t>(moved_.data());
  copied_.clear();
  const Buffer *output = nullptr;
  for (Buffer &buffer : buffers) {
    const uint64_t size = buffer.device.size();
    if (buffer.moves) {
      buffer.host = next + wire::kGuardBytes + (buffer.device.begin - next) % wire::kGuardBytes;
      next = buffer.host + size + wire::kGuardBytes;
      if (!buffer.is_output)
        std::memcpy(reinterpret_cast<void *>(buffer.host), buffer.staged, size);
    }
    arguments_[buffer.index] = buffer.host;
    const CallArgument &argument = site.arguments[buffer.index];
    if (buffer.staged == nullptr) continue;
    if (buffer.is_output) {
      output = &buffer;
      if (!site.shape.is_c_library) fill_guards({buffer.host, buffer.host + size});
      continue;
    }
    call.bound.count_bytes(call.call_no, size, 0);
    if (argument.contract.holds_pointers)
      copied_.push_back({&argument, {buffer.host, buffer.host + size}});
  }
  reply = {};
  invoke.set_copies(copied_);
  invoke(arguments_.data()).put_in(reply);
  if (output != nullptr) return_output(call, values, *output, reply);
}

void ImmediateCall::return_output(const ReceivedCall &call, std::span<const uint64_t> values,
                                  const Buffer &output, wire::Reply &reply) {
  const CallSite &site = call.site();
  const CallArgument &argument = site.arguments[output.index];
  const Range host{output.host, output.host + output.device.size()};
  if (!site.shape.is_c_library && !guards_are_intact(host))
    fatal(site, argument, "was written outside the bytes that its contract names");
  const uint64_t written =
      std::min(call.bytes_of(argument.contract.written, values, reply.value), host.size());
  if (argument.contract.holds_pointers) {
    for_each_pointer_place({host.begin, host.begin + written}, [&](uint64_t place) {
      uint64_t word = 0;
      std::memcpy(&word, reinterpret_cast<const void *>(place), sizeof word);
      if (!is_near(host, word)) return;
      word += output.device.begin - host.begin;
      std::memcpy(reinterpret_cast<void *>(place), &word, sizeof word);
    });
  }
  if (output.moves) std::memcpy(output.staged, reinterpret_cast<const void *>(host.begin), written);
  reply.step = wire::Step::kReturnBytes;
  reply.count = written;
  call.bound.count_bytes(call.call_no, 0, written);
}

}  // namespace hostrpc
