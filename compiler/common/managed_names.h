// How an object file carries a __managed__ variable to the link, which gives it its memory.
//
// Neither side's code names the variable itself, as its address is known only at run time. Device
// code passes it to kAddressOnDevice, and host code calls its getter.
#pragma once

#include <llvm/IR/GlobalVariable.h>

namespace hostrpc::managed {

// The mark that include/hostrpc/managed_keyword.h puts on a declaration.
constexpr llvm::StringLiteral kSection = "hostrpc_managed";

// Returns its argument, which the optimiser and the pass must not know.
constexpr llvm::StringLiteral kAddressOnDevice = "__hostrpc_managed_address";

// These follow the variable's symbol. The file that defines the variable has the getter, and the
// link defines the pointer, which the vendor's runtime sets.
constexpr llvm::StringLiteral kGetterSuffix = ".address";
constexpr llvm::StringLiteral kPointerSuffix = ".pointer";

// CUDA sets the pointers only when asked. See host-rt/hooks/cuda/managed_variables.cpp.
constexpr llvm::StringLiteral kIsReady = "__hostrpc_managed_is_ready";
constexpr llvm::StringLiteral kMakeReady = "__hostrpc_make_managed_ready";

inline bool is_variable(const llvm::GlobalVariable &variable) {
  return variable.getSection() == kSection;
}

}  // namespace hostrpc::managed
