// To clang, declarations that differ in __host__ or __device__ are of different functions. To nvcc
// they are of one, which gets the marks of all.
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/TemplateInstCallback.h>

#include "compiler/frontend/nvcc/leniency.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

enum Space : uint8_t { kHost = 1, kDevice = 2, kGlobal = 4 };

template <class Mark>
unsigned space_if_marked(const FunctionDecl &function, Space space) {
  const auto *mark = function.getAttr<Mark>();
  return mark != nullptr && !mark->isImplicit() ? space : 0;
}

unsigned written_spaces(const FunctionDecl &function) {
  return space_if_marked<CUDAHostAttr>(function, kHost) |
         space_if_marked<CUDADeviceAttr>(function, kDevice) |
         space_if_marked<CUDAGlobalAttr>(function, kGlobal);
}

void add_spaces(FunctionDecl &function, unsigned spaces) {
  ASTContext &context = function.getASTContext();
  spaces &= ~written_spaces(function);
  if ((spaces & kHost) != 0) function.addAttr(CUDAHostAttr::Create(context));
  if ((spaces & kDevice) != 0) function.addAttr(CUDADeviceAttr::Create(context));
  if ((spaces & kGlobal) != 0) function.addAttr(CUDAGlobalAttr::Create(context));
}

// Null if there is none, or if the function is overloaded by its marks, as clang allows.
FunctionDecl *earlier_declaration(Sema &sema, FunctionDecl &function) {
  FunctionDecl *found = nullptr;
  DeclContext *context = function.getDeclContext()->getRedeclContext();
  for (NamedDecl *named : context->lookup(function.getDeclName())) {
    FunctionDecl *other = named->getAsFunction();
    if (other == nullptr || other == &function || other->isImplicit() || other->isInvalidDecl() ||
        isa<UsingShadowDecl>(named) || sema.IsOverload(&function, other, false, false))
      continue;
    if (found != nullptr) return nullptr;
    found = other->getMostRecentDecl();
  }
  return found;
}

// The one template of that name, or any of several that have the same marks.
FunctionDecl *specialised_template(FunctionDecl &function) {
  const unsigned lists = function.getNumTemplateParameterLists();
  if (lists == 0 || function.getDescribedFunctionTemplate() != nullptr ||
      function.getTemplateParameterList(lists - 1)->size() != 0)
    return nullptr;
  FunctionDecl *found = nullptr;
  DeclContext *context = function.getDeclContext()->getRedeclContext();
  for (NamedDecl *named : context->lookup(function.getDeclName())) {
    auto *pattern = dyn_cast<FunctionTemplateDecl>(named);
    if (pattern == nullptr) continue;
    FunctionDecl *other = pattern->getTemplatedDecl();
    if (found != nullptr && written_spaces(*found) != written_spaces(*other)) return nullptr;
    found = other;
  }
  return found;
}

// Code for nvcc overloads by side with #ifdef __CUDA_ARCH__. In the device's pass, its host
// functions then call the device's version, and nvcc does not look at them. The host's pass still
// checks what they really call.
void allow_host_callers(Sema &sema, FunctionDecl &function) {
  if (!sema.getLangOpts().CUDAIsDevice || written_spaces(function) != kDevice ||
      !depends_on_pass(sema.getSourceManager(), function.getAttr<CUDADeviceAttr>()->getLocation()))
    return;
  const FunctionDecl *earlier = earlier_declaration(sema, function);
  if (earlier == nullptr || (written_spaces(*earlier) & kDevice) != 0) add_spaces(function, kHost);
}

// An explicit instantiation needs no marks. clang compares its marks with the written ones of each
// candidate, so those pass for implicit until the declaration has been matched.
class InstantiationMatcher : public TemplateInstantiationCallback {
 public:
  void initialize(const Sema & /*sema*/) override {}
  void finalize(const Sema & /*sema*/) override {}
  void atTemplateBegin(const Sema & /*sema*/,
                       const Sema::CodeSynthesisContext & /*context*/) override {}

  void atTemplateEnd(const Sema &sema, const Sema::CodeSynthesisContext &context) override {
    if (!is_unmarked_instantiation_ || last_ != tok::semi || sema.CodeSynthesisContexts.size() != 1)
      return;
    // Once deduction has made a new instance, the context names that.
    const auto *made = dyn_cast_or_null<FunctionDecl>(context.Entity);
    const auto *pattern = made != nullptr ? made->getPrimaryTemplate()
                                          : dyn_cast_or_null<FunctionTemplateDecl>(context.Entity);
    if (pattern == nullptr) return;
    for (const FunctionDecl *instance : pattern->specializations()) {
      for (Attr *mark : instance->attrs()) {
        if (!isa<CUDAHostAttr, CUDADeviceAttr>(mark) || mark->isImplicit()) continue;
        mark->setImplicit(true);
        hidden_.push_back(mark);
      }
    }
  }

  void read(const Token &token) {
    if (last_ == tok::semi || token.is(tok::l_brace) || token.is(tok::kw___attribute)) finish();
    if (is_after_keyword_ && token.isNot(tok::less) && token.isNot(tok::kw___attribute))
      is_unmarked_instantiation_ = true;
    is_after_keyword_ = token.is(tok::kw_template) &&
                        !llvm::is_contained({tok::period, tok::arrow, tok::coloncolon}, last_);
    last_ = token.getKind();
  }

 private:
  void finish() {
    is_unmarked_instantiation_ = false;
    for (Attr *mark : hidden_) mark->setImplicit(false);
    hidden_.clear();
  }

  tok::TokenKind last_ = tok::unknown;
  bool is_after_keyword_ = false;
  bool is_unmarked_instantiation_ = false;
  std::vector<Attr *> hidden_;
};

}  // namespace

void merge_execution_spaces(Sema &sema, FunctionDecl &function) {
  const SourceManager &sources = sema.getSourceManager();
  if (sources.isInSystemHeader(function.getLocation())) return;
  allow_host_callers(sema, function);
  // A class declares each of its members once.
  if (function.isCXXClassMember() && !function.isOutOfLine()) return;
  FunctionDecl *pattern = specialised_template(function);
  FunctionDecl *earlier = pattern != nullptr ? pattern : earlier_declaration(sema, function);
  if (earlier == nullptr) return;
  const unsigned before = written_spaces(*earlier);
  const unsigned now = written_spaces(function);
  unsigned merged = before | now;
  if (before == now || ((merged & kGlobal) != 0 && pattern == nullptr)) return;
  if (pattern != nullptr) {
    // The template's other instances may be the host's.
    if (before == 0 && pattern->isDefined() && merged == kDevice) merged |= kHost;
  } else if (sources.isInSystemHeader(earlier->getLocation()) ||
             (merged == kDevice && earlier->isDefined()) ||
             (before != 0 && now != 0 && (before & now) == 0)) {
    return;  // Code for clang may define a function once for each side.
  }
  add_spaces(function, merged);
  for (FunctionDecl *declaration : earlier->redecls()) add_spaces(*declaration, merged);
}

void match_unmarked_instantiations(Sema &sema) {
  auto matcher = std::make_unique<InstantiationMatcher>();
  sema.PP.setTokenWatcher(std::bind_front(&InstantiationMatcher::read, matcher.get()));
  sema.TemplateInstCallbacks.push_back(std::move(matcher));
}

}  // namespace hostrpc::frontend
