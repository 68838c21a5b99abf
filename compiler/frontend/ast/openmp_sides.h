// What one file can tell of where OpenMP runs a function.
#pragma once

#include <clang/AST/StmtOpenMP.h>

namespace hostrpc::frontend {

// OpenMP's API, math and the heap.
bool is_always_the_devices(const clang::FunctionDecl &function);
bool is_defined_for_device(const clang::FunctionDecl &function);
// Whether the function is `declare target device_type(host)`.
bool is_for_host_only(const clang::FunctionDecl &function);

llvm::SmallVector<clang::OMPExecutableDirective *> find_target_regions(clang::Stmt *body);

}  // namespace hostrpc::frontend
