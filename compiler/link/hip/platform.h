// AMD GPUs, through the HIP runtime.
#pragma once

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

std::unique_ptr<Platform> hip_platform(const Options &options);

// amdgpu_code.cpp. Writes `stem`.hsaco, and `stem`-linked.ll and `stem`.s if the link keeps its
// files.
llvm::Error build_code_object(const Options &options, DeviceProgram &program,
                              const std::string &stem);

}  // namespace hostrpc::link
