#include "host-rt/service/ring_size.h"

#include <algorithm>
#include <bit>
#include <span>

#include "host-rt/call/received_call.h"

namespace hostrpc {

uint64_t slot_words(const Image &image, uint32_t lanes) {
  const uint32_t origin_words = Reports::instance().origin_words();
  uint64_t most = uint64_t{lanes} * (wire::words_for(1) + origin_words);  // To resume a call.
  for (const CallSite &site : std::span(image.sites, image.num_sites)) {
    const uint32_t values = ReceivedCall::values_per_lane(site.shape);
    const uint64_t words = wire::words_for(values) + origin_words;
    most = std::max(most, values <= wire::kMaxSharedValues ? lanes * words : words);
  }
  return 1 + most;
}

uint64_t open_slot_words(uint32_t lanes) {
  constexpr uint32_t kExpectedValues = 64;
  return 1 + uint64_t{lanes} * (wire::words_for(kExpectedValues) + wire::Origin::kWords);
}

uint32_t ring_shift_for(uint32_t slots, uint64_t slot_words) {
  return std::min<uint32_t>(std::bit_width(slots * slot_words - 1), wire::kRingShift);
}

}  // namespace hostrpc
