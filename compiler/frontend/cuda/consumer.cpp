#include "compiler/frontend/cuda/consumer.h"

#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/frontend/ast/body_scan.h"
#include "compiler/frontend/ast/code_gen_neighbour.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"
#include "compiler/frontend/statements/outliner.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// In a library's header, Sema has kept an error for each call of a host function, with a note at
// that function.
void drop_deferred_errors(Sema &sema, ArrayRef<HostUse> forwarded) {
  llvm::DenseSet<SourceLocation> places;
  for (const HostUse &use : forwarded) {
    for (const Decl *declaration : use.used->redecls()) places.insert(declaration->getLocation());
  }
  for (auto &[function, kept] : sema.DeviceDeferredDiags) {
    for (size_t i = kept.size(); i > 1; --i) {
      if (kept[i - 2].second.getDiagID() != diag::err_ref_bad_target ||
          !places.contains(kept[i - 1].first))
        continue;
      --i;
      kept.erase(std::next(kept.begin(), static_cast<ptrdiff_t>(i) - 1),
                 std::next(kept.begin(), static_cast<ptrdiff_t>(i) + 1));
    }
  }
}

// Errs towards yes. Code for which it says no is emitted just as plain clang would.
bool may_use_host(Sema &sema, const Stmt *node) {
  if (node == nullptr) return false;
  const auto *expr = dyn_cast<Expr>(node);
  const auto *name = dyn_cast<DeclRefExpr>(node);
  const auto *member = dyn_cast<MemberExpr>(node);
  const Decl *used = name != nullptr     ? name->getDecl()
                     : member != nullptr ? member->getMemberDecl()
                                         : callee_of(*node);
  if (const auto *function = dyn_cast_or_null<FunctionDecl>(used);
      function != nullptr && !function->isTrivial() &&
      (sema.CUDA().IdentifyTarget(function) == CUDAFunctionTarget::Host || is_printf(*function) ||
       sema.Context.BuiltinInfo.isLibFunction(function->getBuiltinID())))
    return true;
  if (const auto *variable = dyn_cast_or_null<VarDecl>(used);
      variable != nullptr && variable->hasGlobalStorage() &&
      sema.CUDA().IdentifyTarget(variable) != SemaCUDA::CVT_Device &&
      (name == nullptr || name->isNonOdrUse() == NOUR_None ||
       !variable->getType()->isArithmeticType()))
    return true;
  const CXXRecordDecl *record = expr != nullptr ? class_of(innermost(expr->getType())) : nullptr;
  return isa<CXXThrowExpr>(node) ||
         (record != nullptr && (!record->hasTrivialDestructor() || record->isDynamicClass())) ||
         llvm::any_of(node->children(),
                      [&](const Stmt *child) { return may_use_host(sema, child); });
}

bool may_use_host(Sema &sema, const FunctionDecl &function) {
  return isa<CXXConstructorDecl, CXXDestructorDecl>(function) ||
         llvm::any_of(parameter_types(function), std::mem_fn(&QualType::isDestructedType)) ||
         may_use_host(sema, function.getBody());
}

class CudaConsumer : public CodeGenNeighbour {
 public:
  CudaConsumer(CompilerInstance &compiler, std::shared_ptr<Relaxation> relaxation,
               std::shared_ptr<HeldBodies> held, std::shared_ptr<Unit> unit)
      : compiler_(compiler),
        relaxation_(std::move(relaxation)),
        held_(std::move(held)),
        unit_(std::move(unit)) {}

  void InitializeSema(Sema &sema) override {
    relaxation_->follow_instantiations(sema);
    // A `throw` becomes a statement on the host, and check_host_uses refuses a `try`.
    sema.getDiagnostics().setSeverity(diag::err_cuda_device_exceptions, diag::Severity::Ignored,
                                      {});
  }

  bool HandleTopLevelDecl(DeclGroupRef decls) override {
    for (Decl *decl : decls) add_definition(*decl);
    return CodeGenNeighbour::HandleTopLevelDecl(decls);
  }

  void HandleInlineFunctionDefinition(FunctionDecl *function) override {
    add_definition(*function);
    CodeGenNeighbour::HandleInlineFunctionDefinition(function);
  }

  void HandleVTable(CXXRecordDecl *record) override {
    definitions_.push_back(record);
    CodeGenNeighbour::HandleVTable(record);
  }

  void HandleTranslationUnit(ASTContext &context) override {
    relaxation_->push(false);
    is_at_end_ = true;
    const std::vector<FunctionDecl *> held = held_->release();
    if (has_failed()) return;
    Sema &sema = compiler_.getSema();
    unit_->managed_declarations = check_managed_variables(sema);
    UserContracts contracts(context, *unit_);
    Outliner outliner(compiler_, *relaxation_, contracts, *unit_);
    outliner.run(definitions_);
    const DeviceCode code = find_uses(outliner);
    if (unit_->is_device) check(code, outliner, contracts);
    if (has_failed()) return;

    CalleeRecorder recorder(compiler_, *relaxation_, contracts, *unit_);
    for (const HostUse &use : code.host_uses) {
      const auto *function = dyn_cast<FunctionDecl>(use.used);
      function != nullptr ? recorder.add(*function, use.twin)
                          : recorder.add(*cast<VarDecl>(use.used));
    }
    recorder.add_device_imports(definitions_);
    sema.DeclsToCheckForDeferredDiags.insert_range(unchecked_);
    if (!unit_->is_device) return;
    recorder.add_pointer_uses(code, bodies_.host_pointer_types());
    outliner.record(recorder);
    drop_deferred_errors(sema, code.host_uses);
    drop_deferred_errors(sema, outliner.callees());
    sema.emitDeferredDiags();
    for (FunctionDecl *function : held)
      compiler_.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(function));
  }

 private:
  bool has_failed() const { return compiler_.getDiagnostics().hasUncompilableErrorOccurred(); }

  DeviceCode find_uses(const Outliner &outliner) {
    Sema &sema = compiler_.getSema();
    for (Decl *decl : definitions_) {
      if (unit_->is_device && !isa<CXXRecordDecl>(decl) &&
          !relaxation_->keeps_stock_rules(decl->getLocation()))
        bodies_.scan(sema, *decl);
    }
    DeviceCode code = find_device_code(sema, definitions_);
    std::erase_if(code.host_uses, [&](const HostUse &use) {
      return outliner.is_generated(use.used) || outliner.is_refused(use.user) ||
             is_left_to_clang(use);
    });
    for (HostUse &use : code.host_uses) {
      const CXXMethodDecl *method = bodies_.virtual_method(use.used);
      if (method != nullptr) use.twin = cast<FunctionDecl>(std::exchange(use.used, method));
    }
    return code;
  }

  void check(DeviceCode code, const Outliner &outliner, UserContracts &contracts) {
    contracts.check_declarations(*compiler_.getASTContext().getTranslationUnitDecl(), *relaxation_);
    for (const HostUse &use : code.host_uses) {
      if (const auto *function = dyn_cast<FunctionDecl>(use.used)) contracts.check_use(*function);
    }
    llvm::append_range(code.host_uses, outliner.callees());
    check_host_uses(compiler_.getSema(), code, *relaxation_, unit_->options.forward_only);
  }

  void add_definition(Decl &decl) {
    if (is_at_end_) return;
    definitions_.push_back(&decl);
    if (!unit_->is_device || !compiler_.hasSema() ||
        relaxation_->keeps_stock_rules(decl.getLocation()))
      return;
    for_each_definition(decl, [&](FunctionDecl &function) {
      if (compiler_.getSema().CUDA().IdentifyTarget(&function) != CUDAFunctionTarget::Host &&
          !function.isTemplateInstantiation() && may_use_host(compiler_.getSema(), function) &&
          compiler_.getASTContext().DeclMustBeEmitted(&function))
        held_->hold(function);
    });
  }

  void on_event() override {
    relaxation_->push(false);
    held_->hide();
    // Sema's last check follows each call from a kernel, and would judge the host function's body
    // as device code. It has to wait until the recorder has emptied those bodies.
    if (!unit_->is_device || !compiler_.hasSema()) return;
    auto &pending = compiler_.getSema().DeclsToCheckForDeferredDiags;
    llvm::append_range(unchecked_, pending);
    pending.clear();
  }

  // Where clang has applied its own rules, only printf, a builtin or a function that throws can be
  // a host call.
  bool is_left_to_clang(const HostUse &use) const {
    const auto *function = dyn_cast<FunctionDecl>(use.used);
    return !use.is_builtin &&
           (function == nullptr || !(is_printf(*function) || is_thrower(*function))) &&
           relaxation_->keeps_stock_rules(use.user->getLocation()) &&
           relaxation_->keeps_stock_rules(use.location);
  }

  CompilerInstance &compiler_;
  std::shared_ptr<Relaxation> relaxation_;
  std::shared_ptr<HeldBodies> held_;
  std::shared_ptr<Unit> unit_;
  BodyScan bodies_;
  std::vector<Decl *> definitions_;
  std::vector<Decl *> unchecked_;
  bool is_at_end_ = false;
};

}  // namespace

std::unique_ptr<ASTConsumer> make_cuda_consumer(CompilerInstance &compiler,
                                                std::shared_ptr<Relaxation> relaxation,
                                                std::shared_ptr<HeldBodies> held,
                                                std::shared_ptr<Unit> unit) {
  return std::make_unique<CudaConsumer>(compiler, std::move(relaxation), std::move(held),
                                        std::move(unit));
}

}  // namespace hostrpc::frontend
