// OpenMP's devices, through libomptarget.
#pragma once

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

std::unique_ptr<Platform> openmp_platform(const Options &options);

// gpu_runtime.cpp

// Links OpenMP's runtime into a program that has been through the pass, and runs OpenMP's
// optimisations. Must precede the link of our device runtime: the optimisations would turn a team's
// sequential code into code that all its threads run, guarding the stores but not the operations
// on a warp.
llvm::Error link_gpu_runtime(const Options &options, DeviceProgram &program);
// Links the C library and the heap. Must follow our device runtime, which may allocate too.
llvm::Error link_gpu_libraries(const Options &options, DeviceProgram &program);

}  // namespace hostrpc::link
