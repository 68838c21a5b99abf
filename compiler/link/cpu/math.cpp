// CUDA's math library: libm where it has the function, else libdevice with its intrinsics lowered.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <optional>

#include "compiler/link/cpu/steps.h"
#include "compiler/pass/ir/building.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

// Returns whether anything is left for libdevice.
bool redirect_to_libm(Module &program) {
  bool needs_libdevice = false;
  for (Function &function : make_early_inc_range(program)) {
    StringRef name = function.getName();
    if (!function.isDeclaration() || function.use_empty() || !name.consume_front("__nv_")) continue;
    if (!find_import(name)) {
      needs_libdevice = true;
      continue;
    }
    function.replaceAllUsesWith(
        program.getOrInsertFunction(name, function.getFunctionType()).getCallee());
    function.eraseFromParent();
  }
  return needs_libdevice;
}

// libdevice asks about the target and about flushing denormals, which is always off.
void answer_reflection(Module &program) {
  for (const char *name : {"__nvvm_reflect", "llvm.nvvm.reflect"}) {
    Function *reflect = program.getFunction(name);
    if (!reflect) continue;
    for (User *user : make_early_inc_range(reflect->users())) {
      auto *call = dyn_cast<CallInst>(user);
      StringRef question;
      if (!call || !getConstantStringInfo(call->getArgOperand(0), question)) continue;
      pass::replace_instruction(
          *call, ConstantInt::get(call->getType(), question == "__CUDA_ARCH" ? 750 : 0));
    }
  }
}

Rounding rounding_of(const Opcode &opcode) {
  if (opcode.has("rz")) return Rounding::kZero;
  if (opcode.has("rm")) return Rounding::kDown;
  return opcode.has("rp") ? Rounding::kUp : Rounding::kNearest;
}

Value *rounded(LaneBuilder &builder, RoundedOp operation, Rounding rounding, Operands operands,
               Type *result) {
  if (rounding == Rounding::kNearest) {
    switch (operation) {
      case RoundedOp::kAdd: return builder.CreateFAdd(operands[0], operands[1]);
      case RoundedOp::kMultiply: return builder.CreateFMul(operands[0], operands[1]);
      case RoundedOp::kDivide: return builder.CreateFDiv(operands[0], operands[1]);
      case RoundedOp::kSqrt: return builder.CreateIntrinsic(result, Intrinsic::sqrt, operands);
      case RoundedOp::kFma: return builder.CreateIntrinsic(result, Intrinsic::fma, operands);
      case RoundedOp::kNarrow: return builder.CreateFPTrunc(operands[0], result);
      case RoundedOp::kFromInt: return builder.CreateSIToFP(operands[0], result);
      case RoundedOp::kFromUnsigned: return builder.CreateUIToFP(operands[0], result);
    }
  }
  SmallVector<Value *> arguments{builder.word(operation), builder.word(rounding),
                                 builder.word(result->isDoubleTy())};
  append_range(arguments, operands);
  arguments.resize(6, builder.getInt64(0));
  if (operation == RoundedOp::kFromInt) {
    arguments[3] = builder.CreateSExt(arguments[3], builder.getInt64Ty());
  }
  return builder.from_word(builder.call_service(Service::kRounded, arguments), result);
}

// The approximate forms are computed exactly, which is within their stated error.
Value *lower_floating(LaneBuilder &builder, const Opcode &opcode, Operands operands, Type *result) {
  const StringRef name = opcode[0];
  const Rounding rounding = rounding_of(opcode);
  const auto operation = StringSwitch<std::optional<RoundedOp>>(name)
                             .Case("add", RoundedOp::kAdd)
                             .Case("mul", RoundedOp::kMultiply)
                             .Case("div", RoundedOp::kDivide)
                             .Case("sqrt", RoundedOp::kSqrt)
                             .Case("fma", RoundedOp::kFma)
                             .Case("d2f", RoundedOp::kNarrow)
                             .Cases({"i2f", "i2d", "ll2f", "ll2d"}, RoundedOp::kFromInt)
                             .Cases({"ui2f", "ui2d", "ull2f", "ull2d"}, RoundedOp::kFromUnsigned)
                             .Default(std::nullopt);
  if (operation) return rounded(builder, *operation, rounding, operands, result);

  const Intrinsic::ID same = StringSwitch<Intrinsic::ID>(name)
                                 .Case("floor", Intrinsic::floor)
                                 .Case("ceil", Intrinsic::ceil)
                                 .Case("trunc", Intrinsic::trunc)
                                 .Case("round", Intrinsic::roundeven)
                                 .Case("fabs", Intrinsic::fabs)
                                 .Case("fmin", Intrinsic::minimumnum)
                                 .Case("fmax", Intrinsic::maximumnum)
                                 .Case("sin", Intrinsic::sin)
                                 .Case("cos", Intrinsic::cos)
                                 .Case("tanh", Intrinsic::tanh)
                                 .Case("ex2", Intrinsic::exp2)
                                 .Case("lg2", Intrinsic::log2)
                                 .Default(Intrinsic::not_intrinsic);
  if (same != Intrinsic::not_intrinsic) return builder.CreateIntrinsic(result, same, operands);

  Value *one = ConstantFP::get(result, 1);
  if (name == "neg") return builder.CreateFNeg(operands[0]);
  if (name == "sub") {
    return rounded(builder, RoundedOp::kAdd, rounding,
                   {operands[0], builder.CreateFNeg(operands[1])}, result);
  }
  if (name == "rcp")
    return rounded(builder, RoundedOp::kDivide, rounding, {one, operands[0]}, result);
  if (name == "rsqrt") {
    return builder.CreateFDiv(one, builder.CreateIntrinsic(result, Intrinsic::sqrt, operands));
  }
  if (name == "saturate") {
    Value *zero = ConstantFP::get(result, 0);
    return builder.CreateSelect(builder.CreateFCmpOGT(operands[0], zero),
                                builder.CreateMinNum(operands[0], one), zero);
  }
  if (name == "lohi") {
    Value *high = builder.CreateShl(builder.to_word(operands[1]), 32);
    return builder.from_word(builder.CreateOr(high, builder.to_word(operands[0])), result);
  }
  return nullptr;
}

Value *lower_to_integer(LaneBuilder &builder, const Opcode &opcode, Value *value, Type *result) {
  if (opcode[1] == "lo") return builder.from_word(builder.to_word(value), result);
  if (opcode[1] == "hi") {
    return builder.from_word(builder.CreateLShr(builder.to_word(value), 32), result);
  }
  constexpr std::array kRounders{Intrinsic::roundeven, Intrinsic::trunc, Intrinsic::floor,
                                 Intrinsic::ceil};
  Value *whole =
      builder.CreateUnaryIntrinsic(kRounders[static_cast<size_t>(rounding_of(opcode))], value);
  Value *integer = builder.CreateIntrinsic(
      result, opcode[0].contains('u') ? Intrinsic::fptoui_sat : Intrinsic::fptosi_sat, {whole});
  // PTX turns NaN into just the top bit if either type has 64 bits, and otherwise into zero.
  if (value->getType()->isFloatTy() && !result->isIntegerTy(64)) return integer;
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value),
                              builder.getInt(APInt::getSignMask(result->getIntegerBitWidth())),
                              integer);
}

// Each of the selector's low four nibbles picks a byte of the pair, or with its top bit the sign.
Value *lower_permute(LaneBuilder &builder, Operands operands) {
  Value *pair = builder.CreateOr(builder.CreateShl(builder.to_word(operands[1]), 32),
                                 builder.to_word(operands[0]));
  Value *result = builder.getInt32(0);
  for (uint64_t index = 0; index < 4; ++index) {
    Value *nibble = builder.CreateLShr(builder.to_word(operands[2]), 4 * index);
    Value *shift = builder.CreateShl(builder.CreateAnd(nibble, 7), 3);
    Value *byte = builder.CreateTrunc(builder.CreateLShr(pair, shift), builder.getInt8Ty());
    byte = builder.CreateSelect(builder.CreateIsNull(builder.CreateAnd(nibble, 8)), byte,
                                builder.CreateAShr(byte, 7));
    result = builder.CreateOr(
        result, builder.CreateShl(builder.CreateZExt(byte, builder.getInt32Ty()), 8 * index));
  }
  return result;
}

// The place of the offset-th set bit from the base, or -1. A negative offset counts downwards, and
// zero asks about the base alone.
Value *lower_find_nth_set(LaneBuilder &builder, Value *mask, Value *base, Value *offset) {
  Value *is_downwards = builder.CreateIsNeg(offset);
  Value *mirror = builder.CreateSelect(is_downwards, builder.getInt32(31), builder.getInt32(0));
  Value *reversed = builder.CreateUnaryIntrinsic(Intrinsic::bitreverse, mask);
  Value *start = builder.CreateXor(builder.CreateAnd(base, 31), mirror);
  Value *reach =
      builder.CreateSelect(builder.CreateIsNull(offset), builder.getInt32(1), builder.getInt32(-1));
  mask = builder.CreateSelect(is_downwards, reversed, mask);
  mask = builder.CreateAnd(mask, builder.CreateShl(reach, start));
  Value *wanted = builder.CreateBinaryIntrinsic(
      Intrinsic::umax, builder.CreateBinaryIntrinsic(Intrinsic::abs, offset, builder.getFalse()),
      builder.getInt32(1));
  const auto has_too_few = [&](Value *bits) {
    return builder.CreateICmpULT(builder.CreateUnaryIntrinsic(Intrinsic::ctpop, bits), wanted);
  };
  // A binary search for the highest place that has too few set bits below it.
  Value *place = builder.getInt32(0);
  for (uint64_t step = 16; step != 0; step /= 2) {
    Value *higher = builder.CreateOr(place, step);
    Value *below = builder.CreateNot(builder.CreateShl(builder.getInt32(-1), higher));
    place = builder.CreateSelect(has_too_few(builder.CreateAnd(mask, below)), higher, place);
  }
  place = builder.CreateXor(place, mirror);
  return builder.CreateSelect(has_too_few(mask), builder.getInt32(-1), place);
}

Value *lower_integer(LaneBuilder &builder, const Opcode &opcode, Operands operands, Type *result) {
  const StringRef name = opcode[0];
  const bool is_signed = !opcode.last().starts_with("u");
  if (is_contained({"f2i", "f2ui", "f2ll", "f2ull", "d2i", "d2ui", "d2ll", "d2ull"}, name)) {
    return lower_to_integer(builder, opcode, operands[0], result);
  }
  if (name == "f2h") {
    return builder.CreateBitCast(builder.CreateFPTrunc(operands[0], builder.getHalfTy()), result);
  }
  if (name == "prmt" && opcode[1].empty()) return lower_permute(builder, operands);
  if (name == "fns") return lower_find_nth_set(builder, operands[0], operands[1], operands[2]);
  if (name == "mulhi") {
    const unsigned bits = result->getIntegerBitWidth();
    Type *wide = builder.getIntNTy(2 * bits);
    Value *product = builder.CreateMul(builder.CreateIntCast(operands[0], wide, is_signed),
                                       builder.CreateIntCast(operands[1], wide, is_signed));
    return builder.CreateTrunc(builder.CreateLShr(product, bits), result);
  }
  if (name == "sad") {
    Value *less = builder.CreateICmp(is_signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, operands[0],
                                     operands[1]);
    Value *difference = builder.CreateSub(operands[0], operands[1]);
    return builder.CreateAdd(operands[2],
                             builder.CreateSelect(less, builder.CreateNeg(difference), difference));
  }
  return nullptr;
}

}  // namespace

Error supply_math_library(Module &program, const std::string &libdevice) {
  if (redirect_to_libm(program)) {
    SMDiagnostic problem;
    std::unique_ptr<Module> library = getLazyIRFileModule(libdevice, problem, program.getContext());
    if (!library)
      return createStringError("cannot read " + libdevice + ": " + problem.getMessage());
    library->setTargetTriple(program.getTargetTriple());
    library->setDataLayout(program.getDataLayout());
    if (Linker::linkModules(program, std::move(library), Linker::LinkOnlyNeeded)) {
      return createStringError("cannot link " + libdevice);
    }
  }
  answer_reflection(program);
  return Error::success();
}

Value *lower_math(LaneBuilder &builder, const Opcode &opcode, Operands operands, Type *result) {
  for (const char *modifier : {"sat", "relu", "nan", "xorsign"}) {
    if (opcode.has(modifier)) return nullptr;
  }
  if (result->isFloatTy() || result->isDoubleTy()) {
    return lower_floating(builder, opcode, operands, result);
  }
  return result->isIntegerTy() ? lower_integer(builder, opcode, operands, result) : nullptr;
}

}  // namespace hostrpc::cpu
