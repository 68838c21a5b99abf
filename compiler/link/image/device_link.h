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

llvm::Error check_cpu_device_options(const Options &options, const std::string &arch);

// Adds the host calls to `table`.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> link_device_image(
    const Options &options, const Platform &platform, llvm::ArrayRef<std::string> archs,
    std::vector<Unit> &units, pass::CallTable &table);

// The rest of that, for programs that have been through the pass.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> build_device_image(
    const Options &options, const Platform &platform, llvm::MutableArrayRef<DeviceProgram> programs,
    pass::CallTable &table);

}  // namespace hostrpc::link
