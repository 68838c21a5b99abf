#include "compiler/summary/analysis.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include <unordered_map>

#include "compiler/summary/closure.h"
#include "compiler/summary/known_calls.h"
#include "compiler/summary/library_calls.h"
#include "compiler/summary/marks.h"
#include "compiler/summary/memory_model.h"
#include "compiler/summary/parameters.h"

namespace hostrpc::summary {

using namespace llvm;

namespace {

using contracts::PointerEffects;
using ObjectKind = MemoryModel::Kind;
using Offset = std::optional<int64_t>;  // From the start of a parameter, if it is always the same.

constexpr size_t kMostVisits = 500'000;  // Of instructions.

bool holds_pointer(const Type *type) {
  return type->isPointerTy() || any_of(type->subtypes(), holds_pointer);
}

// A pointer that is stored whole is not loaded in pieces, unless that memory is the function's own.
bool can_be_address(const Type *type) {
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() >= 64) ||
         any_of(type->subtypes(), can_be_address);
}

bool is_negative(const Value *index) {
  using namespace PatternMatch;
  return match(index, m_Negative()) || match(index, m_SExtOrSelf(m_Neg(m_Value())));
}

bool is_distance(const User *value) {
  return Operator::getOpcode(value) == Instruction::Sub &&
         all_of(value->operands(), IsaPred<PtrToIntOperator>);
}

bool steps_back(const GetElementPtrInst &address) {
  APInt offset(64, 0);
  if (address.stripAndAccumulateConstantOffsets(address.getDataLayout(), offset, true) != &address)
    return offset.isNegative();
  return any_of(address.indices(), is_negative);
}

// Such an access may let another host thread go on, which may read what the kernel wrote.
bool synchronises(const Instruction &access) {
  if (const auto *load = dyn_cast<LoadInst>(&access))
    return load->isVolatile() || isStrongerThanMonotonic(load->getOrdering());
  if (const auto *store = dyn_cast<StoreInst>(&access))
    return store->isVolatile() || isStrongerThanMonotonic(store->getOrdering());
  const auto *update = dyn_cast<AtomicRMWInst>(&access);
  return update == nullptr || isStrongerThanMonotonic(update->getOrdering());
}

class Analysis {
 public:
  Analysis(const contracts::Signature &signature, const contracts::ContractSet &side_files)
      : signature_(signature), side_files_(side_files), memory_(signature) {}

  Summary run(const Function &root) {
    if (!bind_arguments(root)) return {};
    functions_.insert(&root);
    for (size_t visits = 0; visits < kMostVisits;) {
      for (size_t next = 0; next < functions_.size(); ++next) {
        for (const Instruction &instruction : instructions(*functions_[next])) {
          visit(instruction);
          ++visits;
        }
      }
      return_to_kernel(root);
      if (memory_.settle() || std::exchange(has_lost_offset_, false) ||
          !std::exchange(has_settled_, true))
        continue;
      memory_.summary().is_certain = !root.hasFnAttribute(kReplaceable);
      break;
    }
    return memory_.conclude();
  }

 private:
  bool bind_arguments(const Function &root) {
    const auto owners = match_parameters(root, signature_);
    if (!owners) return false;
    for (const auto [argument, owner] : zip(root.args(), *owners)) {
      Objects &value = values_[&argument];
      if (!owner) {
        value = result_memory_ = memory_.add({ObjectKind::kOwn});
        continue;
      }
      const contracts::Type &type = signature_.parameters[owner->parameter];
      if (type.kind == contracts::Kind::kPointer || owner->is_address) {
        value.set(owner->parameter);
        offsets_[&argument] = 0;
      } else if (type.kind == contracts::Kind::kAggregate && can_be_address(argument.getType()) &&
                 (type.holds_pointers || holds_pointer(argument.getType()))) {
        value = memory_.member(owner->parameter, owner->offset);
      } else if (holds_pointer(argument.getType())) {
        value = memory_.anything();
      }
    }
    if (root.isVarArg()) memory_.store(own_object(root), memory_.anything());
    return true;
  }

  void return_to_kernel(const Function &root) {
    const Objects returned = results_[&root] | memory_.load(result_memory_);
    memory_.hand_back(returned);
    const contracts::Type &type = signature_.result;
    if (type.kind != contracts::Kind::kPointer && !type.holds_pointers) show(returned);
  }

  // A local variable's, a new block's, or a function's for its variadic arguments.
  const Objects &own_object(const Value &site) {
    const auto [known, is_new] = own_objects_.try_emplace(&site);
    if (is_new) known->second = memory_.add({ObjectKind::kOwn});
    return known->second;
  }

  Objects object_of(const GlobalVariable &variable) {
    if (variable.hasAttribute(kShadow)) {
      return memory_.add({.kind = ObjectKind::kShadow,
                          .text = variable.getAttribute(kShadow).getValueAsString().str()});
    }
    if (!variable.isConstant())
      return variable.hasAttribute(kByName) ? memory_.add({ObjectKind::kVariable})
                                            : memory_.anything();
    const auto *data = variable.hasInitializer()
                           ? dyn_cast<ConstantDataArray>(variable.getInitializer())
                           : nullptr;
    return memory_.add(
        {.kind = ObjectKind::kConstant, .text = data != nullptr ? data->getAsString().str() : ""});
  }

  const Objects &of(const Value *value) {
    const auto [entry, is_new] = values_.try_emplace(value);
    Objects &objects = entry->second;
    if (!is_new || !isa<Constant>(value)) return objects;
    if (const auto *variable = dyn_cast<GlobalVariable>(value)) {
      objects = object_of(*variable);
    } else if (isa<GlobalValue, BlockAddress>(value) ||
               Operator::getOpcode(value) == Instruction::IntToPtr) {
      objects = memory_.anything();
    } else {
      for (const Value *operand : cast<Constant>(value)->operand_values()) objects |= of(operand);
    }
    return objects;
  }

  void yield(const Value &value, const Objects &objects, Offset offset = std::nullopt) {
    memory_.merge(values_[&value], objects);
    if (!memory_.has_members(objects)) return;
    Offset &known = offsets_.try_emplace(&value, offset).first->second;
    if (known && known != offset) {
      known.reset();
      has_lost_offset_ = true;
    }
  }

  Offset offset_of(const Value *pointer) const { return offsets_.lookup(pointer); }
  void show(const Objects &pointer) { memory_.flag(pointer, &PointerEffects::shows_address); }

  Objects of_operands(const Instruction &instruction) {
    Objects all;
    for (const Value *operand : instruction.operand_values()) all |= of(operand);
    return all;
  }

  void visit(const Instruction &instruction) {
    switch (instruction.getOpcode()) {
      case Instruction::Alloca: return yield(instruction, own_object(instruction));
      case Instruction::Load:
      case Instruction::Store:
      case Instruction::AtomicRMW:
      case Instruction::AtomicCmpXchg: return visit_access(instruction);
      case Instruction::Fence: memory_.summary().reaches_kernels_memory = true; return;
      case Instruction::GetElementPtr: return visit_address(cast<GetElementPtrInst>(instruction));
      case Instruction::ICmp: compare(instruction.getOperand(0), instruction.getOperand(1)); return;
      case Instruction::Call:
      case Instruction::Invoke:
      case Instruction::CallBr: return visit_call(cast<CallBase>(instruction));
      case Instruction::Ret:
        return memory_.merge(results_[instruction.getFunction()], of_operands(instruction));
      case Instruction::IntToPtr:
      case Instruction::LandingPad:
        return yield(instruction, of_operands(instruction) | memory_.anything());
      case Instruction::VAArg:
        return yield(instruction, memory_.reachable_from(of_operands(instruction)));
      case Instruction::PtrToInt:
        if (!all_of(instruction.users(), is_distance)) show(of_operands(instruction));
        [[fallthrough]];
      case Instruction::Freeze:
      case Instruction::BitCast:
      case Instruction::ExtractValue:
      case Instruction::InsertValue: return yield(instruction, of_operands(instruction));
      case Instruction::PHI:
      case Instruction::Select:
        for (const Value *choice : instruction.operand_values())
          yield(instruction, of(choice), offset_of(choice));
        return;
      default: return visit_arithmetic(instruction);
    }
  }

  void visit_arithmetic(const Instruction &instruction) {
    if (is_distance(&instruction) && !compare(instruction.getOperand(0), instruction.getOperand(1)))
      return;
    const Objects operands = of_operands(instruction);
    show(operands);
    yield(instruction, operands);
  }

  // Returns whether the outcome depends on where an argument's object is. Two sets may yet grow to
  // be equal, so this waits until all have settled once.
  bool compare(const Value *left, const Value *right) {
    const auto is_null = [](const Value *value) {
      return isa<Constant>(value) && cast<Constant>(value)->isNullValue();
    };
    if (!has_settled_ || is_null(left) || is_null(right)) return false;
    const Objects both = (of(left) | of(right)) - memory_.assembled();
    const bool is_within_arguments =
        memory_.lent().contains(both) && of(left).intersects(both) && of(right).intersects(both);
    const bool is_within_one = of(left) == of(right) && !both.intersects(memory_.anything());
    if (is_within_arguments || is_within_one) {
      memory_.meet(of(left), of(right));
      return false;
    }
    show(both);
    return both.intersects(memory_.lent());
  }

  void visit_address(const GetElementPtrInst &address) {
    const Objects &base = of(address.getPointerOperand());
    const Offset start = offset_of(address.getPointerOperand());
    APInt offset(64, start.value_or(0), true);
    const bool is_fixed =
        start && address.accumulateConstantOffset(address.getDataLayout(), offset);
    yield(address, base, is_fixed ? Offset(offset.getSExtValue()) : std::nullopt);
    if (base.intersects(memory_.lent()) && steps_back(address))
      memory_.flag(base, &PointerEffects::steps_back);
    for (const Value *index : address.indices()) {
      show(of(index));
      if (isa<ConstantPointerNull>(address.getPointerOperand()))
        yield(address, of(index) | memory_.anything());
    }
  }

  void visit_access(const Instruction &access) {
    const auto *store = dyn_cast<StoreInst>(&access);
    const Value *pointer =
        access.getOperand(store != nullptr ? StoreInst::getPointerOperandIndex() : 0);
    const Objects &address = of(pointer);
    const Value *value = isa<LoadInst>(access) ? &access
                         : store != nullptr    ? store->getValueOperand()
                                               : access.getOperand(access.getNumOperands() - 1);
    const uint64_t alignment =
        isa<LoadInst, StoreInst>(access)
            ? getLoadStoreAlignment(&access).value()
            : access.getDataLayout().getTypeStoreSize(value->getType()).getFixedValue();
    if (store == nullptr) {
      memory_.access(address, &PointerEffects::reads, alignment);
      const Objects loaded = load(access, pointer, value->getType());
      yield(access, access.hasMetadata(kLink) ? loaded - memory_.parameters() : loaded);
    }
    if (!isa<LoadInst>(access)) {
      memory_.access(address, &PointerEffects::writes, alignment);
      memory_.store(address, of(value) | copied_bytewise(value));
      if (!value->getType()->isPointerTy() && !isa<Constant>(value)) memory_.store_number(address);
    }
    if (isa<AtomicCmpXchgInst>(access)) compare(&access, access.getOperand(1));
    if (synchronises(access) && !isa<AllocaInst>(getUnderlyingObject(pointer)))
      memory_.summary().reaches_kernels_memory = true;
  }

  Objects load(const Instruction &access, const Value *pointer, Type *type) {
    const Objects &address = of(pointer);
    if (!can_be_address(type)) return memory_.load_private(address) - memory_.inner();
    if (access.hasMetadata(kNumber)) return memory_.load_number(address);
    const bool is_one = access.getDataLayout().getTypeStoreSize(type) == sizeof(void *);
    return memory_.load(address, is_one ? offset_of(pointer) : std::nullopt);
  }

  // A loop over characters may copy a struct, with the pointers in it.
  Objects copied_bytewise(const Value *stored) {
    const auto *byte = dyn_cast<LoadInst>(stored);
    if (byte == nullptr || !byte->getType()->isIntegerTy(8) || byte->hasMetadata(kNumber))
      return {};
    return memory_.load(of(byte->getPointerOperand())) & memory_.inner();
  }

  void visit_call(const CallBase &call) {
    const Function *callee = call.getCalledFunction();
    if (callee == nullptr)
      memory_.flag(of(call.getCalledOperand()) & memory_.inner(), &PointerEffects::reads);
    if (callee != nullptr && !callee->isDeclaration()) {
      enter(call, *callee);
      if (!callee->hasFnAttribute(kReplaceable)) return;
    }
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
        intrinsic != nullptr && visit_intrinsic(*intrinsic))
      return;
    const auto [known, is_new] = known_calls_.try_emplace(&call);
    if (is_new) known->second = describe_call(call, side_files_);
    SmallVector<Objects> arguments;
    for (const Value *argument : call.args()) arguments.push_back(of(argument));
    const Objects result = apply_call(known->second, arguments, own_object(call), memory_);
    // An integer from a library is no argument's address, or that has shown already.
    yield(call, holds_pointer(call.getType()) ? result : Objects());
  }

  // All calls of a function share its values, which is why the small ones have been inlined.
  void enter(const CallBase &call, const Function &callee) {
    functions_.insert(&callee);
    for (const auto [index, operand] : enumerate(call.args())) {
      Objects value = of(operand);
      if (call.isByValArgument(index)) {
        copy(own_object(call), value, call.getParamAlign(index));
        value = own_object(call);
      }
      if (index < callee.arg_size()) {
        yield(*callee.getArg(index), value, offset_of(operand));
        continue;
      }
      if (!holds_pointer(operand->getType())) show(value);
      memory_.store(own_object(callee), call.isByValArgument(index) ? memory_.load(value) : value);
    }
    yield(call, results_[&callee]);
  }

  void copy(const Objects &to, const Objects &from, MaybeAlign source_alignment) {
    memory_.access(from, &PointerEffects::reads, source_alignment.valueOrOne().value());
    memory_.store(to, memory_.load(from));
  }

  // Returns false for those that describe_call can tell.
  bool visit_intrinsic(const IntrinsicInst &call) {
    if (const auto *block = dyn_cast<MemIntrinsic>(&call)) {
      const Objects &to = of(block->getRawDest());
      memory_.access(to, &PointerEffects::writes, block->getDestAlign().valueOrOne().value());
      if (const auto *transfer = dyn_cast<MemTransferInst>(block))
        copy(to, of(transfer->getRawSource()), transfer->getSourceAlign());
      return true;
    }
    switch (call.getIntrinsicID()) {
      case Intrinsic::vastart:
        memory_.store(of(call.getArgOperand(0)), own_object(*call.getFunction()));
        return true;
      case Intrinsic::vacopy:
        copy(of(call.getArgOperand(0)), of(call.getArgOperand(1)), std::nullopt);
        return true;
      case Intrinsic::assume: visit_assumption(call); return true;
      case Intrinsic::ptr_annotation:
      case Intrinsic::threadlocal_address: yield(call, of(call.getArgOperand(0))); return true;
      case Intrinsic::vaend:
      case Intrinsic::stacksave:
      case Intrinsic::stackrestore:
      case Intrinsic::prefetch:
      case Intrinsic::trap: return true;
      default: break;
    }
    if (call.isAssumeLikeIntrinsic() || call.getIntrinsicID() == Intrinsic::is_constant)
      return true;
    if (!call.doesNotAccessMemory()) return false;
    Objects arguments;
    for (const Value *argument : call.args()) arguments |= of(argument);
    show(arguments);
    yield(call, arguments);
    return true;
  }

  // The compiler may use accesses as wide as __builtin_assume_aligned allows.
  void visit_assumption(const IntrinsicInst &call) {
    for (unsigned i = 0; i < call.getNumOperandBundles(); ++i) {
      const OperandBundleUse bundle = call.getOperandBundleAt(i);
      if (bundle.getTagName() != "align") continue;
      const auto *alignment = dyn_cast<ConstantInt>(bundle.Inputs[1]);
      alignment != nullptr ? memory_.align(of(bundle.Inputs[0]), alignment->getLimitedValue())
                           : show(of(bundle.Inputs[0]));
    }
  }

  const contracts::Signature &signature_;
  const contracts::ContractSet &side_files_;
  MemoryModel memory_;
  SetVector<const Function *> functions_;
  // References into these maps stay valid as they grow.
  std::unordered_map<const Value *, Objects> values_;
  std::unordered_map<const Value *, Objects> own_objects_;
  std::unordered_map<const Function *, Objects> results_;
  std::unordered_map<const CallBase *, KnownCall> known_calls_;
  DenseMap<const Value *, Offset> offsets_;  // Of the values that may point into a parameter.
  Objects result_memory_;
  bool has_lost_offset_ = false;
  bool has_settled_ = false;
};

}  // namespace

Summary analyse(const Function &function, const contracts::Signature &signature,
                const contracts::ContractSet &side_files) {
  return Analysis(signature, side_files).run(function);
}

}  // namespace hostrpc::summary
