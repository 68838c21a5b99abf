#include "compiler/frontend/statements/scope.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/StmtCXX.h>

#include "compiler/frontend/ast/device_walk.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// Whether `user` names the same object as its operand, or a part of it.
bool selects_part(const Stmt &user) {
  const auto *cast = dyn_cast<ImplicitCastExpr>(&user);
  return isa<ParenExpr>(user) || (cast != nullptr && cast->isGLValue()) ||
         (isa<MemberExpr>(user) && isa<FieldDecl>(clang::cast<MemberExpr>(user).getMemberDecl()));
}

// A stream or a container is read by the host, in its turn.
bool is_indirect_name(const Stmt &node) {
  const auto *name = dyn_cast<DeclRefExpr>(&node);
  if (name == nullptr) return isa<CXXThisExpr>(node);
  return name->getDecl()->getType()->isReferenceType() && !is_stream(name->getType()) &&
         !is_container(name->getType());
}

bool only_reads_or_assigns(const Stmt &user) {
  if (const auto *cast = dyn_cast<CastExpr>(&user))
    return cast->getCastKind() == CK_LValueToRValue || cast->getCastKind() == CK_ToVoid;
  if (const auto *binary = dyn_cast<BinaryOperator>(&user)) return binary->isAssignmentOp();
  const auto *unary = dyn_cast<UnaryOperator>(&user);
  return (unary != nullptr && unary->isIncrementDecrementOp()) || isa<CapturedStmt>(user);
}

}  // namespace

Scope::Scope(Planning &planning, const FunctionDecl &function)
    : planning_(planning), function_(function) {
  SmallVector<const Stmt *> path;
  find_uses(function.getBody(), path);
}

void Scope::find_uses(const Stmt *node, SmallVectorImpl<const Stmt *> &path) {
  if (node == nullptr || isa<UnaryExprOrTypeTraitExpr>(node)) return;
  if (const auto *name = dyn_cast<DeclRefExpr>(node)) return note_use(*name, path);
  path.push_back(node);
  for (const Stmt *child : node->children()) find_uses(child, path);
  if (const auto *region = dyn_cast<CapturedStmt>(node)) find_uses(region->getCapturedStmt(), path);
  path.pop_back();
}

// The range of a `for` is another name for its container.
const VarDecl *Scope::aliased(const VarDecl &variable) const {
  const bool is_range = variable.isImplicit() && variable.getType()->isReferenceType() &&
                        variable.getInit() != nullptr;
  const auto *name =
      is_range ? dyn_cast<DeclRefExpr>(variable.getInit()->IgnoreParenImpCasts()) : nullptr;
  const auto *other = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return other != nullptr ? other : &variable;
}

bool Scope::is_device_method_call(const Stmt &call, const Stmt *parent) const {
  const FunctionDecl *method = callee_of(call);
  if (!isa_and_nonnull<CXXMethodDecl>(method) || sides().of(*method) == Side::kHost) return false;
  const auto is_class = [&](const Expr *value) {
    return sides().is_host_class(innermost(value->getType()));
  };
  const bool is_result_used = isa<Expr>(parent) && !isa<ExprWithCleanups>(parent);
  const Expr &result = cast<Expr>(call);
  return llvm::count_if(arguments_of(call), is_class) <= (isa<CallExpr>(call) ? 1 : 0) &&
         !(isa<CallExpr>(call) && is_class(&result) && (is_result_used || result.isPRValue()));
}

void Scope::note_use(const DeclRefExpr &name, ArrayRef<const Stmt *> path) {
  const auto *variable = dyn_cast<VarDecl>(name.getDecl());
  if (variable == nullptr || !variable->hasLocalStorage()) return;
  while (path.size() > 1 && selects_part(*path.back())) path = path.drop_back();
  if (!only_reads_or_assigns(*path.back())) exposed_.insert(variable);
  const auto *assignment = dyn_cast<BinaryOperator>(path.back());
  if (assignment != nullptr && assignment->getOpcode() == BO_Assign &&
      !variable->getType()->isReferenceType())
    assigned_.insert(variable);
  if (!is_container(name.getType()) || isa<CapturedStmt>(path.back())) return;

  if (path.size() > 1 && isa<DeclStmt>(path.back())) {
    const auto *loop = dyn_cast<CXXForRangeStmt>(path.drop_back().back());
    if (loop != nullptr && loop->getRangeStmt() == path.back()) return;
  }
  if (path.size() > 1 && isa<MemberExpr>(path.back())) path = path.drop_back();
  if (path.size() < 2 || !isa<CallExpr>(path.back()) ||
      !is_device_method_call(*path.back(), path.drop_back().back()))
    handed_on_.insert(aliased(*variable));
}

bool Scope::stays_on_device(const VarDecl &variable) const {
  if (!variable.hasLocalStorage() || isa<ParmVarDecl>(variable) || variable.getInit() == nullptr ||
      handed_on_.contains(&variable) || host_objects_.contains(&variable) ||
      !sides().is_device_container(variable.getType()))
    return false;
  const Expr *initializer = variable.getInit()->IgnoreImplicit()->IgnoreParenCasts();
  initializer = initializer->IgnoreImplicit();
  const DeclContext *owner = variable.getDeclContext();
  const bool is_own = isa<CapturedDecl>(owner) || (owner == &function_ && !is_in_region_);
  return is_own && isa<CXXConstructExpr>(initializer) &&
         is_device_method_call(*initializer, initializer);
}

bool Scope::is_of_host_class(const Expr &object) const {
  const QualType type = object.getType();
  if (!sides().is_host_class(type->isPointerType() ? type->getPointeeType() : type)) return false;
  const auto *name = dyn_cast<DeclRefExpr>(object.IgnoreParenImpCasts());
  const auto *variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable == nullptr) return true;
  const bool is_regions_own = copies_.contains(variable) && !type->isPointerType();
  return !is_regions_own && !stays_on_device(*aliased(*variable));
}

bool Scope::names_host_variable(const DeclRefExpr &name) const {
  const auto *variable = dyn_cast<VarDecl>(name.getDecl());
  if (variable == nullptr || copies_.contains(variable)) return false;
  if (name.isNonOdrUse() == NOUR_None) {
    return !name.refersToEnclosingVariableOrCapture() &&
           sides().is_host_variable(*variable, is_in_region_);
  }
  const VarDecl *initialised = nullptr;
  if (name.isNonOdrUse() != NOUR_Constant || variable->getAnyInitializer(initialised) == nullptr)
    return false;
  bool has_address = false;
  if (const APValue *value = initialised->evaluateValue()) {
    for_each_address(*value, [&](const ValueDecl *target) {
      has_address |=
          isa<VarDecl>(target) && sides().is_host_variable(*cast<VarDecl>(target), is_in_region_);
    });
  }
  return has_address;
}

bool Scope::names_host_object(const DeclRefExpr &name) const {
  return host_objects_.contains(dyn_cast<VarDecl>(name.getDecl()));
}

bool Scope::names_alias(const Expr &expr) const {
  const auto *name = dyn_cast<DeclRefExpr>(expr.IgnoreParenImpCasts());
  const VarDecl *variable =
      name != nullptr ? name->getDecl()->getPotentiallyDecomposedVarDecl() : nullptr;
  if (const auto *binding = name != nullptr ? dyn_cast<BindingDecl>(name->getDecl()) : nullptr)
    variable = binding->getHoldingVar() != nullptr ? binding->getHoldingVar() : variable;
  return aliases_.contains(variable) && !assigned_.contains(variable);
}

bool Scope::names_private(const DeclRefExpr &name) const {
  const auto *variable = dyn_cast<VarDecl>(name.getDecl());
  if (name.isNonOdrUse() == NOUR_Constant) return !names_host_variable(name);
  return variable != nullptr && variable->hasLocalStorage() && !exposed_.contains(variable) &&
         !variable->getType()->isReferenceType() && !host_objects_.contains(variable) &&
         (is_in_region_ || !name.refersToEnclosingVariableOrCapture());
}

void Scope::enter_region() {
  is_in_region_ = true;
  host_objects_.clear();
  copies_.clear();
}

Effects::Set Scope::effects_of_node(const Stmt &node, Trust trust) const {
  return planning_.effects.of_node(node, trust,
                                   {[&](const DeclRefExpr &name) { return names_private(name); },
                                    [&](const DeclRefExpr &name) {
                                      return names_host_variable(name) || names_host_object(name);
                                    }});
}

// A kernel's own parameters cannot, nor can a region's captures. A variable is as its initialiser
// is, if it is never assigned.
bool Scope::may_lead_to_host(const Stmt &node) const {
  const auto *name = dyn_cast<DeclRefExpr>(&node);
  if (name == nullptr) return isa<CXXThisExpr>(node);
  if (names_host_variable(*name) || names_host_object(*name)) return true;
  const auto *variable = dyn_cast<VarDecl>(name->getDecl());
  if (variable == nullptr) return isa<BindingDecl>(name->getDecl());
  if (!variable->hasLocalStorage() || !holds_addresses(sides().context(), variable->getType()))
    return false;
  const auto *owner = dyn_cast<FunctionDecl>(variable->getDeclContext());
  if (owner != nullptr && (sides().is_openmp() ? is_in_region_ : sides().of(*owner) == Side::kHost))
    return false;
  if (assigned_.contains(variable)) return true;
  if (isa<ParmVarDecl>(variable)) return owner == nullptr || !owner->hasAttr<CUDAGlobalAttr>();
  bool leads_there = false;
  for_each_evaluated(variable->getInit(), [&](const Stmt &inner) {
    const auto *other = dyn_cast<DeclRefExpr>(&inner);
    leads_there |= isa<CallExpr>(inner) ||
                   ((other == nullptr || other->getDecl() != variable) && may_lead_to_host(inner));
  });
  return leads_there || name->refersToEnclosingVariableOrCapture();
}

Effects::Set Scope::effects_of_tree(const Stmt *node, Trust trust) const {
  Effects::Set effects = 0;
  bool leads_to_host = false;
  for_each_evaluated(node, [&](const Stmt &inner) {
    effects |= effects_of_node(inner, trust);
    leads_to_host |= may_lead_to_host(inner);
    if (is_indirect_name(inner)) effects |= Effects::kFollowsPointers;
  });
  return leads_to_host ? Effects::with_host_memory(effects) : effects;
}

}  // namespace hostrpc::frontend
