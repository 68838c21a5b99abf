#include "host-rt/call/immediate_plan.h"

#include <algorithm>
#include <utility>

#include "host-rt/memory/allocation_table.h"

namespace hostrpc {
namespace {

bool is_text(const Contract &contract) {
  return contract.extent == Extent::kText || contract.extent == Extent::kNumber;
}

bool reads_memory(const Image &image, Formula formula) {
  return std::ranges::any_of(terms_of(image, formula),
                             [](const Term &term) { return term.op == Term::kPointee; });
}

// Inputs whose sizes follow from the arguments, and at most one output that says what is written.
bool has_plain_contract(const Image &image, const CallSite &site) {
  const CallShape &shape = site.shape;
  if (shape.format != Format::kNone || shape.result != Result::kValue) return false;
  uint32_t pointers = 0;
  const Contract *output = nullptr;
  for (const CallArgument &argument : std::span(site.arguments, shape.num_arguments)) {
    if (argument.passing == Passing::kCode) return false;
    pointers += argument.passing != Passing::kValue ? 1 : 0;
    if (argument.passing != Passing::kLocated) continue;
    const Contract &contract = argument.contract;
    const bool is_sized = contract.extent == Extent::kBytes && contract.size.count != 0;
    if (reads_memory(image, contract.size) || reads_memory(image, contract.written)) return false;
    if (contract.access == Access::kRead && !contract.checks_access &&
        (is_sized || is_text(contract)))
      continue;
    if (contract.access != Access::kWrite || !is_sized || contract.written.count == 0 ||
        output != nullptr)
      return false;
    output = &contract;
  }
  return output == nullptr || !output->holds_pointers || pointers == 1;
}

// What a pointer points into.
struct Target {
  uint64_t host = 0;  // If the host can use that address in its place.
  uint64_t room =
      0;  // Otherwise: the device's bytes from the pointer on, or 0 if they are unknown.
  bool read_only = false;
};

Target find_target(const BoundImage &bound, uint64_t address, const wire::Location &location) {
  if (location.base != 0) return {0, location.base + location.size - address, location.read_only};
  if (const wire::GlobalObject *global = bound.find_global(address)) {
    const uint64_t offset = address - global->base;
    const bool has_twin = global->constant != wire::kNoConstant && offset < global->size;
    const char *twin =
        has_twin ? bound.image().constants[global->constant].bytes + offset : nullptr;
    return {reinterpret_cast<uint64_t>(twin), global->size - offset, global->read_only != 0};
  }
  if (location.on_device) return {0, UINT64_MAX, location.read_only};
  const std::optional<Allocation> found = AllocationTable::instance().lookup(address);
  if (!found || address == found->range.end || found->kind == MemoryKind::kUnknown) return {};
  return {found->kind == MemoryKind::kHostVisible ? address : 0, found->range.end - address};
}

}  // namespace

bool ImmediatePlan::place_buffers(const ReceivedCall &call) {
  if (!has_plain_contract(call.bound.image(), call.site())) return false;
  buffers_.clear();
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    if (!place_lane(call, rank)) return false;
  }
  return true;
}

bool ImmediatePlan::place_lane(const ReceivedCall &call, uint32_t rank) {
  const CallSite &site = call.site();
  const std::span<const uint64_t> values = call.values_of(rank);
  const size_t first = buffers_.size();
  std::span<uint8_t> room = call.share_of(rank);
  // The inputs, then the output in what they leave.
  for (const Access access : {Access::kRead, Access::kWrite}) {
    const uint64_t *next = &values[0] + site.shape.num_arguments;
    for (uint32_t index = 0; index < site.shape.num_arguments; ++index) {
      if (site.arguments[index].passing != Passing::kLocated) continue;
      const uint64_t *packed = std::exchange(next, next + wire::Location::kValues);
      if (site.arguments[index].contract.access != access) continue;
      const wire::Location location = received_location(values[index], packed);
      const uint64_t span = wire::staged_span(values[index], location.staged);
      Buffer buffer{.index = index, .host = values[index], .is_output = access == Access::kWrite};
      if (span > room.size() || (span != 0 && !location.from_pointer) ||
          !place(call, values, location, room, buffer))
        return false;
      // Arguments that overlap or touch must share a copy.
      const auto meets = [&](const Buffer &other) {
        return other.staged != nullptr && other.device.begin <= buffer.device.end &&
               buffer.device.begin <= other.device.end;
      };
      if (buffer.staged != nullptr &&
          std::ranges::any_of(std::span(buffers_).subspan(first), meets))
        return false;
      buffers_.push_back(buffer);
      room = room.subspan(span);
    }
  }
  return true;
}

bool ImmediatePlan::place(const ReceivedCall &call, std::span<const uint64_t> values,
                          const wire::Location &location, std::span<uint8_t> room, Buffer &buffer) {
  const uint64_t address = values[buffer.index];
  if (address == 0) return true;
  const Contract &contract = call.site().arguments[buffer.index].contract;
  const Target target = find_target(call.bound, address, location);
  if (buffer.is_output && target.read_only) return false;
  if (target.host != 0) {
    buffer.host = target.host;
    return true;
  }

  buffer.staged = room.data() + address % wire::kChunkBytes;
  uint64_t size = contract.size.count != 0 ? call.bytes_of(contract.size, values) : UINT64_MAX;
  if (is_text(contract) && location.staged != 0 && buffer.staged[location.staged - 1] == 0)
    size = std::min<uint64_t>(size, location.staged);
  if (size == 0 || size > target.room || size > (buffer.is_output ? room.size() : location.staged))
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

}  // namespace hostrpc
