#include "compiler/pass/plan/posted_calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "compiler/pass/emit/thread_ends.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/ordering_points.h"
#include "compiler/pass/ir/thread_state.h"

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
  return call.callee.use.no_wait && call.instruction->use_empty() &&
         none_of(call.callee.signature.parameters, is_list) &&
         !call.instruction->hasStructRetAttr() && call.callee.team == 0;
}

// A helper that cannot post has no receipt. If it traps, the host serves what is left.
void wait_at_ordering_points(Function &function, bool has_receipt) {
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
    // A kernel's own exits are among its thread ends.
    const bool exits = is_thread_exit(*instruction) && !is_kernel(function);
    IRBuilder<> builder(instruction);
    if (has_receipt && (exits || is_trap(*instruction))) {
      wait_for_receipt(builder, builder.CreateLoad(builder.getInt32Ty(), receipt_address(builder)));
    } else if (exits || is_system_release(*instruction)) {
      wait_for_all_posted(builder);
    }
  }
}

}  // namespace

void allow_posting(Module &program, MutableArrayRef<FoundCall> calls) {
  const bool may_block = !all_of(calls, [](const FoundCall &call) {
    return may_go_unanswered(call) && call.callee.has_library_contract;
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
    if (!call.callee.has_library_contract) continue;
    // Unasked, nothing may make a release wait behind a host function, which may be waiting for
    // that release. Nor may it add a parameter to every call through a pointer, as the receipt
    // would.
    call.may_post &= !beside_release.contains(caller) &&
                     (call.carries_errno || !behind_pointer.contains(caller));
  }
}

SmallVector<Instruction *> add_receipts_and_waits(Module &program,
                                                  MutableArrayRef<HostCall> calls) {
  SetVector<Function *> holders;  // Of a receipt.
  for (const HostCall &call : calls) {
    if (call.posts) holders.insert(call.instruction->getFunction());
  }
  add_callers(program, holders);
  FunctionSet beside_posts;
  SmallVector<Instruction *> kernels_receipts;
  for (Function &kernel : make_filter_range(program, is_kernel)) {
    if (!holders.contains(&kernel)) continue;
    beside_posts.insert_range(reachable_from(kernel));
    IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    kernels_receipts.push_back(cast<Instruction>(receipt_address(builder)));
  }
  for (Function &function : program) {
    if (beside_posts.contains(&function))
      wait_at_ordering_points(function, holders.contains(&function));
  }
  for (HostCall &call : calls) {
    if (!call.posts &&
        !(call.carries_errno && beside_posts.contains(call.instruction->getFunction())))
      continue;
    IRBuilder<> builder(call.instruction);
    call.receipt = receipt_address(builder);
  }
  return kernels_receipts;
}

}  // namespace hostrpc::pass
