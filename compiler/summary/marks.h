// Facts that take a whole file, or its types' names, to find. They are written into the copy of its
// code, which has neither.
#pragma once

#include <llvm/IR/Module.h>

namespace hostrpc::summary {

// Attributes of a variable.
constexpr llvm::StringLiteral kLocal = "hostrpc-local";  // It has internal linkage.
// The file only loads and stores it, so no pointer to it comes from there.
constexpr llvm::StringLiteral kByName = "hostrpc-by-name";
// The file defines it as the host's placeholder for a __device__ or __constant__ variable.
constexpr llvm::StringLiteral kShadow = "hostrpc-shadow";

// Metadata of a load that yields a standard container's pointer to its own memory, and so none of
// the pointers that it holds.
constexpr llvm::StringLiteral kLink = "hostrpc.link";
// Metadata of a load of a member that is declared as an integer, or as an array of them.
constexpr llvm::StringLiteral kNumber = "hostrpc.number";

bool is_shadow(const llvm::GlobalVariable &variable);
// shadow_checks.cpp. For the host's own code, after its copy has been taken.
void check_shadow_accesses(llvm::Module &module);

void mark_variable(const llvm::GlobalVariable &original, llvm::GlobalVariable &copy);
void mark_loads(llvm::Function &function);

}  // namespace hostrpc::summary
