// Stream-ordered frees that their stream has not reached. Like a GPU's pool, the device hands such
// memory to a later allocation in the same stream. A stream is known by the handle in its
// StreamName.
#pragma once

#include <driver_types.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace hostrpc::cpu {

class QueuedFrees {
 public:
  // Returns a ticket for `reach`.
  uint64_t add(cudaStream_t stream, uint64_t address, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    blocks_[++last_ticket_] = {stream, address, bytes};
    return last_ticket_;
  }

  // False if the memory has been handed out again.
  bool reach(uint64_t ticket) {
    const std::lock_guard lock(mutex_);
    return blocks_.erase(ticket) == 1;
  }

  std::optional<uint64_t> reuse(cudaStream_t stream, uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(blocks_.begin(), blocks_.end(), [&](const auto &entry) {
      return entry.second.stream == stream && entry.second.bytes >= bytes;
    });
    if (found == blocks_.end()) return std::nullopt;
    return blocks_.extract(found).mapped().address;
  }

 private:
  struct Block {
    cudaStream_t stream;
    uint64_t address;
    uint64_t bytes;
  };

  std::mutex mutex_;
  std::map<uint64_t, Block> blocks_;
  uint64_t last_ticket_ = 0;
};

}  // namespace hostrpc::cpu
