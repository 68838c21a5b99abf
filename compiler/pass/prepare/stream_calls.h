// The calls that may be on a stream over device memory, as fmemopen and open_memstream make.
#pragma once

#include "compiler/pass/plan/callee.h"

namespace hostrpc::pass {

// Has each keep that memory and the host's mirror of it in step. The host calls that this takes go
// by the name `opener`.
void keep_streams_in_step(llvm::Module &program, const contracts::ContractSet &side_files,
                          llvm::StringRef opener);

}  // namespace hostrpc::pass
