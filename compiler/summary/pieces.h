// Infers contracts: which bytes a host function uses through each of its pointers.
#pragma once

#include <llvm/IR/Function.h>

#include "common/contracts/contract_set.h"
#include "compiler/summary/summary.h"

namespace hostrpc::summary {

// Adds pieces to the footprints in `summary`, which is the certain one of a Closure's `function`.
void infer_pieces(llvm::Function &function, const contracts::Signature &signature,
                  const contracts::ContractSet &side_files, Summary &summary);

}  // namespace hostrpc::summary
