// Inline PTX for floating point. Halves are computed as doubles, which have so many more digits
// that rounding the result again gives what one rounding would.
#include <llvm/ADT/StringSwitch.h>

#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

// PTX's only NaN result has every bit set but the sign.
Value *with_canonical_nan(LaneBuilder &builder, Value *source, Value *result) {
  Type *type = result->getType();
  Value *nan = builder.getInt(APInt::getSignedMaxValue(type->getScalarSizeInBits()));
  return builder.CreateSelect(builder.CreateFCmpUNO(source, source),
                              builder.CreateBitCast(nan, type), result);
}

// A directed rounding steps to the neighbour of the nearest half, if that is on the wrong side.
Value *round_to_half(LaneBuilder &builder, Value *value, StringRef rounding) {
  Value *half = builder.CreateFPTrunc(value, builder.getHalfTy());
  if (!rounding.empty() && rounding != "rn") {
    Value *bits = builder.CreateBitCast(half, builder.getInt16Ty());
    Value *away = builder.getFalse();
    if (rounding == "rm") away = builder.CreateIsNeg(bits);
    if (rounding == "rp") away = builder.CreateIsNotNeg(bits);
    Value *wanted = builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
    Value *nearest =
        builder.CreateUnaryIntrinsic(Intrinsic::fabs, builder.CreateFPExt(half, value->getType()));
    Value *up = builder.CreateSelect(builder.CreateFCmpOLT(nearest, wanted), builder.getInt16(1),
                                     builder.getInt16(0));
    Value *down = builder.CreateSExt(builder.CreateFCmpOGT(nearest, wanted), builder.getInt16Ty());
    half = builder.CreateBitCast(builder.CreateAdd(bits, builder.CreateSelect(away, up, down)),
                                 builder.getHalfTy());
  }
  return with_canonical_nan(builder, value, half);
}

// `name` is that of NVVM's intrinsic for the operation.
Value *compute_floating(LaneBuilder &builder, StringRef name, StringRef rounding, Operands operands,
                        Type *result) {
  return lower_math(builder, Opcode((name + "." + rounding).str()), operands, result);
}

Value *saturate(LaneBuilder &builder, Value *value) {
  return compute_floating(builder, "saturate", "", {value}, value->getType());
}

StringRef take_rounding(PtxInstruction &ptx) {
  ptx.take("ftz");
  return ptx.take_any({"rn", "rz", "rm", "rp"});
}

template <size_t kInputs>
void lower_floating_arithmetic(LaneBuilder &builder, PtxInstruction &ptx) {
  const StringRef name = StringSwitch<StringRef>(ptx.name())
                             .Case("mad", "fma")
                             .Case("abs", "fabs")
                             .Case("min", "fmin")
                             .Case("max", "fmax")
                             .Default(ptx.name());
  const PtxType type = ptx.take_type();
  if (!type.is_float()) return ptx.require(false);
  const StringRef rounding = take_rounding(ptx);
  ptx.take_any({"approx", "full"});
  const bool saturates = ptx.take("sat");
  const auto compute = [&](Operands operands) {
    Value *value = compute_floating(builder, name, rounding, operands, operands[0]->getType());
    return saturates ? saturate(builder, value) : value;
  };
  if (!type.is_half()) {
    SmallVector<Value *> operands;
    for (const size_t input : seq(kInputs)) operands.push_back(ptx.read(1 + input, type));
    return ptx.write(0, compute(operands));
  }
  Type *halves = FixedVectorType::get(builder.getHalfTy(), type.elements);
  Value *result = PoisonValue::get(halves);
  for (const uint64_t element : seq<uint64_t>(type.elements)) {
    SmallVector<Value *> operands;
    for (const size_t input : seq(kInputs)) {
      Value *all = builder.CreateBitCast(ptx.read(1 + input, type), halves);
      operands.push_back(
          builder.CreateFPExt(builder.CreateExtractElement(all, element), builder.getDoubleTy()));
    }
    Value *half = round_to_half(builder, compute(operands), rounding);
    result = builder.CreateInsertElement(result, half, element);
  }
  ptx.write(0, result);
}

// Gives a float or a double, which is exact unless `type` is the final type.
Value *convert_to_floating(LaneBuilder &builder, Value *value, PtxType source, Type *type,
                           StringRef rounding) {
  if (!source.is_float()) {
    value = builder.CreateIntCast(value, builder.getInt64Ty(), source.is_signed());
    return compute_floating(builder, source.is_signed() ? "ll2d" : "ull2d", rounding, {value},
                            type);
  }
  if (value->getType()->isDoubleTy() && type->isFloatTy())
    return compute_floating(builder, "d2f", rounding, {value}, type);
  return builder.CreateFPExt(value, type);
}

void lower_floating_conversion(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType target = ptx.take_type();
  const PtxType source = ptx.take_type();
  if (target.elements != 1 || source.elements != 1 || target.is_float() + source.is_float() == 0)
    return ptx.require(false);
  const StringRef rounding = take_rounding(ptx);
  const StringRef to_whole = source.is_float() ? ptx.take_any({"rni", "rzi", "rmi", "rpi"}) : "";
  const bool saturates = ptx.take("sat");
  Type *type = target.in_ir(builder.getContext());
  Value *value = ptx.read(1, source);
  if (source.is_half()) {
    value = builder.CreateFPExt(value, builder.getFloatTy());
    value = with_canonical_nan(builder, value, value);
  }
  if (!target.is_float()) {
    ptx.require(!to_whole.empty());
    const StringRef name = target.is_signed() ? "f2i" : "f2ui";
    return ptx.write(0, compute_floating(builder, name, to_whole.take_front(2), {value}, type),
                     target.is_signed());
  }
  if (!to_whole.empty()) {
    const StringRef name = StringSwitch<StringRef>(to_whole)
                               .Case("rzi", "trunc")
                               .Case("rmi", "floor")
                               .Case("rpi", "ceil")
                               .Default("round");
    value = compute_floating(builder, name, "", {value}, value->getType());
  }
  // An integer that a double cannot hold is far beyond the largest half.
  value = target.is_half() ? convert_to_floating(builder, value, source, builder.getDoubleTy(), "")
                           : convert_to_floating(builder, value, source, type, rounding);
  if (saturates) value = saturate(builder, value);
  ptx.write(0, target.is_half() ? round_to_half(builder, value, rounding) : value);
}

// The sign comes from the first operand, unlike in C.
void lower_copy_sign(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType type = ptx.take_type();
  Value *sign = ptx.read(1, type);
  ptx.write(0, builder.CreateCopySign(ptx.read(2, type), sign));
}

constexpr PtxRule kFloatingRules[] = {
    {"abs neg rcp sqrt rsqrt sin cos tanh ex2 lg2", lower_floating_arithmetic<1>},
    {"add sub mul div min max", lower_floating_arithmetic<2>},
    {"fma mad", lower_floating_arithmetic<3>},
    {"copysign", lower_copy_sign},
    {"cvt", lower_floating_conversion}};

}  // namespace

ArrayRef<PtxRule> ptx_floating_rules() { return kFloatingRules; }

}  // namespace hostrpc::cpu
