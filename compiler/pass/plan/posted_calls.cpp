// Which calls need not wait for the host.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

bool any_instruction(const FunctionSet &functions, bool (*test)(const Instruction &)) {
  return any_of(functions,
                [&](const Function *function) { return any_of(instructions(*function), test); });
}

bool may_go_unanswered(const FoundCall &call) {
  const auto is_list = [](const contracts::Type &type) {
    return type.kind == contracts::Kind::kList;
  };
  // After a function that does not return, the thread has nowhere to go on to.
  return call.callee.use.no_wait && call.instruction->use_empty() &&
         !call.instruction->doesNotReturn() && none_of(call.callee.signature.parameters, is_list) &&
         !call.instruction->hasStructRetAttr() && call.callee.team == 0;
}

}  // namespace

void allow_posting(Module &program, MutableArrayRef<FoundCall> calls) {
  const bool may_block = !all_of(calls, [](const FoundCall &call) {
    return may_go_unanswered(call) &&
           (call.callee.has_library_contract || call.callee.is_plain_output);
  });
  FunctionSet beside_errno;
  FunctionSet beside_release;
  FunctionSet behind_pointer;
  for (const Function &function : program) {
    if (is_indirect_target(function)) behind_pointer.insert_range(reachable_from(function));
    if (!is_kernel(function)) continue;
    const FunctionSet functions = reachable_from(function);
    if (uses_errno(program, functions)) beside_errno.insert_range(functions);
    if (may_block && any_instruction(functions, is_system_release))
      beside_release.insert_range(functions);
  }
  for (FoundCall &call : calls) {
    const Function *caller = call.instruction->getFunction();
    // Each read of errno would have to wait.
    call.may_post = may_go_unanswered(call) && !beside_errno.contains(caller);
    if (!call.callee.has_library_contract && !call.instruction->hasFnAttr(records::kStatement))
      continue;
    // Unasked, nothing may make a release wait behind a host function, which may be waiting for
    // that release. Nor may it add a parameter to every call through a pointer, as the receipt
    // would.
    call.may_post &= !beside_release.contains(caller) &&
                     (call.carries_errno || !behind_pointer.contains(caller));
  }
}

}  // namespace hostrpc::pass
