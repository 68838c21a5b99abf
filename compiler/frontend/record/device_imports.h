// The host pass does not see calls under #ifdef __CUDA_ARCH__. It learns of them from the device
// passes' output, which clang hands it to embed.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringSet.h>

#include <string>

namespace hostrpc::frontend {

// The symbols of the functions that the device code leaves undefined, as the source has them.
llvm::StringSet<> device_imports(llvm::ArrayRef<std::string> offload_files);

}  // namespace hostrpc::frontend
