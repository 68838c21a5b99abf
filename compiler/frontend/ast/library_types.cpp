#include "compiler/frontend/ast/library_types.h"

#include <clang/AST/DeclTemplate.h>

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool is_standard(const CXXRecordDecl *record, StringRef name) {
  return record != nullptr && record->getIdentifier() != nullptr && record->getName() == name &&
         record->isInStdNamespace();
}

}  // namespace

const CXXRecordDecl *class_of(QualType type) {
  const CXXRecordDecl *record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record != nullptr ? record->getDefinition() : nullptr;
}

SmallVector<QualType> type_arguments(const CXXRecordDecl &record) {
  SmallVector<QualType> types;
  const auto *instance = dyn_cast<ClassTemplateSpecializationDecl>(&record);
  if (instance == nullptr) return types;
  for (const TemplateArgument &argument : instance->getTemplateArgs().asArray()) {
    const bool is_pack = argument.getKind() == TemplateArgument::Pack;
    for (const TemplateArgument &one : is_pack ? argument.pack_elements() : ArrayRef(argument)) {
      if (one.getKind() == TemplateArgument::Type) types.push_back(one.getAsType());
    }
  }
  return types;
}

bool is_stream(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition()) return false;
  return is_standard(record, "ios_base") || is_standard(record, "basic_streambuf") ||
         llvm::any_of(record->bases(), [](const auto &base) { return is_stream(base.getType()); });
}

bool is_container(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || !record->isInStdNamespace() ||
      record->hasTrivialDestructor())
    return false;
  return llvm::any_of(type_arguments(*record), [](QualType argument) {
    return is_standard(argument->getAsCXXRecordDecl(), "allocator") || is_container(argument);
  });
}

bool has_part(QualType type, llvm::function_ref<bool(QualType)> test) {
  const CXXRecordDecl *record = class_of(type);
  if (record == nullptr) return false;
  const auto has_it = [&](const auto &part) { return has_part(part.getType(), test); };
  return test(QualType(type->getBaseElementTypeUnsafe(), 0)) ||
         llvm::any_of(record->bases(), has_it) ||
         llvm::any_of(llvm::make_pointee_range(record->fields()), has_it);
}

bool has_library_part(QualType type) {
  return has_part(type, is_stream) || has_part(type, is_container);
}

bool is_iterator(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return record != nullptr && record->getIdentifier() != nullptr &&
         record->getName().contains("iterator");
}

QualType innermost(QualType type) {
  while (type->isPointerOrReferenceType() || type->isArrayType()) {
    type = type->isArrayType() ? type->getAsArrayTypeUnsafe()->getElementType()
                               : type->getPointeeType();
  }
  return type;
}

bool is_thrower(const FunctionDecl &function) {
  return function.getIdentifier() != nullptr && function.getName().starts_with("__throw_") &&
         function.isInStdNamespace();
}

}  // namespace hostrpc::frontend
