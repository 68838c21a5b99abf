// Divides a link's units among images, and links each for its platform.
#pragma once

#include "compiler/link/image/host_link.h"

namespace hostrpc::link {

// CUDA's or HIP's.
llvm::Expected<std::unique_ptr<Platform>> platform_for(const Options &options,
                                                       llvm::StringRef arch);

// Makes one image. `units` are all OpenMP's, or none is.
llvm::Expected<Contribution> link_device_code(Options &options, std::vector<Unit> &units,
                                              bool is_whole_program);

// Makes an image for `openmp`, one for each of `kernels` that stands alone, and one for the rest.
llvm::Error link_images(Options &options, std::vector<Unit> kernels, std::vector<Unit> openmp,
                        std::vector<Contribution> &contributions);

}  // namespace hostrpc::link
