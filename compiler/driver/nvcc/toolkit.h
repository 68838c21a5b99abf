// What hostrpc-nvcc knows of the CUDA toolkit, and tells build systems in nvcc's words.
#pragma once

#include <llvm/Support/VersionTuple.h>

#include "compiler/driver/nvcc/steps.h"

namespace hostrpc::driver::nvcc {

struct Toolkit {
  std::string folder;
  std::string banner;  // What its tools print for --version, after the line with their name.
  llvm::VersionTuple version;

  std::string tool(llvm::StringRef name) const { return folder + "/bin/" + name.str(); }
  Words include_options() const;
  Words library_options() const;
  // The numbers of its plain architectures, as in sm_90, oldest first.
  llvm::Expected<std::vector<unsigned>> architectures() const;
  // The variables that start nvcc's listing. CMake finds the toolkit through them.
  void list_settings(const Steps &steps) const;
};

llvm::Expected<Toolkit> find_toolkit();

}  // namespace hostrpc::driver::nvcc
