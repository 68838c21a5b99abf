#include "compiler/frontend/openmp/consumer.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>

#include "compiler/frontend/ast/code_gen_neighbour.h"
#include "compiler/frontend/ast/library_builtins.h"
#include "compiler/frontend/ast/openmp_sides.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/statements/outliner.h"
#include "compiler/frontend/statements/sharing.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// Why no call of the function can be forwarded, or nothing.
std::string region_refusal(const FunctionDecl &function) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(function)) {
    return "the object would be in device memory; make it a local variable, which lives on the "
           "host, or make the class 'declare target'";
  }
  if (OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(&function) &&
      !is_for_host_only(function) && !is_from_system_header(function) &&
      function.getBuiltinID() == 0) {
    return "it is 'declare target', but no file defines it for the device; compile its file with "
           "the same offload options, or remove the directive";
  }
  const auto *type = function.getType()->getAs<FunctionProtoType>();
  if (type == nullptr) return "it has no prototype; declare its parameters";
  if (function.isExternC() && has_gpu_api_name(source_name(function)) &&
      is_from_system_header(function))
    return kGpuApiReason.str();
  if (function.isMultiVersion())
    return "it has several versions; call it from a plain host function";
  return unsupported_type(function.getASTContext(), *type, parameter_types(function), nullptr);
}

// A target region would otherwise get a copy of optind, which getopt does not change, and a lambda
// in it would try to copy std::cout.
void share_library_variables(Decl &decl) {
  if (isa<LinkageSpecDecl, NamespaceDecl>(decl)) {
    for (Decl *member : cast<DeclContext>(decl).decls()) share_library_variables(*member);
  }
  auto *variable = dyn_cast<VarDecl>(&decl);
  if (variable == nullptr || variable->isTemplated() ||
      variable->hasAttr<OMPDeclareTargetDeclAttr>())
    return;
  const bool is_hosts = is_stream(variable->getType());
  if (!is_hosts && !is_library_variable(*variable)) return;
  variable->addAttr(OMPDeclareTargetDeclAttr::CreateImplicit(
      decl.getASTContext(), OMPDeclareTargetDeclAttr::MT_Enter,
      is_hosts ? OMPDeclareTargetDeclAttr::DT_Host : OMPDeclareTargetDeclAttr::DT_Any, nullptr,
      false, 0));
}

class OpenMpConsumer : public CodeGenNeighbour {
 public:
  OpenMpConsumer(CompilerInstance &compiler, std::shared_ptr<Relaxation> relaxation,
                 std::shared_ptr<HeldBodies> held, std::shared_ptr<Unit> unit)
      : compiler_(compiler),
        relaxation_(std::move(relaxation)),
        held_(std::move(held)),
        unit_(std::move(unit)) {}

  // clang would warn that a GPU takes a `throw` to be unreachable, but it runs on the host.
  void InitializeSema(Sema &sema) override {
    sema.getDiagnostics().setSeverity(diag::warn_throw_not_valid_on_target, diag::Severity::Ignored,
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

  void HandleTranslationUnit(ASTContext &context) override {
    if (context.getDiagnostics().hasUncompilableErrorOccurred()) return;
    is_at_end_ = true;
    const std::vector<FunctionDecl *> held = held_->release();
    UserContracts contracts(context, *unit_);
    Outliner outliner(compiler_, *relaxation_, contracts, *unit_);
    outliner.run(definitions_);
    if (context.getDiagnostics().hasUncompilableErrorOccurred()) return;
    RegionUses uses = find_region_uses(*relaxation_, definitions_);
    std::erase_if(uses.code.host_uses,
                  [&](const HostUse &use) { return outliner.is_generated(use.used); });
    CalleeRecorder recorder(compiler_, *relaxation_, contracts, *unit_);
    if (!unit_->is_device) return export_to_link(recorder, uses.code);

    contracts.check_declarations(*context.getTranslationUnitDecl(), *relaxation_);
    for (const HostUse &use : uses.code.host_uses) record(recorder, use);
    recorder.add_pointer_uses(uses.code, uses.pointer_types);
    for (const VarDecl *variable : uses.variables) recorder.add(*variable);
    outliner.record(recorder);
    run_deferred_checks(uses.code);
    for (FunctionDecl *function : held)
      compiler_.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(function));
  }

 private:
  void on_event() override { held_->hide(); }

  void prepare(FunctionDecl &function) {
    const auto regions = find_target_regions(function.getBody());
    for (OMPExecutableDirective *region : regions) lend_host_objects(compiler_.getSema(), *region);
    if (relaxation_->keeps_stock_rules(function.getLocation())) return;
    if (!unit_->is_device) mapping_warnings_.repeat(function.getBody(), compiler_.getASTContext());
    if (unit_->is_device &&
        (!regions.empty() || OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(&function)) &&
        !is_for_host_only(function))
      held_->hold(function);
  }

  void add_definition(Decl &decl) {
    if (is_at_end_) return;
    definitions_.push_back(&decl);
    if (compiler_.hasSema() && !compiler_.getDiagnostics().hasUncompilableErrorOccurred())
      for_each_definition(decl, std::bind_front(&OpenMpConsumer::prepare, this));
    share_library_variables(decl);
    if (!unit_->is_device || !compiler_.hasSema()) return;
    redirect_builtin_printfs(decl);
    auto &pending = compiler_.getSema().DeclsToCheckForDeferredDiags;
    llvm::append_range(unchecked_, pending);
    pending.clear();
  }

  // A refusal is only recorded, as the function may yet turn out to be the device's.
  void record(CalleeRecorder &recorder, const HostUse &use) {
    const auto &function = *cast<FunctionDecl>(use.used);
    const auto [known, is_new] = is_refused_.try_emplace(&function, false);
    if (is_new) {
      const std::string reason = region_refusal(function);
      known->second = !reason.empty();
      known->second ? recorder.refuse(function, reason) : recorder.add(function);
    }
    if (known->second || use.call == nullptr || !function.isVariadic()) return;
    const std::string reason = unsupported_type(compiler_.getASTContext(),
                                                *function.getType()->castAs<FunctionProtoType>(),
                                                parameter_types(function), use.call);
    if (!reason.empty()) recorder.refuse_call(function, use.location, reason);
  }

  // Sema's last check would refuse the calls of functions that are only for the host.
  void run_deferred_checks(const DeviceCode &code) {
    for (const HostUse &use : code.host_uses) {
      if (!is_for_host_only(*cast<FunctionDecl>(use.used))) continue;
      for (Decl *declaration : use.used->redecls())
        declaration->dropAttr<OMPDeclareTargetDeclAttr>();
    }
    Sema &sema = compiler_.getSema();
    sema.DeclsToCheckForDeferredDiags.insert_range(unchecked_);
    sema.emitDeferredDiags();
  }

  void export_to_link(CalleeRecorder &recorder, const DeviceCode &code) {
    for (const HostUse &use : code.host_uses) {
      const auto &function = *cast<FunctionDecl>(use.used);
      if (is_for_host_only(function) && function.isDefined() && region_refusal(function).empty())
        recorder.add(function);
      recorder.add_count_functions(function);
    }
    define_host_symbols(compiler_, *unit_);
  }

  CompilerInstance &compiler_;
  std::shared_ptr<Relaxation> relaxation_;
  std::shared_ptr<HeldBodies> held_;
  std::shared_ptr<Unit> unit_;
  MappingWarnings mapping_warnings_{compiler_.getDiagnostics()};
  bool is_at_end_ = false;
  std::vector<Decl *> definitions_;
  std::vector<Decl *> unchecked_;
  llvm::DenseMap<const FunctionDecl *, bool> is_refused_;
};

}  // namespace

std::unique_ptr<ASTConsumer> make_openmp_consumer(CompilerInstance &compiler,
                                                  std::shared_ptr<Relaxation> relaxation,
                                                  std::shared_ptr<HeldBodies> held,
                                                  std::shared_ptr<Unit> unit) {
  return std::make_unique<OpenMpConsumer>(compiler, std::move(relaxation), std::move(held),
                                          std::move(unit));
}

}  // namespace hostrpc::frontend
