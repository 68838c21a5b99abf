// What the drivers tell clang for OpenMP offloading.
#pragma once

#include "compiler/driver/command_line.h"

namespace hostrpc::driver {

// As for clang, -fopenmp alone names no device, and beside CUDA or HIP it is for the host.
bool offloads_openmp(const CommandLine &line);

// Fills in the machine's GPUs where they are meant, and checks what was asked for.
llvm::Error choose_openmp_architectures(CommandLine &line);

// In place of the architectures' own options.
std::vector<std::string> openmp_arguments(const CommandLine &line);

}  // namespace hostrpc::driver
