// Makes each operation on numbers one that every device has, with the result that x86-64 gives.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cmath>

#include "compiler/link/program/steps.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// The intrinsics that some device's back end would get wrong, or not take.
constexpr StringLiteral kInexactIntrinsics[] = {
    "acos",  "asin",  "atan",   "atan2",   "cos",    "cosh",  "exp",  "exp10", "exp2",
    "frexp", "ldexp", "llrint", "llround", "log",    "log10", "log2", "lrint", "lround",
    "modf",  "pow",   "powi",   "sin",     "sincos", "sinh",  "tan",  "tanh"};

constexpr unsigned kFractionBits = 52;
constexpr unsigned kExponentBias = 1023;

// The C library's function for the operation, or "".
StringRef math_name(const Instruction &operation) {
  if (operation.getOpcode() == Instruction::FRem) return "fmod";
  const auto *call = dyn_cast<IntrinsicInst>(&operation);
  if (call == nullptr) return "";
  const StringRef name = Intrinsic::getBaseName(call->getIntrinsicID()).split('.').second;
  return is_contained(kInexactIntrinsics, name) ? name : "";
}

// Narrower types are computed as float.
Value *call_math(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> operands) {
  const bool is_double = operands.front()->getType()->isDoubleTy();
  Type *real = is_double ? builder.getDoubleTy() : builder.getFloatTy();
  const auto arguments = map_to_vector(operands, [&](Value *operand) {
    return operand->getType()->isFloatingPointTy() ? builder.CreateFPExt(operand, real) : operand;
  });
  return coerce(builder,
                pass::call_runtime(builder, (kLibraryPrefix + name + (is_double ? "" : "f")).str(),
                                   result->isIntegerTy() ? builder.getInt64Ty() : real, arguments),
                result);
}

Value *lower_math(IRBuilder<> &builder, StringRef name, Type *result, ArrayRef<Value *> operands) {
  auto *pair = dyn_cast<StructType>(result);
  if (pair == nullptr) return call_math(builder, name, result, operands);
  Value *x = operands.front();
  Value *first = nullptr;
  Value *second = nullptr;
  if (name == "sincos") {
    first = call_math(builder, "sin", x->getType(), {x});
    second = call_math(builder, "cos", x->getType(), {x});
  } else {
    Type *stored =
        pair->getElementType(1)->is16bitFPTy() ? builder.getFloatTy() : pair->getElementType(1);
    Value *place = pass::create_local(*builder.GetInsertBlock()->getParent(), stored);
    first = call_math(builder, name, x->getType(), {x, place});
    second = coerce(builder, builder.CreateLoad(stored, place), pair->getElementType(1));
  }
  return builder.CreateInsertValue(builder.CreateInsertValue(PoisonValue::get(pair), first, 0),
                                   second, 1);
}

// NVPTX converts nothing wider than 64 bits. The top 64 round as the whole would, if the last of
// them says whether any later one is set.
Value *wide_to_real(IRBuilder<> &builder, Value *value, Type *real, bool is_signed) {
  Type *wide = value->getType();
  Value *is_negative = is_signed ? builder.CreateIsNeg(value) : builder.getFalse();
  Value *size = builder.CreateSelect(is_negative, builder.CreateNeg(value), value);
  Value *dropped = builder.CreateBinaryIntrinsic(
      Intrinsic::usub_sat, ConstantInt::get(wide, wide->getIntegerBitWidth() - 64),
      builder.CreateBinaryIntrinsic(Intrinsic::ctlz, size, builder.getFalse()));
  Value *top = builder.CreateLShr(size, dropped);
  Value *is_inexact = builder.CreateICmpNE(builder.CreateShl(top, dropped), size);
  Value *rounded =
      builder.CreateUIToFP(builder.CreateOr(builder.CreateTrunc(top, builder.getInt64Ty()),
                                            builder.CreateZExt(is_inexact, builder.getInt64Ty())),
                           real);
  Value *power = builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.getInt64(kExponentBias),
                                               builder.CreateTrunc(dropped, builder.getInt64Ty()));
  Value *scale = builder.CreateBitCast(
      builder.CreateShl(builder.CreateAdd(power, builder.getInt64(kExponentBias)), kFractionBits),
      builder.getDoubleTy());
  Value *result = builder.CreateFPTrunc(
      builder.CreateFMul(builder.CreateFPExt(rounded, builder.getDoubleTy()), scale), real);
  return builder.CreateSelect(is_negative, builder.CreateFNeg(result), result);
}

Value *real_to_wide(IRBuilder<> &builder, Value *value, Type *wide) {
  constexpr uint64_t kLeadingOne = uint64_t{1} << kFractionBits;
  Value *bits = builder.CreateBitCast(builder.CreateFPExt(value, builder.getDoubleTy()),
                                      builder.getInt64Ty());
  Value *digits = builder.CreateOr(builder.CreateAnd(bits, kLeadingOne - 1), kLeadingOne);
  Value *exponent = builder.CreateAnd(builder.CreateLShr(bits, kFractionBits), 0x7FF);
  Value *unit = builder.getInt64(kExponentBias + kFractionBits);
  const auto excess = [&](Value *larger, Value *smaller, uint64_t most) {
    return builder.CreateBinaryIntrinsic(
        Intrinsic::umin, builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, larger, smaller),
        builder.getInt64(most));
  };
  Value *size = builder.CreateShl(
      builder.CreateZExt(builder.CreateLShr(digits, excess(unit, exponent, 63)), wide),
      builder.CreateZExt(excess(exponent, unit, wide->getIntegerBitWidth() - 1), wide));
  return builder.CreateSelect(builder.CreateIsNeg(bits), builder.CreateNeg(size), size);
}

// Out of range, x86-64 gives the lowest integer, and a GPU the nearest.
Value *truncate_as_host(IRBuilder<> &builder, Value *value, unsigned bits) {
  Value *fits = builder.CreateFCmpOLT(
      builder.CreateUnaryIntrinsic(Intrinsic::fabs, value),
      ConstantFP::get(value->getType(), std::ldexp(1.0, static_cast<int>(bits) - 1)));
  return builder.CreateSelect(fits, builder.CreateFPToSI(value, builder.getIntNTy(bits)),
                              builder.getInt(APInt::getSignedMinValue(bits)));
}

// Programs count on (unsigned)-1.0 being UINT_MAX, though C does not promise it.
Value *real_to_integer(IRBuilder<> &builder, Value *value, Type *integer, bool is_signed) {
  const unsigned signed_bits = integer->getIntegerBitWidth() + (is_signed ? 0 : 1);
  if (integer->getIntegerBitWidth() > 64) return real_to_wide(builder, value, integer);
  if (value->getType()->is16bitFPTy()) value = builder.CreateFPExt(value, builder.getFloatTy());
  Value *result = truncate_as_host(builder, value, signed_bits <= 32 ? 32 : 64);
  if (signed_bits <= 64) return builder.CreateTrunc(result, integer);
  Value *upper_half = truncate_as_host(
      builder, builder.CreateFSub(value, ConstantFP::get(value->getType(), 0x1p63)), 64);
  return builder.CreateOr(result, builder.CreateAnd(upper_half, builder.CreateAShr(result, 63)));
}

bool needs_lowering(const Instruction &operation) {
  return !math_name(operation).empty() || isa<FPToSIInst, FPToUIInst>(operation) ||
         (isa<SIToFPInst, UIToFPInst>(operation) &&
          operation.getOperand(0)->getType()->getScalarSizeInBits() > 64);
}

Value *lower_scalar(IRBuilder<> &builder, const Instruction &operation,
                    ArrayRef<Value *> operands) {
  Type *result = operation.getType()->getScalarType();
  if (isa<FPToSIInst, FPToUIInst>(operation))
    return real_to_integer(builder, operands.front(), result, isa<FPToSIInst>(operation));
  if (isa<CastInst>(operation))
    return wide_to_real(builder, operands.front(), result, isa<SIToFPInst>(operation));
  return lower_math(builder, math_name(operation), result, operands);
}

Value *lower_each_element(Instruction &operation) {
  IRBuilder<> builder(&operation);
  auto *call = dyn_cast<CallInst>(&operation);
  const auto operands =
      to_vector_of<Value *>(call != nullptr ? call->args() : operation.operands());
  auto *vector = dyn_cast<FixedVectorType>(operation.getType());
  if (vector == nullptr) return lower_scalar(builder, operation, operands);
  Value *result = PoisonValue::get(vector);
  for (uint64_t i = 0; i < vector->getNumElements(); ++i) {
    const auto elements = map_to_vector(operands, [&](Value *operand) {
      return operand->getType()->isVectorTy() ? builder.CreateExtractElement(operand, i) : operand;
    });
    result = builder.CreateInsertElement(result, lower_scalar(builder, operation, elements), i);
  }
  return result;
}

// x86-64 ignores the higher bits of the count, and NVPTX does not.
void wrap_count(Instruction &shift) {
  const Type *type = shift.getType();
  if (!type->isIntegerTy(32) && !type->isIntegerTy(64)) return;
  const unsigned last = type->getIntegerBitWidth() - 1;
  if (computeKnownBits(shift.getOperand(1), shift.getDataLayout()).getMaxValue().ule(last)) return;
  shift.setOperand(1, IRBuilder<>(&shift).CreateAnd(shift.getOperand(1), last));
  shift.dropPoisonGeneratingFlags();
}

// A GPU would go on with some number.
void check_divisor(Instruction &division) {
  Value *divisor = division.getOperand(1);
  auto *type = dyn_cast<IntegerType>(divisor->getType());
  if (type == nullptr || (isa<ConstantInt>(divisor) && !cast<ConstantInt>(divisor)->isZero()))
    return;
  IRBuilder<> builder(&division);
  Value *faults = builder.CreateIsNull(divisor);
  if (is_contained({Instruction::SDiv, Instruction::SRem}, division.getOpcode()) &&
      is_contained({32U, 64U}, type->getBitWidth())) {
    Value *lowest = builder.getInt(APInt::getSignedMinValue(type->getBitWidth()));
    faults = builder.CreateOr(
        faults, builder.CreateAnd(builder.CreateICmpEQ(division.getOperand(0), lowest),
                                  builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type))));
  }
  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(faults, division.getIterator(), true,
                                MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  pass::call_runtime(builder, "__hostrpc_host_divided_by_zero", builder.getVoidTy(), {});
}

// The rounding mode cannot be changed, nor the flags be read.
Value *unconstrained(ConstrainedFPIntrinsic &call) {
  IRBuilder<> builder(&call);
  const SmallVector<Value *> operands(call.arg_begin(),
                                      call.arg_begin() + call.getNonMetadataArgCount());
  if (const auto *comparison = dyn_cast<ConstrainedFPCmpIntrinsic>(&call))
    return builder.CreateFCmp(comparison->getPredicate(), operands[0], operands[1]);
  const StringRef name = Intrinsic::getBaseName(call.getIntrinsicID()).rsplit('.').second;
  for (unsigned opcode = Instruction::BinaryOpsBegin; opcode < Instruction::CastOpsEnd; ++opcode) {
    if (name != Instruction::getOpcodeName(opcode)) continue;
    return Instruction::isCast(opcode)
               ? builder.CreateCast(Instruction::CastOps(opcode), operands[0], call.getType())
               : builder.CreateNAryOp(opcode, operands);
  }
  return builder.CreateIntrinsic(call.getType(),
                                 Intrinsic::lookupIntrinsicID(("llvm." + name).str()), operands);
}

}  // namespace

void drop_floating_point_state(Function &function) {
  function.removeFnAttr(Attribute::StrictFP);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *constrained = dyn_cast<ConstrainedFPIntrinsic>(&instruction)) {
      replace_instruction(instruction, unconstrained(*constrained));
    } else if (auto *call = dyn_cast<CallInst>(&instruction)) {
      call->removeFnAttr(Attribute::StrictFP);
      if (call->getIntrinsicID() == Intrinsic::get_rounding)
        replace_instruction(*call, ConstantInt::get(call->getType(), 1));  // To nearest.
    }
  }
}

void lower_arithmetic(Module &program) {
  for (Function &function : program) {
    for (Instruction *operation : to_vector(make_pointer_range(instructions(function)))) {
      if (operation->isShift()) {
        wrap_count(*operation);
      } else if (operation->isIntDivRem()) {
        check_divisor(*operation);
      } else if (needs_lowering(*operation)) {
        replace_instruction(*operation, lower_each_element(*operation));
      }
    }
  }
}

}  // namespace hostrpc::program
