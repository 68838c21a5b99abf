// Replaces each host call with a call of a device wrapper, which speaks the ABI.
#pragma once

#include "compiler/pass/plan/host_calls.h"

namespace hostrpc::pass {

// What the wrapper of a call for a whole warp or block sends with.
constexpr llvm::StringLiteral kSendTogether = "__kmpc_host_rpc_send_together";

void rewrite_calls(llvm::Module &program, const CallTable &table, llvm::ArrayRef<HostCall> calls);

}  // namespace hostrpc::pass
