#include "compiler/pass/prepare/result_accesses.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

using namespace llvm;

bool ResultAccesses::is_users_host_call(const CallInst &call) {
  return is_through_pointer(call) ||
         (call.hasFnAttr(records::kName) && !callees_.of(call).has_library_contract);
}

Value *address_of(IRBuilder<> &builder, Value *pointer) {
  return builder.CreatePtrToInt(to_generic(builder, pointer), builder.getInt64Ty());
}

const SmallVector<Instruction *> &ResultAccesses::places_where_host_runs(Function &function) {
  const auto [known, is_new] = places_.try_emplace(&function);
  if (!is_new) return known->second;
  for (Instruction &instruction : instructions(function)) {
    if (lets_host_run(instruction)) known->second.push_back(&instruction);
  }
  return known->second;
}

Value *ResultAccesses::new_window(Function &function, uint64_t bytes, bool is_late) {
  Type *type = ArrayType::get(Type::getInt64Ty(function.getContext()), bytes / sizeof(uint64_t));
  AllocaInst *window = create_local(function, type, "window");
  const auto empty_after = [&](Instruction *place) {
    IRBuilder<>(place->getNextNode()).CreateStore(Constant::getNullValue(type), window);
  };
  empty_after(window);
  if (is_late) for_each(places_where_host_runs(function), empty_after);
  return window;
}

Value *ResultAccesses::size_of(Use &access) {
  auto *user = cast<Instruction>(access.getUser());
  const auto bytes = [&](uint64_t size) {
    return ConstantInt::get(Type::getInt64Ty(user->getContext()), size);
  };
  const auto bytes_of = [&](Type *type) {
    return bytes(user->getDataLayout().getTypeStoreSize(type));
  };
  if (isa<LoadInst, StoreInst>(user)) return bytes_of(getLoadStoreType(user));
  auto *call = dyn_cast<CallInst>(user);
  if (call == nullptr) return bytes_of(user->getOperand(1)->getType());
  if (auto *copy = dyn_cast<MemIntrinsic>(call)) return copy->getLength();
  if (Type *type = call->getParamByValType(access.getOperandNo())) return bytes_of(type);
  if (isa<IntrinsicInst>(call) || !callees_.of(*call).runs_on_device) return nullptr;
  const bool takes_all =
      is_contained({"memcpy", "memmove", "mempcpy", "memcmp", "bcmp"}, callee_symbol(*call));
  return takes_all ? call->getArgOperand(2) : bytes(0);
}

// Whether the user's host code may run here: in this thread's call, or in a thread that this one
// synchronises with.
bool ResultAccesses::lets_host_run_itself(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction)) return !load->isUnordered();
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return isAcquireOrStronger(update->getOrdering());
  const auto *call = dyn_cast<CallInst>(&instruction);
  if (call == nullptr) return isa<FenceInst, AtomicCmpXchgInst>(instruction);
  if (const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand()))
    return code->getConstraintString().contains("memory");
  const Function *callee = call->getCalledFunction();
  if (callee == nullptr || is_collective(instruction)) return true;
  if (callee->isIntrinsic())
    return callee->getName().contains("membar") || callee->getName().contains("fence");
  if (!callee->isDeclaration()) return false;
  return is_users_host_call(*call) || callee->getName().starts_with("__kmpc_barrier");
}

bool ResultAccesses::lets_host_run(const Instruction &instruction) {
  if (lets_host_run_itself(instruction)) return true;
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || callee->isDeclaration()) return false;
  const auto [known, is_new] = lets_host_run_.try_emplace(callee);
  if (is_new) {
    known->second = any_of(reachable_from(*callee), [&](const Function *function) {
      return any_of(instructions(*function),
                    [&](const Instruction &inner) { return lets_host_run_itself(inner); });
    });
  }
  return known->second;
}

SmallPtrSet<const Instruction *, 32> ResultAccesses::after_the_host_may_run(const CallInst &call) {
  SmallPtrSet<const Instruction *, 32> late;
  SetVector<std::pair<const Instruction *, unsigned>> starts;
  starts.insert({call.getNextNode(), 0});
  for (size_t next = 0; next < starts.size(); ++next) {
    auto [at, is_late] = starts[next];
    for (; at != &call && !at->isTerminator(); at = at->getNextNode()) {
      if (is_late != 0) late.insert(at);
      is_late |= lets_host_run(*at) ? 1 : 0;
    }
    if (at == &call) continue;
    for (const BasicBlock *block : successors(at)) starts.insert({&block->front(), is_late});
  }
  return late;
}

}  // namespace hostrpc::pass
