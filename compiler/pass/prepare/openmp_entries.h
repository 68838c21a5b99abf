// The pass hands each thread's state down from its kernel, in hidden parameters. OpenMP's runtime
// calls parallel regions and tasks itself, on other threads and without those. So each such call
// goes through an entry, which the pass treats as a kernel.
#pragma once

#include <llvm/IR/Module.h>

namespace hostrpc::openmp {

// Marks the entries of an OpenMP device program, and what it leaves to the device's own libraries.
void prepare_program(llvm::Module &program);

}  // namespace hostrpc::openmp
