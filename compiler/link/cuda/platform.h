// NVIDIA GPUs, and the CPU device that runs their code.
#pragma once

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

std::unique_ptr<Platform> cuda_platform(const Options &options, bool for_cpu_device);

// assembler.cpp. Writes `stem`.ptx and `stem`.cubin.
llvm::Error assemble(const Options &options, const DeviceProgram &program, const std::string &stem);

}  // namespace hostrpc::link
