// A bounce buffer for a buffer that the function only writes. Nothing is fetched, so the contract
// has to say how much goes back.
#pragma once

#include <hostrpc/wire.h>

#include "common/format/format.h"
#include "host-rt/call/bounce_buffer.h"

namespace hostrpc {

class OutputBuffer : public BounceBuffer {
 public:
  // A string with no stated size is marked only up to this, and relies on zeros beyond that.
  static constexpr uint64_t kMostMarkedBytes = 64 << 10;

  explicit OutputBuffer(Range device, bool has_stated_size = false)
      : BounceBuffer(device, has_stated_size ? kMostReusedBytes : kMostMarkedBytes),
        next_(device.begin),
        end_(device.begin) {}

  // For a string: the function writes no further than its last terminator.
  void expect_text(bool has_stated_size);
  uint64_t text_written(uint64_t char_size) const;

  // For a buffer that is said to be filled: all of it, none of it, or nothing if it is neither.
  void expect_all();
  std::optional<uint64_t> all_written() const;

  void set_written(uint64_t size) { end_ = device().begin + size; }
  void translate_stored_pointers(const ToDevice &to_device);

  // Draining, in address order.
  bool has_changes() const { return next_ < end_; }
  wire::Patch take_patch();

 private:
  uint64_t marked_ = 0;
  uint64_t next_;
  uint64_t end_;
};

}  // namespace hostrpc
