// The host compiler, which gets the C and C++ files and the link, and what clang takes over from
// it.
#pragma once

#include "compiler/driver/nvcc/steps.h"

namespace hostrpc::driver::nvcc {

struct HostCompiler {
  explicit HostCompiler(const CommandLine &line);

  // clang's options for the headers that this compiler would use: its C++ library's, and those that
  // a wrapper such as mpicxx adds.
  llvm::Expected<Words> header_options() const;

  std::string compiler;
  std::string linker;
};

// clang's options for a .cu file, from those that are meant for the host compiler.
llvm::Expected<Words> translate_host_options(const Words &options);

}  // namespace hostrpc::driver::nvcc
