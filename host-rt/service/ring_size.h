// How large a ring has to be for an image's calls.
#pragma once

#include <hostrpc/image.h>

namespace hostrpc {

// Returns the words of the longest message that a warp of `lanes` has no way to shorten.
uint64_t slot_words(const Image &image, uint32_t lanes);
// The same for attached modules, whose calls are not known in advance.
uint64_t open_slot_words(uint32_t lanes);

// Sizes a ring that holds `slots` messages of that length, or is of the full size if that is less.
uint32_t ring_shift_for(uint32_t slots, uint64_t slot_words);

}  // namespace hostrpc
