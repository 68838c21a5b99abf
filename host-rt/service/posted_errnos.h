// What posted calls did to their threads' errno. No reply tells the thread, so its next call names
// the posted one by its receipt, and gets the value from here.
#pragma once

#include <hostrpc/wire.h>

#include <unordered_map>
#include <utility>

namespace hostrpc {

class PostedErrnos {
 public:
  // Takes only a value that the thread does not have.
  void remember(uint32_t receipt, int number) {
    // Threads that have ended never ask. Far fewer than this run at once.
    constexpr size_t kMostInGeneration = size_t{1} << 20;
    if (newer_.size() == kMostInGeneration) older_ = std::exchange(newer_, {});
    newer_[receipt] = number;
  }

  bool empty() const { return newer_.empty() && older_.empty(); }

  int take(wire::ErrnoValue sent) {
    for (auto *generation : {&newer_, &older_}) {
      if (const auto found = generation->extract(sent.receipt)) return found.mapped();
    }
    return sent.number;
  }

 private:
  std::unordered_map<uint32_t, int> newer_;
  std::unordered_map<uint32_t, int> older_;
};

}  // namespace hostrpc
