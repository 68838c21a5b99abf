// Decides whether all that a message's lanes need has come with it, and where their buffers are.
// Whatever is unusual or wrong is left to a Conversation, which has the explanations.
#pragma once

#include "host-rt/base/recycling.h"
#include "host-rt/call/received_call.h"

namespace hostrpc {

class ImmediatePlan {
 public:
  struct Buffer {
    uint32_t index;
    uint64_t host;              // What the function gets, unless `moves`.
    uint8_t *staged = nullptr;  // Null if the host has the bytes anyway.
    Range device = {};
    bool is_output = false;
    bool moves = false;  // The staging area lacks the alignment, or room for guards.
  };

  // Returns false if any lane needs more.
  bool make(const ReceivedCall &call) { return call.site().shape.direct || place_buffers(call); }

  std::span<Buffer> buffers_of(const ReceivedCall &call, uint32_t rank) {
    const size_t count = call.site().shape.num_located;
    return std::span(buffers_).subspan(rank * count, count);
  }

 private:
  bool place_buffers(const ReceivedCall &call);
  bool place_lane(const ReceivedCall &call, uint32_t rank);
  static bool place(const ReceivedCall &call, std::span<const uint64_t> values,
                    const wire::Location &location, std::span<uint8_t> room, Buffer &buffer);

  RecycledVector<Buffer> buffers_;
};

}  // namespace hostrpc
