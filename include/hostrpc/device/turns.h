// Where lanes run in lockstep, two groups of one wave must not be inside a call together. One could
// be held still, with a mailbox or an unwritten ticket, while the other waits for just that.
#pragma once

#include <hostrpc/device/buffers.h>

namespace hostrpc::device {

// Runs `send` for one group at a time. The loop's condition is the same in all lanes, so that the
// compiler cannot move `send` to after it.
template <typename Send>
HOSTRPC_INLINED inline auto in_turns([[maybe_unused]] const Call &call, Send send) {
#ifdef HOSTRPC_LOCKSTEP
  const uint32_t key = call.num_values() <= wire::kMaxSharedValues ? call.call_no : gpu::lane_id();
  const gpu::LaneMask all = gpu::ballot(~gpu::LaneMask{0}, true);
  decltype(send()) result{};
  for (gpu::LaneMask left = all; left != 0;) {
    const bool has_turn = key == gpu::shuffle(all, key, gpu::lowest_bit(left));
    left &= ~gpu::ballot(all, has_turn);
    if (has_turn) result = send();
    gpu::sync_lanes(all);
  }
  return result;
#else
  return send();
#endif
}

}  // namespace hostrpc::device
