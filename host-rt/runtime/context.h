// A context's channel, and the images bound to it. Used on application threads only.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "host-rt/base/locality.h"
#include "host-rt/base/settings.h"
#include "host-rt/runtime/backend.h"
#include "host-rt/runtime/device_tables.h"
#include "host-rt/runtime/images.h"
#include "host-rt/runtime/page_table.h"
#include "host-rt/service/channel.h"

namespace hostrpc {

// The device addresses of what has to be set in modules that the pass has not linked.
struct ModuleVariables {
  std::vector<uint64_t> states = {};                        // Each is a wire::ModuleState.
  std::vector<uint64_t> state_pointers = {};                // Each holds the address of one.
  std::vector<std::pair<uint64_t, uint64_t>> numbers = {};  // Each is to hold its wrapper's number.
};

// What a Context allocates on the device ends with the vendor's context.
class Context {
 public:
  Context(Api api, ContextName name, std::unique_ptr<Device> device, Settings settings,
          uint32_t ring_shift, ThreadPool *pool)
      : api_(api),
        name_(name),
        device_(std::move(device)),
        settings_(std::move(settings)),
        ring_shift_(ring_shift),
        pool_(pool) {}

  // Sizes a ring for `slots` of the longest message. With 0 or too many, it has the full size.
  static uint32_t ring_shift_for(uint32_t slots, const Images::ById &images, bool expects_modules,
                                 uint32_t lanes);

  Api api() const { return api_; }
  const ContextName &name() const { return name_; }
  bool binds_threads() const { return settings_.binds_threads; }
  bool has_images() const { return has_images_; }
  // These two may be read once the context has images.
  const std::shared_ptr<Channel> &channel() const { return channel_; }
  const Locality &locality() const { return locality_; }

  struct Prepared {
    bool has_bound = false;  // An image is newly bound.
    bool is_ready = false;   // The next launch needs nothing more, unless something changes.
    // The version of the allocations that the device has. Empty if its kernels need none.
    std::optional<uint64_t> allocations = std::nullopt;
  };
  // Skips an image that cannot load in this context.
  Prepared prepare_launch(const Images::ById &images, const KernelSources &kernels,
                          LaunchStream stream);
  // Throws an Error if a variable cannot be set.
  void attach(const ModuleVariables &variables, const KernelSources &kernels);
  void unbind(uint32_t id);

  // These two ask the driver, until the answer is yes. Either means that no kernel will run again.
  bool has_ended();
  bool has_faulted();
  // Answers from what is known, without asking the driver.
  bool is_gone() const { return is_gone_; }
  void mark_gone() { is_gone_ = true; }

 private:
  using Streams = DeviceTables::StandardStreams;

  struct Bound {
    uint64_t binding;
    Streams streams;
    std::vector<Range> variables;
    std::vector<Range> device_only_variables;
  };

  bool bind(uint32_t id, const Image &image);
  void load_kernels(const KernelSources &kernels);
  std::optional<uint64_t> update_page_tables();
  void start_page_tables();
  void open_channel();
  void allocate_results();
  std::vector<wire::GlobalObject> read_globals(uint64_t address) const;
  void write_binding(uint32_t id, const Bound &bound) const;

  Api api_;
  ContextName name_;
  std::unique_ptr<Device> device_;
  Settings settings_;
  uint32_t ring_shift_;
  ThreadPool *pool_;
  std::atomic<bool> has_images_ = false;
  std::atomic<bool> is_gone_ = false;
  std::atomic<bool> has_faulted_ = false;

  // Guards the rest. It is held across driver calls, but holds up only launches in this context,
  // which need the same work done.
  std::mutex mutex_;
  std::shared_ptr<Channel> channel_;
  uint64_t pinned_ = 0;
  uint64_t state_ = 0;
  std::map<uint32_t, Bound> bound_;
  bool has_modules_ = false;  // The channel has a modules::OpenImage.
  std::shared_ptr<HostResults> results_;
  Locality locality_;
  uint32_t needs_ = 0;  // The Image::needs of every image that has been bound.
  bool reads_host_memory_ = false;
  PageTable readable_;
  PageTable device_only_;
  uint64_t allocations_seen_ = 0;  // A place among their changes. With 0 the tables start afresh.
  uint64_t kernels_seen_ = 0;
  std::unique_ptr<DeviceTables> tables_;
};

}  // namespace hostrpc
