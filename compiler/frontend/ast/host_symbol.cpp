// The host's name for a function, which the device pass mangles differently if it takes a va_list.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/TargetInfo.h>

#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {

using namespace clang;

FunctionDecl *declare_twin(const FunctionDecl &function, QualType type) {
  ASTContext &context = function.getASTContext();
  auto *scope = const_cast<DeclContext *>(function.getDeclContext());
  const StorageClass storage = function.getCanonicalDecl()->getStorageClass();
  FunctionDecl *twin = nullptr;
  if (auto *record = dyn_cast<CXXRecordDecl>(scope)) {
    twin = CXXMethodDecl::Create(context, record, function.getBeginLoc(), function.getNameInfo(),
                                 type, nullptr, storage, false, false,
                                 ConstexprSpecKind::Unspecified, function.getEndLoc());
  } else {
    twin = FunctionDecl::Create(context, scope, function.getBeginLoc(), function.getLocation(),
                                function.getDeclName(), type, nullptr, storage);
  }
  twin->setAccess(function.getAccess());
  llvm::SmallVector<ParmVarDecl *> parameters;
  for (const QualType parameter : type->castAs<FunctionProtoType>()->getParamTypes()) {
    parameters.push_back(
        ParmVarDecl::Create(context, twin, {}, {}, nullptr, parameter, nullptr, SC_None, nullptr));
    parameters.back()->setScopeInfo(0, parameters.size() - 1);
  }
  twin->setParams(parameters);
  return twin;
}

std::string host_symbol(ASTNameGenerator &symbols, const FunctionDecl &function) {
  ASTContext &context = function.getASTContext();
  std::vector<QualType> parameters = parameter_types(function);
  if (!context.getTargetInfo().getTriple().isGPU() || function.isExternC() ||
      function.hasAttr<AsmLabelAttr>() || function.getPrimaryTemplate() != nullptr ||
      llvm::none_of(parameters, is_va_list)) {
    return symbols.getName(&function);
  }
  const QualType on_host = context.getPointerType(
      context.getCanonicalTagType(context.buildImplicitRecord("__va_list_tag")));
  for (QualType &parameter : parameters)
    parameter = is_va_list(parameter) ? on_host : parameter.getUnqualifiedType();
  const auto *type = function.getType()->castAs<FunctionProtoType>();
  return symbols.getName(declare_twin(
      function,
      context.getFunctionType(type->getReturnType(), parameters, type->getExtProtoInfo())));
}

}  // namespace hostrpc::frontend
