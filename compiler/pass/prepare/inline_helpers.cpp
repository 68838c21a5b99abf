// Inlines a helper where its caller knows the object that it hands to the host. The call is then
// planned for that object: a literal need not cross, and a buffer goes with the first message.
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The two limits bound the code's growth. Beyond them the object is looked up at run time.
constexpr unsigned kMostInstructions = 200;
constexpr unsigned kMostLevels = 4;

// Without optimisation every function is marked noinline, so the mark says nothing then.
bool may_inline(Function &helper) {
  return !is_kernel(helper) && !helper.isVarArg() &&
         (!helper.hasFnAttribute(Attribute::NoInline) || helper.hasOptNone()) &&
         helper.getInstructionCount() <= kMostInstructions && isInlineViable(helper).isSuccess();
}

// The calls that give a known object to a parameter which reaches the host.
SetVector<CallInst *> find_worthwhile_calls(Module &program) {
  SetVector<Argument *> forwarded;
  const auto add_parameter_behind = [&](Value &pointer) {
    Argument *parameter = pointer.getType()->isPointerTy() ? source_parameter(pointer) : nullptr;
    if (parameter != nullptr && may_inline(*parameter->getParent())) forwarded.insert(parameter);
  };
  for (CallInst *call : calls_of_declarations(program)) {
    if (!call->hasFnAttr(records::kName)) continue;
    for (Value *argument : call->args()) add_parameter_behind(*argument);
  }
  SetVector<CallInst *> calls;
  for (size_t next = 0; next < forwarded.size(); ++next) {
    const Argument &parameter = *forwarded[next];
    for (const Use &use : parameter.getParent()->uses()) {
      auto *call = is_callee(use) ? dyn_cast<CallInst>(use.getUser()) : nullptr;
      if (call == nullptr || call->getCalledFunction() == nullptr) continue;
      Value &given = *call->getArgOperand(parameter.getArgNo());
      if (find_origin(given, *call).object != nullptr) calls.insert(call);
      add_parameter_behind(given);
    }
  }
  return calls;
}

}  // namespace

void inline_helpers(Module &program) {
  for (unsigned level = 0; level < kMostLevels; ++level) {
    SetVector<Function *> helpers;
    for (CallInst *call : find_worthwhile_calls(program)) {
      Function *helper = call->getCalledFunction();
      InlineFunctionInfo inlined;
      if (!may_inline(*helper) || !InlineFunction(*call, inlined, true, nullptr, false).isSuccess())
        continue;
      helpers.insert(helper);
      // What the caller's arguments reveal must not refuse a program that builds without inlining.
      for (CallBase *copy : inlined.InlinedCallSites) {
        if (copy->hasFnAttr(records::kName)) add_attribute(*copy, kInCase);
      }
    }
    if (helpers.empty()) return;
    for (Function *helper : helpers) {
      if (helper->use_empty() && helper->hasLocalLinkage()) helper->eraseFromParent();
    }
  }
}

}  // namespace hostrpc::pass
