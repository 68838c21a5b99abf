// The symbols of a self-contained object: one whose device code has been linked, and which any
// linker can put into a program. See docs/internals/nvcc-driver.md.
#pragma once

#include <hostrpc/image.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace hostrpc::self_contained {

// Starts the name of the object's COMDAT group of imports, and of a symbol in it.
constexpr llvm::StringLiteral kGroupPrefix = "__hostrpc_imports_for_";

// Ends that name. Only the objects of one release can share a group.
inline std::string release_suffix() {
  return "_of_" HOSTRPC_VERSION "_" + std::to_string(kImageVersion);
}

// `runtime` is "cpu", or the name of the CUDA runtime's file.
inline std::string group_name(llvm::StringRef runtime) {
  return kGroupPrefix.str() + runtime.str() + release_suffix();
}

// A linker that is not ours can say nothing but a name.
constexpr llvm::StringLiteral kMismatchSymbol =
    "hostrpc_rebuild_all_objects_with_one_HOSTRPC_ARCH_and_toolkit_and_release";

}  // namespace hostrpc::self_contained
