// The threads of a whole warp or block, of which the first speaks to the host and all copy.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/lane_group.h>

namespace hostrpc::device {

// What the first thread tells the others.
struct Order {
  Transfer transfer;
  uint64_t result = 0;
  int error_number = 0;
  uint32_t is_last = 0;
};

class WarpTeam {
 public:
  WarpTeam() : lanes_(LaneGroup::whole_warp()) { sync(); }

  Workers workers() const { return {lanes_.rank(), lanes_.size()}; }
  void sync() const { lanes_.sync(); }

  Order broadcast(const Order &order) const {
    struct Words {
      uint32_t words[sizeof(Order) / sizeof(uint32_t)];
    };
    sync();  // A shuffle does not order memory.
    auto bits = __builtin_bit_cast(Words, order);
#pragma unroll
    for (uint32_t &word : bits.words) word = lanes_.from_leader(word);
    return __builtin_bit_cast(Order, bits);
  }

 private:
  LaneGroup lanes_;
};

class BlockTeam {
 public:
  BlockTeam() : workers_{gpu::rank_in_block(), gpu::sync_and_count_block()} {
    if (workers_.count != gpu::block_size()) [[unlikely]]
      close_ranks();
  }

  Workers workers() const { return workers_; }
  static void sync() { gpu::sync_block(); }

  // A sync() must follow before the next.
  Order broadcast(const Order &order) const {
    if (workers_.rank == 0) __builtin_memcpy(board().order, &order, sizeof order);
    sync();
    Order received;
    __builtin_memcpy(&received, board().order, sizeof received);
    return received;
  }

 private:
  struct Board {
    alignas(Order) uint8_t order[sizeof(Order)];
    uint32_t first;
    uint32_t next_rank;
  };

  static Board &board() {
    [[clang::loader_uninitialized]] static gpu::Shared<Board> shared;
    return *(Board *)&shared;
  }

  // Threads that have exited must not be given a part of the copy.
  void close_ranks() {
    __atomic_store_n(&board().first, UINT32_MAX, __ATOMIC_RELAXED);
    __atomic_store_n(&board().next_rank, 1, __ATOMIC_RELAXED);
    sync();
    __atomic_fetch_min(&board().first, workers_.rank, __ATOMIC_RELAXED);
    sync();
    workers_.rank = workers_.rank == board().first
                        ? 0
                        : __atomic_fetch_add(&board().next_rank, 1, __ATOMIC_RELAXED);
  }

  Workers workers_;
};

}  // namespace hostrpc::device
