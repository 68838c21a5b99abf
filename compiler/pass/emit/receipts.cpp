// Where a thread waits for the calls that it has posted.
#include <llvm/IR/InstIterator.h>

#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/thread_state.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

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

SmallVector<Instruction *> add_receipts_and_waits(Module &program,
                                                  MutableArrayRef<HostCall> calls) {
  SetVector<Function *> holders;  // The functions that hold a receipt.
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
