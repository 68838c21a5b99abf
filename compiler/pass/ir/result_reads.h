// Recognises a result that the kernel only reads at once, as in `table->at(i)` or
// `options()->size`. Those bytes can come back with the call, so the result needs no contract.
#pragma once

#include <llvm/IR/Instructions.h>

#include <optional>

namespace hostrpc::pass {

// How many bytes from the pointer on. Nothing if the pointer is used in any other way, or after
// anything that could have changed what it points to.
std::optional<uint64_t> bytes_read_at_once(const llvm::CallInst &call);

}  // namespace hostrpc::pass
