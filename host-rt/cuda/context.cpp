#include "host-rt/cuda/context.h"

#include <cstdio>
#include <utility>

#include "host-rt/allocation_table.h"
#include "host-rt/readable_ranges.h"

namespace hostrpc::cuda {
namespace {

// Lets a first launch happen while a stream is being captured into a graph.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver &driver) : driver_(driver) {
    driver_.exchange_capture_mode(&mode_);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver_.exchange_capture_mode(&mode_); }

 private:
  const Driver &driver_;
  int mode_ = kCaptureModeRelaxed;
};

}  // namespace

std::optional<ContextName> ContextName::current(const Driver &driver) {
  ContextName name{};
  if (driver.ctx_get_current(&name.handle) != kSuccess || name.handle == nullptr ||
      driver.ctx_get_id(name.handle, &name.id) != kSuccess) {
    return std::nullopt;
  }
  return name;
}

bool Context::bind(uint32_t id, const Image &image) {
  // These are variables, which a program may assign between launches.
  const Streams streams{reinterpret_cast<uint64_t>(stdin), reinterpret_cast<uint64_t>(stdout),
                        reinterpret_cast<uint64_t>(stderr)};
  const auto known = bound_.find(id);
  if (known != bound_.end() && known->second.streams == streams) return false;

  const RelaxedCapture relaxed(driver_);
  if (known != bound_.end()) {
    // This fails only in a context that a kernel has broken, which the launch will report.
    if (write_binding(id, known->second.binding, streams) == kSuccess)
      known->second.streams = streams;
    return false;
  }
  const DeviceAddress binding = image.hooks->variable_address(image.binding);
  const DeviceAddress globals = image.hooks->variable_address(image.globals);
  if (binding == 0 || globals == 0) return false;
  if (!channel_) open_channel();
  if ((image.needs & Image::kResultMemory) != 0 && !results_) allocate_results();
  needs_readable_ranges_ |= (image.needs & Image::kReadableRanges) != 0;
  reads_host_memory_ = image.hooks->reads_pageable_memory();

  Bound &bound = bound_[id] = {binding, streams, {}};
  std::vector<wire::GlobalObject> variables = read_globals(globals);
  for (const wire::GlobalObject &variable : variables)
    bound.variables.push_back({variable.base, variable.base + variable.size});
  channel_->add_image(id, {image, std::move(variables), reads_host_memory_, results_});
  constexpr const char *kAction = "bind the program's kernels";
  if (image.num_functions != 0) {
    driver_.check(write(binding + sizeof(wire::Binding), image.functions,
                        image.num_functions * sizeof *image.functions),
                  kAction);
  }
  driver_.check(write_binding(id, binding, streams), kAction);
  return true;
}

// Unlike the ring, this must be at the same address on both sides, as kernels get pointers into it.
void Context::allocate_results() {
  const uint64_t size = HostResults::configured_bytes();
  void *memory = nullptr;
  driver_.check(driver_.mem_host_alloc(&memory, size, kHostAllocPortableAndMapped),
                "pin memory for host-owned results");
  const auto begin = reinterpret_cast<uint64_t>(memory);
  results_ = std::make_shared<HostResults>(Range{begin, begin + size});
}

void Context::update_readable_ranges(bool images_changed) {
  if (!needs_readable_ranges_) return;
  const uint64_t version = AllocationTable::instance().version();
  if (std::exchange(allocations_seen_, version) == version && !images_changed) return;

  std::vector<Range> ranges = AllocationTable::instance().live_ranges();
  for (const auto &[id, bound] : bound_)
    ranges.insert(ranges.end(), bound.variables.begin(), bound.variables.end());
  if (results_) ranges.push_back(results_->memory());
  const std::vector<wire::PageRun> runs = page_runs(std::move(ranges));
  const auto table = std::make_unique_for_overwrite<wire::ReadableRanges>();
  table->count = runs.size();
  table->everything = reads_host_memory_ ? 1 : 0;
  std::ranges::copy(runs, table->runs);
  const RelaxedCapture relaxed(driver_);
  // This fails only in a context that a kernel has broken, which the launch will report.
  write(state_ + offsetof(wire::DeviceState, readable), table.get(),
        offsetof(wire::ReadableRanges, runs) + runs.size() * sizeof(wire::PageRun));
}

void Context::unbind(uint32_t id) {
  if (bound_.erase(id) != 0) channel_->remove_image(id);
}

void Context::open_channel() {
  channel_ = std::make_shared<Channel>();
  const Ring &ring = channel_->ring();
  // A stream of our own neither waits for the program's kernels nor joins a capture.
  driver_.check(driver_.stream_create(&stream_, kStreamNonBlocking), "create a stream");
  driver_.check(driver_.mem_host_register(&ring.pinned(), ring.pinned_bytes(), kRegisterDeviceMap),
                "pin the ring");
  driver_.check(driver_.mem_host_get_device_pointer(&pinned_, &ring.pinned(), 0), "map the ring");
  driver_.check(driver_.mem_alloc(&state_, sizeof(wire::DeviceState)), "allocate the ring's state");
  driver_.check(driver_.memset_bytes(state_, 0, sizeof(wire::DeviceState), stream_),
                "clear the ring's state");
}

std::vector<wire::GlobalObject> Context::read_globals(DeviceAddress address) const {
  const auto read = [&](void *to, DeviceAddress from, size_t size) {
    constexpr const char *kAction = "read the table of device variables";
    driver_.check(driver_.memcpy_to_host(to, from, size, stream_), kAction);
    driver_.check(driver_.stream_synchronize(stream_), kAction);
  };
  wire::GlobalTable table{};
  read(&table, address, sizeof table);
  std::vector<wire::GlobalObject> globals(table.count);
  if (table.count != 0)
    read(globals.data(), table.objects, table.count * sizeof(wire::GlobalObject));
  return globals;
}

Status Context::write_binding(uint32_t id, DeviceAddress address, const Streams &streams) const {
  const wire::Binding binding{.pinned = pinned_,
                              .state = state_,
                              .image = id,
                              .ring_shift = channel_->ring().shift(),
                              .streams = {streams[0], streams[1], streams[2]}};
  return write(address, &binding, sizeof binding);
}

Status Context::write(DeviceAddress to, const void *from, size_t size) const {
  const Status status = driver_.memcpy_to_device(to, from, size, stream_);
  return status != kSuccess ? status : driver_.stream_synchronize(stream_);
}

}  // namespace hostrpc::cuda
