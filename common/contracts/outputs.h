// How far an output's contract is taken at its word.
#pragma once

#include "common/contracts/binding.h"

namespace hostrpc::contracts {

// A function of the user's may leave gaps in what it writes: a struct's padding and unused fields,
// or the bytes between a string and the end of its room. Such an output is copied both ways, so
// that the gaps keep their values.
inline PointerUse with_gaps_kept(const PointerUse &use, bool is_of_structs) {
  const bool may_have_gaps = is_of_structs || use.extent == Extent::kText;
  if (use.access != Access::kWrite || use.size.empty() || !may_have_gaps) return use;
  return {Extent::kBytes, Access::kWrite, use.size};
}

}  // namespace hostrpc::contracts
