// Reads a command line by nvcc's rules.
#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "compiler/driver/nvcc/options.h"

namespace hostrpc::driver::nvcc {

using Words = std::vector<std::string>;

struct Argument {
  const Option *option;
  std::string value;  // One item, of a list.
};

struct CommandLine {
  std::vector<Argument> arguments;
  Words inputs;
  Words ours;      // Those that start with --hostrpc-, and -Rpass=host-rpc.
  Words for_nvcc;  // All the other words of the command itself, as they were.

  // Each takes an option's long name.
  bool has(llvm::StringRef name) const { return !values(name).empty(); }
  Words values(llvm::StringRef name) const;
  // The last one that is given.
  std::string value(llvm::StringRef name, llvm::StringRef otherwise = "") const;
  bool truth(llvm::StringRef name, bool otherwise) const;
};

// Adds the options of NVCC_PREPEND_FLAGS, NVCC_APPEND_FLAGS and the options files. An unknown
// option that is to be forwarded becomes a value of --compiler-options.
llvm::Expected<CommandLine> parse_command_line(llvm::ArrayRef<const char *> words);

// Fails for the first option that is refused.
llvm::Error check_options(const CommandLine &line);

}  // namespace hostrpc::driver::nvcc
