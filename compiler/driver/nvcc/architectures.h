// From -arch, -code, -gencode and HOSTRPC_ARCH to what is compiled and what is embedded.
#pragma once

#include <map>
#include <set>

#include "compiler/driver/nvcc/toolkit.h"

namespace hostrpc::driver::nvcc {

struct Architectures {
  struct Code {
    std::set<std::string> gpus;  // Those that get machine code.
    bool has_ptx = false;
  };

  // By the architecture that the source is compiled for, in clang's spelling: compute_90 is sm_90.
  std::map<std::string, Code> compiled;
  bool is_default = false;

  bool is_cpu() const;
  // As in compute_75, oldest first.
  std::vector<unsigned> numbers() const;
  // hostrpc-c++'s options for compiling, and for a device link.
  Words compile_options() const;
  Words link_options() const;
};

llvm::Expected<Architectures> choose_architectures(const CommandLine &line, const Toolkit &toolkit);

}  // namespace hostrpc::driver::nvcc
