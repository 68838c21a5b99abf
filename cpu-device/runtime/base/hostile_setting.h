// HOSTRPC_HOSTILE, which turns on hostile mode in every device process that the program starts.
#pragma once

#include <cstdint>
#include <optional>

namespace hostrpc::cpu {

std::optional<uint64_t> hostile_seed();

// Call the first as an image is registered, and the second before one is loaded. It ends the
// process if the setting would leave all memory as it is, and a test pass for no reason.
void note_if_hostile(const void *image);
void require_hostile_image_if_set();

}  // namespace hostrpc::cpu
