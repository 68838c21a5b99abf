#include "compiler/frontend/ast/relaxation.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateInstCallback.h>

namespace hostrpc::frontend {
namespace {

using clang::Sema;

class FileWatcher : public clang::PPCallbacks {
 public:
  explicit FileWatcher(std::shared_ptr<Relaxation> relaxation)
      : relaxation_(std::move(relaxation)) {}

  void FileChanged(clang::SourceLocation location, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*left*/) override {
    relaxation_->enter_file(location);
  }

 private:
  std::shared_ptr<Relaxation> relaxation_;
};

// The rest is deduction, constraints and types, where a newly valid call would silently pick
// another overload or specialisation.
bool makes_code(const Sema::CodeSynthesisContext &context) {
  using Context = Sema::CodeSynthesisContext;
  return context.Kind == Context::LambdaExpressionSubstitution ||
         context.Kind == Context::DefaultFunctionArgumentInstantiation ||
         (context.Kind == Context::TemplateInstantiation &&
          isa_and_nonnull<clang::FunctionDecl, clang::FieldDecl>(context.Entity));
}

class InstantiationWatcher : public clang::TemplateInstantiationCallback {
 public:
  explicit InstantiationWatcher(std::shared_ptr<Relaxation> relaxation)
      : relaxation_(std::move(relaxation)) {}

  void initialize(const Sema & /*sema*/) override {}
  void finalize(const Sema & /*sema*/) override {}

  void atTemplateBegin(const Sema & /*sema*/, const Sema::CodeSynthesisContext &context) override {
    const clang::SourceLocation source =
        context.Entity != nullptr ? context.Entity->getLocation() : context.PointOfInstantiation;
    relaxation_->push(makes_code(context) && !relaxation_->keeps_stock_rules(source));
  }

  void atTemplateEnd(const Sema & /*sema*/, const Sema::CodeSynthesisContext & /*done*/) override {
    relaxation_->pop();
  }

 private:
  std::shared_ptr<Relaxation> relaxation_;
};

}  // namespace

Relaxation::Relaxation(clang::CompilerInstance &compiler, std::string toolkit)
    : compiler_(compiler),
      toolkit_(std::move(toolkit)),
      excludes_wrong_side_(compiler.getLangOpts().GPUExcludeWrongSideOverloads) {}

void Relaxation::follow_preprocessor() {
  compiler_.getPreprocessor().addPPCallbacks(std::make_unique<FileWatcher>(shared_from_this()));
}

void Relaxation::follow_instantiations(Sema &sema) {
  sema.TemplateInstCallbacks.push_back(std::make_unique<InstantiationWatcher>(shared_from_this()));
}

void Relaxation::push(bool relaxed) {
  relaxed_.push_back(relaxed);
  apply();
}

void Relaxation::pop() {
  relaxed_.pop_back();
  apply();
}

void Relaxation::enter_file(clang::SourceLocation location) {
  relaxed_.front() = !keeps_stock_rules(location);
  apply();
}

void Relaxation::apply() {
  clang::LangOptions &options = compiler_.getLangOpts();
  const bool relaxed = relaxed_.back();
  options.HIPStdPar = relaxed;
  // HIPStdPar stops the host pass from preferring host overloads in a __host__ __device__ function.
  // The option below brings the preference back.
  options.GPUExcludeWrongSideOverloads = excludes_wrong_side_ || (relaxed && !options.CUDAIsDevice);
}

bool Relaxation::in_toolkit(clang::SourceLocation location) {
  return owner(location) == Owner::kToolkit;
}

bool Relaxation::keeps_stock_rules(clang::SourceLocation location) {
  return owner(location) != Owner::kUser;
}

// A distribution puts HIP's headers among everything else.
bool Relaxation::is_vendors(llvm::StringRef path) const {
  if (compiler_.getLangOpts().HIP && path.contains("/include/hip/")) return true;
  return !toolkit_.empty() && path.starts_with(toolkit_ + "/");
}

Relaxation::Owner Relaxation::owner(clang::SourceLocation location) {
  const clang::SourceManager &sources = compiler_.getSourceManager();
  if (location.isInvalid() || !sources.isInSystemHeader(location)) return Owner::kUser;
  const char *file = sources.getPresumedLoc(location).getFilename();
  const auto [known, is_new] = owners_.try_emplace(file, Owner::kUser);
  if (!is_new) return known->second;

  const llvm::StringRef path = file;
  if (path.starts_with(compiler_.getHeaderSearchOpts().ResourceDir) || path.contains("/c++/")) {
    known->second = Owner::kCompiler;
  } else if (is_vendors(path)) {
    known->second = Owner::kToolkit;
  }
  return known->second;
}

}  // namespace hostrpc::frontend
