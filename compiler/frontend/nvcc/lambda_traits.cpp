// The prelude asks whether an instance of one of its templates is final.
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateInstCallback.h>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

// clang gives a lambda with no marks both, as implicit ones.
template <class Mark>
bool is_written(const FunctionDecl &function) {
  return llvm::any_of(function.specific_attrs<Mark>(),
                      [](const Mark *mark) { return !mark->isImplicit(); });
}

bool trait_holds(const ClassTemplateSpecializationDecl &trait) {
  StringRef name = trait.getName();
  if (!name.consume_front("__hostrpc_") || !name.consume_back("device_lambda")) return false;
  const CXXRecordDecl *closure = trait.getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl();
  if (closure == nullptr || !closure->isLambda()) return false;
  const CXXMethodDecl &call = *closure->getLambdaCallOperator();
  if (!is_written<CUDADeviceAttr>(call) || is_written<CUDAHostAttr>(call) != (name == "host_"))
    return false;
  return name != "typed_" || call.getDeclaredReturnType()->getContainedAutoType() == nullptr;
}

class TraitWatcher : public TemplateInstantiationCallback {
 public:
  void initialize(const Sema & /*sema*/) override {}
  void finalize(const Sema & /*sema*/) override {}
  void atTemplateBegin(const Sema & /*sema*/,
                       const Sema::CodeSynthesisContext & /*context*/) override {}

  void atTemplateEnd(const Sema &sema, const Sema::CodeSynthesisContext &context) override {
    if (context.Kind != Sema::CodeSynthesisContext::TemplateInstantiation) return;
    auto *instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(context.Entity);
    if (instance != nullptr && trait_holds(*instance))
      instance->addAttr(FinalAttr::CreateImplicit(sema.Context));
  }
};

}  // namespace

void answer_lambda_traits(Sema &sema) {
  sema.TemplateInstCallbacks.push_back(std::make_unique<TraitWatcher>());
}

}  // namespace hostrpc::frontend
