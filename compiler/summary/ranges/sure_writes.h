// Finds the bytes that every call writes before it returns, which need not be sent to the host.
#pragma once

#include "compiler/summary/ranges/bounds.h"

namespace hostrpc::summary {

// An instruction that writes all of `size` bytes whenever its block runs.
struct Write {
  llvm::Value *pointer;
  llvm::Value *size;
  llvm::BasicBlock *block;
};

struct SureWrites {
  std::vector<Bytes> bytes;   // Each is exactly what some of the writes cover, with no gap.
  std::vector<Write> others;  // The rest of the writes.
};

SureWrites find_sure_writes(llvm::ArrayRef<Write> writes, Bounds &bounds);

}  // namespace hostrpc::summary
