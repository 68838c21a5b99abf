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

// Empty unless the instruction is inline assembly.
StringRef assembly_of(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  const auto *code = call != nullptr ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
  return code != nullptr ? code->getAsmString() : "";
}

bool has_assembly(const Instruction &instruction, StringRef opcode_pattern) {
  const StringRef code = assembly_of(instruction);
  return !code.empty() &&
         Regex(("(^|[[:space:];{])(" + opcode_pattern + ")([[:space:];.]|$)").str()).match(code);
}

bool is_headers_fence(const Instruction &instruction) {
  return is_headers_release(instruction) || is_headers_acquire(instruction);
}

// atomicAdd and its like are relaxed, though clang makes them seq_cst.
bool is_from_cudas_atomics(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  return location != nullptr && (location->getFilename().contains("_atomic_functions.h") ||
                                 location->getFilename().contains("__clang_cuda_"));
}

AtomicOrdering ordering_of(const Instruction &instruction) {
  if (const auto *fence = dyn_cast<FenceInst>(&instruction)) return fence->getOrdering();
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) return load->getOrdering();
  if (const auto *store = dyn_cast<StoreInst>(&instruction)) return store->getOrdering();
  if (const auto *change = dyn_cast<AtomicRMWInst>(&instruction)) return change->getOrdering();
  if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return swap->getMergedOrdering();
  return AtomicOrdering::NotAtomic;
}

// AMDGPU has a second name for the system scope, which orders only one address space.
bool has_system_scope(const Instruction &instruction) {
  const SyncScope::ID scope = getAtomicSyncScopeID(&instruction).value_or(SyncScope::SingleThread);
  return scope == SyncScope::System || instruction.getContext().getSyncScopeName(scope) == "one-as";
}

bool releases_in_ir(const Instruction &instruction) {
  return isReleaseOrStronger(ordering_of(instruction)) && !isa<LoadInst>(instruction) &&
         !is_from_cudas_atomics(instruction);
}

bool acquires_in_ir(const Instruction &instruction) {
  return isAcquireOrStronger(ordering_of(instruction)) && !isa<StoreInst>(instruction) &&
         !is_from_cudas_atomics(instruction);
}

// `scope` is as LLVM or PTX names it.
Reach reach_of(StringRef scope) {
  scope.consume_back("-one-as");
  if (scope == "singlethread") return Reach::kNone;
  return is_contained({"wavefront", "workgroup", "block", "cta", "cluster"}, scope)
             ? Reach::kKernel
             : Reach::kBeyond;
}

// An intrinsic's name has the same parts as its opcode.
Synchronisation synchronisation_of_opcode(ArrayRef<StringRef> parts) {
  const auto has = [&](std::initializer_list<StringRef> any) {
    return any_of(parts, [&](StringRef part) { return is_contained(any, part); });
  };
  if (has({"bar", "barrier", "mbarrier", "s_barrier"})) return {Reach::kKernel, Reach::kKernel};
  const Reach reach = has({"cta", "cluster"}) ? Reach::kKernel : Reach::kBeyond;
  const bool does_both = has({"acq_rel", "membar", "fence"});
  return {has({"release"}) || (does_both && !has({"acquire"})) ? reach : Reach::kNone,
          has({"acquire"}) || (does_both && !has({"release"})) ? reach : Reach::kNone};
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
  if (releases_in_ir(instruction)) return has_system_scope(instruction);
  if (is_headers_fence(instruction)) return false;
  return is_intrinsic(instruction, {Intrinsic::nvvm_membar_sys}) ||
         has_assembly(
             instruction,
             "(fence|membar|[a-z.]*\\.(release|acq_rel))[a-z_.:]*\\.sys|[a-z.]*\\.sys[a-z.]*\\."
             "(release|acq_rel|sc)");
}

bool is_full_system_fence(const Instruction &instruction) {
  if (isa<FenceInst>(instruction))
    return releases_in_ir(instruction) && acquires_in_ir(instruction) &&
           has_system_scope(instruction);
  return is_intrinsic(instruction, {Intrinsic::nvvm_membar_sys}) ||
         is_contained({"membar.sys;", "fence.sc.sys;", "fence.acq_rel.sys;"},
                      assembly_of(instruction).trim());
}

bool is_headers_release(const Instruction &instruction) {
  return assembly_of(instruction).ends_with("// hostrpc: before a call");
}

bool is_headers_acquire(const Instruction &instruction) {
  return assembly_of(instruction).ends_with("// hostrpc: after a call");
}

Synchronisation synchronisation_of(const Instruction &instruction) {
  if (const std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction)) {
    const Reach reach = reach_of(instruction.getContext().getSyncScopeName(*scope).value_or(""));
    return {releases_in_ir(instruction) ? reach : Reach::kNone,
            acquires_in_ir(instruction) ? reach : Reach::kNone};
  }
  if (is_headers_fence(instruction)) return {};
  SmallVector<AssemblyOpcode> opcodes = opcodes_of(instruction);
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    intrinsic->getCalledFunction()->getName().split(opcodes.emplace_back(), '.');
  Synchronisation all;
  for (const AssemblyOpcode &opcode : opcodes) {
    const auto [releases, acquires] = synchronisation_of_opcode(opcode);
    all = {std::max(all.releases, releases), std::max(all.acquires, acquires)};
  }
  return all;
}

SmallVector<AssemblyOpcode> opcodes_of(const Instruction &instruction) {
  SmallVector<StringRef> words;
  SplitString(assembly_of(instruction), words, " \t\n;{}");
  SmallVector<AssemblyOpcode> opcodes;
  for (const StringRef word : words) word.split(opcodes.emplace_back(), '.');
  return opcodes;
}

}  // namespace hostrpc::pass
