// Keeps up to date what a launch may change on the device: its tables of pages, the locale, and
// each image's standard streams.
//
// The copies go ahead of the launch in its own stream, since in another they could queue behind a
// kernel that is waiting for that launch. They read the pinned originals only when they run, so one
// that its stream has held up cannot bring old contents back.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "host-rt/runtime/backend.h"
#include "host-rt/service/ring.h"

namespace hostrpc {

class DeviceTables {
 public:
  using StandardStreams = std::array<uint64_t, 3>;

  // `state` is the address of the wire::DeviceState.
  DeviceTables(Device &device, HostTables &pinned, uint64_t state)
      : device_(device), pinned_(pinned), state_(state) {}

  void set_readable(std::span<const wire::PageRun> runs, bool everything);
  void set_device_only(std::span<const wire::PageRun> runs);
  // `binding` is the address of an image's wire::Binding.
  void set_streams(uint64_t binding, const StandardStreams &streams);
  void forget_streams(uint64_t binding);
  // Takes the calling thread's.
  void update_locale();

  // Makes no driver call once the device is known to be up to date.
  void send_ahead_of(LaunchStream stream);
  bool is_known_up_to_date() const { return outdated_.empty(); }

 private:
  void set_pages(wire::ReadableRanges &table, size_t offset, std::span<const wire::PageRun> runs,
                 bool everything);
  void outdate(Copy copy);
  void forget_what_has_arrived();

  Device &device_;
  HostTables &pinned_;
  uint64_t state_;
  const unsigned short *classes_ = nullptr;  // Tells the locale that the device has.
  std::vector<Copy> outdated_;
  bool is_on_its_way_ = false;
  std::vector<uint64_t> served_;  // The ids of the streams that hold all of `outdated_`.
};

}  // namespace hostrpc
