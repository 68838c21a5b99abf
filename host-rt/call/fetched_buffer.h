// A bounce buffer that is filled from the device, and of which the changed bytes go back.
#pragma once

#include <hostrpc/wire.h>

#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/bounce_buffer.h"

namespace hostrpc {

class FetchedBuffer : public BounceBuffer {
 public:
  explicit FetchedBuffer(Range device);

  // Filling, from the start.
  Range unfilled() const { return {device().begin + filled_, device().end}; }
  void append(std::span<const uint8_t> bytes);

  // Remembers the contents, so that what the function changes can be told from the rest.
  void snapshot();
  bool changed(Range part) const;

  // Rewrites each aligned word of `part` that has changed.
  void translate_stored_pointers(Range part, const ToDevice &to_device);

  // Draining, in address order.
  bool has_changes();
  wire::Patch take_patch();

 private:
  uint8_t *original(uint64_t address) const {
    return original_.get() + (kMargin + address - device().begin);
  }

  RecycledBytes original_;
  uint64_t filled_ = 0;
  uint64_t next_patch_;
};

}  // namespace hostrpc
