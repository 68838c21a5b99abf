#include "compiler/frontend/program/directives.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/StmtOpenMP.h>

#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class Directives : public DynamicRecursiveASTVisitor {
 public:
  explicit Directives(ASTContext &context) : context_(context) {}

  bool VisitOMPExecutableDirective(OMPExecutableDirective *directive) override {
    const OpenMPDirectiveKind kind = directive->getDirectiveKind();
    if (isOpenMPTargetExecutionDirective(kind) || isOpenMPTargetDataManagementDirective(kind) ||
        isOpenMPTeamsDirective(kind) || isOpenMPDistributeDirective(kind)) {
      report(context_.getDiagnostics(), DiagnosticsEngine::Error, directive->getBeginLoc(),
             "OpenMP on the device does not support '" + getOpenMPDirectiveName(kind).str() +
                 "': the whole program is there already; use 'parallel'");
    }
    for (OMPClause *const &clause : directive->clauses()) {
      if (auto *schedule = dyn_cast<OMPScheduleClause>(clause))
        const_cast<OMPClause *&>(clause) = with_modifier(*schedule);
    }
    return true;
  }

 private:
  // The link changes the schedule of a loop that has no clause, and clang generates the same for
  // schedule(static). That is monotonic anyway, so saying so changes only the runtime's argument.
  OMPScheduleClause *with_modifier(OMPScheduleClause &clause) {
    if (clause.getScheduleKind() != OMPC_SCHEDULE_static || clause.getChunkSize() != nullptr)
      return &clause;
    return new (context_)
        OMPScheduleClause(clause.getBeginLoc(), clause.getLParenLoc(), clause.getScheduleKindLoc(),
                          clause.getCommaLoc(), clause.getEndLoc(), OMPC_SCHEDULE_static, nullptr,
                          nullptr, OMPC_SCHEDULE_MODIFIER_monotonic, clause.getScheduleKindLoc(),
                          OMPC_SCHEDULE_MODIFIER_unknown, {});
  }

  ASTContext &context_;
};

}  // namespace

void prepare_directives(DeclGroupRef declarations) {
  for (Decl *declaration : declarations) {
    if (declaration->getLangOpts().OpenMP != 0)
      Directives(declaration->getASTContext()).TraverseDecl(declaration);
  }
}

}  // namespace hostrpc::frontend
