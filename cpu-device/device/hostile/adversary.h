// The state of hostile mode, which docs/internals/hostile-mode.md describes. The device then has
// one worker, and only that thread uses this.
#pragma once

#include <memory>

#include "cpu-device/common/protocol.h"
#include "cpu-device/device/hostile/weak_memory.h"

namespace hostrpc::cpu {

// How hostile to be for a while. Steady odds would never give a whole warp that stays together
// while its stores are slow, nor one whose lanes all go their own way.
struct Mood {
  uint32_t switch_odds;  // Against switching lanes at an access.
  uint32_t split_odds;   // Against parting lanes that could go on together.
  uint32_t delay_bits;   // Of the longest delay of a store, in steps.
};

class Adversary {
 public:
  explicit Adversary(uint64_t seed) : seed_(seed) {}

  Dice &dice() { return dice_; }
  WeakMemory &memory() { return memory_; }
  const Mood &mood() const { return mood_; }
  Moment now() const { return now_; }

  // Each access of memory, fence and turn of a loop is a step.
  void step() {
    if (++now_ >= mood_ends_) change_mood();
    memory_.deliver_one_if_due();
  }

  std::unique_ptr<BlockCausality> start_block(const Grid &grid, uint64_t index, uint32_t threads);
  void end_kernel() { memory_.deliver_all(); }
  void end_at_fault(Outcome outcome);

 private:
  void change_mood();

  const uint64_t seed_;
  Dice dice_;
  Moment now_ = 0;
  Mood mood_{};
  Moment mood_ends_ = 0;
  Horizon device_horizon_;
  WeakMemory memory_{dice_, now_};
};

// Null outside hostile mode. It is set before the worker starts.
inline Adversary *adversary = nullptr;

}  // namespace hostrpc::cpu
