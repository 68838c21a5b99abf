// Host functions that device code reaches through a pointer.
//
// The address of a host function is not known when the device's code is loaded, so device code gets
// the address of a token instead. A call compares its pointer with the tokens, which keeps each
// function's name and contract, and sends a pointer that is none of the device's to the host.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/common/policy.h"
#include "compiler/pass/plan/call_table.h"

namespace hostrpc::pass {

void lower_code_pointers(llvm::Module &program, const ForwardList &forward_only, CallTable &table);

bool is_token(const llvm::Value &value);

// What the host would call `pointer`, which differs if it is a token.
llvm::Value *host_address(llvm::IRBuilder<> &builder, llvm::Value *pointer, CallTable &table);

}  // namespace hostrpc::pass
