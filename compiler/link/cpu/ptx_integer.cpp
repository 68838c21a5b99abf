// Inline PTX for integers, bit fields and predicates. Much is computed at twice the width, where
// no shift is out of range and no product overflows.
#include <llvm/ADT/StringSwitch.h>

#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

class IntegerLowering {
 public:
  IntegerLowering(LaneBuilder &builder, PtxInstruction &ptx)
      : builder_(builder),
        ptx_(ptx),
        type_(ptx.take_type()),
        wide_(builder.getIntNTy(2 * type_.bits)) {}

  template <Value *(IntegerLowering::*kCompute)()>
  static void rule(LaneBuilder &builder, PtxInstruction &ptx) {
    IntegerLowering lowering(builder, ptx);
    ptx.require(lowering.type_.bits <= 64);
    ptx.write(0, (lowering.*kCompute)(), lowering.type_.is_signed());
  }

  Value *binary() {
    const bool is_signed = type_.is_signed();
    Value *left = operand(1);
    return builder_.CreateBinOp(StringSwitch<Instruction::BinaryOps>(ptx_.name())
                                    .Case("and", Instruction::And)
                                    .Case("or", Instruction::Or)
                                    .Case("xor", Instruction::Xor)
                                    .Case("div", is_signed ? Instruction::SDiv : Instruction::UDiv)
                                    .Default(is_signed ? Instruction::SRem : Instruction::URem),
                                left, operand(2));
  }

  Value *unary() {
    const StringRef name = ptx_.name();
    Value *value = operand(1);
    if (name == "not") return builder_.CreateNot(value);
    if (name == "neg") return builder_.CreateNeg(value);
    if (name == "cnot") return builder_.CreateZExt(builder_.CreateIsNull(value), value->getType());
    if (name == "brev") return builder_.CreateUnaryIntrinsic(Intrinsic::bitreverse, value);
    if (name == "popc") return builder_.CreateUnaryIntrinsic(Intrinsic::ctpop, value);
    return builder_.CreateBinaryIntrinsic(name == "abs" ? Intrinsic::abs : Intrinsic::ctlz, value,
                                          builder_.getFalse());
  }

  Value *extreme() {
    const Intrinsic::ID least = type_.is_signed() ? Intrinsic::smin : Intrinsic::umin;
    const Intrinsic::ID most = type_.is_signed() ? Intrinsic::smax : Intrinsic::umax;
    Value *left = operand(1);
    return builder_.CreateBinaryIntrinsic(ptx_.name() == "min" ? least : most, left, operand(2));
  }

  Value *sum() {
    Value *left = operand(1);
    return accumulate(left, operand(2));
  }

  Value *product() {
    Value *left = widen(operand(1));
    Value *whole = builder_.CreateMul(left, widen(operand(2)));
    if (ptx_.take("wide")) return whole;
    const StringRef half = ptx_.take_any({"lo", "hi"});
    ptx_.require(!half.empty());
    return narrow(half == "hi" ? builder_.CreateLShr(whole, type_.bits) : whole);
  }

  Value *product_and_sum() {
    Value *left = product();
    return accumulate(left, ptx_.read(3, {type_.kind, left->getType()->getIntegerBitWidth()}));
  }

  Value *sum_of_difference() {
    return lower_math(builder_, Opcode(type_.is_signed() ? "sad.i" : "sad.ui"),
                      {operand(1), operand(2), operand(3)}, narrow_type());
  }

  Value *shift() {
    Value *value = widen(operand(1));
    Value *count = clamped(ptx_.read(2, kPtxU32));
    if (ptx_.name() == "shl") return narrow(builder_.CreateShl(value, count));
    return narrow(builder_.CreateAShr(value, count));
  }

  Value *funnel_shift() {
    Value *high = builder_.CreateShl(widen(operand(2)), type_.bits);
    Value *pair = builder_.CreateOr(high, widen(operand(1)));
    Value *count = wrapped_or_clamped(3, ptx_.take_any({"wrap", "clamp"}));
    if (ptx_.take_any({"l", "r"}) == "r") return narrow(builder_.CreateLShr(pair, count));
    return narrow(builder_.CreateLShr(builder_.CreateShl(pair, count), type_.bits));
  }

  // In a negative number, the highest zero.
  Value *highest_bit() {
    Value *value = operand(1);
    if (type_.is_signed())
      value = builder_.CreateXor(value, builder_.CreateAShr(value, type_.bits - 1));
    Value *place = builder_.CreateZExtOrTrunc(
        builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, value, builder_.getFalse()),
        builder_.getInt32Ty());
    if (!ptx_.take("shiftamt"))
      place = builder_.CreateSub(builder_.getInt32(type_.bits - 1), place);
    return builder_.CreateSelect(builder_.CreateIsNull(value), builder_.getInt32(-1), place);
  }

  Value *extract_field() {
    Value *mask = low_bits(field_bound(3));
    Value *value = widen(operand(1));
    Value *field = builder_.CreateAnd(builder_.CreateAShr(value, field_bound(2)), mask);
    if (!type_.is_signed()) return narrow(field);
    Value *sign = builder_.CreateXor(mask, builder_.CreateLShr(mask, 1));
    return narrow(builder_.CreateSub(builder_.CreateXor(field, sign), sign));
  }

  Value *insert_field() {
    Value *start = field_bound(3);
    Value *mask = narrow(builder_.CreateShl(low_bits(field_bound(4)), start));
    Value *field = builder_.CreateAnd(narrow(builder_.CreateShl(widen(operand(1)), start)), mask);
    Value *others = builder_.CreateNot(mask);
    return builder_.CreateOr(field, builder_.CreateAnd(operand(2), others));
  }

  Value *field_mask() {
    const StringRef mode = ptx_.take_any({"wrap", "clamp"});
    Value *start = wrapped_or_clamped(1, mode);
    return narrow(builder_.CreateShl(low_bits(wrapped_or_clamped(2, mode)), start));
  }

  // Bit 4a + 2b + c of the table is the result for the bits a, b and c.
  Value *truth_table() {
    const std::array inputs{operand(3), operand(2), operand(1)};
    Value *table = operand(4);
    Value *result = Constant::getNullValue(narrow_type());
    for (const uint64_t row : seq<uint64_t>(8)) {
      Value *term = builder_.CreateNeg(builder_.CreateAnd(builder_.CreateLShr(table, row), 1));
      for (const auto [place, input] : enumerate(inputs)) {
        term = builder_.CreateAnd(term, row >> place & 1 ? input : builder_.CreateNot(input));
      }
      result = builder_.CreateOr(result, term);
    }
    return result;
  }

  // A mode has four fixed selectors, of which the low bits of the last operand choose one.
  Value *permute() {
    constexpr std::pair<StringRef, uint64_t> kModes[] = {
        {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670},
        {"rc8", 0x3333'2222'1111'0000}, {"ecl", 0x3333'3222'3211'3210},
        {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
    Value *selector = builder_.to_word(operand(3));
    for (const auto &[mode, selectors] : kModes) {
      if (!ptx_.take(mode)) continue;
      selector = builder_.CreateLShr(builder_.getInt64(selectors),
                                     builder_.CreateShl(builder_.CreateAnd(selector, 3), 4));
    }
    return lower_math(builder_, Opcode("prmt"), {operand(1), operand(2), selector},
                      builder_.getInt32Ty());
  }

  Value *nth_set_bit() {
    return lower_math(builder_, Opcode("fns"),
                      {ptx_.read(1, kPtxU32), ptx_.read(2, kPtxU32), ptx_.read(3, kPtxU32)},
                      builder_.getInt32Ty());
  }

  Value *convert() {
    const PtxType source = ptx_.take_type();
    Value *value = ptx_.read(1, source);
    if (!ptx_.take("sat")) return builder_.CreateIntCast(value, narrow_type(), source.is_signed());
    value = builder_.CreateIntCast(value, builder_.getInt128Ty(), source.is_signed());
    const APInt most = APInt::getLowBitsSet(128, type_.bits - (type_.is_signed() ? 1 : 0));
    const APInt least = type_.is_signed() ? ~most : APInt::getZero(128);
    value = builder_.CreateBinaryIntrinsic(Intrinsic::smin, value, builder_.getInt(most));
    return narrow(builder_.CreateBinaryIntrinsic(Intrinsic::smax, value, builder_.getInt(least)));
  }

 private:
  Value *operand(size_t index) { return ptx_.read(index, type_); }
  Type *narrow_type() { return builder_.getIntNTy(type_.bits); }
  Value *widen(Value *value) { return builder_.CreateIntCast(value, wide_, type_.is_signed()); }
  Value *narrow(Value *value) { return builder_.CreateTrunc(value, narrow_type()); }

  Value *clamped(Value *count) {
    count = builder_.CreateBinaryIntrinsic(Intrinsic::umin, count, builder_.getInt32(type_.bits));
    return builder_.CreateZExtOrTrunc(count, wide_);
  }

  Value *wrapped_or_clamped(size_t index, StringRef mode) {
    Value *count = ptx_.read(index, kPtxU32);
    return clamped(mode == "wrap" ? builder_.CreateAnd(count, 31) : count);
  }

  Value *field_bound(size_t index) {
    return clamped(builder_.CreateAnd(ptx_.read(index, kPtxU32), 0xFF));
  }

  Value *low_bits(Value *count) {
    return builder_.CreateNot(builder_.CreateShl(Constant::getAllOnesValue(wide_), count));
  }

  // The carry is among the lane's registers, as a chain of them may span asm statements.
  Value *accumulate(Value *left, Value *right) {
    const bool subtracts = ptx_.name().starts_with("sub");
    if (type_.is_signed() && ptx_.take("sat")) {
      return builder_.CreateBinaryIntrinsic(subtracts ? Intrinsic::ssub_sat : Intrinsic::sadd_sat,
                                            left, right);
    }
    const Instruction::BinaryOps operation = subtracts ? Instruction::Sub : Instruction::Add;
    const bool takes_carry = ptx_.name().ends_with("c");
    const bool gives_carry = ptx_.take("cc");
    if (!takes_carry && !gives_carry) return builder_.CreateBinOp(operation, left, right);
    Value *flag = builder_.register_address(offsetof(Registers, carry));
    left = builder_.CreateZExt(left, wide_);
    Value *result = builder_.CreateBinOp(operation, left, builder_.CreateZExt(right, wide_));
    if (takes_carry) {
      Value *carry = builder_.CreateLoad(builder_.getInt32Ty(), flag);
      result = builder_.CreateBinOp(operation, result, builder_.CreateZExt(carry, wide_));
    }
    if (gives_carry) {
      Value *carry = builder_.CreateIsNotNull(builder_.CreateLShr(result, type_.bits));
      builder_.CreateStore(builder_.CreateZExt(carry, builder_.getInt32Ty()), flag);
    }
    return narrow(result);
  }

  LaneBuilder &builder_;
  PtxInstruction &ptx_;
  PtxType type_;
  Type *wide_;
};

constexpr PtxRule kIntegerRules[] = {
    {"and or xor div rem", IntegerLowering::rule<&IntegerLowering::binary>},
    {"not neg cnot brev popc abs clz", IntegerLowering::rule<&IntegerLowering::unary>},
    {"min max", IntegerLowering::rule<&IntegerLowering::extreme>},
    {"add addc sub subc", IntegerLowering::rule<&IntegerLowering::sum>},
    {"mul", IntegerLowering::rule<&IntegerLowering::product>},
    {"mad madc", IntegerLowering::rule<&IntegerLowering::product_and_sum>},
    {"sad", IntegerLowering::rule<&IntegerLowering::sum_of_difference>},
    {"shl shr", IntegerLowering::rule<&IntegerLowering::shift>},
    {"shf", IntegerLowering::rule<&IntegerLowering::funnel_shift>},
    {"bfind", IntegerLowering::rule<&IntegerLowering::highest_bit>},
    {"bfe", IntegerLowering::rule<&IntegerLowering::extract_field>},
    {"bfi", IntegerLowering::rule<&IntegerLowering::insert_field>},
    {"bmsk", IntegerLowering::rule<&IntegerLowering::field_mask>},
    {"lop3", IntegerLowering::rule<&IntegerLowering::truth_table>},
    {"prmt", IntegerLowering::rule<&IntegerLowering::permute>},
    {"fns", IntegerLowering::rule<&IntegerLowering::nth_set_bit>},
    {"cvt", IntegerLowering::rule<&IntegerLowering::convert>}};

}  // namespace

ArrayRef<PtxRule> ptx_integer_rules() { return kIntegerRules; }

}  // namespace hostrpc::cpu
