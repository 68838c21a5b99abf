// The executables and libraries that have host calls, and their ids.
#pragma once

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

// For any thread. None of it waits for a launch, which may need the loader's lock that an adding
// thread holds.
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
  // As they are now. The caller must keep them from being unloaded.
  std::shared_ptr<const ById> by_id(Api api) const;

  // From then on the process is taken to have CUDA modules that are no image of the pass.
  void expect_modules(const char *driver_library);
  bool expects_modules() const { return expects_modules_; }
  // Empty until there is an image.
  std::string driver_library(Api api) const;

 private:
  // Ids need to differ only within a channel.
  struct Family {
    std::string driver_library;
    uint32_t size = 0;
    std::shared_ptr<const ById> by_id = std::make_shared<ById>();
  };

  Family &family_of(const Image &image);

  mutable std::mutex mutex_;
  std::atomic<bool> expects_modules_ = false;
  std::array<Family, kApis> families_;
};

}  // namespace hostrpc
