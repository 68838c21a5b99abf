// What an access or fence orders on a GPU, which is often less than its lowered form does.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

constexpr StringLiteral kOrderingNote = "cpu.ptx_ordering";

AtomicOrdering ordering_in_ir(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) return load->getOrdering();
  if (const auto *store = dyn_cast<StoreInst>(&instruction)) return store->getOrdering();
  if (const auto *fence = dyn_cast<FenceInst>(&instruction)) return fence->getOrdering();
  if (const auto *change = dyn_cast<AtomicRMWInst>(&instruction)) return change->getOrdering();
  return cast<AtomicCmpXchgInst>(instruction).getMergedOrdering();
}

// clang makes atomicAdd and its like seq_cst, but CUDA defines them as relaxed.
bool is_cudas_relaxed_atomic(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc();
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && location != nullptr &&
         location->getFilename().ends_with("__clang_cuda_device_functions.h");
}

}  // namespace

void note_ptx_ordering(Instruction &lowered, const Opcode &opcode) {
  const bool is_fence = opcode[0] == "membar" || opcode[0] == "fence";
  const bool does_both =
      opcode.has("acq_rel") || (is_fence && !opcode.has("acquire") && !opcode.has("release"));
  Scope scope = Scope::kDevice;
  if (opcode.has("cta")) scope = Scope::kBlock;
  if (opcode.has("sys")) scope = Scope::kSystem;
  LaneBuilder builder(&lowered);
  const auto number = [&](auto value) {
    return ConstantAsMetadata::get(builder.getInt64(static_cast<uint64_t>(value)));
  };
  lowered.setMetadata(kOrderingNote,
                      MDNode::get(lowered.getContext(),
                                  {number(does_both || opcode.has("release")),
                                   number(does_both || opcode.has("acquire")), number(scope)}));
}

PtxOrdering ptx_ordering(const Instruction &instruction) {
  if (const MDNode *note = instruction.getMetadata(kOrderingNote)) {
    const auto number = [&](unsigned index) {
      return mdconst::extract<ConstantInt>(note->getOperand(index))->getZExtValue();
    };
    return {number(0) != 0, number(1) != 0, static_cast<Scope>(number(2))};
  }
  const std::optional<SyncScope::ID> id = getAtomicSyncScopeID(&instruction);
  if (!id || *id == SyncScope::SingleThread || is_cudas_relaxed_atomic(instruction)) return {};
  const AtomicOrdering order = ordering_in_ir(instruction);
  return {isReleaseOrStronger(order) && !isa<LoadInst>(instruction),
          isAcquireOrStronger(order) && !isa<StoreInst>(instruction),
          StringSwitch<Scope>(instruction.getContext().getSyncScopeName(*id).value_or(""))
              .Case("block", Scope::kBlock)
              .Cases({"cluster", "device"}, Scope::kDevice)
              .Default(Scope::kSystem)};
}

}  // namespace hostrpc::cpu
