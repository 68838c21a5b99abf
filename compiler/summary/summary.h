// What a host function does, as its code shows. See docs/internals/compiler.md.
#pragma once

#include "common/contracts/binding.h"

namespace hostrpc::summary {

struct Summary {
  // If not, the code that will run is not known, and only `device_variable` means anything.
  bool is_certain = false;
  std::vector<contracts::PointerEffects> effects;  // For each of the signature's parameters.
  std::vector<contracts::Footprint> footprints;    // Likewise.
  bool reaches_kernels_memory = false;
  bool reads_errno = false;
  bool writes_errno = false;
  bool needs_host = true;       // If not, it could as well be a device function.
  bool reuses_result = false;   // Its next call may overwrite what the result points to.
  std::string device_variable;  // The symbol of one whose placeholder it reads or writes, if any.
};

}  // namespace hostrpc::summary
