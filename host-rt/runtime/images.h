// What the process has loaded: the executables and libraries that have host calls, and CUDA
// modules.
#pragma once

#include <hostrpc/detail/own_runtime.h>
#include <hostrpc/image.h>

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "host-rt/runtime/backend.h"

namespace hostrpc {

// Any thread may use the table. No method waits for a launch, which may need the loader's lock that
// an adding thread holds.
class Images {
 public:
  struct Id {
    Api api;
    uint32_t number;
  };
  using ById = std::map<uint32_t, const Image *>;

  // Ends the process if the image cannot be served.
  void add(const Image &image);
  std::optional<Id> remove(const Image &image);
  // Returns the images as they are now. The caller must keep them from being unloaded.
  std::shared_ptr<const ById> by_id(Api api) const;
  // Takes no lock.
  bool has_any(Api api) const { return families_[static_cast<size_t>(api)].has_images; }

  // Notes that the process has CUDA modules that are no image of the pass.
  void expect_modules(const char *driver_library);
  bool expects_modules() const { return expects_modules_; }
  // Returns an empty name until there is an image.
  std::string driver_library(Api api) const;

 private:
  // Ids need to differ only within a channel.
  struct Family {
    std::string driver_library;
    uint32_t size = 0;
    std::atomic<bool> has_images = false;
    std::shared_ptr<const ById> by_id = std::make_shared<ById>();
  };

  Family &family_of(const Image &image);

  mutable std::mutex mutex_;
  std::atomic<bool> expects_modules_ = false;
  std::array<Family, kApis> families_;
};

// The CUDA modules, in the order in which they came.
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

  // Returns the sources that have come since the last call with this `seen`, which starts as 0.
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
