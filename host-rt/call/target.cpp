#include "host-rt/call/target.h"

#include "host-rt/memory/allocation_table.h"

namespace hostrpc {
namespace {

// Spares the system call where the kind of memory settles it.
bool is_host_readable(uint64_t address, const std::optional<Allocation> &near) {
  const bool is_known = near && near->kind != MemoryKind::kUnknown &&
                        address - near->range.begin < near->range.size();
  return is_known ? near->kind == MemoryKind::kHostVisible : is_host_memory(address);
}

}  // namespace

Target Target::of_address(const BoundImage &bound, uint64_t address) {
  const wire::GlobalObject *global = bound.find_global(address);
  if (global != nullptr && global->constant != wire::kNoConstant)
    return of_constant(bound.image().constants[global->constant], global->base);
  HostResults *results = bound.results();
  const auto original = results != nullptr ? results->original_of(address) : std::nullopt;
  return original ? Target{kHostResult, false, original->copy, original->begin} : Target{};
}

Target Target::of_code(const BoundImage &bound, uint64_t address) {
  const uint64_t function = bound.function_for(address);
  return function != 0 ? Target{kConstant, false, Range{address, address}, function} : Target{};
}

Target Target::look_up(const BoundImage &bound, uint64_t address, const wire::Location &location,
                       bool may_be_end) {
  const wire::GlobalObject *global = bound.find_global(address);
  if (global != nullptr && (may_be_end || address < global->base + global->size)) {
    Target target{Target::kDevice, false, Range{global->base, global->base + global->size}};
    if (global->constant != wire::kNoConstant)
      target = Target::of_constant(bound.image().constants[global->constant], global->base);
    target.read_only = global->kind == wire::GlobalObject::kReadOnly;
    return target;
  }
  Target target{Target::kDevice, location.read_only};
  if (location.on_device) return target;

  const std::optional<Allocation> allocation = AllocationTable::instance().lookup(address);
  HostResults *results = bound.results();
  const bool is_result =
      results != nullptr && address - results->memory().begin < results->memory().size();
  if (is_result || is_host_readable(address, allocation)) {
    const auto original = results != nullptr ? results->original_of(address) : std::nullopt;
    if (original) return {Target::kHostResult, location.read_only, original->copy, original->begin};
    target.kind = Target::kAsIs;
  } else if (allocation && allocation->range.end != address) {
    target.object = allocation->range;
  } else if (may_be_end) {
    if (allocation) target.object = allocation->range;
    // Just past host memory, or a number that was cast to a pointer.
    if (is_host_readable(address - 1, allocation) || (!allocation && !is_reserved(address)))
      target.kind = Target::kAsIs;
  }
  return target;
}

}  // namespace hostrpc
