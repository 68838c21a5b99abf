// A group's call, as it came out of the ring.
#pragma once

#include <algorithm>
#include <span>

#include "host-rt/base/fatal.h"
#include "host-rt/call/bound_image.h"
#include "host-rt/call/formula.h"
#include "host-rt/copy/write_log.h"

namespace hostrpc {

// Unpacks and checks the location that came with the pointer `address`.
inline wire::Location received_location(uint64_t address, const uint64_t *packed) {
  const wire::Location location = wire::Location::unpack(packed[0], packed[1]);
  if (location.base != 0 && address - location.base > location.size)
    corrupt_message("a pointer outside the object that it names");
  return location;
}

// What the host knows of the lane that makes a call.
struct Sender {
  WriteLog *log = nullptr;  // Null unless the call names its caller, and the rest is then unused.
  uint32_t mailbox = 0;
  wire::Caller caller = {};
  uint64_t stamp = 0;  // The caller's, in full.

  OwnedRange place_of(wire::Scope scope, Range range) const {
    constexpr uint64_t kOdd = 0xD6E8'FEB8'6659'FD93;
    if (scope == wire::Scope::kDevice) return {0, range};
    return {scope == wire::Scope::kBlock ? caller.block : caller.block * kOdd + caller.thread,
            range};
  }
  // Whether other threads' calls may write to such memory.
  bool shares(wire::Scope scope) const { return log != nullptr && scope != wire::Scope::kThread; }
};

struct ReceivedCall {
  const BoundImage &bound;
  uint32_t call_no;
  uint32_t lanes;
  const uint64_t *values;                 // One lane's after another's.
  const wire::Origin *origins = nullptr;  // One for each lane, if they were sent.
  std::span<uint8_t> staging = {};
  uint32_t share_bytes = 0;
  // These three are set for a call that waits.
  WriteLog *log = nullptr;
  uint32_t mailbox = 0;
  uint64_t position = 0;  // Of its message in the ring.

  const CallSite &site() const { return bound.image().sites[call_no]; }
  const BoundSite &bound_site() const { return bound.site(call_no); }
  std::span<const uint64_t> values_of(uint32_t rank) const {
    const size_t count = values_per_lane(site().shape);
    return {values + rank * count, count};
  }
  const wire::Origin *origin_of(uint32_t rank) const {
    return origins != nullptr ? origins + rank : nullptr;
  }
  std::span<uint8_t> share_of(uint32_t rank) const {
    return staging.subspan(size_t{rank} * share_bytes, share_bytes);
  }

  Sender sender_of(uint32_t rank) const {
    if (log == nullptr || !site().shape.names_caller) return {};
    const auto caller = wire::Caller::unpack(values_of(rank).last(wire::Caller::kValues).data());
    // A lane may read its stamp after its group's first has taken the ticket.
    const int32_t lag = std::max(static_cast<int32_t>(position - caller.stamp), 0);
    return {log, mailbox, caller, position - lag};
  }

  // Evaluates a formula that reads no memory.
  uint64_t bytes_of(Formula formula, std::span<const uint64_t> lane, uint64_t result = 0) const {
    return evaluate(bound.image(), formula, [&](const Term &term) {
      return term.op == Term::kResult ? result : lane[term.operand];
    });
  }

  static uint32_t values_per_lane(const CallShape &shape) {
    return shape.num_arguments - shape.num_omitted + shape.num_located * wire::Location::kValues +
           (shape.names_caller ? wire::Caller::kValues : 0);
  }
};

}  // namespace hostrpc
