// What each kind of expression, other than a call, needs of the host.
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/Basic/SourceManager.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/expression_tree.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool is_constant_leaf(const Expr &expr) {
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(&expr))
    return !size->getTypeOfArgument()->isVariablyModifiedType();
  return isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, clang::StringLiteral,
             CXXBoolLiteralExpr, CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr,
             CXXScalarValueInitExpr, ConstantExpr, PredefinedExpr, SourceLocExpr, SizeOfPackExpr,
             TypeTraitExpr, CXXNoexceptExpr, RequiresExpr, ConceptSpecializationExpr,
             CXXDefaultArgExpr, CXXDefaultInitExpr>(expr);
}

// Either side can evaluate these, given their children.
bool is_neutral(const Expr &expr) {
  return isa<ParenExpr, UnaryOperator, BinaryOperator, ConditionalOperator, CastExpr, MemberExpr,
             ArraySubscriptExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr, InitListExpr,
             CXXParenListInitExpr, CXXStdInitializerListExpr, SubstNonTypeTemplateParmExpr,
             LambdaExpr>(expr);
}

class NodeClassifier {
 public:
  NodeClassifier(Node &node, const Scope &scope)
      : node_(node), expr_(*node.expr), scope_(scope), sides_(scope.sides()) {}

  void classify() {
    if (const auto *name = dyn_cast<DeclRefExpr>(&expr_)) return classify_name(*name);
    if (isa<CXXThrowExpr, CXXTypeidExpr>(expr_)) return require_host();
    if (isa<CXXNewExpr, CXXDeleteExpr>(expr_)) return classify_heap();
    if (!is_constant_leaf(expr_) && !is_neutral(expr_)) return;
    node_.ability = Ability::kFreely;
    node_.is_constant = llvm::all_of(node_.children, std::mem_fn(&Node::is_constant));
    if (const auto *conversion = dyn_cast<CastExpr>(&expr_)) {
      classify_cast(*conversion);
    } else if (const auto *unary = dyn_cast<UnaryOperator>(&expr_)) {
      unary->isIncrementDecrementOp() ? access(first(), true) : inherit_place();
    } else if (const auto *binary = dyn_cast<BinaryOperator>(&expr_)) {
      binary->isAssignmentOp() ? assign(*binary) : inherit_place();
    } else if (const auto *member = dyn_cast<MemberExpr>(&expr_)) {
      classify_member(*member);
    } else if (isa<MaterializeTemporaryExpr>(expr_)) {
      node_.place = first().has_need ? Place::kHost : Place::kUnknown;
    } else if (isa<LambdaExpr>(expr_)) {
      node_.is_constant = false;
    } else {
      inherit_place();
    }
    tie();
  }

 private:
  Node &first() { return *node_.children.front(); }

  void require_host() {
    node_.ability = Ability::kFreely;
    node_.needs_host = true;
    node_.is_constant = false;
  }

  void classify_name(const DeclRefExpr &name) {
    if (scope_.names_host_variable(name)) {
      require_host();
      node_.place = Place::kHost;
    } else if (scope_.names_host_object(name)) {
      node_.place = Place::kHost;
    } else if (scope_.names_alias(name) &&
               (name.getDecl()->getType()->isReferenceType() || isa<BindingDecl>(name.getDecl()))) {
      node_.place = sides_.is_host_class(name.getType()) ? Place::kHost : Place::kEither;
    } else if (is_same_on_host(name)) {
      node_.ability = Ability::kFreely;
      node_.is_constant = true;
    }
  }

  bool is_same_on_host(const DeclRefExpr &name) {
    if (const auto *function = dyn_cast<FunctionDecl>(name.getDecl())) {
      const auto takes_stream = [](const ParmVarDecl *parameter) {
        return is_stream(innermost(parameter->getType()));
      };
      const Side side = sides_.of(*function);
      return !sides_.has_device_namesake(*function) &&
             (side == Side::kHost ||
              (side == Side::kBoth && llvm::any_of(function->parameters(), takes_stream)));
    }
    const auto *variable = dyn_cast<VarDecl>(name.getDecl());
    if (variable == nullptr) return isa<EnumConstantDecl, FieldDecl>(name.getDecl());
    // The user's own constants may depend on __CUDA_ARCH__.
    if (!sides_.context().getSourceManager().isInSystemHeader(variable->getLocation()))
      return false;
    if (name.isNonOdrUse() == NOUR_Constant)
      return !holds_addresses(sides_.context(), variable->getType());
    return !name.refersToEnclosingVariableOrCapture() &&
           (is_standard_stream(*variable) ||
            (variable->isConstexpr() && variable->isFileVarDecl() &&
             !sides_.is_device_variable(*variable)));
  }

  void classify_heap() {
    const auto *creation = dyn_cast<CXXNewExpr>(&expr_);
    const QualType type = creation != nullptr ? creation->getAllocatedType()
                                              : cast<CXXDeleteExpr>(expr_).getDestroyedType();
    const bool is_hosts = creation != nullptr
                              ? llvm::any_of(node_.children, std::mem_fn(&Node::is_tied)) &&
                                    sides_.is_host_class(type)
                              : first().has_need || first().place != Place::kUnknown ||
                                    (sides_.is_host_class(type) &&
                                     (has_library_part(type) || !has_device_constructor(type)));
    if (!is_hosts || (creation != nullptr && creation->getNumPlacementArgs() != 0)) return;
    require_host();
    node_.place = Place::kHost;
  }

  void inherit_place() {
    if (!expr_.isGLValue() && !expr_.getType()->isPointerType()) return;
    for (Node *child : node_.children) {
      const bool is_address = child->expr->isGLValue() || child->expr->getType()->isPointerType();
      if (!is_address || child->is_discarded || child->expr->getType()->isVoidType() ||
          (isa<ConditionalOperator>(expr_) && !child->is_conditional))
        continue;
      // Of a choice between the two sides' objects, the device follows the result.
      if (child->is_conditional && child->place != Place::kHost && !child->is_constant) {
        node_.place = Place::kUnknown;
        return;
      }
      // An element of the device's array would bring all of the array to the host.
      if (child->place == Place::kUnknown && !child->has_work && !child->is_constant &&
          isa<ArraySubscriptExpr, BinaryOperator>(expr_))
        node_.ability = Ability::kNever;
      if (child->place == Place::kUnknown) continue;
      node_.place = child->place;
      node_.source = child->source;
    }
  }

  void found_on_host(QualType pointee) {
    const bool is_object = sides_.is_host_class(pointee);
    node_.place = is_object ? Place::kHost : Place::kEither;
    node_.source = is_object ? nullptr : &node_;
  }

  void access(Node &target, bool updates) {
    const bool is_load = isa<CastExpr>(expr_);
    if (target.place == Place::kUnknown) {
      node_.ability = is_load && target.is_constant ? Ability::kFreely : Ability::kNever;
      node_.is_constant = node_.ability == Ability::kFreely;
      if (expr_.getType()->isPointerType() && scope_.names_alias(*target.expr))
        node_.place = Place::kEither;
      return;
    }
    if (target.place == Place::kEither) cut_at_source(target);
    node_.is_constant = false;
    node_.saves_trip = true;
    // No other thread's call may come between the two halves of an update.
    node_.needs_host = updates || target.place == Place::kHost;
    if (expr_.isGLValue()) {
      node_.place = Place::kHost;
    } else if (expr_.getType()->isPointerType()) {
      found_on_host(expr_.getType()->getPointeeType());
    }
  }

  void assign(const BinaryOperator &assignment) {
    Node &target = *node_.children.back();
    if (target.place == Place::kHost) allocate_on_host(first(), sides_);
    access(target, assignment.isCompoundAssignmentOp());
  }

  void classify_cast(const CastExpr &conversion) {
    if (conversion.getCastKind() == CK_LValueToRValue) return access(first(), false);
    inherit_place();
    const Expr &operand = *first().expr;
    const bool reads_table =
        conversion.getCastKind() == CK_Dynamic ||
        llvm::any_of(conversion.path(), std::mem_fn(&CXXBaseSpecifier::isVirtual));
    if (reads_table && (first().place == Place::kHost || is_stream(innermost(operand.getType())) ||
                        !has_device_constructor(innermost(operand.getType()))))
      require_host();
  }

  bool has_device_constructor(QualType type) {
    return llvm::any_of(class_of(type)->ctors(), [&](const CXXConstructorDecl *one) {
      return !one->isDeleted() && !one->isCopyOrMoveConstructor() && sides_.of(*one) != Side::kHost;
    });
  }

  void classify_member(const MemberExpr &member) {
    if (const auto *variable = dyn_cast<VarDecl>(member.getMemberDecl())) {
      if (member.isNonOdrUse() != NOUR_None || !sides_.is_host_variable(*variable, false)) return;
      require_host();
      node_.place = Place::kHost;
      return;
    }
    inherit_place();
    const QualType type = member.getMemberDecl()->getType();
    if (!type->isReferenceType()) return;
    access(first(), false);
    if (first().place != Place::kUnknown) found_on_host(type.getNonReferenceType());
  }

  void tie() {
    if (!expr_.isPRValue() ||
        !(expr_.getType()->isRecordType() || expr_.getType()->isArrayType()) ||
        isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(expr_))
      return;
    node_.is_tied = (sides_.is_host_class(expr_.getType()) && !is_made_on_device(node_, scope_)) ||
                    llvm::any_of(node_.children, std::mem_fn(&Node::is_tied));
    if (node_.is_tied && node_.ability == Ability::kFreely &&
        isa<InitListExpr, CXXParenListInitExpr, LambdaExpr>(expr_))
      require_host();
  }

  Node &node_;
  const Expr &expr_;
  const Scope &scope_;
  Sides &sides_;
};

}  // namespace

void cut_at_source(Node &node) {
  if (node.source == nullptr) return;
  node.source->is_cut = true;
  node.update();
}

void allocate_on_host(Node &value, Sides &sides) {
  Node *inner = &value;
  while (isa<ParenExpr, CastExpr, MaterializeTemporaryExpr>(inner->expr))
    inner = inner->children.front();
  const auto *creation = dyn_cast<CXXNewExpr>(inner->expr);
  const CXXConstructExpr *construction =
      creation != nullptr ? creation->getConstructExpr() : nullptr;
  if (creation == nullptr || creation->getNumPlacementArgs() != 0 ||
      (construction != nullptr && sides.of(*construction->getConstructor()) == Side::kDevice))
    return;
  inner->ability = Ability::kFreely;
  inner->needs_host = true;
  value.update();
}

void classify(Node &node, const Scope &scope, Trust trust) {
  node.is_call() ? classify_call(node, scope, trust) : NodeClassifier(node, scope).classify();
}

}  // namespace hostrpc::frontend
