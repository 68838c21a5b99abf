// Lowers the inline PTX that CUDA's own headers use: straight lines of simple instructions.
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/link/cpu/steps.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

class AsmLowering {
 public:
  AsmLowering(CallInst &call, const InlineAsm &code) : call_(call), code_(code), builder_(&call) {
    Type *result = call.getType();
    if (result->isStructTy()) {
      append_range(output_types_, result->subtypes());
    } else if (!result->isVoidTy()) {
      output_types_.push_back(result);
    }
    values_.resize(output_types_.size());
    append_range(values_, call.args());
    for (const auto [index, constraint] : enumerate(code.ParseConstraints())) {
      if (constraint.hasMatchingInput()) values_[index] = values_[constraint.MatchingInput];
    }
  }

  // Leaves the call in place unless every instruction is known.
  void run() {
    std::string text;
    for (const StringRef line : split(code_.getAsmString(), '\n'))
      text.append(line.split("//").first).push_back('\n');
    SmallVector<StringRef> statements;
    StringRef(text).split(statements, ';');
    for (StringRef statement : statements) {
      statement = statement.trim(" \t\n{}");
      if (!statement.empty() && !lower_statement(statement)) return;
    }
    if (is_contained(values_, nullptr)) return;
    if (code_.hasSideEffects()) {
      builder_.CreateFence(AtomicOrdering::AcquireRelease, SyncScope::SingleThread);
    }
    if (!output_types_.empty()) call_.replaceAllUsesWith(result());
    call_.eraseFromParent();
  }

 private:
  Value *result() {
    if (!call_.getType()->isStructTy()) return values_[0];
    Value *all = PoisonValue::get(call_.getType());
    for (unsigned index = 0; index < output_types_.size(); ++index) {
      all = builder_.CreateInsertValue(all, values_[index], index);
    }
    return all;
  }

  Type *type_named(StringRef name) {
    if (name == "f32") return builder_.getFloatTy();
    if (name == "f64") return builder_.getDoubleTy();
    unsigned bits = 0;
    if (name.empty() || !StringRef("bsu").contains(name[0]) ||
        name.drop_front().getAsInteger(10, bits) || !is_contained({8U, 16U, 32U, 64U}, bits)) {
      return nullptr;
    }
    return builder_.getIntNTy(bits);
  }

  Value *read(StringRef text, Type *type) {
    if (text.consume_front("[") && text.consume_back("]")) type = builder_.getPtrTy();
    Value *value = nullptr;
    size_t index = 0;
    int64_t immediate = 0;
    if (text.consume_front("%")) {
      value = lower_special_register(builder_, text);
    } else if (text.consume_front("$")) {
      if (!text.getAsInteger(10, index) && index < values_.size()) value = values_[index];
    } else if (type->isIntegerTy() && !text.getAsInteger(0, immediate)) {
      value = builder_.getInt64(immediate);
    }
    if (!value || !is_scalar(value->getType())) return nullptr;
    return value->getType() == type ? value : builder_.from_word(builder_.to_word(value), type);
  }

  bool write(StringRef text, Value *value, bool is_signed) {
    size_t index = 0;
    if (!value || !text.consume_front("$") || text.getAsInteger(10, index) ||
        index >= output_types_.size() || !is_scalar(output_types_[index])) {
      return false;
    }
    if (is_signed) value = builder_.CreateSExt(value, builder_.getInt64Ty());
    values_[index] = builder_.from_word(builder_.to_word(value), output_types_[index]);
    return true;
  }

  static bool is_scalar(Type *type) {
    return type->isPointerTy() || (!type->isVectorTy() && type->getScalarSizeInBits() <= 64);
  }

  bool lower_statement(StringRef statement) {
    const StringRef name = statement.take_until([](char c) { return isSpace(c); });
    const Opcode opcode(name);
    if (name == "trap") return builder_.CreateIntrinsic(Intrinsic::trap, {});
    if (opcode[0] == "membar" || opcode[0] == "fence") return lower_fence(builder_, opcode);

    Type *type = type_named(opcode.last());
    if (!type) return false;
    SmallVector<StringRef> texts;
    statement.drop_front(name.size()).split(texts, ',');
    if (opcode.has("v2")) return lower_pair(opcode, texts, type);
    const bool has_result = !is_contained({"st", "red", "nanosleep"}, opcode[0]);
    SmallVector<Value *> operands;
    for (const StringRef text : drop_begin(texts, has_result)) {
      operands.push_back(read(text.trim(), type));
    }
    if (is_contained(operands, nullptr)) return false;
    Value *value = lower_instruction(opcode, operands, type);
    return has_result ? write(texts[0].trim(), value, opcode.last()[0] == 's') : value != nullptr;
  }

  bool lower_pair(const Opcode &opcode, ArrayRef<StringRef> texts, Type *type) {
    const bool stores = opcode[0] == "st";
    if ((!stores && opcode[0] != "ld") || opcode[1] != "volatile" || opcode[2] != "v2" ||
        texts.size() != 3)
      return false;
    Value *address = read(texts[stores ? 0 : 2].trim(), type);
    if (!address || !address->getType()->isPointerTy()) return false;
    if (stores) {
      Value *pair = PoisonValue::get(FixedVectorType::get(type, 2));
      for (const uint64_t half : seq<uint64_t>(2)) {
        Value *value = read(texts[1 + half].trim(" \t{}"), type);
        if (!value || value->getType() != type) return false;
        pair = builder_.CreateInsertElement(pair, value, half);
      }
      return builder_.CreateStore(pair, address, /*isVolatile=*/true) != nullptr;
    }
    Value *pair = builder_.CreateLoad(FixedVectorType::get(type, 2), address, /*isVolatile=*/true);
    return all_of(seq<uint64_t>(2), [&](uint64_t half) {
      return write(texts[half].trim(" \t{}"), builder_.CreateExtractElement(pair, half),
                   opcode.last()[0] == 's');
    });
  }

  Value *lower_instruction(const Opcode &opcode, Operands operands, Type *type) {
    const StringRef name = opcode[0];
    if (name == "activemask") return builder_.call_service(Service::kActiveMask);
    if (name == "nanosleep") return builder_.call_service(Service::kYield);
    if (operands.empty()) return nullptr;
    if (operands[0]->getType()->isPointerTy()) return lower_access(opcode, operands, type);
    if (name == "mov" && operands.size() == 1) return operands[0];
    if (name == "shf" && operands.size() == 3) return lower_funnel_shift(opcode, operands);
    if (name == "bfind" && opcode[1] == "shiftamt" && opcode[2] == "u32") {
      return builder_.CreateSelect(
          builder_.CreateIsNull(operands[0]), builder_.getInt32(-1),
          builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, operands[0], builder_.getFalse()));
    }
    const bool is_unary = is_contained({"rcp", "rsqrt", "sqrt", "ex2", "lg2"}, name);
    const bool is_binary = is_contained({"add", "sub", "mul", "div"}, name);
    if (type->isFloatingPointTy() && (is_unary || is_binary) &&
        operands.size() == (is_unary ? 1 : 2)) {
      return lower_math(builder_, opcode, operands, type);
    }
    return nullptr;
  }

  Value *lower_access(const Opcode &opcode, Operands operands, Type *type) {
    // An address in these spaces is an offset, which has no meaning here.
    for (const char *space : {"shared", "shared::cta", "local", "const", "param"}) {
      if (opcode.has(space)) return nullptr;
    }
    if (opcode[0] == "ld" && operands.size() == 1) {
      LoadInst *load = builder_.CreateLoad(type, operands[0]);
      load->setAtomic(AtomicOrdering::Acquire);
      note_ptx_ordering(*load, opcode);
      return load;
    }
    if (opcode[0] == "st" && operands.size() == 2) {
      StoreInst *store = builder_.CreateStore(operands[1], operands[0]);
      store->setAtomic(AtomicOrdering::Release);
      note_ptx_ordering(*store, opcode);
      return store;
    }
    if (opcode[0] != "atom" && opcode[0] != "red") return nullptr;
    for (const char *operation :
         {"add", "exch", "cas", "and", "or", "xor", "max", "min", "inc", "dec"}) {
      if (opcode.has(operation)) {
        return lower_atomic(builder_, opcode, operation, opcode.last()[0] == 'u', operands);
      }
    }
    return nullptr;
  }

  Value *lower_funnel_shift(const Opcode &opcode, Operands operands) {
    Value *pair = builder_.CreateOr(builder_.CreateShl(builder_.to_word(operands[1]), 32),
                                    builder_.to_word(operands[0]));
    Value *count = builder_.to_word(operands[2]);
    count = opcode.has("wrap")
                ? builder_.CreateAnd(count, 31)
                : builder_.CreateBinaryIntrinsic(Intrinsic::umin, count, builder_.getInt64(32));
    return opcode.has("r") ? builder_.CreateLShr(pair, count)
                           : builder_.CreateLShr(builder_.CreateShl(pair, count), 32);
  }

  CallInst &call_;
  const InlineAsm &code_;
  LaneBuilder builder_;
  SmallVector<Type *> output_types_;
  SmallVector<Value *> values_;  // By operand number: the outputs, null until set, then the inputs.
};

}  // namespace

void lower_inline_ptx(Module &program) {
  for (Function &function : program) {
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (!call || !call->isInlineAsm()) continue;
      AsmLowering(*call, *cast<InlineAsm>(call->getCalledOperand())).run();
    }
  }
}

}  // namespace hostrpc::cpu
