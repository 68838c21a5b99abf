// What a call whose code is not at hand does to the memory model.
#pragma once

#include "compiler/summary/known_calls.h"
#include "compiler/summary/memory_model.h"

namespace hostrpc::summary {

// Returns what the result may point into. `block` stands for the memory that this call allocates.
Objects apply_call(const KnownCall &call, llvm::ArrayRef<Objects> arguments, const Objects &block,
                   MemoryModel &memory);

}  // namespace hostrpc::summary
