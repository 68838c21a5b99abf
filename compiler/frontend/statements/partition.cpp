// Divides an expression between the two sides. The host gets the largest parts that need it. A part
// is split where evaluating its operands first would change what the expression does, and where a
// temporary must outlast it.
#include <clang/AST/ASTContext.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/plan.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool is_temporary(const Node &node) { return isa<MaterializeTemporaryExpr>(node.expr); }

bool is_object_cast(const Node &node) {
  return isa<CastExpr, ParenExpr>(node.expr) && node.expr->isGLValue() &&
         node.children.front()->expr->isGLValue();
}

// Whether the expression can be evaluated even where the source would leave it out.
bool is_harmless(const Stmt *node) {
  if (isa<PseudoObjectExpr, UnaryExprOrTypeTraitExpr>(node)) return true;
  const auto *expr = dyn_cast<Expr>(node);
  const auto *unary = dyn_cast<UnaryOperator>(node);
  const auto *binary = dyn_cast<BinaryOperator>(node);
  const auto *name = dyn_cast<DeclRefExpr>(node);
  if (expr == nullptr || expr->getType()->isPointerType() ||
      expr->getType().isVolatileQualified() ||
      (name != nullptr && name->getDecl()->getType()->isReferenceType()) ||
      (unary != nullptr && !unary->isArithmeticOp()) ||
      (binary != nullptr &&
       (binary->isAssignmentOp() || llvm::is_contained({BO_Div, BO_Rem}, binary->getOpcode()))))
    return false;
  return isa<DeclRefExpr, IntegerLiteral, FloatingLiteral, CastExpr, ParenExpr, MemberExpr,
             UnaryOperator, BinaryOperator>(node) &&
         llvm::all_of(node->children(), is_harmless);
}

bool conflict(Effects::Set earlier, Effects::Set later) {
  // Unseen code may use any pinned or managed memory, but none of the device's own variables.
  constexpr Effects::Set kMayBePinned = Effects::kSharesMemory | Effects::kFollowsPointers;
  const auto races = [&](Effects::Set reads, Effects::Set writes) {
    return ((earlier & writes) != 0 && (later & (reads | writes)) != 0) ||
           ((earlier & reads) != 0 && (later & writes) != 0);
  };
  return (earlier & later & Effects::kUsesStreams) != 0 ||
         ((earlier & Effects::kSetsErrno) != 0 && (later & Effects::kNamesErrno) != 0) ||
         ((earlier & Effects::kIsUnseen) != 0 && (later & kMayBePinned) != 0) ||
         races(Effects::kReadsHost, Effects::kWritesHost) ||
         races(Effects::kReadsMemory, Effects::kWritesMemory);
}

class Partition {
 public:
  Partition(const Scope &scope, Node &root, Trust trust)
      : scope_(scope), sides_(scope.sides()), root_(root), trust_(trust) {}

  Plan run(VarDecl *variable) {
    if (variable != nullptr && scope_.stays_on_device(*variable)) {
      Node *construction = &root_;
      while (!construction->is_call()) construction = construction->children.front();
      visit_children(*construction);
    } else if (variable != nullptr && root_.is_tied) {
      make_object(root_);
      plan_.steps.emplace_back(
          HostObject{variable->getInitAddress(), variable, variable->getType()});
    } else {
      visit(root_);
    }
    return std::move(plan_);
  }

 private:
  // For a node that is not evaluated with its parent.
  void visit(Node &node) {
    if (is_temporary(node) && node.children.front()->is_tied && !node.is_discarded) {
      make_object(*node.children.front());
      plan_.steps.emplace_back(HostObject{node.slot, nullptr, node.expr->getType()});
      return;
    }
    refuse(check_device_value(scope_, node));
    if (!node.has_need) refuse(check_variable(scope_, node));
    while (is_root(node) && split(part_of(node))) root_.update();
    if (node.is_tied && !(node.is_discarded && node.has_need))
      return refuse(refuse_object(scope_, node));
    if (!is_root(node)) return visit_children(node);
    const Part part = part_of(node);
    // Such a call keeps its own name, contract and summary.
    if (node.is_ordinary && is_lone_call(part)) return visit_children(node);
    if (!node.is_discarded) refuse(check_layout(scope_, node));
    if (is_address_of_symbol(part)) return;
    const bool is_unused = node.is_discarded || node.expr->getType()->isVoidType();
    const auto result = is_unused ? Statement::Result::kNone : Statement::Result::kValue;
    // The checks of ordinary calls say more exactly why a call cannot be carried.
    if (is_lone_call(part) && check_types(scope_, describe_part(scope_, part, result)))
      return visit_children(node);
    add(part, result);
  }

  void visit_children(Node &node) {
    for (Node *child : node.children) visit(*child);
  }

  void make_object(Node &node) {
    while (node.has_need && split(part_of(node))) root_.update();
    if (node.has_need) return add(part_of(node), Statement::Result::kNewObject);
    if (!isa<ConditionalOperator, BinaryOperator, ParenExpr, CastExpr, CXXBindTemporaryExpr>(
            node.expr))
      return refuse(refuse_object(scope_, node));
    for (Node *child : node.children)
      child->is_tied && !child->is_discarded ? make_object(*child) : visit(*child);
  }

  void add(const Part &part, Statement::Result result) {
    for (const Node *member : part.members) {
      refuse(check_runs_on_host(scope_, *member));
      refuse(check_variable(scope_, *member));
    }
    for (Node *operand : part.operands) visit(*operand);
    Statement statement = describe_part(scope_, part, result);
    refuse(check_types(scope_, statement));
    plan_.steps.emplace_back(std::move(statement));
  }

  // The smallest part that has all the need is the one to outline.
  bool is_root(const Node &node) const {
    const bool is_list =
        isa<InitListExpr>(node.expr) ||
        (node.expr->isPRValue() && node.expr->getType()->isArrayType() && !node.is_call());
    if (!node.has_need || (is_list && !node.is_tied)) return false;
    if (is_temporary(node) || isa<CXXBindTemporaryExpr>(node.expr))
      return node.children.front()->is_tied;
    const auto gives_object = [](const Node *child) {
      return child->joins_with_need() && (child->expr->isGLValue() || child->is_tied);
    };
    return node.needs_host || node.saves_trip || llvm::any_of(node.children, gives_object) ||
           llvm::count_if(node.children, std::mem_fn(&Node::joins_with_work)) > 1;
  }

  // For a child of a member.
  bool is_member(const Node &node) const {
    if (node.is_cut || node.ability == Ability::kNever) return false;
    if (node.has_work || node.is_constant) return true;
    // The operand is the whole object, which the host may cast back to.
    if (is_object_cast(node) || node.expr->getObjectKind() != OK_Ordinary) return true;
    // Only the host knows how its objects are laid out.
    if (isa<MemberExpr>(node.expr) && node.place == Place::kHost) return true;
    const QualType type = node.expr->getType();
    if (is_temporary(node)) return can_cross(sides_, type) || type->isArrayType();
    return isa<CXXStdInitializerListExpr>(node.expr) ||
           (node.expr->isPRValue() && !can_cross(sides_, type));
  }

  void gather(Node &node, Part &part) const {
    for (Node *child : node.children) {
      if (is_member(*child)) {
        gather(*child, part);
      } else {
        part.operands.push_back(child);
        part.sequence.push_back(child);
      }
    }
    part.members.push_back(&node);
    part.sequence.push_back(&node);
  }

  Part part_of(Node &root) const {
    Part part{root};
    gather(root, part);
    return part;
  }

  bool is_lone_call(const Part &part) const {
    const FunctionDecl *callee = callee_of(*part.root.expr);
    return !part.root.is_tied && isa<CallExpr>(part.root.expr) && callee != nullptr &&
           sides_.of(*callee) == Side::kHost && !is_on_host(*callee) &&
           llvm::none_of(part.root.children, std::mem_fn(&Node::joins_with_work));
  }

  // The link has that address, as it has a host function's.
  bool is_address_of_symbol(const Part &part) const {
    const auto *name = dyn_cast<DeclRefExpr>(part.members.front()->expr);
    const auto *variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    const auto keeps_address = [](const Node *member) {
      return member->children.size() == 1 && !member->needs_host &&
             isa<ParenExpr, CastExpr, UnaryOperator>(member->expr);
    };
    return variable != nullptr && !sides_.is_openmp() && name->isNonOdrUse() == NOUR_None &&
           has_host_symbol(*variable) && !variable->getType()->isReferenceType() &&
           llvm::all_of(llvm::drop_begin(part.members), keeps_address);
  }

  // Returns whether anything has changed.
  bool split(const Part &part) {
    return keep_choice_on_device(part) || keep_temporary(part) || keep_order(part);
  }

  static bool keep_on_device(Node &node) {
    node.ability = Ability::kNever;
    return true;
  }

  bool keep_choice_on_device(const Part &part) {
    for (Node *operand : part.operands) {
      if (operand->is_discarded && !isa<CastExpr>(operand->parent->expr))
        return keep_on_device(*operand->parent);
      if (operand->expr->getType()->isVoidType()) return keep_on_device(*operand->parent);
      if (operand->place == Place::kHost && isa<DeclRefExpr>(operand->expr)) continue;
      for (Node *at = operand; at != &part.root; at = at->parent) {
        if (at->is_conditional && !is_harmless(operand->expr)) return keep_on_device(*at->parent);
      }
    }
    return false;
  }

  // Whether nothing of the full expression is evaluated after the node.
  static bool is_last(const Node &node) {
    return node.parent == nullptr ||
           (isa<ParenExpr, CastExpr, CXXBindTemporaryExpr, UnaryOperator>(node.parent->expr) &&
            is_last(*node.parent));
  }

  bool keep_temporary(const Part &part) {
    const Node &root = part.root;
    const QualType result = root.expr->getType();
    const bool may_refer = root.is_tied
                               ? !is_container(result) && !is_last(root) && !root.is_discarded
                               : gives_address(scope_, root);
    for (Node *member : part.members) {
      const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(member->expr);
      if (temporary == nullptr || member == &root) continue;
      const QualType type = temporary->getType();
      const bool shows_end = type.isDestructedType() != QualType::DK_none &&
                             !is_container(innermost(type)) && !is_last(root);
      const bool is_stream_result =
          !root.is_tied && !root.is_discarded && is_stream(innermost(result));
      if (temporary->getStorageDuration() != SD_FullExpression || shows_end ||
          (is_stream_result ? is_stream(type) : may_refer))
        return member->is_cut = true;
    }
    return false;
  }

  // What the host does to device memory shows only once the call is over.
  Effects::Set effects_through(const Node &operand, const Part &part) const {
    const QualType type = operand.expr->getType();
    const bool is_object = operand.expr->isGLValue() && !is_snapshot(scope_, part, operand);
    if (operand.place == Place::kHost || scope_.is_of_host_class(*operand.expr) ||
        !(is_object || holds_addresses(sides_.context(), type)))
      return 0;
    const Node *argument = &operand;
    while (argument->parent != &part.root && is_object_cast(*argument->parent))
      argument = argument->parent;
    const QualType object = operand.expr->isGLValue() ? argument->expr->getType()
                            : type->isPointerType()   ? type->getPointeeType()
                                                      : type;
    const Expr &user = *argument->parent->expr;
    const FunctionDecl *taker = callee_of(user);
    bool is_written = !object.isConstQualified() && !isa<CastExpr>(user) &&
                      (taker == nullptr || taker->getOverloadedOperator() != OO_LessLess);
    if (taker != nullptr && !is_from_system_header(*taker) && taker->isDefined())
      is_written |= (scope_.effects_of_node(user, trust_) & Effects::kWritesMemory) != 0;
    const Effects::Set effects = Effects::kReadsMemory | (is_written ? Effects::kWritesMemory : 0);
    return operand.place == Place::kEither ? Effects::with_host_memory(effects) : effects;
  }

  bool keep_order(const Part &part) {
    constexpr Effects::Set kOfHost = Effects::kUsesStreams | Effects::kSetsErrno |
                                     Effects::kIsUnseen | Effects::kReadsHost |
                                     Effects::kWritesHost;
    Effects::Set done = 0;
    llvm::DenseMap<const Node *, Effects::Set> pending;  // By the call or access that has them.
    for (Node *node : part.sequence) {
      if (!llvm::is_contained(part.operands, node)) {
        const Effects::Set all = pending.lookup(node);
        const bool uses_them = node->is_call() || node->saves_trip;
        (uses_them ? done : pending[node->parent]) |= all;
        const Effects::Set own =
            Effects::with_host_memory(scope_.effects_of_node(*node->expr, trust_));
        done |= (own & Effects::kSharesMemory) != 0 ? own : own & kOfHost;
        continue;
      }
      const Effects::Set own = scope_.effects_of_tree(node->expr, trust_) |
                               (is_snapshot(scope_, part, *node) ? Effects::kReadsMemory : 0);
      if (conflict(done, own) && cut_before(*node, part)) return true;
      pending[node->parent] |= effects_through(*node, part);
    }
    return false;
  }

  // An object cannot be made apart from what it initialises. As a function's argument it is not in
  // sequence with the others anyway.
  bool cut_before(Node &operand, const Part &part) {
    bool has_cut = false;
    for (Node *at = &operand; at != &part.root; at = at->parent) {
      for (Node *earlier : at->parent->children) {
        if (earlier == at) break;
        if (earlier->is_tied && trust_ == Trust::kByCode) refuse(check_sequence(*earlier, operand));
        if (!earlier->joins_with_work() || earlier->is_tied || earlier->expr->refersToBitField() ||
            (earlier->expr->isGLValue() && isa<DeclRefExpr>(earlier->expr->IgnoreParenImpCasts())))
          continue;
        has_cut = earlier->is_cut = true;
      }
    }
    return has_cut;
  }

  void refuse(std::optional<Refusal> refusal) {
    if (refusal) plan_.refusals.push_back(std::move(*refusal));
  }

  const Scope &scope_;
  Sides &sides_;
  Node &root_;
  Trust trust_;
  Plan plan_;
};

}  // namespace

void Plan::append(Plan other) {
  std::ranges::move(other.steps, std::back_inserter(steps));
  std::ranges::move(other.refusals, std::back_inserter(refusals));
}

Plan plan_expression(const Scope &scope, ExpressionTree &tree, VarDecl *variable, Trust trust) {
  return Partition(scope, tree.root(), trust).run(variable);
}

}  // namespace hostrpc::frontend
