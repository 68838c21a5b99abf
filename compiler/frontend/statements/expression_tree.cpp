#include "compiler/frontend/statements/expression_tree.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprConcepts.h>

#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// These have no operands that device code evaluates, or none that could be replaced.
bool is_leaf(const Expr &expr) {
  const auto *type = dyn_cast<CXXTypeidExpr>(&expr);
  return (type != nullptr && !type->isPotentiallyEvaluated()) ||
         isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, RequiresExpr, ConstantExpr, PredefinedExpr,
             PseudoObjectExpr, OpaqueValueExpr, ArrayInitLoopExpr, StmtExpr, BlockExpr>(expr);
}

SmallVector<Stmt **> child_slots(Stmt &node) {
  SmallVector<Stmt **> slots;
  for (Stmt *&child : node.children()) {
    if (child != nullptr && isa<Expr>(child)) slots.push_back(&child);
  }
  return slots;
}

// CodeGen looks through these nodes, and would not survive a change to those under them.
Expr *stands_for(Stmt &node, Sides &sides) {
  if (auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&node))
    return rewritten->getSemanticForm();
  auto *copy = dyn_cast<CXXConstructExpr>(&node);
  if (copy == nullptr || !copy->isElidable() || !sides.context().getLangOpts().ElideConstructors ||
      !sides.is_host_class(copy->getType()))
    return nullptr;
  auto *temporary = dyn_cast<MaterializeTemporaryExpr>(copy->getArg(0)->IgnoreParens());
  return temporary != nullptr ? temporary->getSubExpr() : nullptr;
}

bool passes_discarding_on(const Expr &parent, size_t child) {
  if (const auto *binary = dyn_cast<BinaryOperator>(&parent)) return binary->isCommaOp();
  if (isa<ConditionalOperator>(parent)) return child != 0;
  const auto *cast = dyn_cast<CastExpr>(&parent);
  return isa<ParenExpr>(parent) || (cast != nullptr && cast->getCastKind() == CK_ToVoid);
}

bool discards(const Node &parent, size_t child) {
  if (!passes_discarding_on(*parent.expr, child)) return false;
  return parent.is_discarded || isa<CastExpr>(parent.expr) ||
         (isa<BinaryOperator>(parent.expr) && child == 0);
}

bool may_leave_out(const Expr &parent, size_t child) {
  const auto *binary = dyn_cast<BinaryOperator>(&parent);
  return child != 0 &&
         (isa<AbstractConditionalOperator>(parent) || (binary != nullptr && binary->isLogicalOp()));
}

}  // namespace

const FunctionDecl *written_callee(const Stmt &node) {
  const FunctionDecl *callee = callee_of(node);
  if (callee == nullptr || callee->getIdentifier() == nullptr ||
      !llvm::is_contained({"__printf_chk", "__fprintf_chk", "__dprintf_chk"}, callee->getName()))
    return callee;
  ASTContext &context = callee->getASTContext();
  const StringRef name = callee->getName().drop_front(2).drop_back(strlen("_chk"));
  for (const NamedDecl *found : context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)))
    callee = isa<FunctionDecl>(found) ? cast<FunctionDecl>(found) : callee;
  return callee;
}

// Nothing destroys a member or a `new` object at this place, so the device can make it.
bool is_made_on_device(const Node &value, const Scope &scope) {
  const Node *top = &value;
  while (top->parent != nullptr && isa<InitListExpr, CXXParenListInitExpr>(top->parent->expr))
    top = top->parent;
  const bool is_member = top->parent == nullptr && !top->initialises_variable &&
                         !top->is_discarded && isa<CXXConstructorDecl>(scope.function());
  const FunctionDecl *constructor = callee_of(*value.expr);
  return (is_member || (top->parent != nullptr && isa<CXXNewExpr>(top->parent->expr))) &&
         !has_library_part(value.expr->getType()) &&
         (constructor == nullptr || scope.sides().of(*constructor) != Side::kHost);
}

bool can_cross(Sides &sides, QualType type) {
  const RecordDecl *record = type->getAsRecordDecl();
  if (record == nullptr) return !type->isArrayType();
  const QualType function = sides.context().getFunctionType(type, {type}, {});
  return record->getDefinition() != nullptr && record->getDefinition()->canPassInRegisters() &&
         unsupported_type(sides.context(), *function->castAs<FunctionProtoType>(), {type}, nullptr)
             .empty();
}

void Node::update_alone() {
  const bool is_able = ability == Ability::kFreely;
  has_need = is_able && (needs_host || llvm::any_of(children, std::mem_fn(&Node::joins_with_need)));
  has_work =
      has_need ||
      (is_able && (saves_trip || llvm::any_of(children, std::mem_fn(&Node::joins_with_work))));
}

void Node::update() {
  for (Node *child : children) child->update();
  update_alone();
}

ExpressionTree::ExpressionTree(const Scope &scope, Stmt **slot, bool is_discarded,
                               bool initialises_variable, Trust trust)
    : scope_(scope), initialises_variable_(initialises_variable), trust_(trust) {
  add(slot, nullptr, is_discarded);
}

Node &ExpressionTree::add(Stmt **slot, Node *parent, bool is_discarded) {
  while (isa<ExprWithCleanups>(*slot)) slot = &*(*slot)->child_begin();
  while (Expr *inner = stands_for(**slot, scope_.sides())) *slot = inner;
  Node &node = nodes_.emplace_back(Node{slot, cast<Expr>(*slot), parent});
  node.is_discarded = is_discarded;
  node.initialises_variable = parent == nullptr && initialises_variable_;
  if (parent != nullptr) parent->children.push_back(&node);
  if (auto *block = dyn_cast<StmtExpr>(node.expr)) blocks_.push_back(block);
  if (!is_leaf(*node.expr)) add_children(node);
  classify(node, scope_, trust_);
  node.update_alone();
  return node;
}

void ExpressionTree::add_arguments(Node &node, CallExpr &call) {
  if (call.isUnevaluatedBuiltinCall(scope_.sides().context())) return;
  SmallVector<Stmt **> slots;
  Expr *callee = call.getCallee()->IgnoreParenImpCasts();
  if (call.getDirectCallee() == nullptr || !isa<DeclRefExpr, MemberExpr>(callee)) {
    slots.push_back(&*call.child_begin());
  } else if (isa<MemberExpr>(callee)) {
    slots.push_back(&*callee->child_begin());
  }
  const FunctionDecl *written = written_callee(call);
  for (unsigned i = 0; i < call.getNumArgs(); ++i) {
    const bool is_fortify_level =
        written != call.getDirectCallee() && i + 1 == written->getNumParams();
    if (!is_fortify_level) slots.push_back(reinterpret_cast<Stmt **>(call.getArgs() + i));
  }
  const auto *operation = dyn_cast<CXXOperatorCallExpr>(&call);
  if (operation != nullptr && operation->isAssignmentOp()) std::ranges::reverse(slots);
  for (Stmt **slot : slots) add(slot, &node, false);
}

void ExpressionTree::add_children(Node &node) {
  if (auto *call = dyn_cast<CallExpr>(node.expr)) return add_arguments(node, *call);
  SmallVector<Stmt **> slots = child_slots(*node.expr);
  const auto *binary = dyn_cast<BinaryOperator>(node.expr);
  if (binary != nullptr && binary->isAssignmentOp()) std::ranges::reverse(slots);
  for (const auto [index, slot] : llvm::enumerate(slots))
    add(slot, &node, discards(node, index)).is_conditional = may_leave_out(*node.expr, index);
}

}  // namespace hostrpc::frontend
