// From the units' IR to the image that the program carries.
#pragma once

#include "compiler/link/image/platform.h"
#include "compiler/link/inputs/units.h"
#include "compiler/pass/plan/call_table.h"

namespace hostrpc::link {

// Oldest first, and each once.
void order_architectures(std::vector<std::string> &archs);

// The architectures asked for, or else all that the units have; oldest first. Every unit has each.
llvm::Expected<std::vector<std::string>> architectures_to_link(const Options &options,
                                                               llvm::ArrayRef<Unit> units);

// Merges the units for each architecture and runs the pass, which adds the host calls to `table`.
llvm::Expected<Forwarded> forward_kernels(const Options &options, const Platform &platform,
                                          llvm::ArrayRef<std::string> archs,
                                          std::vector<Unit> &units, pass::CallTable &table);

// Links the device runtime into programs that have been through the pass, and builds their image.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> build_device_image(
    const Options &options, const Platform &platform, llvm::MutableArrayRef<DeviceProgram> programs,
    pass::CallTable &table);

}  // namespace hostrpc::link
