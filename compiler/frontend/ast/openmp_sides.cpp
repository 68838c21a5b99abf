#include "compiler/frontend/ast/openmp_sides.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Path.h>

#include "compiler/common/openmp_names.h"
#include "compiler/frontend/ast/signature.h"

namespace hostrpc::frontend {
namespace {

using namespace clang;

bool is_mathematical(const FunctionDecl &function) {
  const ASTContext &context = function.getASTContext();
  if (const unsigned builtin = function.getBuiltinID()) {
    const char *header = context.BuiltinInfo.getHeaderName(builtin);
    if (header == nullptr || context.BuiltinInfo.isConst(builtin) ||
        llvm::is_contained<llvm::StringRef>({"math.h", "complex.h"}, header))
      return true;
  }
  const SourceManager &sources = context.getSourceManager();
  const PresumedLoc place = sources.getPresumedLoc(sources.getExpansionLoc(function.getLocation()));
  const llvm::StringRef file =
      llvm::sys::path::filename(place.isValid() ? place.getFilename() : "");
  return is_from_system_header(function) && (file.contains("mathcalls") || file == "fenv.h");
}

}  // namespace

bool is_always_the_devices(const FunctionDecl &function) {
  const llvm::StringRef name = function.getIdentifier() != nullptr ? function.getName() : "";
  const bool is_c = function.isExternC();
  return (is_c && (openmp::has_runtime_name(name) || name == "malloc" || name == "free")) ||
         function.isReplaceableGlobalAllocationFunction() || is_mathematical(function);
}

bool is_defined_for_device(const FunctionDecl &function) {
  const FunctionDecl *pattern = function.getTemplateInstantiationPattern();
  const FunctionDecl *definition = (pattern != nullptr ? pattern : &function)->getDefinition();
  // The C library's headers define some of its functions inline when optimising.
  return function.isDefaulted() ||
         (definition != nullptr &&
          !(definition->hasAttr<GNUInlineAttr>() && is_from_system_header(function)));
}

bool is_for_host_only(const FunctionDecl &function) {
  return OMPDeclareTargetDeclAttr::getDeviceType(function.getMostRecentDecl()) ==
         OMPDeclareTargetDeclAttr::DT_Host;
}

SmallVector<OMPExecutableDirective *> find_target_regions(Stmt *body) {
  SmallVector<OMPExecutableDirective *> found;
  const auto search = [&](const auto &self, Stmt *node) -> void {
    // Each instantiation of a generic lambda comes by itself.
    const auto *lambda = dyn_cast_or_null<LambdaExpr>(node);
    if (node == nullptr || (lambda != nullptr && lambda->isGenericLambda())) return;
    auto *directive = dyn_cast<OMPExecutableDirective>(node);
    if (directive != nullptr && isOpenMPTargetExecutionDirective(directive->getDirectiveKind()))
      return found.push_back(directive);
    if (auto *region = dyn_cast<CapturedStmt>(node)) return self(self, region->getCapturedStmt());
    for (Stmt *child : node->children()) self(self, child);
  };
  search(search, body);
  return found;
}

}  // namespace hostrpc::frontend
