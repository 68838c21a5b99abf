// Inline PTX for the bytes or halves of a word, which is behind __vadd4, __dp4a and their like.
#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

// Takes the operand's type, and widens each part to 32 bits, where nothing overflows.
Value *read_parts(LaneBuilder &builder, PtxInstruction &ptx, size_t operand, unsigned count) {
  const bool is_signed = ptx.take_type().is_signed();
  return builder.CreateIntCast(ptx.read(operand, {PtxType::kBits, 32 / count, count}),
                               FixedVectorType::get(builder.getInt32Ty(), count), is_signed);
}

unsigned count_of_parts(const PtxInstruction &ptx) { return ptx.name().contains('2') ? 2 : 4; }

// With no selectors every part is written, so the last operand matters only to a sum.
void write_parts(LaneBuilder &builder, PtxInstruction &ptx, Value *parts, bool sums) {
  Value *last = ptx.read(3, kPtxU32);
  Type *packed = parts->getType()->getWithNewBitWidth(32 / count_of_parts(ptx));
  ptx.write(0, sums ? builder.CreateAdd(last, builder.CreateAddReduce(parts))
                    : builder.CreateTrunc(parts, packed));
}

Value *combine_parts(LaneBuilder &builder, StringRef name, Value *left, Value *right) {
  if (name == "vmin") return builder.CreateBinaryIntrinsic(Intrinsic::smin, left, right);
  if (name == "vmax") return builder.CreateBinaryIntrinsic(Intrinsic::smax, left, right);
  if (name == "vsub") return builder.CreateSub(left, right);
  if (name == "vabsdiff") {
    return builder.CreateBinaryIntrinsic(Intrinsic::abs, builder.CreateSub(left, right),
                                         builder.getFalse());
  }
  Value *sum = builder.CreateAdd(left, right);
  if (name == "vadd") return sum;
  // An average is rounded away from zero.
  Value *bias = builder.CreateZExt(builder.CreateIsNotNeg(sum), sum->getType());
  return builder.CreateAShr(builder.CreateAdd(sum, bias), 1);
}

void lower_packed_arithmetic(LaneBuilder &builder, PtxInstruction &ptx) {
  const unsigned count = count_of_parts(ptx);
  const bool is_signed = ptx.take_type().is_signed();
  Value *left = read_parts(builder, ptx, 1, count);
  Value *parts =
      combine_parts(builder, ptx.name().drop_back(), left, read_parts(builder, ptx, 2, count));
  if (ptx.take("sat")) {
    const auto limit = [&](Intrinsic::ID side, int64_t bound) {
      parts = builder.CreateBinaryIntrinsic(side, parts,
                                            ConstantInt::getSigned(parts->getType(), bound));
    };
    limit(Intrinsic::smax, is_signed ? minIntN(32 / count) : 0);
    limit(Intrinsic::smin, maxIntN(32 / count + (is_signed ? 0 : 1)));
  }
  write_parts(builder, ptx, parts, ptx.take("add"));
}

void lower_packed_comparison(LaneBuilder &builder, PtxInstruction &ptx) {
  Value *left = read_parts(builder, ptx, 1, count_of_parts(ptx));
  Value *right = read_parts(builder, ptx, 2, count_of_parts(ptx));
  Value *truth = lower_relation(builder, ptx, left, right, /*is_signed=*/true);
  write_parts(builder, ptx, builder.CreateZExt(truth, left->getType()), ptx.take("add"));
}

void lower_dot_product(LaneBuilder &builder, PtxInstruction &ptx) {
  Value *left = read_parts(builder, ptx, 1, count_of_parts(ptx));
  Value *right = read_parts(builder, ptx, 2, 4);
  if (ptx.name() == "dp2a") {
    const int first = ptx.take_any({"lo", "hi"}) == "hi" ? 2 : 0;
    right = builder.CreateShuffleVector(right, {first, first + 1});
  }
  write_parts(builder, ptx, builder.CreateMul(left, right), /*sums=*/true);
}

constexpr PtxRule kPackedRules[] = {
    {"vadd2 vadd4 vsub2 vsub4 vavrg2 vavrg4 vabsdiff2 vabsdiff4 vmin2 vmin4 vmax2 vmax4",
     lower_packed_arithmetic},
    {"vset2 vset4", lower_packed_comparison},
    {"dp2a dp4a", lower_dot_product}};

}  // namespace

ArrayRef<PtxRule> ptx_packed_rules() { return kPackedRules; }

}  // namespace hostrpc::cpu
