// The drivers' part in --main-on-device.
#pragma once

#include "compiler/driver/command_line.h"

namespace hostrpc::driver {

llvm::Error check_whole_program(const CommandLine &line);

// The files are compiled for the host, as natively. The front end keeps their IR for the link.
std::vector<std::string> whole_program_arguments(const CommandLine &line);

}  // namespace hostrpc::driver
