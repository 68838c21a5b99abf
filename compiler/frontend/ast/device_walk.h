// Finds what device code uses of the host's. Like clang's own deferred checks, it looks only at
// code that is emitted for the device, and so not at every lambda and constexpr function.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include <clang/Basic/SourceLocation.h>

namespace clang {
class APValue;
class CallExpr;
class Decl;
class Sema;
class Stmt;
class ValueDecl;
class FunctionDecl;
}  // namespace clang

namespace hostrpc::frontend {

struct HostUse {
  const clang::ValueDecl *used;  // A function or a variable.
  const clang::CallExpr *call;   // Null for any use but a written call.
  const clang::Decl *user;
  clang::SourceLocation location;
  const clang::FunctionDecl *twin = nullptr;  // What a virtual call names instead; see body_scan.h.
  // Whether `used` stands for something that clang supplies, such as __builtin_abort.
  bool is_builtin = false;
  // Whether a generated function makes the call, and whether it does so for the host's objects.
  bool is_in_statement = false;
  bool has_host_objects = false;
};

struct PointerUse {
  const clang::CallExpr *call;
  const clang::Decl *user;
};

struct DeviceCode {
  std::vector<const clang::Decl *> definitions;
  std::vector<HostUse> host_uses;
  std::vector<PointerUse> pointer_calls;
  std::vector<clang::SourceLocation> pointer_comparisons;  // Of function pointers.
  std::vector<clang::SourceLocation> try_blocks;
};

// `definitions` are the source file's top-level declarations and instantiations.
DeviceCode find_device_code(clang::Sema &sema, llvm::ArrayRef<clang::Decl *> definitions);

// What CUDA or HIP emits for the device even if nothing uses it.
std::vector<const clang::Decl *> find_device_roots(clang::Sema &sema,
                                                   llvm::ArrayRef<clang::Decl *> definitions);

struct WalkRules {
  llvm::function_ref<bool(const clang::FunctionDecl &)> is_hosts;
  // Is called once for each function that is reached, and may change the function.
  llvm::function_ref<void(clang::FunctionDecl &)> visit;
};
void walk_device_functions(clang::Sema &sema, llvm::ArrayRef<const clang::Decl *> roots,
                           llvm::ArrayRef<const clang::Stmt *> regions, const WalkRules &rules);

// Calls `visit` for each function that `decl` defines, itself or in a namespace.
void for_each_definition(clang::Decl &decl, llvm::function_ref<void(clang::FunctionDecl &)> visit);

// Calls `visit` for each function and variable whose address is part of `value`.
void for_each_address(const clang::APValue &value,
                      llvm::function_ref<void(const clang::ValueDecl *)> visit);

// CUDA declares a device printf and vprintf, which we replace with the host's.
bool is_printf(const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
