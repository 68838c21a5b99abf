// What lets any linker link a self-contained object, with no option and no library of ours.
//
// The object defines each function of libhostrpc and of the CUDA runtime as a weak thunk, which
// loads the library at its first call. The thunk of a hooked call is the hook. So the host
// compiler's objects in the same link reach the hooks, and the CPU device, as --wrap would have it.
#pragma once

#include "compiler/link/inputs/units.h"

namespace hostrpc::link {

// Writes an object with the thunks and the hooks, in COMDAT groups, and returns its path.
llvm::Expected<std::string> write_imports(const Options &options, const Inputs &inputs,
                                          bool for_cpu_device, llvm::LLVMContext &context);

}  // namespace hostrpc::link
