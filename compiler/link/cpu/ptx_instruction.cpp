#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

std::optional<PtxType> PtxType::named(StringRef name) {
  if (name == "pred") return kPtxPredicate;
  if (name == "f16x2") return PtxType{kFloat, 16, 2};
  if (name == "b128") return PtxType{kBits, 128};
  const size_t kind = name.empty() ? StringRef::npos : StringRef("busf").find(name.front());
  unsigned bits = 0;
  if (kind == StringRef::npos || name.drop_front().getAsInteger(10, bits) ||
      !is_contained({8U, 16U, 32U, 64U}, bits) || name == "f8") {
    return std::nullopt;
  }
  return PtxType{static_cast<Kind>(kind), bits};
}

Type *PtxType::in_ir(LLVMContext &context) const {
  Type *element = Type::getIntNTy(context, bits);
  if (is_float()) element = bits == 32 ? Type::getFloatTy(context) : Type::getDoubleTy(context);
  if (is_half()) element = Type::getHalfTy(context);
  return elements == 1 ? element : FixedVectorType::get(element, elements);
}

// A scope may have been opened by an earlier asm statement.
void PtxRegisters::close_scope() {
  if (scopes_.size() > 1) scopes_.pop_back();
}

AllocaInst *PtxRegisters::declare(const Twine &name, Value *first_value) {
  BasicBlock &entry = builder_.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst *slot = IRBuilder<>(&entry, entry.begin()).CreateAlloca(first_value->getType());
  builder_.CreateStore(first_value, slot);
  return scopes_.back()[name.str()] = slot;
}

AllocaInst *PtxRegisters::find(StringRef name) const {
  for (const auto &scope : reverse(scopes_)) {
    if (AllocaInst *slot = scope.lookup(name)) return slot;
  }
  return nullptr;
}

// A register may be wider than the instruction's type, and then holds the value in its low bits.
Value *PtxRegisters::reinterpret(Value *value, Type *type, bool is_signed) {
  if (value->getType() == type) return value;
  if (value->getType()->isAggregateType() || type->isAggregateType()) return nullptr;
  const DataLayout &layout = builder_.GetInsertBlock()->getDataLayout();
  const auto bits_of = [&](Type *any) { return builder_.getIntNTy(layout.getTypeSizeInBits(any)); };
  value = builder_.CreateBitOrPointerCast(value, bits_of(value->getType()));
  return builder_.CreateBitOrPointerCast(builder_.CreateIntCast(value, bits_of(type), is_signed),
                                         type);
}

Value *PtxRegisters::literal(StringRef text, Type *type) {
  if (text == "WARP_SZ") return lower_special_register(builder_, "warpsize");
  const bool is_negative = text.consume_front("-");
  uint64_t bits = 0;
  double number = 0;
  Type *own_type = builder_.getDoubleTy();
  if (text.consume_front_insensitive("0f")) {
    if (text.getAsInteger(16, bits)) return nullptr;
    number = bit_cast<float>(static_cast<uint32_t>(bits));
    own_type = builder_.getFloatTy();
  } else if (text.consume_front_insensitive("0d")) {
    if (text.getAsInteger(16, bits)) return nullptr;
    number = bit_cast<double>(bits);
  } else if (!text.rtrim('U').getAsInteger(0, bits)) {
    if (!type->isFPOrFPVectorTy()) return builder_.getInt64(is_negative ? -bits : bits);
    number = static_cast<double>(bits);
  } else if (text.empty() || !isDigit(text.front()) || text.getAsDouble(number)) {
    return nullptr;
  }
  return ConstantFP::get(type->isFPOrFPVectorTy() ? type : own_type,
                         is_negative ? -number : number);
}

Value *PtxRegisters::read(StringRef name, Type *type) {
  if (type->isIntegerTy(1) && name.consume_front("!")) {
    Value *predicate = read(name.ltrim(), type);
    return predicate ? builder_.CreateNot(predicate) : nullptr;
  }
  Value *value = nullptr;
  if (AllocaInst *slot = find(name)) {
    value = builder_.CreateLoad(slot->getAllocatedType(), slot);
  } else if (name.consume_front("%")) {
    value = lower_special_register(builder_, name);
  } else {
    value = literal(name, type);
  }
  return value ? reinterpret(value, type, /*is_signed=*/false) : nullptr;
}

bool PtxRegisters::write(StringRef name, Value *value, bool is_signed) {
  if (name == "_") return true;
  AllocaInst *slot = find(name);
  value = slot ? reinterpret(value, slot->getAllocatedType(), is_signed) : nullptr;
  if (value) builder_.CreateStore(value, slot);
  return value != nullptr;
}

PtxInstruction::PtxInstruction(const PtxStatement &statement, LaneBuilder &builder,
                               PtxRegisters &registers)
    : statement_(statement),
      builder_(builder),
      registers_(registers),
      opcode_(statement.name),
      used_(statement.operands.size()) {
  statement.name.split('.').second.split(modifiers_, '.', -1, /*KeepEmpty=*/false);
}

bool PtxInstruction::has_float_type() const {
  return any_of(modifiers_, [](StringRef modifier) {
    return PtxType::named(modifier).value_or(kPtxU32).is_float();
  });
}

bool PtxInstruction::take(StringRef modifier) {
  auto *found = find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

StringRef PtxInstruction::take_any(ArrayRef<StringRef> modifiers) {
  for (const StringRef modifier : modifiers) {
    if (take(modifier)) return modifier;
  }
  return "";
}

void PtxInstruction::take_all_starting(StringRef prefix) {
  erase_if(modifiers_, [&](StringRef modifier) { return modifier.starts_with(prefix); });
}

PtxType PtxInstruction::take_type() {
  for (const StringRef modifier : modifiers_) {
    if (const std::optional<PtxType> type = PtxType::named(modifier)) {
      take(modifier);
      return *type;
    }
  }
  require(false);
  return kPtxU32;
}

const PtxOperand *PtxInstruction::use(size_t index, std::initializer_list<PtxOperand::Form> forms) {
  if (!has_operand(index) || !is_contained(forms, statement_.operands[index].form)) {
    require(false);
    return nullptr;
  }
  used_.set(index);
  return &statement_.operands[index];
}

Value *PtxInstruction::read_part(StringRef text, Type *type) {
  Value *value = registers_.read(text, type);
  require(value != nullptr);
  return value ? value : PoisonValue::get(type);
}

Value *PtxInstruction::read(size_t index, PtxType type) {
  Type *whole = type.in_ir(builder_.getContext());
  const PtxOperand *operand = use(index, {PtxOperand::kPlain, PtxOperand::kVector});
  if (!operand) return PoisonValue::get(whole);
  const unsigned count = operand->parts.size();
  if (count == 1) return read_part(operand->parts[0], whole);
  const unsigned bits = type.bits * type.elements;
  require(count != 0 && bits % count == 0);
  if (is_refused_) return PoisonValue::get(whole);
  Type *element =
      count == type.elements ? whole->getScalarType() : builder_.getIntNTy(bits / count);
  Value *vector = PoisonValue::get(FixedVectorType::get(element, count));
  for (const auto [place, part] : enumerate(operand->parts)) {
    vector = builder_.CreateInsertElement(vector, read_part(part, element), place);
  }
  return builder_.CreateBitCast(vector, whole);
}

Value *PtxInstruction::read_address(size_t index) {
  const PtxOperand *operand = use(index, {PtxOperand::kAddress});
  if (!operand || operand->parts.empty()) {
    require(false);
    return PoisonValue::get(builder_.getPtrTy());
  }
  Value *address = read_part(operand->parts[0], builder_.getPtrTy());
  for (const StringRef offset : drop_begin(operand->parts)) {
    address = builder_.CreatePtrAdd(address, read_part(offset, builder_.getInt64Ty()));
  }
  return address;
}

SmallVector<Value *> PtxInstruction::read_texture(size_t index, size_t count) {
  const PtxOperand *operand = use(index, {PtxOperand::kTexture});
  require(operand && operand->parts.size() == 1 + count);
  SmallVector<Value *> values;
  for (size_t part = 0; part <= count; ++part) {
    Type *type = builder_.getIntNTy(part == 0 ? 64 : 32);
    values.push_back(is_refused_ ? PoisonValue::get(type) : read_part(operand->parts[part], type));
  }
  return values;
}

void PtxInstruction::write(size_t index, Value *value, bool is_signed) {
  const PtxOperand *operand = use(index, {PtxOperand::kPlain, PtxOperand::kVector});
  if (!operand) return;
  const unsigned count = operand->parts.size();
  if (count == 1) return require(registers_.write(operand->parts[0], value, is_signed));
  const unsigned bits = value->getType()->getPrimitiveSizeInBits();
  if (count == 0 || bits == 0 || bits % count != 0) return require(false);
  value =
      builder_.CreateBitCast(value, FixedVectorType::get(builder_.getIntNTy(bits / count), count));
  for (const auto [place, part] : enumerate(operand->parts)) {
    require(registers_.write(part, builder_.CreateExtractElement(value, place), is_signed));
  }
}

void PtxInstruction::write_pair(size_t index, Value *first, Value *second) {
  const PtxOperand *operand = use(index, {PtxOperand::kPlain, PtxOperand::kPair});
  if (!operand) return;
  require(operand->parts.size() == 1 || operand->parts.size() == 2);
  for (const auto [part, value] : zip(operand->parts, std::array{first, second})) {
    require(registers_.write(part, value, /*is_signed=*/false));
  }
}

}  // namespace hostrpc::cpu
