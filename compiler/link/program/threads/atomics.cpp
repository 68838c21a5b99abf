// Atomic operations and fences, which concern only the device's own threads.
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/alignment_claims.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

SmallVector<Instruction *> atomics_of(Module &program) {
  SmallVector<Instruction *> found;
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      if (instruction.isAtomic()) found.push_back(&instruction);
    }
  }
  return found;
}

// Returns what it was.
AtomicOrdering set_ordering(Instruction &access, AtomicOrdering ordering) {
  const auto exchange = [&](auto *instruction) {
    const AtomicOrdering old = instruction->getOrdering();
    instruction->setOrdering(ordering);
    return old;
  };
  if (auto *load = dyn_cast<LoadInst>(&access)) return exchange(load);
  if (auto *store = dyn_cast<StoreInst>(&access)) return exchange(store);
  if (auto *update = dyn_cast<AtomicRMWInst>(&access)) return exchange(update);
  auto &swap = cast<AtomicCmpXchgInst>(access);
  const AtomicOrdering old = swap.getMergedOrdering();
  swap.setSuccessOrdering(ordering);
  swap.setFailureOrdering(ordering);
  return old;
}

void make_plain(Instruction &instruction) {
  if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    lowerAtomicCmpXchgInst(exchange);
  } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
    lowerAtomicRMWInst(update);
  } else if (isa<FenceInst>(instruction)) {
    instruction.eraseFromParent();
  } else {
    setAtomicSyncScopeID(&instruction, SyncScope::System);
    set_ordering(instruction, AtomicOrdering::NotAtomic);
  }
}

bool is_too_wide(Instruction &access) {
  const pass::AlignmentClaim claim = pass::alignment_claims(access).front();
  return claim.bytes > sizeof(uint64_t) || claim.claimed.value() < claim.bytes;
}

// Every back end takes a relaxed access between fences.
void lower_access(Instruction &access, SyncScope::ID scope) {
  setAtomicSyncScopeID(&access, scope);
  const AtomicOrdering ordering = set_ordering(access, AtomicOrdering::Monotonic);
  const bool is_sequential = ordering == AtomicOrdering::SequentiallyConsistent;
  if (isReleaseOrStronger(ordering))
    IRBuilder<>(&access).CreateFence(is_sequential ? ordering : AtomicOrdering::Release, scope);
  if (isAcquireOrStronger(ordering) && !isa<StoreInst>(access))
    IRBuilder<>(access.getNextNode()).CreateFence(AtomicOrdering::Acquire, scope);
}

// NVIDIA's instruction flushes subnormal floats to zero. With an addend above the bound, a
// subnormal operand is lost in rounding anyway, and no sum is subnormal.
void keep_subnormal_sums(AtomicRMWInst &update) {
  constexpr float kBound = 0x1p-100F;
  if (update.getOperation() != AtomicRMWInst::FAdd || !update.getType()->isFloatTy()) return;
  IRBuilder<> builder(&update);
  Value *addend = update.getValOperand();
  Value *is_tiny = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(Intrinsic::fabs, addend),
                                         ConstantFP::get(addend->getType(), kBound));
  pass::replace_if(update, is_tiny, [&](IRBuilder<> &branch) {
    return branch.CreateCall(&runtime_function(*update.getModule(), "__hostrpc_team_add_tiny"),
                             {update.getPointerOperand(), addend});
  });
}

}  // namespace

void drop_threading(Module &program) {
  for (GlobalVariable &variable : program.globals()) variable.setThreadLocal(false);
  for (Instruction *instruction : atomics_of(program)) make_plain(*instruction);
  for (Function &function : program) {
    if (!function.isDeclaration() || !function.getName().starts_with(kTeamPrefix)) continue;
    for (CallBase *call : pass::direct_calls(function))
      replace_instruction(*call,
                          call->use_empty() ? nullptr : Constant::getNullValue(call->getType()));
  }
}

void lower_atomics(Module &program, bool is_amd) {
  const SyncScope::ID scope = device_scope(program.getContext(), is_amd);
  for (Instruction *instruction : atomics_of(program)) {
    if (getAtomicSyncScopeID(instruction) == SyncScope::SingleThread) {
      make_plain(*instruction);
    } else if (isa<FenceInst>(instruction)) {
      setAtomicSyncScopeID(instruction, scope);
    } else if (is_too_wide(*instruction)) {
      hold_library_lock(*instruction);
      make_plain(*instruction);
    } else {
      lower_access(*instruction, scope);
      if (!is_amd && isa<AtomicRMWInst>(instruction))
        keep_subnormal_sums(cast<AtomicRMWInst>(*instruction));
    }
  }
}

}  // namespace hostrpc::program
