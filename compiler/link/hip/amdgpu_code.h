// From a device program to an AMD GPU's code object.
#pragma once

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

// Writes `stem`.hsaco, and `stem`-linked.ll and `stem`.s if the link keeps its files.
llvm::Error build_code_object(const Options &options, DeviceProgram &program,
                              const std::string &stem);

}  // namespace hostrpc::link
