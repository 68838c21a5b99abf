#include "compiler/frontend/ast/signature.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include "common/contracts/contract_set.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;
using contracts::Kind;

// A template that merely has not been instantiated is no opaque type.
bool is_opaque(const RecordDecl &record) {
  return record.getName() == "_IO_FILE" ||
         (record.getDefinition() == nullptr && !isa<ClassTemplateSpecializationDecl>(record));
}

Kind kind_of(QualType type) {
  if (is_va_list(type)) return Kind::kList;
  if (type->isVoidType()) return Kind::kVoid;
  if (type->isFunctionPointerType() || type->isFunctionReferenceType()) return Kind::kCode;
  if (type->isPointerType() || type->isReferenceType() || type->isNullPtrType())
    return Kind::kPointer;
  if (type->isRealFloatingType()) return Kind::kFloat;
  if (type->isScalarType() && !type->isAnyComplexType()) return Kind::kInteger;
  const RecordDecl *record = type->getAsRecordDecl();
  return record != nullptr && is_opaque(*record) ? Kind::kOpaque : Kind::kAggregate;
}

contracts::Type type_of(const ASTContext &context, QualType type) {
  contracts::Type found{shape_of(context, type)};
  if (found.kind == Kind::kPointer && !type->isNullPtrType()) {
    found.pointee = pointee_shape(context, type);
    found.is_reference = type->isReferenceType();
  } else if (found.kind == Kind::kAggregate && found.size != 0) {
    found.alignment = context.getTypeAlignInChars(type.getCanonicalType()).getQuantity();
    found.passing = host_passing(context, type);
  }
  return found;
}

std::vector<uint64_t> string_fields(const ASTContext &context, QualType pointer) {
  std::vector<uint64_t> offsets;
  const RecordDecl *record =
      pointer->getPointeeType().isNull() ? nullptr : pointer->getPointeeType()->getAsRecordDecl();
  if (record == nullptr || is_opaque(*record) || record->getDefinition() == nullptr ||
      record->isUnion())
    return offsets;
  for (const FieldDecl *field : record->fields()) {
    if (field->getType()->isPointerType() && field->getType()->getPointeeType()->isCharType()) {
      offsets.push_back(
          context.toCharUnitsFromBits(static_cast<int64_t>(context.getFieldOffset(field)))
              .getQuantity());
    }
  }
  return offsets;
}

// What is behind a `void **` is counted in bytes.
uint64_t inner_size(const ASTContext &context, QualType parameter) {
  const QualType pointee = parameter->getPointeeType();
  if (pointee.isNull() || !pointee->isPointerType()) return 0;
  return pointee->isVoidPointerType() ? 1 : shape_of(context, pointee->getPointeeType()).size;
}

contracts::Signature make_signature(const ASTContext &context, QualType result,
                                    llvm::ArrayRef<QualType> parameters, bool is_variadic) {
  contracts::Signature signature{
      .result = type_of(context, result), .parameters = {}, .is_variadic = is_variadic};
  signature.result.string_fields = string_fields(context, result);
  std::vector<const clang::Type *> known;
  const auto add_inner = [&](contracts::Type &found, QualType type) {
    if (found.kind == Kind::kPointer && !type->isNullPtrType()) {
      found.inner = add_struct(context, type->getPointeeType(), signature.structs, known);
    } else if (found.kind == Kind::kAggregate) {
      found.inner = add_struct(context, type, signature.structs, known);
    }
  };
  add_inner(signature.result, result);
  for (const QualType parameter : parameters)
    add_inner(signature.parameters.emplace_back(type_of(context, parameter)), parameter);
  return signature;
}

}  // namespace

contracts::Shape shape_of(const ASTContext &context, QualType type) {
  contracts::Shape shape{.kind = kind_of(type),
                         .is_signed = type->isSignedIntegerOrEnumerationType()};
  if (type->isIncompleteType() || type->isFunctionType() || type->isVariablyModifiedType() ||
      shape.kind == Kind::kOpaque)
    return shape;
  shape.size = context.getTypeSizeInChars(type).getQuantity();
  for_each_part(context, type, [&](QualType part, uint64_t /*offset*/, unsigned /*bit_width*/) {
    shape.holds_pointers |= part->isPointerType() || part->isReferenceType();
  });
  return shape;
}

contracts::Shape pointee_shape(const ASTContext &context, QualType pointer) {
  const QualType pointee = pointer->getPointeeType();
  contracts::Shape shape = shape_of(context, pointee);
  shape.is_const = pointee.isConstant(context) || pointee.isConstQualified();
  return shape;
}

bool is_va_list(QualType type) {
  // On x86-64 it is an array.
  if (const auto *decayed = type->getAs<DecayedType>()) type = decayed->getOriginalType();
  for (const auto *name = type->getAs<TypedefType>(); name != nullptr;
       name = name->desugar()->getAs<TypedefType>()) {
    if (name->getDecl()->getName() == "__builtin_va_list") return true;
  }
  return false;
}

std::string source_name(const ValueDecl &decl) {
  PrintingPolicy policy = decl.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name;
  llvm::raw_string_ostream stream(name);
  decl.printQualifiedName(stream, policy);
  return name;
}

bool is_from_system_header(const FunctionDecl &function) {
  const SourceManager &sources = function.getASTContext().getSourceManager();
  // What stands for a builtin has no header; see library_builtins.h.
  if (function.isImplicit() && function.hasAttr<AsmLabelAttr>()) return true;
  return llvm::any_of(function.redecls(), [&](const FunctionDecl *decl) {
    return sources.isInSystemHeader(decl->getLocation());
  });
}

bool is_meant_for_host(const FunctionDecl &function) {
  const FunctionDecl &latest = *function.getMostRecentDecl();
  const auto *host = latest.getAttr<CUDAHostAttr>();
  return (host != nullptr && !host->isImplicit()) ||
         OMPDeclareTargetDeclAttr::getDeviceType(&latest) == OMPDeclareTargetDeclAttr::DT_Host;
}

bool is_on_host(const FunctionDecl &function) {
  return function.getIdentifier() != nullptr && function.getName() == "on_host" &&
         source_name(function) == "hostrpc::on_host";
}

bool is_standard_stream(const VarDecl &variable) {
  return variable.getIdentifier() != nullptr && variable.isExternC() &&
         llvm::is_contained({"stdin", "stdout", "stderr"}, variable.getName());
}

bool runs_on_device(const FunctionDecl &function) {
  const contracts::Entry *entry =
      function.getIdentifier() != nullptr &&
              function.getDeclContext()->getRedeclContext()->isTranslationUnit() &&
              is_from_system_header(function)
          ? contracts::library().first_named(function.getName())
          : nullptr;
  return entry != nullptr && entry->on_device;
}

bool has_host_symbol(const VarDecl &variable) {
  return variable.isExternallyVisible() && variable.getTLSKind() == VarDecl::TLS_None &&
         !isDiscardableGVALinkage(variable.getASTContext().GetGVALinkageForVariable(&variable));
}

bool is_library_variable(const VarDecl &variable) {
  const SourceManager &sources = variable.getASTContext().getSourceManager();
  return variable.getIdentifier() != nullptr &&
         contracts::is_library_variable(variable.getName()) && variable.isExternC() &&
         sources.isInSystemHeader(variable.getFirstDecl()->getLocation());
}

std::vector<QualType> parameter_types(const FunctionDecl &function) {
  std::vector<QualType> types;
  for (const ParmVarDecl *parameter : function.parameters()) types.push_back(parameter->getType());
  if (is_printf(function) && types.size() == 2)
    types.back() = function.getASTContext().getBuiltinVaListType();
  return types;
}

contracts::Signature signature_of(const FunctionDecl &function) {
  std::vector<QualType> parameters = parameter_types(function);
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  const bool has_this = method != nullptr && method->isImplicitObjectMemberFunction();
  if (has_this) parameters.insert(parameters.begin(), method->getThisType());
  contracts::Signature signature = make_signature(
      function.getASTContext(), function.getReturnType(), parameters, function.isVariadic());
  signature.has_this = has_this;
  if (has_this) signature.parameters.front().is_reference = true;
  for (const auto [type, parameter] : llvm::zip(signature.parameters, parameters))
    type.inner_size = inner_size(function.getASTContext(), parameter);
  const auto namesakes =
      function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName());
  signature.is_overloaded =
      !function.isExternC() && std::distance(namesakes.begin(), namesakes.end()) > 1;
  return signature;
}

contracts::Signature signature_of(const ASTContext &context, const FunctionProtoType &type) {
  return make_signature(context, type.getReturnType(), type.getParamTypes(), type.isVariadic());
}

std::string format_record(const FunctionDecl &function) {
  const auto *format = function.getMostRecentDecl()->getAttr<FormatAttr>();
  const bool has_arguments = function.isVariadic()
                                 ? format != nullptr && format->getFirstArg() != 0
                                 : llvm::any_of(parameter_types(function), is_va_list);
  if (format == nullptr || !has_arguments) return "";
  llvm::StringRef family = format->getType()->getName();
  family.consume_front("gnu_");
  if (family != "printf" && family != "scanf") return "";
  return family.str() + " " + std::to_string(format->getFormatIdx() - 1);
}

}  // namespace hostrpc::frontend
