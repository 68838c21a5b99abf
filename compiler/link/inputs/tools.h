// Running other programs, and writing their inputs.
#pragma once

#include "compiler/link/inputs/options.h"

namespace hostrpc::link {

// With `log`, the program's standard error goes to that file.
llvm::Error run_tool(const Options &options, const std::string &program,
                     llvm::ArrayRef<std::string> arguments, llvm::StringRef log = {});

// Empty if the program never started.
std::string read_log(llvm::StringRef log);

llvm::Error write_file(llvm::StringRef path, llvm::StringRef contents);

}  // namespace hostrpc::link
