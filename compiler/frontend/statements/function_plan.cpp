// Finds the full expressions of a function, and chooses how far to trust the functions that each
// of them calls.
#include <clang/AST/ASTContext.h>
#include <clang/AST/StmtCXX.h>
#include <clang/AST/StmtOpenMP.h>

#include "compiler/frontend/ast/openmp_sides.h"
#include "compiler/frontend/statements/plan.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool uses_value(const Stmt &parent, const Stmt *child) {
  if (const auto *branch = dyn_cast<IfStmt>(&parent)) return child == branch->getCond();
  if (const auto *loop = dyn_cast<ForStmt>(&parent)) return child == loop->getCond();
  if (const auto *loop = dyn_cast<CXXForRangeStmt>(&parent)) return child == loop->getCond();
  if (const auto *loop = dyn_cast<WhileStmt>(&parent)) return child == loop->getCond();
  if (const auto *loop = dyn_cast<DoStmt>(&parent)) return child == loop->getCond();
  if (const auto *choice = dyn_cast<SwitchStmt>(&parent)) return child == choice->getCond();
  if (const auto *label = dyn_cast<SwitchCase>(&parent)) return child != label->getSubStmt();
  return !isa<CompoundStmt, LabelStmt, AttributedStmt>(parent);
}

std::vector<std::string> fingerprints_of(const Plan &plan) {
  std::vector<std::string> fingerprints;
  for (const auto &step : plan.steps) {
    if (const auto *statement = std::get_if<Statement>(&step))
      fingerprints.push_back(statement->fingerprint);
  }
  return fingerprints;
}

bool gives_host_address(const Node &value) {
  return !value.is_tied &&
         (value.place != Place::kUnknown || (is_iterator(value.expr->getType()) && value.has_work));
}

class FunctionPlanner {
 public:
  FunctionPlanner(Planning &planning, FunctionDecl &function)
      : scope_(planning, function),
        sides_(planning.sides),
        function_(function),
        is_library_(sides_.keeps_stock_rules(function)) {}

  FunctionPlan run(bool only_regions) {
    Stmt *body = function_.getBody();
    if (only_regions) {
      find_regions(body);
      return std::move(plan_);
    }
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(&function_)) {
      for (CXXCtorInitializer *initializer : constructor->inits())
        add_expression(initializer_slot(*initializer), false, nullptr);
    }
    add_statement(&body, true);
    return std::move(plan_);
  }

 private:
  // clang has no setter for it. The initialiser follows the name of what it initialises.
  static Stmt **initializer_slot(CXXCtorInitializer &initializer) {
    Stmt **slot = reinterpret_cast<Stmt **>(&initializer) + 1;
    if (*slot != initializer.getInit()) llvm::report_fatal_error("unknown CXXCtorInitializer");
    return slot;
  }

  void find_regions(Stmt *node) {
    for (OMPExecutableDirective *directive : find_target_regions(node)) {
      scope_.enter_region();
      add_directive(*directive);
    }
  }

  void add_clause(OMPClause &clause) {
    if (isa<OMPSharedClause, OMPIfClause, OMPNumThreadsClause, OMPDependClause>(clause) ||
        (clause.isImplicit() && isa<OMPMapClause>(clause)))
      return;
    const bool is_shared = clause.isImplicit() && isa<OMPHasDeviceAddrClause>(clause);
    for (Stmt *item : clause.children()) {
      const auto *name = dyn_cast_or_null<DeclRefExpr>(item);
      if (const auto *variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr)
        is_shared ? scope_.add_host_object(*variable) : scope_.add_copy(*variable);
    }
  }

  void add_directive(OMPExecutableDirective &directive) {
    for (OMPClause *clause : directive.clauses()) add_clause(*clause);
    if (!directive.hasAssociatedStmt()) return;
    if (auto *loop = dyn_cast<OMPLoopDirective>(&directive)) {
      for (const Expr *counter : loop->counters()) {
        if (const auto *name = dyn_cast_or_null<DeclRefExpr>(counter))
          scope_.add_copy(*cast<VarDecl>(name->getDecl()));
      }
      Stmt *bounds = loop->getPreInits();
      add_statement(&bounds, true);
      loop_headers_ = loop->getLoopsNumber();
    }
    // CodeGen reads an atomic statement's parts from the directive, which the link then sees to.
    if (!isa<OMPAtomicDirective>(directive)) add_statement(&*directive.child_begin(), true);
  }

  void add_statement(Stmt **slot, bool is_discarded) {
    Stmt *node = *slot;
    if (node == nullptr || isa<CXXCatchStmt>(node)) return;
    if (isa<Expr>(node)) return add_expression(slot, is_discarded, nullptr);
    if (auto *directive = dyn_cast<OMPExecutableDirective>(node)) return add_directive(*directive);
    if (auto *region = dyn_cast<CapturedStmt>(node)) {
      plan_.regions.push_back(region);
      // The body is stored after the captures.
      return add_statement(reinterpret_cast<Stmt **>(region->capture_init_end()), true);
    }
    if (auto *declarations = dyn_cast<DeclStmt>(node)) {
      for (Decl *decl : declarations->decls()) add_variable(dyn_cast<VarDecl>(decl));
      return;
    }
    add_children(*node);
  }

  void add_children(Stmt &node) {
    const Stmt *left_out = nullptr;
    if (auto *branch = dyn_cast<IfStmt>(&node); branch != nullptr && branch->isConstexpr()) {
      const bool takes_first = branch->getNondiscardedCase(sides_.context()) == branch->getThen();
      left_out = takes_first ? branch->getElse() : branch->getThen();
    }
    // CodeGen takes the bounds of OpenMP's loops from the directive.
    auto *loop = loop_headers_ != 0 ? dyn_cast<ForStmt>(&node) : nullptr;
    if (isa<ForStmt, CXXForRangeStmt>(node) && loop_headers_ != 0) --loop_headers_;
    for (Stmt *&child : node.children()) {
      if (child != left_out && (loop == nullptr || child == loop->getBody()))
        add_statement(&child, !uses_value(node, child));
    }
  }

  void add_variable(VarDecl *variable) {
    if (variable == nullptr || variable->getInit() == nullptr) return;
    if (std::optional<Refusal> refusal = check_declaration(scope_, *variable))
      return plan_.chosen.refusals.push_back(std::move(*refusal));
    if (!variable->hasLocalStorage()) return;
    add_expression(variable->getInitAddress(), false, variable);
    if (auto *decomposition = dyn_cast<DecompositionDecl>(variable)) {
      for (BindingDecl *binding : decomposition->flat_bindings())
        add_variable(binding->getHoldingVar());
    }
  }

  // The headers of CUDA and the C++ library can use the host only to throw.
  void add_throws(Stmt **slot) {
    if (*slot == nullptr) return;
    if (isa<CXXThrowExpr>(*slot)) return add_full_expression(slot, true, nullptr);
    if (isa<LambdaExpr>(*slot)) return;
    for (Stmt *&child : (*slot)->children()) add_throws(&child);
  }

  void add_expression(Stmt **slot, bool is_discarded, VarDecl *variable) {
    is_library_ ? add_throws(slot) : add_full_expression(slot, is_discarded, variable);
  }

  // The compilations can agree on two plans: one that trusts all of the user's functions, and one
  // that trusts none. The device takes the first if the functions' code allows, and the host makes
  // the functions of both.
  void add_full_expression(Stmt **slot, bool is_discarded, VarDecl *variable) {
    SmallVector<StmtExpr *> blocks;
    bool is_from_host = false;
    const auto plan_with = [&](Trust trust) {
      ExpressionTree tree(scope_, slot, is_discarded, variable != nullptr, trust);
      blocks.assign(tree.blocks().begin(), tree.blocks().end());
      if (trust == Trust::kFull) is_from_host = gives_host_address(tree.root());
      return plan_expression(scope_, tree, variable, trust);
    };
    Plan plan = plan_with(Trust::kFull);
    if (!plan.steps.empty() && !sides_.context().getLangOpts().isTargetDevice()) {
      plan_.alternative.append(std::exchange(plan, plan_with(Trust::kNone)));
    } else if (!plan.steps.empty()) {
      Plan exact = plan_with(Trust::kByCode);
      if (fingerprints_of(plan) != fingerprints_of(exact)) plan = plan_with(Trust::kNone);
      if (plan.refusals.empty()) plan.refusals = std::move(exact.refusals);
    }
    for (StmtExpr *block : blocks) add_block(*block);
    const auto *last = plan.steps.empty() ? nullptr : std::get_if<HostObject>(&plan.steps.back());
    if (last != nullptr && last->variable != nullptr) scope_.add_host_object(*variable);
    if (variable != nullptr && is_from_host &&
        (variable->getType()->isReferenceType() || !isa<DecompositionDecl>(variable)))
      scope_.add_alias(*variable);
    if (variable != nullptr && !plan.steps.empty()) plan_.variables.push_back(variable);
    plan_.chosen.append(std::move(plan));
  }

  void add_block(StmtExpr &block) {
    const MutableArrayRef<Stmt *> body(block.getSubStmt()->body_begin(),
                                       block.getSubStmt()->size());
    for (Stmt *&statement : body)
      add_statement(&statement, &statement != &body.back() || block.getType()->isVoidType());
  }

  Scope scope_;
  Sides &sides_;
  FunctionDecl &function_;
  bool is_library_;
  unsigned loop_headers_ = 0;
  FunctionPlan plan_;
};

}  // namespace

FunctionPlan plan_function(Planning &planning, FunctionDecl &function, bool only_regions) {
  return FunctionPlanner(planning, function).run(only_regions);
}

}  // namespace hostrpc::frontend
