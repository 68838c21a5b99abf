// The converged lanes of a warp that make one call together.
#pragma once

#include <hostrpc/device/memory.h>

namespace hostrpc::device {

// The mask is captured once. Every later step names it, so it does not matter how the hardware
// splits and merges the warp in between.
class LaneGroup {
 public:
  HOSTRPC_DEVICE static bool is_one_lane(gpu::LaneMask mask) { return (mask & (mask - 1)) == 0; }

  // Those of the converged lanes that have the same key.
  HOSTRPC_DEVICE static LaneGroup sharing(uint32_t key,
                                          gpu::LaneMask converged = gpu::converged_lanes()) {
    return LaneGroup(is_one_lane(converged) ? converged : gpu::lanes_with(converged, key));
  }
  // Waits for every lane that has not exited.
  HOSTRPC_DEVICE static LaneGroup whole_warp() {
    return LaneGroup(gpu::ballot(~gpu::LaneMask{0}, true));
  }
  HOSTRPC_DEVICE static LaneGroup alone() { return LaneGroup(gpu::LaneMask{1} << gpu::lane_id()); }

  HOSTRPC_DEVICE uint32_t size() const { return size_; }
  HOSTRPC_DEVICE uint32_t rank() const { return rank_; }
  HOSTRPC_DEVICE bool leads() const { return rank_ == 0; }

  HOSTRPC_DEVICE void sync() const {
    if (size_ > 1) gpu::sync_lanes(mask_);
  }

  HOSTRPC_DEVICE uint32_t from_leader(uint32_t value) const {
    return size_ > 1 ? gpu::shuffle(mask_, value, gpu::lowest_bit(mask_)) : value;
  }

  HOSTRPC_DEVICE uint32_t greatest(uint32_t value) const {
    if (size_ == 1) return value;
    uint32_t found = 0;
    while (const gpu::LaneMask above = gpu::ballot(mask_, value > found))
      found = gpu::shuffle(mask_, value, gpu::lowest_bit(above));
    return found;
  }

 private:
  HOSTRPC_DEVICE explicit LaneGroup(gpu::LaneMask mask) : mask_(mask) {
    if (is_one_lane(mask)) return;
    size_ = gpu::count_bits(mask);
    rank_ = gpu::count_bits(mask & ((gpu::LaneMask{1} << gpu::lane_id()) - 1));
  }

  gpu::LaneMask mask_;
  uint32_t size_ = 1;
  uint32_t rank_ = 0;
};

}  // namespace hostrpc::device
