// The parts of a unit's records that take some work to place in its IR.
#pragma once

#include "compiler/frontend/record/unit.h"

namespace hostrpc::frontend {

// Gives each call through a pointer its records::kSignature, marks the comparisons of such
// pointers, and lists records::kHostPointers.
void record_pointer_calls(llvm::Module &module, const Unit &unit);

// HOSTRPC(...) has been read, and what CodeGen made of it would only hinder the optimiser.
void drop_annotations(llvm::Module &module);

}  // namespace hostrpc::frontend
