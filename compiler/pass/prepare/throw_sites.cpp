// A failure in the C++ library's headers, as in std::array::at, is reported with the user's line.
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

SmallVector<CallInst *> throwing_calls(Module &program) {
  SmallVector<CallInst *> calls;
  for (CallInst *call : calls_of_declarations(program)) {
    if (call->hasFnAttr(records::kName) && is_thrower(*call)) calls.push_back(call);
  }
  return calls;
}

}  // namespace

// Without optimisation the library's functions have to be inlined for that line to be known.
void place_throws_in_users_code(Module &program) {
  constexpr int kMostLevels = 4;
  for (int level = 0; level < kMostLevels; ++level) {
    SetVector<Function *> of_library;
    for (CallInst *call : throwing_calls(program)) {
      if (is_in_cxx_library(users_line(*call))) of_library.insert(call->getFunction());
    }
    for (Function *function : of_library) {
      for (CallBase *call : direct_calls(*function)) {
        InlineFunctionInfo inlined;
        if (call->getFunction() != function) InlineFunction(*call, inlined);
      }
      if (function->use_empty() && function->isDiscardableIfUnused()) function->eraseFromParent();
    }
  }
  for (CallInst *call : throwing_calls(program)) call->setDebugLoc(users_line(*call));
}

}  // namespace hostrpc::pass
