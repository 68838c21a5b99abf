// The link step's part in --main-on-device.
#pragma once

#include "compiler/link/image/device_link.h"

namespace hostrpc::program {

// Refuses a link that cannot make a whole program, and else returns its architectures, oldest
// first.
llvm::Expected<std::vector<std::string>> architectures_to_link(const link::Options &options,
                                                               llvm::ArrayRef<link::Unit> units);

// Makes one kernel of the program's files and runs the pass, which adds the host calls to `table`.
llvm::Expected<link::Forwarded> forward_program(link::Options &options,
                                                llvm::ArrayRef<std::string> archs,
                                                std::vector<link::Unit> &units,
                                                pass::CallTable &table);

}  // namespace hostrpc::program
