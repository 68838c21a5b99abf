// What a host function does, as its code shows. See docs/internals/compiler.md.
#pragma once

#include "common/contracts/binding.h"

namespace hostrpc::summary {

struct Summary {
  std::vector<contracts::PointerEffects> effects;  // For each of the signature's parameters.
  bool reaches_kernels_memory = false;
  bool reads_errno = false;
  bool writes_errno = false;
  std::string device_variable;  // The symbol of one whose placeholder it reads or writes, if any.
};

}  // namespace hostrpc::summary
