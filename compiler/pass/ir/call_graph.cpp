#include "compiler/pass/ir/call_graph.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace hostrpc::pass {

using namespace llvm;

bool is_kernel(const Function &function) {
  return function.hasKernelCallingConv() || function.hasFnAttribute(kEntry);
}

bool is_callee(const Use &use) {
  const auto *call = dyn_cast<CallBase>(use.getUser());
  return call != nullptr && call->isCallee(&use);
}

bool is_indirect_target(const Function &function) {
  return !is_kernel(function) && function.hasAddressTaken(nullptr, false, true, true, false, true);
}

SmallVector<CallBase *> indirect_calls(Module &program) {
  SmallVector<CallBase *> calls;
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallBase>(&instruction);
      if (call != nullptr && !isa<Function, InlineAsm>(call->getCalledOperand())) {
        calls.push_back(call);
      }
    }
  }
  return calls;
}

SmallVector<CallBase *> direct_calls(Function &function) {
  SmallVector<CallBase *> calls;
  for (const Use &use : function.uses()) {
    if (is_callee(use)) calls.push_back(cast<CallBase>(use.getUser()));
  }
  return calls;
}

bool add_callers(Module &program, SetVector<Function *> &functions) {
  bool indirect = false;
  for (size_t next = 0; next < functions.size(); ++next) {
    SmallVector<CallBase *> calls = direct_calls(*functions[next]);
    if (is_indirect_target(*functions[next]) && !std::exchange(indirect, true)) {
      append_range(calls, indirect_calls(program));
    }
    for (CallBase *call : calls) functions.insert(call->getFunction());
  }
  return indirect;
}

FunctionSet reachable_from(const Function &root) {
  FunctionSet reached;
  reached.insert(&root);
  bool calls_indirectly = false;
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Instruction &instruction : instructions(*reached[next])) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      if (call == nullptr || call->isInlineAsm()) continue;
      if (const auto *callee = dyn_cast<Function>(call->getCalledOperand())) {
        reached.insert(callee);
      } else if (!std::exchange(calls_indirectly, true)) {
        for (const Function &target : *root.getParent()) {
          if (is_indirect_target(target)) reached.insert(&target);
        }
      }
    }
  }
  return reached;
}

SmallVector<GlobalValue *> global_values_of(Module &program) {
  SmallVector<GlobalValue *> values;
  for (GlobalValue &value : program.global_values()) values.push_back(&value);
  return values;
}

}  // namespace hostrpc::pass
