// clang has no attribute for __maxnreg__, so the prelude makes it an annotation.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include "compiler/frontend/nvcc/passes.h"

namespace hostrpc::frontend {
namespace {

using namespace llvm;

// An entry holds the function, the text, the file, the line, and a struct of the arguments.
void apply_limit(const User &entry) {
  auto *kernel = dyn_cast<Function>(entry.getOperand(0)->stripPointerCasts());
  const auto *arguments = dyn_cast<GlobalVariable>(entry.getOperand(4)->stripPointerCasts());
  StringRef text;
  if (kernel == nullptr || arguments == nullptr ||
      !getConstantStringInfo(entry.getOperand(1)->stripPointerCasts(), text) || text != "maxnreg")
    return;
  if (const auto *count =
          dyn_cast<ConstantInt>(arguments->getInitializer()->getAggregateElement(0U)))
    kernel->addFnAttr("nvvm.maxnreg", std::to_string(count->getZExtValue()));
}

struct LimitsPass : PassInfoMixin<LimitsPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
    const GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations");
    if (list == nullptr) return PreservedAnalyses::all();
    for (const Value *entry : list->getInitializer()->operand_values())
      apply_limit(*cast<User>(entry));
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

}  // namespace

void apply_limits_in_pipeline(PassBuilder &builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel /*level*/) { passes.addPass(LimitsPass()); });
}

}  // namespace hostrpc::frontend
