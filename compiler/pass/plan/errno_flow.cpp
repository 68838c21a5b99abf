// Decides which calls carry errno. A kernel in which nothing can look at it pays nothing for it.
#include <llvm/IR/Module.h>

#include "common/format/format.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

bool may_read_errno(const FoundCall &call) {
  const contracts::FunctionUse &use = call.callee.use;
  if (use.uses_errno) return true;
  if (!call.callee.may_read_errno) return false;
  if (call.callee.is_users) return true;
  if (use.format != Format::kPrintf) return false;
  const std::optional<std::string> format = constant_format(call);
  return !format || prints_errno(*format);
}

bool touches_errno(const FoundCall &call) {
  const Callee &callee = call.callee;
  return (callee.use.uses_errno || callee.may_read_errno || callee.may_write_errno) &&
         call.instruction->getFnAttr(kInCase).getValueAsString() != kForHostPointer;
}

bool can_observe_errno(const Module &program, const FunctionSet &functions,
                       ArrayRef<FoundCall> calls) {
  return uses_errno(program, functions) || any_of(calls, [&](const FoundCall &call) {
           return functions.contains(call.instruction->getFunction()) && may_read_errno(call);
         });
}

}  // namespace

void mark_calls_that_carry_errno(Module &program, MutableArrayRef<FoundCall> calls) {
  const bool is_reachable = errno_escapes(program);
  for (FoundCall &call : calls) call.may_reach_errno = is_reachable;
  for (const Function &kernel : make_filter_range(program, is_kernel)) {
    const FunctionSet functions = reachable_from(kernel);
    if (!can_observe_errno(program, functions, calls)) continue;
    for (FoundCall &call : calls) {
      call.carries_errno |=
          touches_errno(call) && functions.contains(call.instruction->getFunction());
    }
  }
}

}  // namespace hostrpc::pass
