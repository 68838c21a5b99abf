#include "compiler/pass/errno_flow.h"

#include <llvm/IR/Module.h>

#include "compiler/pass/call_graph.h"
#include "compiler/pass/pointer_flow.h"
#include "compiler/pass/thread_state.h"
#include "format/format.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

enum class Reads : uint8_t { kNever, kPerhaps, kSurely };

Reads reads_errno(const FoundCall &call) {
  const contracts::FunctionUse &use = call.callee.use;
  if (use.uses_errno) return Reads::kSurely;
  if (use.format == Format::kPrintf) {
    const auto format = pointed_string(
        *call.instruction->getArgOperand(call.callee.first_operand + use.format_parameter),
        call.instruction->getDataLayout());
    if (!format) return Reads::kPerhaps;
    if (prints_errno(format->bytes.c_str() + format->offset)) return Reads::kSurely;
  }
  return call.callee.is_users ? Reads::kPerhaps : Reads::kNever;
}

bool touches_errno(const FoundCall &call) {
  return call.instruction->getFnAttr(kInCase).getValueAsString() != kForHostPointer;
}

bool can_observe_errno(const FunctionSet &functions, const Function *state,
                       ArrayRef<FoundCall> calls) {
  const auto is_inside = [&](const User *user) {
    return functions.contains(cast<Instruction>(user)->getFunction());
  };
  if (state != nullptr && any_of(state->users(), is_inside)) return true;
  Reads reads = Reads::kNever;
  SmallPtrSet<const Value *, 4> callees;
  for (const FoundCall &call : calls) {
    if (!is_inside(call.instruction) || !touches_errno(call)) continue;
    reads = std::max(reads, reads_errno(call));
    callees.insert(call.instruction->getCalledOperand());
  }
  // What a function might read, another must have set.
  return reads == Reads::kSurely || (reads == Reads::kPerhaps && callees.size() > 1);
}

}  // namespace

void mark_calls_that_carry_errno(Module &program, MutableArrayRef<FoundCall> calls) {
  for (const Function &kernel : make_filter_range(program, is_kernel)) {
    const FunctionSet functions = reachable_from(kernel);
    if (!can_observe_errno(functions, program.getFunction(kThreadState), calls)) continue;
    for (FoundCall &call : calls) {
      call.carries_errno |=
          touches_errno(call) && functions.contains(call.instruction->getFunction());
    }
  }
}

}  // namespace hostrpc::pass
