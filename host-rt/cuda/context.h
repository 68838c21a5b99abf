// A CUDA context's channel, and the images bound to it. Used on launching threads only.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "host-rt/channel.h"
#include "host-rt/cuda/driver.h"

namespace hostrpc::cuda {

// A reset keeps the handle and changes the id.
struct ContextName {
  ContextHandle *handle;
  unsigned long long id;

  // Nothing if the calling thread has no live context.
  static std::optional<ContextName> current(const Driver &driver);
};

// What it allocates on the device goes with the context.
class Context {
 public:
  Context(const Driver &driver, ContextName name) : driver_(driver), name_(name) {}

  const ContextName &name() const { return name_; }
  // Null until an image is bound.
  const std::shared_ptr<Channel> &channel() const { return channel_; }

  // Returns whether the image is newly bound. Skips one that cannot load in this context.
  bool bind(uint32_t id, const Image &image);
  void unbind(uint32_t id);
  // Tells the device what has been allocated and freed since, if an image needs to know.
  void update_readable_ranges(bool images_changed);
  bool has_images() const { return !bound_.empty(); }

 private:
  using Streams = std::array<uint64_t, 3>;

  struct Bound {
    DeviceAddress binding;
    Streams streams;
    std::vector<Range> variables;
  };

  void open_channel();
  void allocate_results();
  Status write(DeviceAddress to, const void *from, size_t size) const;
  std::vector<wire::GlobalObject> read_globals(DeviceAddress address) const;
  Status write_binding(uint32_t id, DeviceAddress address, const Streams &streams) const;

  const Driver &driver_;
  ContextName name_;
  std::shared_ptr<Channel> channel_;
  StreamHandle *stream_ = nullptr;
  DeviceAddress pinned_ = 0;
  DeviceAddress state_ = 0;
  std::map<uint32_t, Bound> bound_;
  std::shared_ptr<HostResults> results_;
  bool needs_readable_ranges_ = false;
  bool reads_host_memory_ = false;
  uint64_t allocations_seen_ = 0;
};

}  // namespace hostrpc::cuda
