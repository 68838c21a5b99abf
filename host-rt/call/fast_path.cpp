#include "host-rt/call/fast_path.h"

#include <algorithm>
#include <cstring>

#include "host-rt/call/bounce_buffer.h"

namespace hostrpc {
namespace {

using Buffer = FastPlan::Buffer;

// `room` is what is left of the lane's share of the staging area.
bool place(const ReceivedCall &call, std::span<const uint64_t> values,
           const wire::Location &location, std::span<uint8_t> room, Buffer &buffer) {
  const uint64_t address = values[buffer.index];
  const Contract &contract = call.site().arguments[buffer.index].contract;
  const Target &target = buffer.target;
  if (buffer.is_output && (target.read_only || target.has_twin())) return false;
  if (target.kind != Target::kDevice) {
    buffer.host = target.host_address(address);
    return true;
  }
  if (!target.object && !location.on_device) return false;

  buffer.staged = room.data() + address % wire::kChunkBytes;
  uint64_t size = contract.size.count != 0 ? call.bytes_of(contract.size, values) : UINT64_MAX;
  if (is_narrow_text(contract) && location.staged != 0 && buffer.staged[location.staged - 1] == 0)
    size = std::min<uint64_t>(size, location.staged);
  if (size == 0 || size > target.room(address) ||
      size > (buffer.is_output ? room.size() : location.staged))
    return false;
  const uint64_t span = wire::staged_span(address, size);
  if (span > room.size()) return false;

  buffer.host = reinterpret_cast<uint64_t>(buffer.staged);
  buffer.device = {address, address + size};
  const bool has_guards = call.has_guard && room.data() == call.staging.data() &&
                          span + wire::kGuardBytes <= room.size();
  buffer.moves =
      !call.site().shape.is_c_library &&
      ((buffer.host - address) % wire::kGuardBytes != 0 || (buffer.is_output && !has_guards));
  return true;
}

void return_output(const ReceivedCall &call, std::span<const uint64_t> values, const Buffer &output,
                   wire::Reply &reply) {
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

}  // namespace

bool FastPlan::place_buffers(const ReceivedCall &call) {
  const std::span<const BoundSite::Place> locations = call.bound_site().locations;
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    const std::span<const uint64_t> values = call.values_of(rank);
    const size_t first = buffers_.size();
    std::span<uint8_t> room = call.share_of(rank);
    // The output comes last, and gets the room that the inputs leave.
    for (const auto [index, packed] : locations) {
      const wire::Location location = received_location(values[index], &values[packed]);
      const uint64_t span = wire::staged_span(values[index], location.staged);
      Buffer &buffer = buffers_.emplace_back();
      buffer.target = Target::of(call.bound, values[index], location);
      buffer.index = index;
      buffer.is_output = call.site().arguments[index].contract.access == Access::kWrite;
      if (span > room.size() || (span != 0 && !location.from_pointer) ||
          !place(call, values, location, room, buffer))
        return false;
      // Arguments that overlap or touch must share a copy.
      const auto meets = [&](const Buffer &other) {
        return other.staged != nullptr && other.device.begin <= buffer.device.end &&
               buffer.device.begin <= other.device.end;
      };
      if (buffer.staged != nullptr && std::any_of(&buffers_[first], &buffer, meets)) return false;
      room = room.subspan(span);
    }
  }
  return true;
}

void FastCall::run(const ReceivedCall &call, FastPlan &plan, uint32_t first,
                   std::span<wire::Reply> replies) {
  const BoundSite &site = call.bound_site();
  Invoker invoke(call.bound, call.call_no, call.origin_of(first));
  const size_t count = ReceivedCall::values_per_lane(call.site().shape);
  const uint64_t *values = call.values + first * count;
  // Each case has a loop of its own, as a lane costs only a few nanoseconds.
  if (site.arguments.empty()) {
    for (wire::Reply &reply : replies) {
      reply = invoke(values).reply();
      values += count;
    }
    return;
  }
  const std::span<const BoundSite::Place> sent = site.sent;
  arguments_.assign(site.arguments.begin(), site.arguments.end());
  uint64_t *const arguments = arguments_.data();
  if (site.path == BoundSite::Path::kValues) {
    for (wire::Reply &reply : replies) {
      for (const auto [argument, value] : sent) arguments[argument] = values[value];
      reply = invoke(arguments).reply();
      values += count;
    }
    return;
  }
  for (uint32_t rank = first; wire::Reply &reply : replies) {
    for (const auto [argument, value] : sent) arguments[argument] = values[value];
    const Buffer *output = prepare_buffers(call, plan.buffers_of(call, rank++));
    invoke.set_copies(copied_);
    reply = invoke(arguments).reply();
    if (output != nullptr) return_output(call, {values, count}, *output, reply);
    values += count;
  }
}

const Buffer *FastCall::prepare_buffers(const ReceivedCall &call, std::span<Buffer> buffers) {
  const CallSite &site = call.site();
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
  return output;
}

}  // namespace hostrpc
