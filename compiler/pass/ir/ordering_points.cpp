// The instructions at which something outside a thread depends on it.
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Support/Regex.h>

#include "compiler/pass/ir/analyses.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

bool is_intrinsic(const Instruction &instruction, std::initializer_list<Intrinsic::ID> any) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && is_contained(any, call->getIntrinsicID());
}

bool has_assembly(const Instruction &instruction, StringRef opcode_pattern) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const auto *code = call != nullptr ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  return code != nullptr &&
         Regex(("(^|[[:space:];{])(" + opcode_pattern + ")([[:space:];.]|$)").str())
             .match(code->getAsmString());
}

// atomicAdd and its like are relaxed, though clang makes them seq_cst.
bool is_from_cudas_atomics(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  return location != nullptr && (location->getFilename().contains("_atomic_functions.h") ||
                                 location->getFilename().contains("__clang_cuda_"));
}

AtomicOrdering ordering_of(const Instruction &instruction) {
  if (const auto *fence = dyn_cast<FenceInst>(&instruction)) return fence->getOrdering();
  if (const auto *store = dyn_cast<StoreInst>(&instruction)) return store->getOrdering();
  if (const auto *change = dyn_cast<AtomicRMWInst>(&instruction)) return change->getOrdering();
  if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return swap->getSuccessOrdering();
  return AtomicOrdering::NotAtomic;
}

// AMDGPU has a second name for the system scope, which orders only one address space.
bool has_system_scope(const Instruction &instruction) {
  const SyncScope::ID scope = getAtomicSyncScopeID(&instruction).value_or(SyncScope::SingleThread);
  return scope == SyncScope::System || instruction.getContext().getSyncScopeName(scope) == "one-as";
}

}  // namespace

bool is_trap(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return (call != nullptr && call->getCalledOperand()->getName() == "__assertfail") ||
         is_intrinsic(instruction, {Intrinsic::trap, Intrinsic::debugtrap, Intrinsic::ubsantrap}) ||
         has_assembly(instruction, "trap|brkpt|s_trap");
}

bool is_thread_exit(const Instruction &instruction) {
  return is_intrinsic(instruction, {Intrinsic::nvvm_exit, Intrinsic::amdgcn_endpgm}) ||
         has_assembly(instruction, "exit|s_endpgm");
}

bool is_collective(const Instruction &instruction) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  if (intrinsic == nullptr) return has_assembly(instruction, "bar|barrier|[a-z0-9_.:]*\\.sync");
  // clang marks every call as convergent, so the mark that counts is the intrinsic's own.
  return intrinsic->getCalledFunction()->isConvergent() &&
         !is_intrinsic(instruction, {Intrinsic::nvvm_activemask, Intrinsic::nvvm_nanosleep,
                                     Intrinsic::nvvm_exit});
}

bool is_system_release(const Instruction &instruction) {
  if (isReleaseOrStronger(ordering_of(instruction)))
    return has_system_scope(instruction) && !is_from_cudas_atomics(instruction);
  return is_intrinsic(instruction, {Intrinsic::nvvm_membar_sys}) ||
         has_assembly(
             instruction,
             "(fence|membar|[a-z.]*\\.(release|acq_rel))[a-z_.:]*\\.sys|[a-z.]*\\.sys[a-z.]*\\."
             "(release|acq_rel|sc)");
}

}  // namespace hostrpc::pass
