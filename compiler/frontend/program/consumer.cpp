#include "compiler/frontend/program/consumer.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>

#include "compiler/common/records.h"
#include "compiler/common/signature_record.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"
#include "compiler/frontend/program/directives.h"
#include "compiler/frontend/record/user_contracts.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class UsedFunctions : public DynamicRecursiveASTVisitor {
 public:
  explicit UsedFunctions(ASTContext &context) : context_(context) {}

  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    if (const auto *function = dyn_cast<FunctionDecl>(name->getDecl()))
      found.insert(function->getMostRecentDecl());
    return true;
  }

  // A variadic 16-byte struct would reach the IR in two halves, with nothing to say how va_arg
  // aligns them.
  bool VisitCallExpr(CallExpr *call) override {
    const auto *type =
        call->getCallee()->getType()->getPointeeOrArrayElementType()->getAs<FunctionProtoType>();
    for (unsigned i = type != nullptr ? type->getNumParams() : UINT_MAX; i < call->getNumArgs();
         ++i) {
      const QualType argument = call->getArg(i)->getType();
      if (type->isVariadic() && argument->isRecordType() && context_.getTypeSize(argument) == 128 &&
          context_.getTypeAlign(argument.getCanonicalType()) == 128) {
        report(context_.getDiagnostics(), DiagnosticsEngine::Error, call->getArg(i)->getExprLoc(),
               "a 16-byte struct that is aligned to 16 cannot stand for '...' on the device; pass "
               "a pointer");
      }
    }
    return true;
  }

  llvm::SetVector<const FunctionDecl *> found;

 private:
  ASTContext &context_;
};

class ProgramConsumer : public ASTConsumer {
 public:
  ProgramConsumer(std::shared_ptr<Relaxation> relaxation, std::shared_ptr<Unit> unit)
      : relaxation_(std::move(relaxation)), unit_(std::move(unit)) {}

  bool HandleTopLevelDecl(DeclGroupRef declarations) override {
    prepare_directives(declarations);
    return true;
  }

  void HandleTranslationUnit(ASTContext &context) override {
    if (context.getDiagnostics().hasUncompilableErrorOccurred()) return;
    UserContracts contracts(context, *unit_);
    contracts.check_declarations(*context.getTranslationUnitDecl(), *relaxation_);
    UsedFunctions used(context);
    used.TraverseAST(context);
    ASTNameGenerator symbols(context);
    for (const FunctionDecl *function : used.found) {
      if (function->isDefined()) continue;
      const std::string symbol = symbols.getName(function);
      // The host can follow a whole program's pointers by itself.
      contracts::Signature signature = signature_of(*function);
      signature.structs.clear();
      signature.result.inner.reset();
      for (contracts::Type &parameter : signature.parameters) parameter.inner.reset();
      unit_->callees[symbol] = {symbol,
                                false,
                                {{records::kName, source_name(*function)},
                                 {records::kSignature, records::encode(signature)},
                                 {records::kContract, contracts.find(*function)},
                                 {records::kFormat, format_record(*function)}}};
      const StringRef header = context.getSourceManager().getFilename(function->getLocation());
      if (header.ends_with("/omp.h"))
        unit_->callees[symbol].records.emplace_back(records::kOpenMpRoutine, "1");
    }
  }

 private:
  std::shared_ptr<Relaxation> relaxation_;
  std::shared_ptr<Unit> unit_;
};

}  // namespace

std::unique_ptr<ASTConsumer> make_program_consumer(CompilerInstance &compiler,
                                                   std::shared_ptr<Relaxation> relaxation,
                                                   std::shared_ptr<Unit> unit) {
  const llvm::Triple &target = compiler.getTarget().getTriple();
  const char *problem = nullptr;
  if (compiler.getLangOpts().CPlusPlus || compiler.getLangOpts().ObjC) {
    problem = "--main-on-device takes only C; compile this file without it, to run on the host";
  } else if (target.getArch() != llvm::Triple::x86_64 || target.isX32()) {
    problem = "--main-on-device needs a 64-bit x86 host";
  } else {
    return std::make_unique<ProgramConsumer>(std::move(relaxation), std::move(unit));
  }
  report(compiler.getDiagnostics(), DiagnosticsEngine::Error, {}, problem);
  return std::make_unique<ASTConsumer>();  // clang does not expect null from a plugin.
}

}  // namespace hostrpc::frontend
