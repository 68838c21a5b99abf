#include "compiler/frontend/ast/body_scan.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/common/records.h"
#include "compiler/frontend/ast/library_builtins.h"
#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {

using namespace clang;

class BodyScan::Visitor : public DynamicRecursiveASTVisitor {
 public:
  Visitor(Sema &sema, BodyScan &found) : sema_(sema), found_(found) {}

  // Each instantiation comes by itself.
  bool TraverseDecl(Decl *decl) override {
    return decl == nullptr || decl->isTemplated() || DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }

  bool VisitCallExpr(CallExpr *call) override {
    redirect_builtin(*call, nullptr);
    Expr *callee = call->getCallee()->IgnoreParenImpCasts();
    callees_.insert(callee);
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
    if (isa_and_nonnull<CXXConversionDecl>(method) && is_host_lambda(*method->getParent()))
      add_pointer_to(call->getType()->getPointeeType());
    if (method == nullptr || call->isInstantiationDependent() || method->isTemplated() ||
        isa<CXXDestructorDecl, CXXConversionDecl>(method) || !is_hosts(*method) ||
        !is_dispatched(*method, call)) {
      return true;
    }
    if (auto *member = dyn_cast<MemberExpr>(callee)) member->setMemberDecl(twin_of(*method));
    if (auto *name = dyn_cast<DeclRefExpr>(callee)) name->setDecl(twin_of(*method));
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    const auto *function = dyn_cast<FunctionDecl>(name->getDecl());
    if (function != nullptr && !callees_.contains(name) && is_hosts(*function))
      add_pointer_to(function->getType());
    return true;
  }

  // A cast makes a function pointer of dlsym's result, for one.
  bool VisitExplicitCastExpr(ExplicitCastExpr *cast) override {
    if (cast->getType()->isFunctionPointerType() &&
        cast->getSubExprAsWritten()->getType()->isVoidPointerType()) {
      add_pointer_to(cast->getType()->getPointeeType());
    }
    return true;
  }

 private:
  bool is_hosts(const FunctionDecl &function) const {
    return sema_.CUDA().IdentifyTarget(&function) == CUDAFunctionTarget::Host;
  }

  bool is_host_lambda(const CXXRecordDecl &record) const {
    const auto *maker = dyn_cast<FunctionDecl>(record.getDeclContext());
    return record.isLambda() && maker != nullptr && is_hosts(*maker);
  }

  void add_pointer_to(QualType type) {
    const auto *function = type.isNull() ? nullptr : type->getAs<FunctionProtoType>();
    if (function != nullptr && !type->isInstantiationDependentType())
      found_.pointer_types_.insert(function);
  }

  CXXMethodDecl *twin_of(const CXXMethodDecl &method) {
    CXXMethodDecl *&twin = found_.twins_[method.getCanonicalDecl()];
    if (twin != nullptr) return twin;
    twin = cast<CXXMethodDecl>(declare_twin(method, method.getType()));
    ASTNameGenerator symbols(sema_.Context);
    twin->addAttr(AsmLabelAttr::CreateImplicit(
        sema_.Context, symbols.getName(&method) + records::kVirtualSuffix.str()));
    found_.methods_[twin] = &method;
    return twin;
  }

  Sema &sema_;
  BodyScan &found_;
  llvm::SmallPtrSet<const Expr *, 16> callees_;
};

void BodyScan::scan(Sema &sema, Decl &decl) { Visitor(sema, *this).TraverseDecl(&decl); }

bool is_dispatched(const FunctionDecl &function, const CallExpr *call) {
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  if (method == nullptr || !method->isVirtual()) return false;
  if (call == nullptr) return true;
  const auto *member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParenImpCasts());
  return member == nullptr || !member->hasQualifier();
}

}  // namespace hostrpc::frontend
