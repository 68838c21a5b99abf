// A host function that wins a call inside decltype or sizeof is never called, but it changes a type
// or a constant without a trace. This finds such calls, so that they are checked like the others.
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class CallFinder : public ConstDynamicRecursiveASTVisitor {
 public:
  CallFinder(Sema &sema, Relaxation &relaxation, const FunctionDecl &function)
      : sema_(sema), relaxation_(relaxation), function_(function) {
    // A lambda that device code calls is a function of its own.
    ShouldVisitLambdaBody = false;
  }

  std::vector<HostUse> run() {
    TraverseDecl(&function_);
    return std::move(calls_);
  }

  bool VisitCallExpr(const CallExpr *call) override {
    const FunctionDecl *callee = call->getDirectCallee();
    if (callee != nullptr &&
        isa<DeclRefExpr, MemberExpr>(call->getCallee()->IgnoreParenImpCasts()) &&
        sema_.CUDA().IdentifyTarget(callee) == CUDAFunctionTarget::Host) {
      calls_.push_back({callee, call, &function_, call->getExprLoc()});
    }
    return true;
  }

  bool VisitTypedefType(const TypedefType *type) override { return follow(type->getDecl()); }

  bool VisitDeclRefExpr(const DeclRefExpr *name) override {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    return variable == nullptr || !variable->isFileVarDecl() || follow(variable);
  }

 private:
  bool follow(const Decl *decl) {
    return relaxation_.keeps_stock_rules(decl->getLocation()) || !followed_.insert(decl).second ||
           TraverseDecl(decl);
  }

  Sema &sema_;
  Relaxation &relaxation_;
  const FunctionDecl &function_;
  llvm::DenseSet<const Decl *> followed_;
  std::vector<HostUse> calls_;
};

}  // namespace

std::vector<HostUse> find_written_host_calls(Sema &sema, Relaxation &relaxation,
                                             const FunctionDecl &function) {
  if (relaxation.keeps_stock_rules(function.getLocation())) return {};
  return CallFinder(sema, relaxation, function).run();
}

}  // namespace hostrpc::frontend
