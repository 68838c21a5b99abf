// NVIDIA GPUs, and the CPU device that runs their code.
#pragma once

#include <set>

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

constexpr llvm::StringLiteral kCpuDeviceLibrary = "libhostrpc-cpu-device.so.0";

std::unique_ptr<Platform> cuda_platform(const Options &options, bool for_cpu_device);

inline std::string cubin_of(const DeviceProgram &program, const std::string &stem,
                            const std::string &gpu) {
  return stem + (gpu == program.arch ? "" : "-" + gpu) + ".cubin";
}

// assembler.cpp. Writes `stem`.ptx, and the cubin of each GPU that is to run the program.
llvm::Error assemble(const Options &options, const DeviceProgram &program, const std::string &stem);

// lacking_calls.cpp. Platform::check_host_link for the CPU device.
llvm::Error refuse_lacking_calls(const Options &options, std::string &log, bool has_linked);
// The same for a self-contained object, whose thunks would meet any reference.
llvm::Error refuse_lacking_calls(const Options &options, std::set<std::string> undefined);

}  // namespace hostrpc::link
