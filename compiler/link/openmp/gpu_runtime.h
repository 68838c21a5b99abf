// OpenMP's own runtime for GPUs, which is bitcode.
#pragma once

#include "compiler/link/image/platform.h"

namespace hostrpc::openmp {

// Links it into a program that has been through the pass, and runs OpenMP's optimisations. This
// must come before our device runtime is linked: they would turn a team's sequential code into
// code that all its threads run, guarding the stores but not the operations on a warp.
llvm::Error link_gpu_runtime(const link::Options &options, link::DeviceProgram &program);

// Links the C library and the heap. This comes after our device runtime, which may allocate too.
llvm::Error link_gpu_libraries(const link::Options &options, link::DeviceProgram &program);

}  // namespace hostrpc::openmp
