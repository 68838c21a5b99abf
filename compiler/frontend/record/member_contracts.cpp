// Checks the contracts of members, and adds those of the side files to a signature.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

#include "common/contracts/members.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"
#include "compiler/frontend/record/user_contracts.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool has_annotation(const FieldDecl *field) { return !annotations(*field).empty(); }

// The struct that a type is, points to or is an array of.
const RecordDecl *record_behind(QualType type) {
  while (type->isPointerType() || type->isReferenceType() || type->isArrayType()) {
    type = type->isArrayType() ? type->getAsArrayTypeUnsafe()->getElementType()
                               : type->getPointeeType();
  }
  const RecordDecl *record = type->getAsRecordDecl();
  return record != nullptr ? record->getDefinition() : nullptr;
}

std::string problem_of(const FieldDecl &field, const contracts::Struct *described) {
  const QualType type = field.getASTContext().getBaseElementType(field.getType());
  if (annotations(field).size() > 1) return "a member has one contract";
  if ((!type->isPointerType() && !type->isReferenceType()) ||
      type->getPointeeType()->isFunctionType())
    return "it is not a pointer or a reference to data";
  const auto is_it = [&](const contracts::Field &each) { return each.name == field.getName(); };
  if (described != nullptr && llvm::any_of(described->fields, is_it)) return "";
  return "it shares its place in a union, so nothing shows when it is a pointer";
}

}  // namespace

void UserContracts::check_members(const RecordDecl &record) {
  if (record.isInvalidDecl() || llvm::none_of(record.fields(), has_annotation)) return;
  const QualType function = context_.getFunctionType(
      context_.VoidTy, {context_.getPointerType(context_.getCanonicalTagType(&record))}, {});
  const contracts::Signature signature =
      signature_of(context_, *function->castAs<FunctionProtoType>());
  const std::optional<uint32_t> index = signature.parameters[0].inner;
  const contracts::StructUse use =
      index ? bind_members(signature, *index, {}) : contracts::StructUse{};
  for (const FieldDecl *field : record.fields()) {
    if (!has_annotation(field)) continue;
    std::string problem = problem_of(*field, index ? &signature.structs[*index] : nullptr);
    if (problem.empty() && use.mistake && use.wrong_field == field->getName())
      problem = use.mistake->message;
    if (problem.empty()) continue;
    report(context_.getSourceManager().getExpansionLoc(annotations(*field).back()->getLocation()),
           problem, *field);
  }
}

// The instances of templates and the local classes show only here.
void UserContracts::check_structs_behind(std::vector<QualType> pending) {
  while (!pending.empty()) {
    const RecordDecl *record = record_behind(pending.back());
    pending.pop_back();
    if (record == nullptr || !walked_.insert(record).second) continue;
    check_members(*record);
    for (const FieldDecl *field : record->fields()) pending.push_back(field->getType());
    for (const CXXBaseSpecifier &base : bases_of(*record)) pending.push_back(base.getType());
  }
}

contracts::Signature UserContracts::with_members(contracts::Signature signature,
                                                 const FunctionProtoType &type) {
  std::vector<QualType> types = type.getParamTypes();
  types.push_back(type.getReturnType());
  check_structs_behind(std::move(types));
  for (const auto &[name, mistake] : add_member_contracts(signature, side_files_)) {
    const SourceLocation location = locate(mistake.place);
    if (!reported_.emplace(location, mistake.message).second) continue;
    frontend::report(context_.getDiagnostics(), DiagnosticsEngine::Error, location,
                     "in the contract of '" + name + "': " + mistake.message);
  }
  return signature;
}

}  // namespace hostrpc::frontend
