// Refuses the declarations that a __managed__ variable cannot have, or be part of.
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include "compiler/common/managed_names.h"
#include "compiler/frontend/ast/signature.h"
#include "compiler/frontend/checks/checks.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

template <typename Attribute>
bool is_written(const VarDecl &variable) {
  return variable.hasAttr<Attribute>() && !variable.getAttr<Attribute>()->isImplicit();
}

class ManagedChecker : public DynamicRecursiveASTVisitor {
 public:
  explicit ManagedChecker(Sema &sema) : sema_(sema), symbols_(sema.Context) {
    ShouldVisitTemplateInstantiations = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  std::set<std::string> take_declarations() { return std::move(declarations_); }

  bool VisitVarDecl(VarDecl *variable) override {
    if (!variable->hasGlobalStorage() || variable->isTemplated()) return true;
    check_initialiser(*variable);
    if (!has_managed_mark(*variable)) return true;
    if (const char *reason = refusal(*variable)) {
      error(*variable, "__managed__ variable '" + source_name(*variable) + "' " + reason);
    } else if (variable->hasDefinition() == VarDecl::DeclarationOnly) {
      declarations_.insert(symbols_.getName(variable));
    }
    return true;
  }

 private:
  // Where the function that has the variable runs, if one has it.
  std::optional<CUDAFunctionTarget> target_of_owner(const VarDecl &variable) const {
    if (!variable.isStaticLocal()) return std::nullopt;
    return sema_.CUDA().IdentifyTarget(dyn_cast<FunctionDecl>(variable.getDeclContext()));
  }

  const char *refusal(const VarDecl &variable) const {
    if (variable.getType()->isReferenceType()) return "cannot be a reference; make it a pointer";
    if (sema_.Context.getBaseElementType(variable.getType()).isConstQualified())
      return "cannot be const; remove const, or __managed__";
    if (variable.hasAttr<CUDASharedAttr>() || is_written<CUDAConstantAttr>(variable))
      return "cannot also be __shared__ or __constant__; remove one of the two";
    if (variable.getTLSKind() != VarDecl::TLS_None)
      return "cannot be thread_local; remove one of the two";
    const auto owner = target_of_owner(variable);
    if (owner == CUDAFunctionTarget::Host || owner == CUDAFunctionTarget::HostDevice)
      return "cannot be local to a host function; move it out of the function";
    return nullptr;
  }

  // Only the host's variables can be given an address when the program starts.
  void check_initialiser(const VarDecl &holder) {
    const bool is_hosts =
        !holder.hasAttr<CUDADeviceAttr>() && !is_written<CUDAConstantAttr>(holder) &&
        target_of_owner(holder).value_or(CUDAFunctionTarget::Host) == CUDAFunctionTarget::Host;
    const Expr *initialiser = holder.getInit();
    if ((is_hosts && holder.getTLSKind() == VarDecl::TLS_None) || initialiser == nullptr ||
        initialiser->isValueDependent() || holder.evaluateValue() == nullptr)
      return;
    // HIP takes a managed variable's first value from the host, which has no device addresses.
    const bool takes_no_address = sema_.getLangOpts().HIP && has_managed_mark(holder);
    for_each_address(*holder.evaluateValue(), [&](const ValueDecl *target) {
      if (!has_managed_mark(*target) && !takes_no_address) return;
      error(holder, "cannot initialise '" + source_name(holder) + "' with the address of '" +
                        source_name(*target) +
                        "', which is known only at run time; assign it in a function");
    });
  }

  void error(const VarDecl &variable, const std::string &text) {
    if (refused_.insert(variable.getCanonicalDecl()).second)
      report(sema_.getDiagnostics(), DiagnosticsEngine::Error, variable.getLocation(), text);
  }

  Sema &sema_;
  ASTNameGenerator symbols_;
  llvm::SmallPtrSet<const Decl *, 4> refused_;
  std::set<std::string> declarations_;
};

}  // namespace

bool has_managed_mark(const ValueDecl &variable) {
  const auto *section = variable.getAttr<SectionAttr>();
  return section != nullptr && section->getName() == managed::kSection;
}

std::set<std::string> check_managed_variables(Sema &sema) {
  // Most files never use the keyword, and are spared the walk.
  const IdentifierInfo &keyword = sema.Context.Idents.get("__managed__");
  const MacroInfo *macro = sema.getPreprocessor().getMacroInfo(&keyword);
  if (macro != nullptr && !macro->isUsed() && sema.Context.getExternalSource() == nullptr)
    return {};
  ManagedChecker checker(sema);
  checker.TraverseAST(sema.Context);
  return checker.take_declarations();
}

}  // namespace hostrpc::frontend
