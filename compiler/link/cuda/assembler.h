// From a device program to PTX and machine code.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

// Writes `stem`.ptx and `stem`.cubin.
llvm::Error assemble(const Options &options, const DeviceProgram &program, const std::string &stem);

}  // namespace hostrpc::link
