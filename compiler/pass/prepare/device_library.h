// The part of the C library that runs on the device.
#pragma once

#include "compiler/common/policy.h"
#include "compiler/pass/plan/call_table.h"
#include "compiler/pass/plan/callee.h"

namespace hostrpc::pass {

// Redirects the calls of string, memory and ctype functions, and of errno. A pointer that may be
// the host's is tested first, and the host serves the call if the device cannot read it.
void use_device_library(llvm::Module &program, const ForwardList &forward_only,
                        const contracts::ContractSet &side_files, CallTable &table);

}  // namespace hostrpc::pass
