// An image as one context has loaded it.
#pragma once

#include <hostrpc/image.h>
#include <hostrpc/wire.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "host-rt/memory/host_results.h"
#include "host-rt/reports/observer.h"

namespace hostrpc {

class BoundImage {
 public:
  BoundImage(const Image &image, std::vector<wire::GlobalObject> globals, bool reads_host_memory,
             std::shared_ptr<HostResults> results = nullptr,
             std::vector<SiteObserver> observers = {})
      : image_(image),
        globals_(std::move(globals)),
        reads_host_memory_(reads_host_memory),
        results_(std::move(results)),
        own_observers_(std::move(observers)),
        observers_(own_observers_.empty() ? nullptr : own_observers_.data()) {
    std::sort(globals_.begin(), globals_.end(), [](const auto &left, const auto &right) {
      return std::pair(left.base, left.size) < std::pair(right.base, right.size);
    });
  }

  // For an image that gains sites, and has their observers itself.
  BoundImage(std::shared_ptr<const Image> image, std::shared_ptr<HostResults> results,
             const SiteObserver *observers)
      : image_(*image),
        kept_image_(std::move(image)),
        reads_host_memory_(false),
        results_(std::move(results)),
        observers_(observers) {}
  BoundImage(BoundImage &&) = default;

  const Image &image() const { return image_; }
  bool device_reads_host_memory() const { return reads_host_memory_; }
  // The context's. Null unless this image or an earlier one has host-owned results.
  HostResults *results() const { return results_.get(); }

  // Null unless there are statistics or a trace.
  const SiteObserver *observer(uint32_t call_no) const {
    return observers_ == nullptr ? nullptr : &observers_[call_no];
  }
  void count_bytes(uint32_t call_no, uint64_t to_host, uint64_t to_device) const {
    if (observers_ != nullptr) [[unlikely]]
      observers_[call_no].count_bytes(to_host, to_device);
  }
  // That follow each lane's others in a message.
  uint32_t origin_words() const {
    return observers_ != nullptr && observers_->wants_origins() ? wire::Origin::kWords : 0;
  }

  // The variable or literal that `address` is in, or just past.
  const wire::GlobalObject *find_global(uint64_t address) const {
    auto after = std::partition_point(globals_.begin(), globals_.end(),
                                      [&](const auto &global) { return global.base <= address; });
    if (after == globals_.begin()) return nullptr;
    --after;
    return address - after->base <= after->size ? &*after : nullptr;
  }

 private:
  const Image &image_;
  std::shared_ptr<const Image> kept_image_;
  std::vector<wire::GlobalObject> globals_;
  bool reads_host_memory_;
  std::shared_ptr<HostResults> results_;
  std::vector<SiteObserver> own_observers_;
  const SiteObserver *observers_;
};

}  // namespace hostrpc
