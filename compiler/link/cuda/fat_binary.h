// Builds the image for NVIDIA GPUs: machine code for each architecture, and PTX for newer ones.
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include "compiler/link/cuda/assembler.h"

namespace hostrpc::link {

// `programs` are oldest first.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> build_fat_binary(
    const Options &options, llvm::ArrayRef<DeviceProgram> programs);

}  // namespace hostrpc::link
