// The link step's part in --main-on-device.
#pragma once

#include "compiler/link/image/host_link.h"

namespace hostrpc::program {

// Makes one kernel of the program's files, with its image and its launcher's object.
llvm::Expected<link::Contribution> link_whole_program(link::Options &options,
                                                      std::vector<link::Unit> &units);

}  // namespace hostrpc::program
