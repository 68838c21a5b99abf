// Says what a part's call need not wait for, and what the checks and the link must know of it.
#include <clang/AST/ASTContext.h>

#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/plan.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class Describer {
 public:
  Describer(const Scope &scope, const Part &part)
      : scope_(scope), sides_(scope.sides()), part_(part) {}

  Statement describe(Statement::Result result) {
    Statement statement{part_.root.slot, part_.root.expr, result};
    for (const Node *operand : part_.operands)
      statement.operands.push_back(make_operand(scope_, part_, *operand));
    for (const Node *member : part_.members) add_uses(*member, statement);
    if (llvm::any_of(part_.members, std::mem_fn(&Node::is_call)) ||
        (effects() & ~kOfReading) != 0 || result != Statement::Result::kValue ||
        part_.root.expr->isGLValue())
      statement.variables.clear();
    statement.is_posted = result == Statement::Result::kNone && need_not_wait() &&
                          llvm::all_of(statement.operands, is_sent_whole);
    statement.is_plain_output =
        statement.is_posted && prints(*part_.root.expr) && is_self_contained();
    add_unseen(statement);
    const Node *parent = part_.root.parent;
    while (parent != nullptr && isa<ParenExpr>(parent->expr)) parent = parent->parent;
    if (isa<CXXThrowExpr>(statement.expr) && parent != nullptr &&
        isa<ConditionalOperator>(parent->expr) && !parent->expr->getType()->isVoidType())
      statement.choice = parent->expr;
    statement.fingerprint = fingerprint(scope_, part_, statement);
    return statement;
  }

 private:
  static constexpr Effects::Set kOfReading =
      Effects::kReadsHost | Effects::kReadsMemory | Effects::kFollowsPointers;

  static bool is_sent_whole(const Operand &operand) {
    const StringRef contract = operand.contract;
    if (!operand.parameter->isPointerOrReferenceType()) return true;
    return contract == "handle" || contract == "string" || contract == "in" ||
           contract.starts_with("in(");
  }

  bool need_not_wait() const {
    const Node *top = &part_.root;
    while (isa<ParenExpr, CastExpr>(top->expr)) top = top->children.front();
    if (prints(*top->expr)) return true;
    const FunctionDecl *callee = written_callee(*top->expr);
    if (callee != nullptr && !callee->isTrivial() &&
        !scope_.planning().contract_of(*callee).value_or(contracts::FunctionUse()).no_wait)
      return false;
    // Any other call may block, or throw.
    return llvm::none_of(part_.members, [&](const Node *member) {
      const FunctionDecl *inner = callee_of(*member->expr);
      return (member != top && member->is_call() && (inner == nullptr || !inner->isTrivial())) ||
             (member == top && member->is_call() && inner == nullptr) ||
             isa<CXXThrowExpr, CXXDeleteExpr, CXXNewExpr>(member->expr);
    });
  }

  Effects::Set effects() const {
    Effects::Set effects = 0;
    for (const Node *member : part_.members)
      effects |= scope_.effects_of_node(*member->expr, Trust::kByCode);
    return effects;
  }

  // A string that the host itself has found may be in any memory.
  bool is_self_contained() const {
    const auto is_hosts_pointer = [](const Node *member) {
      return member->place == Place::kEither;
    };
    return (effects() & (Effects::kFollowsPointers | Effects::kSharesMemory)) == 0 &&
           llvm::none_of(part_.members, is_hosts_pointer);
  }

  void add_uses(const Node &member, Statement &statement) const {
    if (const FunctionDecl *callee = written_callee(*member.expr);
        callee != nullptr && !callee->isTrivial() && sides_.of(*callee) == Side::kHost) {
      const auto is_hosts = [&](const Node *argument) {
        return (argument->place == Place::kHost &&
                !isa<MaterializeTemporaryExpr>(argument->expr)) ||
               scope_.is_of_host_class(*argument->expr);
      };
      statement.callees.push_back({.used = callee,
                                   .call = dyn_cast<CallExpr>(member.expr),
                                   .user = &scope_.function(),
                                   .location = member.expr->getExprLoc(),
                                   .is_in_statement = true,
                                   .has_host_objects = is_on_host(*callee) ||
                                                       scope_.is_of_host_class(*member.expr) ||
                                                       llvm::any_of(member.children, is_hosts)});
    }
    const auto *name = dyn_cast<DeclRefExpr>(member.expr);
    if (name != nullptr && member.needs_host && !name->getType().isVolatileQualified() &&
        !llvm::is_contained(statement.variables, source_name(*name->getDecl())))
      statement.variables.push_back(source_name(*name->getDecl()));
  }

  void add_unseen(Statement &statement) const {
    llvm::SetVector<const FunctionDecl *> unseen;
    bool is_overtaken = false;
    for (const Node *node : part_.sequence) {
      if (!llvm::is_contained(part_.operands, node)) {
        is_overtaken |= node->saves_trip || (node->needs_host && node->is_call());
      } else if (is_overtaken) {
        scope_.planning().effects.add_unseen_functions(node->expr, unseen);
      }
    }
    statement.unseen.assign(unseen.begin(), unseen.end());
  }

  const Scope &scope_;
  Sides &sides_;
  const Part &part_;
};

}  // namespace

Statement describe_part(const Scope &scope, const Part &part, Statement::Result result) {
  return Describer(scope, part).describe(result);
}

}  // namespace hostrpc::frontend
