// What the stand-in for HIP asks of the library that holds a program's retargeted device code.
#pragma once

#include <array>
#include <cstdint>

namespace hostrpc::hip_stand_in {

using Extents = std::array<uint32_t, 3>;

struct Launch {
  void (*kernel)(void **arguments);
  void **arguments;
  Extents grid;
  Extents block;
  uint32_t dynamic_shared_bytes;
  uint32_t wave_width;
  bool is_cooperative;  // Its blocks run at once, so they must not use the group segment.
};

}  // namespace hostrpc::hip_stand_in

// Runs one block after another, or else all together. Returns false if a wave traps.
extern "C" bool stand_in_run(const hostrpc::hip_stand_in::Launch &launch);
