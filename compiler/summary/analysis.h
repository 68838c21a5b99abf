// Finds a function's summary, by following each pointer through the closure until nothing grows.
#pragma once

#include <llvm/IR/Function.h>

#include "common/contracts/contract_set.h"
#include "compiler/summary/summary.h"

namespace hostrpc::summary {

// `function` is a Closure's. The summary is not certain if the function does not have the
// signature, or takes too long to read.
Summary analyse(const llvm::Function &function, const contracts::Signature &signature,
                const contracts::ContractSet &side_files);

// host_use.cpp. False only if the function would certainly do the same on the device.
bool needs_host(const llvm::Function &function, const contracts::Signature &signature,
                const Summary &summary);

}  // namespace hostrpc::summary
