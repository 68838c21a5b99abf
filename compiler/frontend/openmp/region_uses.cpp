// Finds the functions that a file's target regions may take from the host.
//
// OpenMP compiles for the device each function that a region reaches and that the file defines, and
// another file may define more. So only the link knows which calls are the host's. The front end
// describes every function that could be, wherever the file uses it.
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/frontend/ast/library_builtins.h"
#include "compiler/frontend/ast/openmp_sides.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/openmp/consumer.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class RegionScan : public DynamicRecursiveASTVisitor {
 public:
  explicit RegionScan(Relaxation &relaxation) : relaxation_(relaxation) {
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  RegionUses take() { return std::move(found_); }

  // Each instantiation comes by itself.
  bool TraverseDecl(Decl *decl) override {
    if (decl == nullptr || decl->isTemplated() || decl->isInvalidDecl()) return true;
    if (!isa<FunctionDecl>(decl)) return DynamicRecursiveASTVisitor::TraverseDecl(decl);
    const llvm::SaveAndRestore<const Decl *> enter(user_, decl);
    return !seen_.insert(decl).second || DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }

  bool VisitCallExpr(CallExpr *call) override {
    if (const FunctionDecl *callee = call->getDirectCallee()) {
      callees_.insert(call->getCallee()->IgnoreParenImpCasts());
      const FunctionDecl *of_builtin = host_function_of(*callee);
      add(of_builtin != nullptr ? of_builtin : callee, call->getExprLoc(), call);
    } else if (user_ != nullptr && !call->isInstantiationDependent() &&
               call->getCallee()->getType()->isFunctionPointerType()) {
      found_.code.pointer_calls.push_back({call, user_});
    }
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    if (variable != nullptr && variable->isFileVarDecl() && !variable->isTemplated() &&
        OMPDeclareTargetDeclAttr::getDeviceType(variable).value_or(
            OMPDeclareTargetDeclAttr::DT_Host) == OMPDeclareTargetDeclAttr::DT_Host)
      found_.variables.insert(variable);
    const auto *function = dyn_cast<FunctionDecl>(name->getDecl());
    if (function == nullptr || callees_.contains(name)) return true;
    add(function, name->getLocation());
    if (!relaxation_.keeps_stock_rules(name->getLocation())) add_pointer_to(function->getType());
    return true;
  }

  // A cast makes a function pointer of dlsym's result, for one.
  bool VisitExplicitCastExpr(ExplicitCastExpr *cast) override {
    if (cast->getType()->isFunctionPointerType() &&
        !relaxation_.keeps_stock_rules(cast->getExprLoc()))
      add_pointer_to(cast->getType()->getPointeeType());
    return true;
  }

  bool VisitBinaryOperator(BinaryOperator *operation) override {
    if (operation->isEqualityOp() && operation->getLHS()->getType()->isFunctionPointerType())
      found_.code.pointer_comparisons.push_back(operation->getExprLoc());
    return true;
  }

  bool VisitCXXConstructExpr(CXXConstructExpr *construction) override {
    const CXXConstructorDecl *constructor = construction->getConstructor();
    if (relaxation_.keeps_stock_rules(constructor->getLocation())) return true;
    add(constructor, construction->getLocation());
    add(constructor->getParent()->getDestructor(), construction->getLocation());
    return true;
  }

 private:
  // The C++ library's inner workings follow pointers between the device's objects.
  bool is_inner_working(const FunctionDecl &function, SourceLocation at) {
    return !function.isImplicit() && relaxation_.keeps_stock_rules(function.getLocation()) &&
           (function.isExternC() || (relaxation_.keeps_stock_rules(at) && !function.isNoReturn()));
  }

  void add(const FunctionDecl *function, SourceLocation at, const CallExpr *call = nullptr) {
    if (function == nullptr || function->isTemplated() || function->isInvalidDecl() ||
        function->getReturnType()->isUndeducedType())
      return;
    function = function->getMostRecentDecl();
    if (is_for_host_only(*function) ||
        !(is_defined_for_device(*function) || is_always_the_devices(*function) ||
          is_inner_working(*function, at)))
      found_.code.host_uses.push_back({function, call, user_, at});
  }

  void add_pointer_to(QualType type) {
    const auto *function = type->getAs<FunctionProtoType>();
    if (function != nullptr && !type->isInstantiationDependentType() &&
        !function->getReturnType()->isUndeducedType() &&
        !llvm::is_contained(found_.pointer_types, function))
      found_.pointer_types.push_back(function);
  }

  Relaxation &relaxation_;
  RegionUses found_;
  const Decl *user_ = nullptr;
  llvm::DenseSet<const Decl *> seen_;
  llvm::DenseSet<const Expr *> callees_;
};

}  // namespace

RegionUses find_region_uses(Relaxation &relaxation, llvm::ArrayRef<Decl *> definitions) {
  RegionScan scan(relaxation);
  for (Decl *decl : definitions) scan.TraverseDecl(decl);
  return scan.take();
}

}  // namespace hostrpc::frontend
