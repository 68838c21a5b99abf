// The phases of one hostrpc-nvcc command.
#pragma once

#include "compiler/driver/nvcc/architectures.h"
#include "compiler/driver/nvcc/host_compiler.h"

namespace hostrpc::driver::nvcc {

struct Build {
  const CommandLine &line;
  const Toolkit &toolkit;
  const Architectures &architectures;
  HostCompiler host;
  Steps &steps;
  std::string prefix;  // Of this installation.

  // The start of each command of hostrpc-c++.
  Words clang_command() const;
  // Where -o and -odir put a file that would otherwise be called `name`.
  std::string output_path(const std::string &name) const;
};

enum class Language : uint8_t { kC, kCxx, kCuda };

struct Source {
  std::string path;
  Language language;

  std::string stem() const;
};

// compile.cpp

llvm::Error compile(const Build &build, const Source &source, const std::string &object);
// For -E, -M and -MM.
llvm::Error preprocess(const Build &build, const Source &source);
// The options that the host compiler gets for each file and for the link.
Words host_options(const CommandLine &line);
Words ptxas_options(const CommandLine &line);

// link.cpp. `inputs` are objects and libraries.

// Makes a self-contained object of one whose device code is not to meet any other.
llvm::Error link_alone(const Build &build, const Source &source, const std::string &input,
                       const std::string &output);
llvm::Error link_device_code(const Build &build, const Words &inputs, const std::string &output);
llvm::Error link_program(const Build &build, Words inputs, const std::string &output);
llvm::Error archive(const Build &build, const Words &inputs, const std::string &output);

// dependencies.cpp

// Has the compilers list a file's headers, and writes the rule that nvcc would.
class Dependencies {
 public:
  Dependencies(const Build &build, const Source &source);

  bool are_wanted() const { return !host_list_.empty(); }
  // Empty unless they are wanted.
  Words compiler_options() const;
  llvm::Error write(bool is_only_output) const;

 private:
  const Build &build_;
  const Source &source_;
  bool lists_system_headers_;
  std::string host_list_;
  std::string device_list_;  // Device code may include headers of its own.
};

}  // namespace hostrpc::driver::nvcc
