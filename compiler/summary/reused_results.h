// Finds the functions that build each result in one static buffer, as inet_ntoa does. The lanes of
// a warp would otherwise all see the last lane's.
#pragma once

#include <llvm/IR/Function.h>

namespace hostrpc::summary {

// `function` has had its small callees inlined, and its variables promoted.
bool may_reuse_result(const llvm::Function &function);

// Whether `other` may go on with the text that `builder` has returned, as an `append` would.
bool may_change_result(const llvm::Function &other, const llvm::Function &builder);

}  // namespace hostrpc::summary
