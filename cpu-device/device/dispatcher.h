// Hands the blocks of the running kernels to the workers.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "cpu-device/device/block.h"
#include "cpu-device/device/pools.h"

namespace hostrpc::cpu {

struct Launch {
  Grid grid;
  uint64_t parameters;
  uint32_t block_lanes;
  uint64_t blocks;
  std::vector<uint32_t> resident;  // Blocks, by worker.
  uint64_t started = 0;
  uint64_t finished = 0;
  uint64_t workspace = 0;  // See Registers.
};

class Dispatcher {
 public:
  explicit Dispatcher(uint32_t workers) : workers_(workers) {}

  void add(const Grid &grid, std::span<const char> parameters);

  // The version changes whenever `take` may have a block where it had none.
  uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  void sleep_while(uint64_t version);

  // A block for which `worker` has room. The kernels take turns.
  std::optional<Assignment> take(uint32_t worker);
  void finish(const Assignment &assignment, uint32_t worker);

 private:
  bool has_room(const Launch &launch, uint32_t worker) const;
  void announce();

  const uint32_t workers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<uint64_t> version_ = 0;
  std::list<Launch> launches_;
  uint32_t resident_lanes_ = 0;
  StackPool stacks_;
  SlotPool shared_slots_{kSharedWindow, kSharedSlotBytes};
  SlotPool parameter_slots_{kParameterWindow, round_up(kMaxParameterBytes, kPageBytes)};
};

}  // namespace hostrpc::cpu
