// To nvcc, `(float4 *)&array[i]` is aligned as a float4. clang keeps what it knows of the array,
// and so would move such a value in four parts.
#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class CastVisitor : public DynamicRecursiveASTVisitor {
 public:
  explicit CastVisitor(const ASTContext &context) : context_(context) {}

  // A template's instances come one by one.
  bool TraverseDecl(Decl *decl) override {
    return decl == nullptr || decl->isTemplated() || DynamicRecursiveASTVisitor::TraverseDecl(decl);
  }

  // CodeGen does not look through a unary plus for an alignment.
  bool VisitExplicitCastExpr(ExplicitCastExpr *cast) override {
    Expr *pointer = cast->getSubExpr();
    const auto *plus = dyn_cast<UnaryOperator>(pointer);
    if (cast->getCastKind() != CK_BitCast || cast->isInstantiationDependent() ||
        (plus != nullptr && plus->getOpcode() == UO_Plus) || !pointer->getType()->isPointerType() ||
        pointee_alignment(*cast) <= pointee_alignment(*pointer))
      return true;
    cast->setSubExpr(UnaryOperator::Create(context_, pointer, UO_Plus, pointer->getType(),
                                           VK_PRValue, OK_Ordinary, pointer->getBeginLoc(), false,
                                           {}));
    return true;
  }

 private:
  unsigned pointee_alignment(const Expr &pointer) const {
    const QualType type = pointer.getType()->getPointeeType();
    return type.isNull() ? 0 : context_.getTypeAlignIfKnown(type);
  }

  const ASTContext &context_;
};

}  // namespace

void trust_pointer_casts(Decl &decl) {
  const ASTContext &context = decl.getASTContext();
  if (!context.getSourceManager().isInSystemHeader(decl.getLocation()))
    CastVisitor(context).TraverseDecl(&decl);
}

}  // namespace hostrpc::frontend
