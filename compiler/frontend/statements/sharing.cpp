#include "compiler/frontend/statements/sharing.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclOpenMP.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/Sema.h>

#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

constexpr unsigned kWarning = diag::warn_omp_non_trivial_type_mapped;

void share_signature(Sides &sides, const FunctionDecl &function) {
  sides.share(function.getReturnType());
  for (const ParmVarDecl *parameter : function.parameters()) sides.share(parameter->getType());
  if (const auto *method = dyn_cast<CXXMethodDecl>(&function);
      method != nullptr && method->isInstance())
    sides.share(method->getFunctionObjectParameterType());
}

void share_types_in(Sides &sides, const Stmt *node) {
  if (node == nullptr) return;
  if (const FunctionDecl *callee = callee_of(*node);
      callee != nullptr && !callee->isTrivial() && callee->getBuiltinID() == 0 &&
      (sides.of(*callee) == Side::kHost || !callee->isDefined()))
    share_signature(sides, *callee);
  if (const auto *name = dyn_cast<DeclRefExpr>(node)) {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    if (variable != nullptr && !name->refersToEnclosingVariableOrCapture() &&
        sides.is_host_variable(*variable, false))
      sides.share(variable->getType());
  }
  if (const auto *conversion = dyn_cast<ExplicitCastExpr>(node);
      conversion != nullptr &&
      llvm::is_contained({CK_BitCast, CK_IntegralToPointer}, conversion->getCastKind()))
    sides.share(conversion->getType());
  if (const auto *region = dyn_cast<CapturedStmt>(node))
    return share_types_in(sides, region->getCapturedStmt());
  for (const Stmt *child : node->children()) share_types_in(sides, child);
}

const VarDecl *variable_named(const Stmt *node) {
  const auto *name = dyn_cast_or_null<DeclRefExpr>(node);
  return name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

bool has_unified_memory(ASTContext &context) {
  return llvm::any_of(context.getTranslationUnitDecl()->decls(), [](const Decl *decl) {
    const auto *requirement = dyn_cast<OMPRequiresDecl>(decl);
    return requirement != nullptr &&
           llvm::any_of(requirement->clauselists(), llvm::IsaPred<OMPUnifiedSharedMemoryClause>);
  });
}

// Whether the region uses only fields of the struct, among them a library's object and no pointer.
class FieldUses {
 public:
  explicit FieldUses(const VarDecl &variable) : variable_(variable) {}

  bool need_host(const Stmt *body) {
    search(body, nullptr);
    return uses_object_ && !needs_copy_;
  }

 private:
  void search(const Stmt *node, const MemberExpr *field) {
    if (node == nullptr) return;
    if (variable_named(node) == &variable_) {
      const bool is_object = field != nullptr && has_library_part(field->getType());
      uses_object_ |= is_object;
      // The copy's pointer may have been attached to mapped data.
      needs_copy_ |= field == nullptr ||
                     (!is_object && holds_addresses(variable_.getASTContext(), field->getType()));
    }
    if (const auto *region = dyn_cast<CapturedStmt>(node))
      return search(region->getCapturedStmt(), nullptr);
    const auto *member = dyn_cast<MemberExpr>(node);
    if (member != nullptr && !isa<FieldDecl>(member->getMemberDecl())) member = nullptr;
    for (const Stmt *child : node->children()) search(child, member);
  }

  const VarDecl &variable_;
  bool uses_object_ = false;
  bool needs_copy_ = false;
};

// Only a directive's own classes can reach its clauses.
class ClauseAdder : public OMPExecutableDirective {
 public:
  ClauseAdder() : OMPExecutableDirective(OMPTargetDirectiveClass, llvm::omp::OMPD_target, {}, {}) {}

  static void add(ASTContext &context, OMPExecutableDirective &directive, OMPClause *clause) {
    OMPChildren *&data = directive.*(&ClauseAdder::Data);
    SmallVector<OMPClause *> clauses(directive.clauses());
    clauses.push_back(clause);
    OMPChildren *larger = createDirective<ClauseAdder>(context, clauses, data->getAssociatedStmt(),
                                                       data->getNumChildren())
                              ->Data;
    llvm::copy(data->getChildren(), larger->getChildren().begin());
    data = larger;
  }
};

}  // namespace

void share_types_of(Sides &sides, const FunctionDecl &device_function) {
  if (!sides.keeps_stock_rules(device_function)) share_types_in(sides, device_function.getBody());
}

void share_types_of(Sides &sides, const OMPExecutableDirective &target_region) {
  share_types_in(sides, target_region.getAssociatedStmt());
  llvm::DenseSet<const VarDecl *> lent;
  for (const auto *clause : target_region.getClausesOfKind<OMPHasDeviceAddrClause>()) {
    if (clause->isImplicit()) lent.insert_range(llvm::map_range(clause->varlist(), variable_named));
  }
  for (const auto &capture : cast<CapturedStmt>(target_region.getAssociatedStmt())->captures()) {
    if (!capture.capturesVariableByCopy() && !capture.capturesVariable()) continue;
    const VarDecl &variable = *capture.getCapturedVar();
    const QualType type = variable.getType().getNonReferenceType();
    if (lent.contains(&variable) ||
        (type->isPointerType() && is_container(type->getPointeeType()) &&
         !has_unified_memory(sides.context()))) {
      sides.share(type);
    } else if (variable.hasGlobalStorage() && !type.isConstQualified()) {
      sides.add_mapped(variable);
    }
  }
}

MappingWarnings::MappingWarnings(DiagnosticsEngine &diagnostics)
    : diagnostics_(diagnostics), is_wanted_(!diagnostics.isIgnored(kWarning, {})) {
  diagnostics.setSeverity(kWarning, diag::Severity::Ignored, {});
}

void MappingWarnings::check(const OMPExecutableDirective &directive, ASTContext &context) const {
  llvm::DenseSet<const Stmt *> lent;
  for (const auto *clause : directive.getClausesOfKind<OMPHasDeviceAddrClause>())
    lent.insert_range(clause->varlist());
  for (const OMPClause *clause : directive.clauses()) {
    if (!isa<OMPMapClause, OMPToClause, OMPFromClause>(clause)) continue;
    for (const Stmt *item : clause->children()) {
      const QualType type = cast<Expr>(item)->getType();
      if (lent.contains(cast<Expr>(item)->IgnoreParens()) || class_of(type) == nullptr ||
          type.isTriviallyCopyableType(context))
        continue;
      report(diagnostics_, DiagnosticsEngine::Warning, item->getBeginLoc(),
             "type '" + type.getAsString(context.getPrintingPolicy()) +
                 "' is not trivially copyable and not guaranteed to be mapped correctly "
                 "[-Wopenmp-mapping]");
    }
  }
}

void MappingWarnings::repeat(const Stmt *code, ASTContext &context) const {
  if (!is_wanted_ || code == nullptr) return;
  if (const auto *directive = dyn_cast<OMPExecutableDirective>(code)) check(*directive, context);
  if (const auto *region = dyn_cast<CapturedStmt>(code))
    return repeat(region->getCapturedStmt(), context);
  for (const Stmt *child : code->children()) repeat(child, context);
}

void lend_host_objects(Sema &sema, OMPExecutableDirective &target_region) {
  SmallVector<Expr *> names;
  SmallVector<ValueDecl *> variables;
  SmallVector<OMPClauseMappableExprCommon::MappableExprComponentList> components;
  for (OMPClause *any : target_region.clauses()) {
    auto *clause = dyn_cast<OMPMapClause>(any);
    if (clause == nullptr) continue;
    for (auto [item, mapper] : llvm::zip(clause->varlist(), clause->mapperlists())) {
      auto *variable = const_cast<VarDecl *>(variable_named(item));
      if (variable == nullptr || mapper != nullptr || class_of(item->getType()) == nullptr)
        continue;
      const QualType type(item->getType()->getBaseElementTypeUnsafe(), 0);
      const bool is_lent =
          is_stream(type) || (!has_unified_memory(sema.Context) &&
                              (is_container(type) ||
                               FieldUses(*variable).need_host(target_region.getAssociatedStmt())));
      if (!is_lent) continue;
      names.push_back(item);
      variables.push_back(variable);
      components.emplace_back().emplace_back(names.back(), variable, false);
      // CodeGen would give the device the virtual table of a variable that is named plainly here.
      item = new (sema.Context) ParenExpr(item->getBeginLoc(), item->getEndLoc(), item);
    }
  }
  if (names.empty()) return;
  ClauseAdder::add(sema.Context, target_region,
                   OMPHasDeviceAddrClause::Create(sema.Context, {}, names, variables, components));
}

}  // namespace hostrpc::frontend
