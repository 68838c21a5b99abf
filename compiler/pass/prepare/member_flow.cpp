#include "compiler/pass/prepare/member_flow.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <numeric>

#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/result_uses.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr int64_t kPointerBytes = sizeof(void *);
constexpr Position kAnywhere{0, 1};
constexpr Source kHostsMemory{{Source::kHolder, 0}, 0, true};

Position operator+(Position left, Position right) {
  return {static_cast<int64_t>(static_cast<uint64_t>(left.offset) + right.offset),
          std::gcd(left.stride, right.stride)};
}
Position operator-(Position position) {
  return {static_cast<int64_t>(-static_cast<uint64_t>(position.offset)), position.stride};
}

Fact moved(Fact fact, Position by) {
  fact.path.back() = fact.path.back() + by;
  return fact;
}

Fact held_at(Fact fact, Position position) {
  fact.path.push_back(position);
  return fact;
}

Position step_of(const GEPOperator &element, const DataLayout &layout) {
  const unsigned bits = layout.getIndexTypeSizeInBits(element.getType());
  SmallMapVector<Value *, APInt, 4> indices;
  APInt offset(bits, 0);
  if (!element.collectOffset(layout, bits, indices, offset)) return kAnywhere;
  Position step{offset.getSExtValue()};
  for (const auto &[index, scale] : indices) step = step + Position{0, scale.abs().getZExtValue()};
  return step;
}

Position part_of(Type *type, ArrayRef<unsigned> indices, const DataLayout &layout) {
  IntegerType *index_type = Type::getInt32Ty(type->getContext());
  SmallVector<Value *> values{ConstantInt::get(index_type, 0)};
  for (const unsigned index : indices) values.push_back(ConstantInt::get(index_type, index));
  return {layout.getIndexedOffsetInType(type, values)};
}

bool has_parts(const Value &value) {
  return value.getType()->isAggregateType() || value.getType()->isVectorTy();
}

// Each fact has a user that is an instruction, or else a constant that no layout is needed for.
const DataLayout &layout_for(const Value &value) {
  static const DataLayout kPlain;
  if (const auto *instruction = dyn_cast<Instruction>(&value)) return instruction->getDataLayout();
  if (const auto *parameter = dyn_cast<Argument>(&value))
    return parameter->getParent()->getDataLayout();
  const auto *variable = dyn_cast<GlobalValue>(value.stripInBoundsOffsets());
  return variable != nullptr ? variable->getDataLayout() : kPlain;
}

SmallVector<Function *> targets_of(CallBase &call) {
  if (Function *callee = call.getCalledFunction()) return {callee};
  SmallVector<Function *> targets;
  for (Function &function : *call.getModule()) {
    if (function.getFunctionType() == call.getFunctionType() && is_indirect_target(function))
      targets.push_back(&function);
  }
  return targets;
}

SmallVector<Value *> returned_values(CallBase &call) {
  SmallVector<Value *> values;
  for (Function *callee : targets_of(call)) {
    for (BasicBlock &block : *callee) {
      if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator()))
        values.push_back(exit->getReturnValue());
    }
  }
  return values;
}

// What an aggregate or a vector holds, now that this operand has been put into it.
Fact inserted(Use &use, const Fact &fact) {
  Position place{0, kPointerBytes};
  if (auto *whole = dyn_cast<InsertValueInst>(use.getUser()))
    place = use.getOperandNo() == 0
                ? Position()
                : part_of(whole->getType(), whole->getIndices(), whole->getDataLayout());
  return has_parts(*use) ? moved(fact, place) : held_at(fact, place);
}

SmallVector<CallBase *> callers_of(Function &function) {
  SmallVector<CallBase *> calls = direct_calls(function);
  if (!is_indirect_target(function)) return calls;
  for (CallBase *call : indirect_calls(*function.getParent())) {
    if (call->getFunctionType() == function.getFunctionType()) calls.push_back(call);
  }
  return calls;
}

// Whether nothing shows which object the pointer is to.
bool is_unknown_pointer(Value &value) {
  if (!value.getType()->isPointerTy()) return false;
  if (auto *parameter = dyn_cast<Argument>(&value))
    return is_kernel(*parameter->getParent()) && !is_own_copy(*parameter);
  if (auto *load = dyn_cast<LoadInst>(&value))
    return plain_variable(*load->getPointerOperand()) == nullptr;
  if (auto *call = dyn_cast<CallInst>(&value))
    return call->getCalledFunction() != nullptr && call->getCalledFunction()->isDeclaration();
  return isa<IntToPtrInst, ExtractValueInst, ExtractElementInst>(value);
}

}  // namespace

// Strides only ever shrink, so the flow comes to an end.
bool MemberFlow::join(Facts &facts, Value &value, Fact &fact) {
  constexpr size_t kMostLevels = 6;
  if (fact.path.size() > kMostLevels || isa<ConstantData>(value)) return false;
  auto [known, changed] = facts[&value].try_emplace({fact.source, fact.path.size()}, fact.path);
  for (const auto [old, given] : zip(known->second, fact.path)) {
    const Position apart = old + -given;
    const uint64_t stride = std::gcd(
        apart.stride, static_cast<uint64_t>(apart.offset < 0 ? (-apart).offset : apart.offset));
    changed |= std::exchange(old.stride, stride) != stride;
  }
  fact.path = known->second;
  return changed;
}

void MemberFlow::add(Value &value, Fact fact) {
  if (join(facts_, value, fact)) pending_.emplace_back(&value, fact);
}

void MemberFlow::hold(Value &pointer, Fact fact) {
  if (join(held_, pointer, fact)) pending_back_.emplace_back(&pointer, fact);
}

void MemberFlow::add_result(Value &value, const Source &source) {
  const Fact fact{source, {Position()}};
  const bool is_word =
      callee_->signature.result.kind == contracts::Kind::kAggregate && !has_parts(value);
  is_word ? read(value, fact) : add(value, fact);
}

void MemberFlow::add_memory(Value &pointer, const Source &source) {
  hold(pointer, {source, {Position()}});
}

void MemberFlow::add_host_address(Value &pointer) { add(pointer, {kHostsMemory, {Position()}}); }

void MemberFlow::add_host_addresses_in_value(Value &aggregate) {
  if (!has_parts(aggregate)) return add_host_address(aggregate);
  add(aggregate, {kHostsMemory, {Position(), {0, kPointerBytes}}});
}

void MemberFlow::add_host_addresses_in_memory(Value &pointer) {
  hold(pointer, {kHostsMemory, {Position(), {0, kPointerBytes}}});
}

void MemberFlow::run() {
  while (!pending_.empty() || !pending_back_.empty()) {
    const bool is_back = !pending_back_.empty();
    const auto [value, fact] = (is_back ? pending_back_ : pending_).pop_back_val();
    if (is_back) {
      spread_back(*value, fact);
      continue;
    }
    for (Use &use : value->uses()) spread(use, fact);
  }
}

void MemberFlow::spread_back(Value &pointer, const Fact &fact) {
  add(pointer, fact);
  auto *parameter = dyn_cast<Argument>(&pointer);
  if (is_unknown_pointer(pointer)) {
    Function &function =
        parameter != nullptr ? *parameter->getParent() : *cast<Instruction>(pointer).getFunction();
    store_anywhere(*function.getParent(), fact);
  } else if (auto *element = dyn_cast<GEPOperator>(&pointer)) {
    hold(*element->getPointerOperand(), moved(fact, step_of(*element, layout_for(pointer))));
  } else if (isa<AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(pointer)) {
    for (Value *choice : cast<User>(pointer).operand_values()) {
      if (choice->getType()->isPointerTy()) hold(*choice, fact);
    }
  } else if (auto *load = dyn_cast<LoadInst>(&pointer)) {
    for (Instruction *access : accesses_of(*plain_variable(*load->getPointerOperand()))) {
      if (isa<StoreInst>(access)) hold(*access->getOperand(0), fact);
    }
  } else if (parameter != nullptr && !is_own_copy(*parameter)) {
    for (CallBase *call : callers_of(*parameter->getParent()))
      hold(*call->getArgOperand(parameter->getArgNo()), fact);
  } else if (auto *call = dyn_cast<CallInst>(&pointer)) {
    for (Value *returned : returned_values(*call)) hold(*returned, fact);
  }
}

// The fact is of memory that any unknown pointer, in any kernel, may point to.
void MemberFlow::store_anywhere(Module &program, const Fact &fact) {
  for (Fact &inner : contents(fact, std::nullopt)) {
    inner.source.is_stored = true;
    // Any pointer in that memory is an unknown one, so the levels between can go.
    inner.path = {inner.path.front(), kAnywhere};
    if (!join(anywhere_, *program.begin(), inner)) continue;
    for (Function &function : program) {
      for (Argument &parameter : function.args()) {
        if (is_unknown_pointer(parameter)) add(parameter, inner);
      }
      for (Instruction &instruction : instructions(function)) {
        if (is_unknown_pointer(instruction)) add(instruction, inner);
      }
    }
  }
}

void MemberFlow::add_members(uint32_t type, Position at, Source source,
                             SmallVector<Fact> &found) const {
  constexpr uint64_t kMostListed = 8;
  for (const auto [index, described] : enumerate(structs_[type].fields)) {
    const contracts::Field &field = described.field;
    const bool is_listed = field.count != contracts::Field::kFlexible && field.count <= kMostListed;
    source.member = {type, index};
    for (uint64_t i = 0; i < (is_listed ? field.count : 1); ++i) {
      const Position place = at + Position{static_cast<int64_t>(field.offset + i * field.size),
                                           is_listed ? 0 : field.size};
      if (!described.is_struct()) {
        found.push_back({source, {Position(), place}});
      } else if (field.inner) {
        add_members(*field.inner, place, source, found);
      }
    }
  }
}

// The pointers in the first `size` bytes that a value with this fact leads to, each as it is held.
SmallVector<Fact> MemberFlow::contents(const Fact &fact, std::optional<uint64_t> size) const {
  SmallVector<Fact> found;
  const auto &[type, index] = fact.source.member;
  if (fact.path.size() > 1) {
    found.push_back(fact);
  } else if (callee_ == nullptr) {
    found.push_back(held_at({fact.source, {Position()}}, kAnywhere));
  } else if (const std::optional<uint32_t> inner =
                 fact.source.is_member()             ? structs_[type].fields[index].field.inner
                 : index == FollowedMembers::kResult ? callee_->signature.result.inner
                                                     : callee_->signature.parameters[index].inner) {
    add_members(*inner, fact.path.front() + Position{0, callee_->signature.structs[*inner].size},
                fact.source, found);
  }
  if (!size) return found;
  const auto last = static_cast<int64_t>(*size) - kPointerBytes;
  for (Fact &held : found) {
    auto &[offset, stride] = held.path.back();
    const auto step = static_cast<int64_t>(stride);
    if (step > 0) offset = (offset % step + step) % step;
    if (step > last - offset) stride = 0;
  }
  erase_if(found, [&](const Fact &held) {
    return held.path.back().offset < 0 || held.path.back().offset > last;
  });
  return found;
}

// The optimiser moves pointers as integers and in vectors too.
void MemberFlow::read(Value &into, const Fact &fact) {
  Type *type = into.getType();
  const bool is_guess = fact.path.back().stride == 1 && fact.path.size() > 1;
  const bool may_be_pointer =
      type->isPointerTy() ||
      (type->isIntegerTy(64) &&
       (!is_guess || all_of(into.users(), IsaPred<StoreInst, IntToPtrInst>)));
  if (!may_be_pointer && (!has_parts(into) || type->isFPOrFPVectorTy())) return;
  for (Fact &held : contents(fact, layout_for(into).getTypeStoreSize(type))) {
    if (may_be_pointer) held.path.pop_back();
    add(into, held);
  }
}

void MemberFlow::write(Value &pointer, Value &value, const Fact &fact) {
  if (!has_parts(value)) return hold(pointer, held_at(fact, {}));
  for (const Fact &held : contents(fact, layout_for(value).getTypeStoreSize(value.getType())))
    hold(pointer, held);
}

void MemberFlow::spread(Use &use, const Fact &fact) {
  User &user = *use.getUser();
  const bool is_first = use.getOperandNo() == 0;
  if (auto *element = dyn_cast<GEPOperator>(&user)) {
    if (is_first) add(user, moved(fact, -step_of(*element, layout_for(user))));
  } else if (isa<AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst, PtrToIntInst, IntToPtrInst,
                 BitCastInst>(user)) {
    add(user, fact);
  } else if (isa<LoadInst, ExtractElementInst>(user)) {
    if (is_first) read(user, isa<LoadInst>(user) ? fact : moved(fact, {0, kPointerBytes}));
  } else if (auto *part = dyn_cast<ExtractValueInst>(&user)) {
    read(user, moved(fact, -part_of(use->getType(), part->getIndices(), part->getDataLayout())));
  } else if (isa<InsertValueInst, InsertElementInst, ShuffleVectorInst>(user)) {
    add(user, inserted(use, fact));
  } else if (auto *store = dyn_cast<StoreInst>(&user)) {
    if (is_first) write(*store->getPointerOperand(), *use, fact);
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user)) {
    is_first ? read(user, fact) : write(*user.getOperand(0), *use, fact);
  } else if (auto *exit = dyn_cast<ReturnInst>(&user)) {
    for (CallBase *call : callers_of(*exit->getFunction())) add(*call, fact);
  } else if (auto *call = dyn_cast<CallInst>(&user); call != nullptr && call->isArgOperand(&use)) {
    spread_in_call(*call, use, fact);
  }
}

void MemberFlow::spread_in_call(CallInst &call, Use &use, const Fact &fact) {
  const StringRef name = call.getCalledOperand()->getName();
  if (isa<MemTransferInst>(call) ||
      (is_contained({"memcpy", "memmove"}, name) && call.arg_size() == 3)) {
    if (use.getOperandNo() != 1) return;
    const auto *size = dyn_cast<ConstantInt>(call.getArgOperand(2));
    for (const Fact &held :
         contents(fact,
                  size != nullptr ? std::optional(size->getLimitedValue(INT32_MAX)) : std::nullopt))
      hold(*call.getArgOperand(0), held);
    return;
  }
  for (Function *callee : targets_of(call)) {
    if (!callee->isDeclaration()) {
      if (use.getOperandNo() < callee->arg_size()) add(*callee->getArg(use.getOperandNo()), fact);
    } else if (call.getType()->isPointerTy() && use->getType()->isPointerTy() &&
               !name.ends_with("dup") &&
               (callee->isIntrinsic() || callees_.of(call).runs_on_device ||
                (fact.source.is_member() && fact.path.size() == 1 &&
                 !callees_.of(call).use.result && !bytes_read_at_once(call)))) {
      // As strchr does, it may return a pointer into its argument.
      add(call, moved(fact, kAnywhere));
    }
  }
}

void MemberFlow::for_each_pointer(
    function_ref<void(Value &, const Source &, Position)> visit) const {
  for (const auto &[value, facts] : facts_) {
    if (!value->getType()->isPointerTy()) continue;
    for (const auto &[key, path] : facts) {
      if (path.size() == 1) visit(*value, key.first, -path.front());
    }
  }
}

bool MemberFlow::stays_in(const Function &function) const {
  return anywhere_.empty() && all_of(facts_.keys(), [&](const Value *value) {
           const auto *instruction = dyn_cast<Instruction>(value);
           return instruction != nullptr && instruction->getFunction() == &function;
         });
}

}  // namespace hostrpc::pass
