// Which of a host function's IR arguments stand for which of its source parameters.
#pragma once

#include <llvm/IR/Function.h>

#include "common/contracts/signature.h"

namespace hostrpc::summary {

// For each argument, the index of its parameter; the result's memory has none. Nothing if the
// function does not have the signature.
std::optional<std::vector<std::optional<unsigned>>> match_parameters(
    const llvm::Function &function, const contracts::Signature &signature);

}  // namespace hostrpc::summary
