// Where a thread waits for the calls that it has posted.
//
// The host may take a volatile or atomic store to mean that all which came before it is done. Each
// thread answers for its own calls: it waits before it sets such a flag, and before it lets another
// thread go on that may set one. To wait for everyone's at the flag could deadlock, as a call that
// has nothing to do with the flag may be queued behind a function that is waiting for it.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/memory_effects.h"
#include "compiler/pass/ir/thread_state.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// Adds the waits that keep posted calls ahead of the accesses that the host can see.
class AccessWaits {
 public:
  AccessWaits(Module &program, ArrayRef<HostCall> calls, const SetVector<Function *> &holders,
              CallTable &table)
      : effects_(program, map_to_vector(calls, std::mem_fn(&HostCall::instruction))),
        holders_(holders),
        table_(table) {
    SetVector<Function *> carriers;
    for (const HostCall &call : calls) {
      if (call.posts && call.carries_errno) carriers.insert(call.instruction->getFunction());
    }
    add_callers(program, carriers);
    for (const Function *function : carriers) {
      if (is_kernel(*function)) keeps_receipt_.insert_range(reachable_from(*function));
    }
  }

  void add_before_flags(Function &holder) {
    for (Instruction *instruction : to_vector(make_pointer_range(instructions(holder)))) {
      const auto *call = dyn_cast<CallBase>(instruction);
      if (call != nullptr && holders_.contains(call->getCalledFunction())) continue;
      if (lets_others_go_on(*instruction)) {
        wait_before(*instruction, nullptr, false);
        continue;
      }
      for (const auto [pointer, effects] : effects_.accesses_of(*instruction)) {
        if ((effects & MemoryEffects::kSetsFlag) != 0) wait_before(*instruction, pointer, false);
      }
    }
  }

  void add_after(const HostCall &call) {
    Instruction &next = *call.instruction->getNextNode();
    for (const unsigned parameter : call.order.checked_parameters)
      wait_before(next, next.getFunction()->getArg(parameter), true);
  }

 private:
  // A release at system scope has its own wait.
  bool lets_others_go_on(const Instruction &instruction) const {
    const MemoryEffects::Set effects = effects_.of(instruction);
    if ((effects & MemoryEffects::kReleases) != 0) return !is_system_release(instruction);
    return (effects & MemoryEffects::kMeetsPeers) != 0 &&
           (effects_.of_peers(*instruction.getFunction()) &
            (MemoryEffects::kSetsFlag | MemoryEffects::kReleases)) != 0;
  }

  // With an `address`, the thread goes on at once if only the device can see that. A thread that
  // has posted nothing pays for one comparison.
  void wait_before(Instruction &next, Value *address, bool acquires) {
    IRBuilder<> builder(&next);
    const auto only_if = [&](Value *condition) {
      builder.SetInsertPoint(
          SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false,
                                    MDBuilder(next.getContext()).createUnlikelyBranchWeights()));
    };
    Value *place = receipt_address(builder);
    Value *receipt = builder.CreateLoad(builder.getInt32Ty(), place);
    only_if(builder.CreateIsNotNull(receipt));
    if (address == nullptr) {
      call_runtime(builder, "__hostrpc_wait_for", builder.getVoidTy(), {receipt})->setConvergent();
    } else {
      table_.require(Image::kDeviceOnlyRanges);
      CallInst *has_run = call_runtime(builder, "__hostrpc_wait_if_host_sees", builder.getInt32Ty(),
                                       {receipt, address});
      has_run->setConvergent();
      only_if(builder.CreateIsNotNull(has_run));
    }
    if (acquires) acquire_from_host(builder);
    if (!keeps_receipt_.contains(next.getFunction()))
      builder.CreateStore(builder.getInt32(0), place);
  }

  const MemoryEffects effects_;
  const SetVector<Function *> &holders_;
  CallTable &table_;
  FunctionSet keeps_receipt_;  // Here the host may hold the thread's errno under its receipt.
};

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

SmallVector<Instruction *> add_receipts_and_waits(Module &program, MutableArrayRef<HostCall> calls,
                                                  CallTable &table) {
  SetVector<Function *> holders;  // The functions that hold a receipt.
  for (const HostCall &call : calls) {
    if (call.posts) holders.insert(call.instruction->getFunction());
  }
  if (holders.empty()) return {};
  add_callers(program, holders);
  AccessWaits access_waits(program, calls, holders, table);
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
  for (Function *holder : holders) {
    if (beside_posts.contains(holder)) access_waits.add_before_flags(*holder);
  }
  for (HostCall &call : calls) {
    access_waits.add_after(call);
    if (!call.posts &&
        !(call.carries_errno && beside_posts.contains(call.instruction->getFunction())))
      continue;
    IRBuilder<> builder(call.instruction);
    call.receipt = receipt_address(builder);
  }
  return kernels_receipts;
}

}  // namespace hostrpc::pass
