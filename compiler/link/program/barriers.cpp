// Inline assembly with no instructions, which asks only that the compiler hold back.
#include <llvm/IR/InlineAsm.h>

#include "compiler/link/program/steps.h"

namespace hostrpc::program {

using namespace llvm;

bool is_compiler_barrier(const CallBase &call) {
  const auto *code = dyn_cast<InlineAsm>(call.getCalledOperand());
  if (code == nullptr || !isa<CallInst>(call) || !code->getAsmString().trim().empty()) return false;
  // An output that is no input reads a register.
  return none_of(code->ParseConstraints(), [](const InlineAsm::ConstraintInfo &operand) {
    return operand.Type == InlineAsm::isOutput && !operand.isIndirect &&
           !operand.hasMatchingInput();
  });
}

void remove_compiler_barrier(CallInst &call) {
  IRBuilder<> builder(&call);
  const auto operands = cast<InlineAsm>(call.getCalledOperand())->ParseConstraints();
  const auto argument_of = [&](size_t operand) {
    return static_cast<unsigned>(count_if(ArrayRef(operands).take_front(operand),
                                          std::mem_fn(&InlineAsm::ConstraintInfo::hasArg)));
  };
  // A register holds bits, whatever their type.
  const auto same_bits = [&](Value *value, Type *type) {
    return CastInst::isBitOrNoopPointerCastable(value->getType(), type, call.getDataLayout())
               ? builder.CreateBitOrPointerCast(value, type)
               : coerce(builder, value, type);
  };
  Type *type = call.getType();
  Value *result = type->isStructTy() ? PoisonValue::get(type) : nullptr;
  unsigned field = 0;
  for (const auto [number, output] : enumerate(operands)) {
    if (!output.hasMatchingInput()) continue;
    Value *input = call.getArgOperand(argument_of(output.MatchingInput));
    if (output.isIndirect) {
      const unsigned place = argument_of(number);
      builder.CreateAlignedStore(same_bits(input, call.getParamElementType(place)),
                                 call.getArgOperand(place), Align(1));
    } else if (type->isStructTy()) {
      result = builder.CreateInsertValue(
          result, same_bits(input, type->getStructElementType(field)), field);
      ++field;
    } else {
      result = same_bits(input, type);
    }
  }
  replace_instruction(call, result);
}

}  // namespace hostrpc::program
