// Changes declarations before clang can refuse them. The one hook between reading a declaration and
// checking it is an attribute, which is pushed on all of them as by `#pragma clang attribute`.
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

constexpr const char *kHookAttribute = "hostrpc_nvcc_declaration";

bool is_shared_local(const VarDecl &variable) {
  return variable.hasAttr<CUDASharedAttr>() && variable.isLocalVarDecl() &&
         !variable.hasExternalStorage();
}

// nvcc runs no constructor of a __shared__ variable, and clang refuses one that does anything.
// clang initialises neither a mere declaration, nor an instance of a loop's variable.
void leave_unconstructed(VarDecl &variable) {
  const QualType type = variable.getType();
  if (!type->isDependentType() && !type->getBaseElementTypeUnsafe()->isRecordType()) return;
  variable.demoteThisDefinitionToDeclaration();
  variable.setObjCForDecl(variable.isTemplated());
}

class HookAttribute : public ParsedAttrInfo {
 public:
  HookAttribute() {
    static constexpr Spelling kSpellings[] = {{AttributeCommonInfo::AS_GNU, kHookAttribute}};
    Spellings = kSpellings;
  }

  AttrHandling handleDeclAttribute(Sema &sema, Decl *decl,
                                   const ParsedAttr & /*attribute*/) const override {
    if (auto *function = dyn_cast<FunctionDecl>(decl)) merge_execution_spaces(sema, *function);
    if (auto *variable = dyn_cast<VarDecl>(decl); variable != nullptr && is_shared_local(*variable))
      leave_unconstructed(*variable);
    return AttributeApplied;
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how clang finds a plugin.
const ParsedAttrInfoRegistry::Add<HookAttribute> hook_attribute(kHookAttribute, "nvcc's rules");

class LenientConsumer : public SemaConsumer {
 public:
  void InitializeSema(Sema &sema) override {
    sema_ = &sema;
    IdentifierInfo *name = &sema.Context.Idents.get(kHookAttribute);
    ParsedAttr *hook = pool_.create(name, {}, {}, nullptr, 0, AttributeCommonInfo::Form::GNU());
    sema.PragmaAttributeStack.push_back(
        {{},
         name,
         {{{}, hook, {attr::SubjectMatchRule_function, attr::SubjectMatchRule_variable}, true}}});
    sema.getDiagnostics().setSeverity(diag::err_pragma_attribute_no_pop_eof,
                                      diag::Severity::Ignored, {});
    match_unmarked_instantiations(sema);
    answer_lambda_traits(sema);
    watch_conditions(sema.PP);
  }

  bool HandleTopLevelDecl(DeclGroupRef decls) override {
    for (Decl *decl : decls) {
      trust_pointer_casts(*decl);
      if (const auto *function = dyn_cast<FunctionDecl>(decl)) complete_shared_types(*function);
    }
    return true;
  }

 private:
  // In an instance, initialising the variable is what would have done this.
  void complete_shared_types(const DeclContext &context) {
    for (const Decl *decl : context.decls()) {
      const auto *variable = dyn_cast<VarDecl>(decl);
      if (variable != nullptr && is_shared_local(*variable) && !variable->isTemplated()) {
        sema_->RequireCompleteType(variable->getLocation(), variable->getType(),
                                   diag::err_typecheck_decl_incomplete_type);
      }
      if (const auto *inner = dyn_cast<DeclContext>(decl)) complete_shared_types(*inner);
    }
  }

  Sema *sema_ = nullptr;
  AttributeFactory factory_;
  AttributePool pool_{factory_};
};

}  // namespace

std::unique_ptr<ASTConsumer> make_lenient_consumer() { return std::make_unique<LenientConsumer>(); }

}  // namespace hostrpc::frontend
