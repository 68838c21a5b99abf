// With OpenMP, clang runs no pass while it has the host's source. So the symbols that the link
// expects of a host object (compiler/common/records.h) are made as declarations.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/FormatVariadic.h>

#include "compiler/common/records.h"
#include "compiler/frontend/openmp/consumer.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

Decl *make_unit_marker(ASTContext &context, const Unit &unit) {
  const std::string text = llvm::formatv(
      ".pushsection {0},\"aR\",@progbits\n.weak {1}{2}\n.hidden {1}{2}\n{1}{2}: .asciz \"{2}\"\n"
      ".popsection",
      records::kUnitSection, records::kUnitSymbol, unit.id);
  auto *literal = clang::StringLiteral::Create(
      context, text, StringLiteralKind::Ordinary, false,
      context.getStringLiteralArrayType(context.CharTy, text.size()), SourceLocation());
  return FileScopeAsmDecl::Create(context, context.getTranslationUnitDecl(), literal, {}, {});
}

Decl *make_alias(ASTContext &context, const std::string &name, const std::string &target) {
  auto *alias = FunctionDecl::Create(
      context, context.getTranslationUnitDecl(), {}, {}, &context.Idents.get(name),
      context.getFunctionType(context.VoidTy, {}, {}), nullptr, SC_None);
  alias->addAttr(AsmLabelAttr::CreateImplicit(context, name));
  alias->addAttr(AliasAttr::CreateImplicit(context, target));
  alias->addAttr(WeakAttr::CreateImplicit(context));
  alias->addAttr(VisibilityAttr::CreateImplicit(context, VisibilityAttr::Hidden));
  return alias;
}

}  // namespace

void define_host_symbols(CompilerInstance &compiler, const Unit &unit) {
  ASTContext &context = compiler.getASTContext();
  const auto emit = [&](Decl *decl) {
    compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(decl));
  };
  emit(make_unit_marker(context, unit));
  for (const auto &[symbol, callee] : unit.callees) {
    if (callee.is_local) emit(make_alias(context, exported_name(symbol, unit), symbol));
  }
}

}  // namespace hostrpc::frontend
