// A kernel gets a copy of a `host` result, of the contract's size and as of the call. An access
// that may lie outside that copy, or follow a change to the original, asks the host first.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <hostrpc/library_helpers.h>

#include "common/contracts/terms.h"
#include "compiler/common/records.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/formula.h"
#include "compiler/pass/ir/result_uses.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

SmallVector<StoreInst *> assignments_of(Value &value) {
  auto *load = dyn_cast<LoadInst>(&value);
  AllocaInst *variable = load != nullptr ? plain_variable(*load->getPointerOperand()) : nullptr;
  SmallVector<StoreInst *> stores;
  if (variable == nullptr) return stores;
  for (Instruction *access : accesses_of(*variable)) {
    if (auto *store = dyn_cast<StoreInst>(access)) stores.push_back(store);
  }
  return stores;
}

// Whether the pointer is derived from what `call` returned last, rather than in an earlier round.
bool is_from_latest(Value &pointer, CallInst &call, const DominatorTree &tree) {
  SetVector<Value *> sources;
  sources.insert(getUnderlyingObject(&pointer, 0));
  for (size_t next = 0; next < sources.size(); ++next) {
    auto *source = dyn_cast<Instruction>(sources[next]);
    if (source == &call) continue;
    if (source == nullptr || source->getFunction() != call.getFunction() ||
        !tree.dominates(&call, source))
      return false;
    if (isa<PHINode, SelectInst>(source)) {
      for (Value *choice : drop_begin(source->operand_values(), isa<SelectInst>(source) ? 1 : 0))
        sources.insert(getUnderlyingObject(choice, 0));
      continue;
    }
    const SmallVector<StoreInst *> stores = assignments_of(*source);
    if (none_of(stores, [&](StoreInst *store) {
          return tree.dominates(&call, store) && tree.dominates(store, source);
        }))
      return false;
    for (StoreInst *store : stores) sources.insert(getUnderlyingObject(store->getOperand(0), 0));
  }
  return true;
}

std::optional<int64_t> constant_offset(Value &pointer, CallInst &call) {
  APInt offset(call.getDataLayout().getIndexTypeSizeInBits(pointer.getType()), 0);
  SmallPtrSet<Value *, 4> seen;
  for (Value *next = &pointer; seen.insert(next).second;) {
    Value *base = next->stripAndAccumulateConstantOffsets(call.getDataLayout(), offset, true);
    if (base == &call) return offset.getSExtValue();
    const SmallVector<StoreInst *> stores = assignments_of(*base);
    if (stores.size() != 1) break;
    next = stores.front()->getValueOperand();
  }
  return std::nullopt;
}

// The bytes that every copy has.
uint64_t least_size(CallInst &call, const contracts::FunctionUse &use) {
  if (use.result == Result::kHostText) return 1;
  const auto is_operand = [](const Term &term) {
    return term.op != Term::kConstant && term.op <= Term::kResult;
  };
  if (any_of(use.result_size, is_operand) || contracts::needs_host(use.result_size)) return 0;
  IRBuilder<> builder(&call);
  const auto *size = dyn_cast<ConstantInt>(emit_formula(
      builder, use.result_size, Arithmetic::kExact, [](const Term &) { return nullptr; }));
  return size != nullptr && !size->isNegative() ? size->getLimitedValue() : 0;
}

class ResultChecks {
 public:
  explicit ResultChecks(Callees &callees) : callees_(callees) {}

  void plan(CallInst &call) {
    const contracts::FunctionUse &use = callees_.of(call).use;
    const ResultUses uses = find_result_uses(call);
    if (uses.escapes && !use.result_is_reused) kept_.push_back(&call);
    const DominatorTree tree(*call.getFunction());
    const SmallPtrSet<const Instruction *, 32> late = after_the_host_may_run(call);
    const uint64_t least = least_size(call, use);
    for (Use *access : uses.accesses) {
      Value *size = size_of(*access);
      if (size == nullptr) continue;
      const bool is_late =
          !use.result_is_reused && (late.contains(cast<Instruction>(access->getUser())) ||
                                    !is_from_latest(*access->get(), call, tree));
      const auto *bytes = dyn_cast<ConstantInt>(size);
      const std::optional<uint64_t> offset = constant_offset(*access->get(), call);
      const bool is_inside =
          bytes != nullptr && (bytes->isZero() || (offset && *offset <= least &&
                                                   bytes->getZExtValue() <= least - *offset));
      if (is_inside && !is_late) continue;
      checks_.try_emplace(access, Check{callee_name(call), size}).first->second.is_late |= is_late;
    }
  }

  // Returns whether there was anything to add.
  bool emit() {
    // A check is a host call itself, so these places are found before the first is added.
    DenseMap<Function *, SmallVector<Instruction *>> changes;
    for (const auto &[access, check] : checks_) {
      Function *function = cast<Instruction>(access->getUser())->getFunction();
      if (!check.is_late || changes.contains(function)) continue;
      SmallVector<Instruction *> &places = changes[function];
      for (Instruction &instruction : instructions(*function)) {
        if (lets_host_run(instruction)) places.push_back(&instruction);
      }
    }
    if (!kept_.empty()) see_kept_results(*kept_.front());
    DenseMap<std::pair<Value *, unsigned>, Value *> windows;
    for (const auto &[access, check] : checks_) {
      auto &at = *cast<Instruction>(access->getUser());
      Value *root = getUnderlyingObject(access->get(), 0);
      Value *&window = windows[{root, check.is_late ? 1 : 0}];
      if (window == nullptr) {
        window = new_window(*at.getFunction(),
                            check.is_late ? changes[at.getFunction()] : ArrayRef<Instruction *>());
      }
      IRBuilder<> builder(&at);
      call_adapter(builder, "check_result", check.function, builder.getVoidTy(),
                   {address_of(builder, root), address_of(builder, access->get()),
                    builder.CreateZExt(check.size, builder.getInt64Ty()),
                    builder.getInt1(check.is_late), window});
    }
    for (CallInst *call : kept_) {
      IRBuilder<> after(call->getNextNode());
      after.SetCurrentDebugLocation(call->getDebugLoc());
      call_adapter(after, "keep_result", callee_name(*call), after.getVoidTy(),
                   {address_of(after, call)});
    }
    return !checks_.empty() || !kept_.empty();
  }

 private:
  struct Check {
    std::string function;
    Value *size;
    bool is_late = false;
  };

  // Any code may read a kept copy, with no check before it.
  void see_kept_results(CallInst &first_kept) {
    for (CallInst *call : calls_of_declarations(*first_kept.getModule())) {
      if (!is_users_host_call(*call)) continue;
      IRBuilder<> after(call->getNextNode());
      after.SetCurrentDebugLocation(call->getDebugLoc());
      call_adapter(after, "see_kept_results", callee_name(first_kept), after.getVoidTy(),
                   {after.getInt1(callees_.of(*call).use.no_wait && call->use_empty())});
    }
  }

  bool is_users_host_call(const CallInst &call) {
    return is_through_pointer(call) ||
           (call.hasFnAttr(records::kName) && !callees_.of(call).has_library_contract);
  }

  static Value *address_of(IRBuilder<> &builder, Value *pointer) {
    return builder.CreatePtrToInt(to_generic(builder, pointer), builder.getInt64Ty());
  }

  // The window is empty at the function's start, and again after each of `changes`.
  static Value *new_window(Function &function, ArrayRef<Instruction *> changes) {
    Type *type = ArrayType::get(Type::getInt64Ty(function.getContext()),
                                sizeof(library::ResultWindow) / sizeof(uint64_t));
    AllocaInst *window = create_local(function, type, "window");
    const auto empty_after = [&](Instruction *place) {
      IRBuilder<>(place->getNextNode()).CreateStore(Constant::getNullValue(type), window);
    };
    empty_after(window);
    for_each(changes, empty_after);
    return window;
  }

  // 0 for a string function, which stops at the terminator. Null where the host gets the original.
  Value *size_of(Use &access) {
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
  bool lets_host_run_itself(const Instruction &instruction) {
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

  bool lets_host_run(const Instruction &instruction) {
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

  // Walks from the call until it is made again.
  SmallPtrSet<const Instruction *, 32> after_the_host_may_run(const CallInst &call) {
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

  Callees &callees_;
  MapVector<Use *, Check> checks_;
  SmallVector<CallInst *> kept_;
  DenseMap<const Function *, bool> lets_host_run_;
};

}  // namespace

bool check_result_accesses(Module &program, Callees &callees) {
  ResultChecks checks(callees);
  for (CallInst *call : calls_of_declarations(program)) {
    if (!call->hasFnAttr(records::kName)) continue;
    // The C library's contracts have the full sizes, and mark what later calls overwrite.
    const Callee &callee = callees.of(*call);
    if (callee.has_users_contract && !callee.use.mistake && !callee.use.result_is_allocated &&
        callee.use.result.value_or(Result::kValue) != Result::kValue)
      checks.plan(*call);
  }
  return checks.emit();
}

}  // namespace hostrpc::pass
