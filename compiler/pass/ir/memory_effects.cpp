#include "compiler/pass/ir/memory_effects.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

#include "compiler/common/openmp_names.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/target.h"
#include "compiler/pass/ir/thread_state.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

using Effects = MemoryEffects;
using MemoryAccesses = SmallVector<Effects::Access>;

constexpr Effects::Set kFlagStore = Effects::kStores | Effects::kSetsFlag;

bool is_flat_or_global(const Value &pointer, const Module &program) {
  const unsigned space = pointer.getType()->getPointerAddressSpace();
  return space == 0 || space == target_of(program).global_space;
}

bool is_buffer_resource(const Value &pointer, const Module &program) {
  return program.getTargetTriple().isAMDGCN() &&
         pointer.getType()->getPointerAddressSpace() >= AMDGPUAS::BUFFER_FAT_POINTER;
}

// A helper's parameter is followed into the helper's callers.
bool host_may_see(Value &pointer, const Module &program) {
  if (!is_flat_or_global(pointer, program)) return is_buffer_resource(pointer, program);
  SetVector<Value *> seen;
  seen.insert(&pointer);
  for (size_t next = 0; next < seen.size(); ++next) {
    Value &value = *seen[next];
    if (is_device_memory(value) || is_thread_state(*getUnderlyingObject(&value))) continue;
    llvm::Argument *parameter = source_parameter(value);
    Function *helper = parameter != nullptr ? parameter->getParent() : nullptr;
    if (helper == nullptr || is_kernel(*helper) || is_indirect_target(*helper)) return true;
    for (CallBase *call : direct_calls(*helper)) {
      if (call->getFunctionType() != helper->getFunctionType()) return true;
      seen.insert(call->getArgOperand(parameter->getArgNo()));
    }
  }
  return false;
}

// The operand of the assembly's only address, as in `st.volatile.b32 [$0], $1;`.
Value *address_in_assembly(CallBase &call, const InlineAsm &code) {
  if (code.getAsmString().count('[') != 1) return nullptr;
  StringRef text = code.getAsmString().split('[').second.ltrim();
  unsigned operand = 0;
  if (!text.consume_front("$") || text.consumeInteger(10, operand)) return nullptr;
  // The operands in registers that the assembly writes come first, and are the call's result.
  const auto outputs = count_if(code.ParseConstraints(), [](const InlineAsm::ConstraintInfo &each) {
    return each.Type == InlineAsm::isOutput && !each.isIndirect;
  });
  if (operand < outputs || operand - outputs >= call.arg_size()) return nullptr;
  Value *address = call.getArgOperand(operand - outputs);
  if (auto *cast = dyn_cast<PtrToIntOperator>(address)) return cast->getPointerOperand();
  return address->getType()->isPointerTy() ? address : nullptr;
}

// The compiler cannot move a store that is in assembly, so any such store can serve as a flag.
Effects::Set effects_of_opcode(const AssemblyOpcode &opcode) {
  const StringRef name = opcode.front();
  if (name == "cp" || name == "multimem") return Effects::kLoads | kFlagStore;
  if (any_of(drop_begin(opcode), [](StringRef part) {
        return is_contained({"shared", "local", "param", "const"}, part.split(':').first);
      }))
    return 0;
  const bool is_amds =
      name.starts_with("global_") || name.starts_with("flat_") || name.starts_with("buffer_");
  const auto is = [&](StringRef nvidias, StringRef amds) {
    return is_amds ? name.contains(amds) : name == nvidias;
  };
  if (is("atom", "_atomic")) return Effects::kLoads | kFlagStore;
  if (is("st", "_store") || name == "red") return kFlagStore;
  return is("ld", "_load") || name == "ldu" ? Effects::kLoads : 0;
}

// The runtime's functions that only answer a question or hand out work order no threads.
bool meets_in_openmp(StringRef function) {
  constexpr StringLiteral kSolitary[] = {"omp_get_",
                                         "omp_in_",
                                         "omp_is_",
                                         "__kmpc_get_",
                                         "__kmpc_global_thread_num",
                                         "__kmpc_target_",
                                         "__kmpc_alloc_shared",
                                         "__kmpc_free_shared",
                                         "__kmpc_for_static_",
                                         "__kmpc_distribute_static_",
                                         "__kmpc_dispatch_next"};
  return openmp::has_runtime_name(function) &&
         none_of(kSolitary, [&](StringRef start) { return function.starts_with(start); });
}

// An intrinsic, or a function of the device's libraries, uses only what its arguments point to.
MemoryAccesses accesses_through_arguments(CallBase &call) {
  const StringRef name = call.getCalledOperand()->getName();
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
  if (call.doesNotAccessMemory() || is_trap(call) || openmp::has_runtime_name(name) ||
      (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()))
    return {};
  const Effects::Set stores =
      call.isVolatile() || name.contains("atomic") ? kFlagStore : Effects::kStores;
  MemoryAccesses accesses;
  for (const Use &argument : call.args()) {
    const unsigned index = argument.getOperandNo();
    if (!argument->getType()->isPointerTy() || call.doesNotAccessMemory(index)) continue;
    const bool reads = !call.onlyWritesMemory(index);
    const bool writes = !call.onlyReadsMemory() && !call.onlyReadsMemory(index);
    accesses.push_back({argument, (reads ? Effects::kLoads : 0) | (writes ? stores : 0)});
  }
  return accesses;
}

MemoryAccesses accesses_of_call(CallBase &call) {
  if (const auto *code = dyn_cast<InlineAsm>(call.getCalledOperand())) {
    Effects::Set effects = 0;
    for (const AssemblyOpcode &opcode : opcodes_of(call)) effects |= effects_of_opcode(opcode);
    if (effects == 0) return {};
    return {{address_in_assembly(call, *code), effects}};
  }
  const auto *callee = dyn_cast<Function>(call.getCalledOperand());
  if (callee != nullptr && callee->isDeclaration()) return accesses_through_arguments(call);
  MemoryAccesses copies;
  for (const Use &argument : call.args()) {
    if (call.isByValArgument(argument.getOperandNo()))
      copies.push_back({argument, Effects::kLoads});
  }
  return copies;
}

MemoryAccesses own_accesses(Instruction &instruction) {
  MemoryAccesses accesses;
  if (auto *load = dyn_cast<LoadInst>(&instruction)) {
    accesses.push_back({load->getPointerOperand(), Effects::kLoads});
  } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    accesses.push_back(
        {store->getPointerOperand(), store->isSimple() ? Effects::kStores : kFlagStore});
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    accesses.push_back({instruction.getOperand(0), Effects::kLoads | kFlagStore});
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    accesses = accesses_of_call(*call);
  }
  const Module &program = *instruction.getModule();
  erase_if(accesses, [&](const Effects::Access &access) {
    return access.pointer != nullptr && !host_may_see(*access.pointer, program);
  });
  for (Effects::Access &access : accesses) {
    if (access.pointer != nullptr && !is_flat_or_global(*access.pointer, program))
      access.pointer = nullptr;
  }
  return accesses;
}

Effects::Set own_effects(Instruction &instruction) {
  const auto [releases, acquires] = synchronisation_of(instruction);
  const auto *call = dyn_cast<CallBase>(&instruction);
  const bool meets = releases == Reach::kKernel || acquires == Reach::kKernel ||
                     (call != nullptr && meets_in_openmp(call->getCalledOperand()->getName()));
  Effects::Set effects = (meets ? Effects::kMeetsPeers : 0) |
                         (releases == Reach::kBeyond ? Effects::kReleases : 0) |
                         (acquires == Reach::kBeyond ? Effects::kAcquires : 0);
  for (const Effects::Access &access : own_accesses(instruction)) effects |= access.effects;
  return effects;
}

// These carry the calls of <hostrpc/hostrpc.h>, and so are host calls too.
bool is_headers_sender(const Function &function) {
  const StringRef name = function.getName();
  return name.starts_with("_ZN7hostrpc") &&
         (name.contains("11send_values") || name.contains("17call_with_buffers") ||
          name.contains("11find_number"));
}

}  // namespace

MemoryEffects::MemoryEffects(Module &program, ArrayRef<CallInst *> host_calls) {
  const SmallPtrSet<const Instruction *, 16> forwarded(from_range, host_calls);
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      if (forwarded.contains(&instruction)) continue;
      const Set effects = own_effects(instruction);
      if (effects == 0) continue;
      own_[&instruction] = effects;
      within_[&function] |= effects;
    }
  }
  pass_up_to_callers(program);
  find_peers(program);
}

void MemoryEffects::pass_up_to_callers(Module &program) {
  const SmallVector<CallBase *> through_pointers = indirect_calls(program);
  SmallVector<Function *> changed(make_pointer_range(program));
  const auto pass_up = [&](ArrayRef<CallBase *> calls, Set effects) {
    for (CallBase *call : calls) {
      Set &callers = within_[call->getFunction()];
      if ((effects & ~std::exchange(callers, callers | effects)) != 0)
        changed.push_back(call->getFunction());
    }
  };
  while (!changed.empty()) {
    Function &function = *changed.pop_back_val();
    if (is_headers_sender(function)) within_.erase(&function);
    const Set effects = within_.lookup(&function);
    pass_up(direct_calls(function), effects);
    if ((effects & ~behind_pointers_) != 0 && is_indirect_target(function))
      pass_up(through_pointers, behind_pointers_ |= effects);
  }
}

void MemoryEffects::find_peers(const Module &program) {
  Set of_any_region = 0;
  if (openmp::is_device_program(program)) {
    for (const Set effects : make_second_range(within_)) of_any_region |= effects;
  }
  for (const Function &kernel : make_filter_range(program, is_kernel)) {
    for (const Function *function : reachable_from(kernel))
      peers_[function] |= within_.lookup(&kernel) | of_any_region;
  }
}

MemoryEffects::Set MemoryEffects::of_callees(const Instruction &instruction) const {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (call == nullptr || call->isInlineAsm()) return 0;
  const auto *callee = dyn_cast<Function>(call->getCalledOperand());
  return callee != nullptr ? within_.lookup(callee) : behind_pointers_;
}

MemoryEffects::Set MemoryEffects::of(const Instruction &instruction) const {
  return own_.lookup(&instruction) | of_callees(instruction);
}

SmallVector<MemoryEffects::Access> MemoryEffects::accesses_of(Instruction &instruction) const {
  MemoryAccesses accesses;
  if (own_.contains(&instruction)) accesses = own_accesses(instruction);
  if (const Set effects = of_callees(instruction) & (kLoads | kFlagStore))
    accesses.push_back({nullptr, effects});
  return accesses;
}

}  // namespace hostrpc::pass
