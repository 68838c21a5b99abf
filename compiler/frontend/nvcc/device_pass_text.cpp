// Finds the text that depends on __CUDA_ARCH__, and so may be missing from the host's pass.
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

class ConditionWatcher : public PPCallbacks {
 public:
  explicit ConditionWatcher(const Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  bool depends(SourceLocation spelling) const {
    if (spelling.isInvalid()) return false;  // A built-in macro or declaration has no text.
    const SourceManager &sources = preprocessor_.getSourceManager();
    const auto found = dependent_.find(sources.getFileID(spelling));
    return found != dependent_.end() && llvm::any_of(found->second, [&](SourceRange range) {
             return range.getBegin() < spelling &&
                    (range.getEnd().isInvalid() || spelling < range.getEnd());
           });
  }

  void MacroExpands(const Token &name, const MacroDefinition &macro, SourceRange /*range*/,
                    const MacroArgs * /*arguments*/) override {
    if (preprocessor_.isParsingIfOrElifDirective()) test(name, macro);
  }
  void Defined(const Token &name, const MacroDefinition &macro, SourceRange /*range*/) override {
    test(name, macro);
  }

  void If(SourceLocation place, SourceRange /*condition*/, ConditionValueKind /*value*/) override {
    begin(place, place);
  }
  void Elif(SourceLocation place, SourceRange /*condition*/, ConditionValueKind /*value*/,
            SourceLocation start) override {
    begin(place, start);
  }
  void Ifdef(SourceLocation place, const Token &name, const MacroDefinition &macro) override {
    test(name, macro);
    begin(place, place);
  }
  void Ifndef(SourceLocation place, const Token &name, const MacroDefinition &macro) override {
    Ifdef(place, name, macro);
  }

  void Endif(SourceLocation place, SourceLocation start) override {
    const auto found = open_.find(start);
    if (found == open_.end()) return;
    dependent_[preprocessor_.getSourceManager().getFileID(place)][found->second].setEnd(place);
    open_.erase(found);
  }

 private:
  // A macro that is defined under such a condition stands for it.
  void test(const Token &name, const MacroDefinition &macro) {
    const MacroInfo *definition = macro.getMacroInfo();
    has_tested_ |= name.getIdentifierInfo()->getName() == "__CUDA_ARCH__" ||
                   (definition != nullptr && depends(definition->getDefinitionLoc()));
  }

  // `start` is the #if of the conditional that has a condition at `place`.
  void begin(SourceLocation place, SourceLocation start) {
    if (!std::exchange(has_tested_, false) || open_.contains(start)) return;
    auto &ranges = dependent_[preprocessor_.getSourceManager().getFileID(place)];
    open_[start] = ranges.size();
    ranges.emplace_back(place, SourceLocation());
  }

  const Preprocessor &preprocessor_;
  llvm::DenseMap<FileID, std::vector<SourceRange>> dependent_;
  llvm::DenseMap<SourceLocation, size_t> open_;
  bool has_tested_ = false;
};

// The preprocessor owns it, and a process compiles one side at a time.
const ConditionWatcher *condition_watcher = nullptr;

}  // namespace

void watch_conditions(Preprocessor &preprocessor) {
  auto watcher = std::make_unique<ConditionWatcher>(preprocessor);
  condition_watcher = watcher.get();
  preprocessor.addPPCallbacks(std::move(watcher));
}

bool depends_on_pass(const SourceManager &sources, SourceLocation place) {
  for (; place.isMacroID(); place = sources.getImmediateMacroCallerLoc(place)) {
    const SourceLocation spelling = sources.getSpellingLoc(place);
    if (!sources.isInSystemHeader(spelling) && condition_watcher->depends(spelling)) return true;
  }
  return condition_watcher->depends(place);
}

}  // namespace hostrpc::frontend
