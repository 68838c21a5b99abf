// With OpenMP the device can have a std::vector of its own. This finds the types of container that
// device code may also get from the host, whose elements are in the host's memory.
#pragma once

#include <clang/AST/StmtOpenMP.h>

#include "compiler/frontend/statements/sides.h"

namespace hostrpc::frontend {

void share_types_of(Sides &sides, const clang::FunctionDecl &device_function);
void share_types_of(Sides &sides, const clang::OMPExecutableDirective &target_region);

// OpenMP would give the region a bitwise copy of each stream or container that it names, and then
// overwrite the original. This has the region take the host's address instead.
void lend_host_objects(clang::Sema &sema, clang::OMPExecutableDirective &target_region);

// Sema would warn of that copy before the object is lent. So its warning is off, and this repeats
// it for the objects that are still copied.
class MappingWarnings {
 public:
  explicit MappingWarnings(clang::DiagnosticsEngine &diagnostics);
  void repeat(const clang::Stmt *code, clang::ASTContext &context) const;

 private:
  void check(const clang::OMPExecutableDirective &directive, clang::ASTContext &context) const;

  clang::DiagnosticsEngine &diagnostics_;
  bool is_wanted_;
};

}  // namespace hostrpc::frontend
