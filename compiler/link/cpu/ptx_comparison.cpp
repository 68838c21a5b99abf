// Inline PTX that compares and selects, for every type.
#include "compiler/link/cpu/ptx_instruction.h"

namespace hostrpc::cpu {

using namespace llvm;

namespace {

constexpr CmpInst::Predicate kNoRelation = CmpInst::BAD_ICMP_PREDICATE;

struct PtxRelation {
  StringRef name;
  CmpInst::Predicate of_floats, of_unsigned;
};

constexpr PtxRelation kRelations[] = {
    {"eq", CmpInst::FCMP_OEQ, CmpInst::ICMP_EQ},  {"ne", CmpInst::FCMP_ONE, CmpInst::ICMP_NE},
    {"lt", CmpInst::FCMP_OLT, CmpInst::ICMP_ULT}, {"le", CmpInst::FCMP_OLE, CmpInst::ICMP_ULE},
    {"gt", CmpInst::FCMP_OGT, CmpInst::ICMP_UGT}, {"ge", CmpInst::FCMP_OGE, CmpInst::ICMP_UGE},
    {"lo", kNoRelation, CmpInst::ICMP_ULT},       {"ls", kNoRelation, CmpInst::ICMP_ULE},
    {"hi", kNoRelation, CmpInst::ICMP_UGT},       {"hs", kNoRelation, CmpInst::ICMP_UGE},
    {"equ", CmpInst::FCMP_UEQ, kNoRelation},      {"neu", CmpInst::FCMP_UNE, kNoRelation},
    {"ltu", CmpInst::FCMP_ULT, kNoRelation},      {"leu", CmpInst::FCMP_ULE, kNoRelation},
    {"gtu", CmpInst::FCMP_UGT, kNoRelation},      {"geu", CmpInst::FCMP_UGE, kNoRelation},
    {"num", CmpInst::FCMP_ORD, kNoRelation},      {"nan", CmpInst::FCMP_UNO, kNoRelation}};

Value *compare_operands(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType type = ptx.take_type();
  ptx.take("ftz");
  Value *left = ptx.read(1, type);
  return lower_relation(builder, ptx, left, ptx.read(2, type), type.is_signed());
}

Value *combine_with_predicate(LaneBuilder &builder, PtxInstruction &ptx, StringRef operation,
                              Value *truth) {
  if (operation.empty()) return truth;
  Value *other = ptx.read(3, kPtxPredicate);
  if (truth->getType()->isVectorTy()) other = builder.CreateVectorSplat(2, other);
  if (operation == "and") return builder.CreateAnd(truth, other);
  return operation == "or" ? builder.CreateOr(truth, other) : builder.CreateXor(truth, other);
}

// The second result is that of the upper halves, or else that of the opposite relation.
void lower_set_predicate(LaneBuilder &builder, PtxInstruction &ptx) {
  Value *first = compare_operands(builder, ptx);
  Value *second = builder.CreateNot(first);
  if (first->getType()->isVectorTy()) {
    second = builder.CreateExtractElement(first, 1);
    first = builder.CreateExtractElement(first, uint64_t{0});
  }
  const StringRef operation = ptx.take_any({"and", "or", "xor"});
  first = combine_with_predicate(builder, ptx, operation, first);
  ptx.write_pair(0, first, combine_with_predicate(builder, ptx, operation, second));
}

// Truth is 1.0 in a floating-point type, and all ones in an integer.
void lower_set(LaneBuilder &builder, PtxInstruction &ptx) {
  PtxType type = ptx.take_type();
  Value *truth = compare_operands(builder, ptx);
  truth = combine_with_predicate(builder, ptx, ptx.take_any({"and", "or", "xor"}), truth);
  if (truth->getType()->isVectorTy()) type = {type.kind, 16, 2};
  Type *result = type.in_ir(builder.getContext());
  Constant *yes = type.is_float() ? ConstantFP::get(result, 1) : Constant::getAllOnesValue(result);
  ptx.write(0, builder.CreateSelect(truth, yes, Constant::getNullValue(result)));
}

void lower_select(LaneBuilder &builder, PtxInstruction &ptx) {
  const PtxType type = ptx.take_type();
  Value *if_true = ptx.read(1, type);
  Value *if_false = ptx.read(2, type);
  ptx.write(0, builder.CreateSelect(ptx.read(3, kPtxPredicate), if_true, if_false));
}

constexpr PtxRule kComparisonRules[] = {
    {"setp", lower_set_predicate}, {"set", lower_set}, {"selp", lower_select}};

}  // namespace

Value *lower_relation(LaneBuilder &builder, PtxInstruction &ptx, Value *left, Value *right,
                      bool is_signed) {
  const bool is_float = left->getType()->isFPOrFPVectorTy();
  for (const auto &[name, of_floats, of_unsigned] : kRelations) {
    const CmpInst::Predicate relation = is_float ? of_floats : of_unsigned;
    if (relation == kNoRelation || !ptx.take(name)) continue;
    return builder.CreateCmp(is_signed ? ICmpInst::getSignedPredicate(relation) : relation, left,
                             right);
  }
  ptx.require(false);
  return PoisonValue::get(CmpInst::makeCmpResultType(left->getType()));
}

ArrayRef<PtxRule> ptx_comparison_rules() { return kComparisonRules; }

}  // namespace hostrpc::cpu
