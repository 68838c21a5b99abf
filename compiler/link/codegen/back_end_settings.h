// The options that plain clang would give its back end and ptxas, and that the IR does not hold.
#pragma once

#include <llvm/IR/Module.h>

namespace hostrpc::link {

struct BackEndSettings {
  static constexpr unsigned kHighestLevel = 3;

  unsigned level = kHighestLevel;  // As in -O2.
  bool fuses_freely = false;       // Also the multiplications and additions that are not marked.
};

// One choice for all the units of `program`: the highest level, and free fusion only if each allows
// it. A unit with no record counts as having the defaults above.
BackEndSettings recorded_settings(const llvm::Module &program);

}  // namespace hostrpc::link
