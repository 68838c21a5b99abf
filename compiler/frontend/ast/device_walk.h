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
};

// `definitions` are the source file's top-level declarations and instantiations.
DeviceCode find_device_code(clang::Sema &sema, llvm::ArrayRef<clang::Decl *> definitions);

// Calls `visit` for each function and variable whose address is part of `value`.
void for_each_address(const clang::APValue &value,
                      llvm::function_ref<void(const clang::ValueDecl *)> visit);

// CUDA declares a device printf and vprintf, which we replace with the host's.
bool is_printf(const clang::FunctionDecl &function);

}  // namespace hostrpc::frontend
