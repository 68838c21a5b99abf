// How the host passes a struct by value, which device IR does not show.
#include <clang/AST/ASTContext.h>
#include <clang/AST/RecordLayout.h>

#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {

using namespace clang;
namespace passed = contracts::passed;

namespace {

constexpr uint64_t kWordBits = 64;

void visit_members(const ASTContext &context, const RecordDecl &record, PartVisitor visit,
                   uint64_t offset, uint64_t most_bits) {
  const ASTRecordLayout &layout = context.getASTRecordLayout(&record);
  if (const auto *type = dyn_cast<CXXRecordDecl>(&record); type && type->isDynamicClass())
    visit(context.VoidPtrTy, offset, 0);
  for (const CXXBaseSpecifier &base : bases_of(record)) {
    const CXXRecordDecl *parent = base.getType()->getAsCXXRecordDecl();
    for_each_part(context, base.getType(), visit,
                  offset + context.toBits(base.isVirtual() ? layout.getVBaseClassOffset(parent)
                                                           : layout.getBaseClassOffset(parent)),
                  most_bits);
  }
  for (const FieldDecl *field : record.fields()) {
    const uint64_t place = offset + layout.getFieldOffset(field->getFieldIndex());
    if (!field->isBitField()) {
      for_each_part(context, field->getType(), visit, place, most_bits);
    } else if (!field->isUnnamedBitField()) {
      visit(field->getType(), place, field->getBitWidthValue());
    }
  }
}

// A packed struct can misalign a member whose own scalars are aligned.
bool has_misaligned_member(const ASTContext &context, QualType type, uint64_t offset) {
  const RecordDecl *record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (record == nullptr) return false;
  const ASTRecordLayout &layout = context.getASTRecordLayout(record);
  return llvm::any_of(bases_of(*record),
                      [&](const CXXBaseSpecifier &base) {
                        const CharUnits place =
                            layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl());
                        return has_misaligned_member(context, base.getType(),
                                                     offset + context.toBits(place));
                      }) ||
         llvm::any_of(record->fields(), [&](const FieldDecl *field) {
           const uint64_t place = offset + layout.getFieldOffset(field->getFieldIndex());
           return !field->isBitField() &&
                  (place % context.getTypeAlign(field->getType().getCanonicalType()) != 0 ||
                   has_misaligned_member(context, field->getType(), place));
         });
}

}  // namespace

llvm::ArrayRef<CXXBaseSpecifier> bases_of(const RecordDecl &record) {
  const auto *type = dyn_cast<CXXRecordDecl>(&record);
  if (type == nullptr) return {};
  return {type->bases_begin(), type->bases_end()};
}

void for_each_part(const ASTContext &context, QualType type, PartVisitor visit, uint64_t offset,
                   uint64_t most_bits) {
  const auto repeat = [&](QualType element, uint64_t count) {
    const uint64_t stride = context.getTypeSize(element);
    if (stride * count > most_bits) count = 1;
    for (uint64_t i = 0; i < count; ++i)
      for_each_part(context, element, visit, offset + i * stride, most_bits);
  };
  if (type->isIncompleteType() || type->isVariablyModifiedType()) return;
  if (const ConstantArrayType *array = context.getAsConstantArrayType(type)) {
    repeat(array->getElementType(), array->getZExtSize());
  } else if (const auto *complex = type->getAs<ComplexType>()) {
    repeat(complex->getElementType(), 2);
  } else if (const RecordDecl *record = type->getAsRecordDecl()) {
    visit_members(context, *record, visit, offset, most_bits);
  } else {
    visit(type, offset, 0);
  }
}

std::string host_passing(const ASTContext &context, QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  if (record != nullptr && !record->canPassInRegisters()) return passed::kByAddress;
  const uint64_t bits = context.getTypeSize(type);
  if (bits > kMostBitsInRegisters || (record != nullptr && record->hasFlexibleArrayMember()) ||
      has_misaligned_member(context, type, 0)) {
    return passed::kOnStack;
  }
  std::string places(llvm::divideCeil(bits, kWordBits), passed::kNowhere);
  for_each_part(context, type, [&](QualType part, uint64_t offset, unsigned bit_width) {
    const uint64_t end = offset + (bit_width != 0 ? bit_width : context.getTypeSize(part));
    for (uint64_t word = offset / kWordBits; word * kWordBits < end; ++word) {
      char &place = places[word];
      place = part->isRealFloatingType() && place != passed::kInteger ? passed::kFloat
                                                                      : passed::kInteger;
    }
  });
  return places;
}

}  // namespace hostrpc::frontend
