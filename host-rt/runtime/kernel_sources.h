// The CUDA modules of the process, in the order in which they came.
#pragma once

#include <hostrpc/kernel_source.h>

#include <cstdint>
#include <mutex>
#include <vector>

namespace hostrpc {

class KernelSources {
 public:
  void add(const void *key, KernelSource source) {
    const std::lock_guard lock(mutex_);
    entries_.push_back({++last_number_, key, source});
  }

  void remove(const void *key) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [key](const Entry &entry) { return entry.key == key; });
  }

  // Those that have come since the last call with this `seen`, which starts as 0.
  std::vector<KernelSource> take_new(uint64_t &seen) const {
    const std::lock_guard lock(mutex_);
    std::vector<KernelSource> sources;
    for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->number > seen; ++entry)
      sources.push_back(entry->source);
    seen = last_number_;
    return sources;
  }

 private:
  struct Entry {
    uint64_t number;
    const void *key;
    KernelSource source;
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  uint64_t last_number_ = 0;
};

}  // namespace hostrpc
