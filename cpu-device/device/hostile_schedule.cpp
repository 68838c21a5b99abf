// Hostile mode's choice of the lane that runs next, and of the lanes that count as converged.
#include "cpu-device/device/block.h"

namespace hostrpc::cpu {
namespace {

// At least one of `lanes`: about a half of them, or a quarter, and so on.
uint32_t some_of(uint32_t lanes, Dice &dice) {
  uint32_t chosen = lanes;
  do {
    chosen &= dice.roll();
  } while (dice.one_in(2));
  return chosen | 1U << dice.one_of(lanes);
}

// Lanes that are held back stay at their __activemask(), where others may join them. Those that go
// on may do so before the rest of the warp has got there.
void regroup(Warp &warp) {
  Dice &dice = adversary->dice();
  const uint32_t odds = adversary->mood().split_odds;
  if (warp.ready != 0 && !dice.one_in(8 * odds)) return;
  warp.converge(dice.one_in(odds) ? some_of(warp.converging, dice) : warp.converging);
}

}  // namespace

Lane *Block::pick_at_random() {
  Dice &dice = adversary->dice();
  waking_warps_ |= 1U << (running_warp_ - warps_.data());
  while (waking_warps_ != 0) {
    const int index = dice.one_of(waking_warps_);
    waking_warps_ &= ~(1U << index);
    Warp &warp = warps_[index];
    if (warp.converging != 0) regroup(warp);
    if (warp.ready == 0) continue;
    running_warp_ = &warp;
    Lane &next = warp.lanes[dice.one_of(warp.ready)];
    warp.ready &= ~next.bit();
    return &next;
  }
  return nullptr;
}

}  // namespace hostrpc::cpu
