// The symbols of a self-contained object: one whose device code has been linked, and which any
// linker can put into a program. See docs/internals/nvcc-driver.md.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace hostrpc::self_contained {

// Starts the name of the object's COMDAT group of imports, and of a symbol in it.
constexpr llvm::StringLiteral kGroupPrefix = "__hostrpc_imports_for_";

// `runtime` is "cpu", or the name of the CUDA runtime's file.
inline std::string group_name(llvm::StringRef runtime) {
  return kGroupPrefix.str() + runtime.str() + "_of_" HOSTRPC_VERSION;
}

// A linker that is not ours can say nothing but a name.
constexpr llvm::StringLiteral kMismatchSymbol =
    "hostrpc_rebuild_all_objects_with_one_HOSTRPC_ARCH_and_toolkit_and_release";

}  // namespace hostrpc::self_contained
