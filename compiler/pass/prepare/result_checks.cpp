// A kernel gets a copy of a `host` result, of the contract's size and as of the call. An access
// that may lie outside that copy, or follow a change to the original, asks the host first.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

#include <hostrpc/library_helpers.h>

#include "common/contracts/terms.h"
#include "compiler/common/records.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/formula.h"
#include "compiler/pass/ir/result_uses.h"
#include "compiler/pass/prepare/result_accesses.h"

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
  explicit ResultChecks(Callees &callees) : callees_(callees), accesses_(callees) {}

  void plan(CallInst &call) {
    const contracts::FunctionUse &use = callees_.of(call).use;
    const ResultUses uses = find_result_uses(call);
    if (uses.escapes && !use.result_is_reused) kept_.push_back(&call);
    const DominatorTree tree(*call.getFunction());
    const SmallPtrSet<const Instruction *, 32> late = accesses_.after_the_host_may_run(call);
    const uint64_t least = least_size(call, use);
    for (Use *access : uses.accesses) {
      Value *size = accesses_.size_of(*access);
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
    for (const auto &[access, check] : checks_) {
      if (check.is_late)
        accesses_.places_where_host_runs(*cast<Instruction>(access->getUser())->getFunction());
    }
    if (!kept_.empty()) see_kept_results(*kept_.front());
    DenseMap<std::pair<Value *, unsigned>, Value *> windows;
    for (const auto &[access, check] : checks_) {
      auto &at = *cast<Instruction>(access->getUser());
      Value *root = getUnderlyingObject(access->get(), 0);
      Value *&window = windows[{root, check.is_late ? 1 : 0}];
      if (window == nullptr)
        window =
            accesses_.new_window(*at.getFunction(), sizeof(library::ResultWindow), check.is_late);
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
      if (!accesses_.is_users_host_call(*call)) continue;
      IRBuilder<> after(call->getNextNode());
      after.SetCurrentDebugLocation(call->getDebugLoc());
      call_adapter(after, "see_kept_results", callee_name(first_kept), after.getVoidTy(),
                   {after.getInt1(callees_.of(*call).use.no_wait && call->use_empty())});
    }
  }

  Callees &callees_;
  ResultAccesses accesses_;
  MapVector<Use *, Check> checks_;
  SmallVector<CallInst *> kept_;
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
