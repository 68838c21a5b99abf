// Code that clang has optimised and the link has nothing to add to. A second run of the optimiser
// would make it differ from what clang alone builds.
#include "compiler/common/records.h"
#include "compiler/link/codegen/call_path.h"
#include "compiler/link/codegen/code_generation.h"

namespace hostrpc::link {

using namespace llvm;

namespace {

// Generated functions and those of the runtime name no processor.
bool is_ours(const Function *function) {
  return !function->isDeclaration() && !function->hasFnAttribute("target-cpu");
}

bool can_be_inlined(const Function *function) {
  return !function->isDeclaration() && !function->hasFnAttribute(Attribute::NoInline);
}

}  // namespace

SmallPtrSet<Function *, 16> find_finished_code(Module &module) {
  SmallPtrSet<Function *, 16> finished;
  const NamedMDNode *units = module.getNamedMetadata(records::kUnits);
  if (units == nullptr) return finished;
  for (Function &function : module) {
    const pass::FunctionSet reached = reachable_from(function);
    // clang has not seen the functions of other files.
    const bool may_gain =
        units->getNumOperands() > 1 && any_of(drop_begin(reached), can_be_inlined);
    if (!function.isDeclaration() && !may_gain && none_of(reached, is_ours))
      finished.insert(&function);
  }
  return finished;
}

}  // namespace hostrpc::link
