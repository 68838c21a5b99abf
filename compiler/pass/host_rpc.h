// The host-rpc pass.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include "common/contracts/contract_set.h"
#include "compiler/common/policy.h"
#include "compiler/pass/plan/call_table.h"

namespace hostrpc::pass {

struct Options {
  ForwardList forward_only;
  contracts::ContractSet side_files;
  std::string parts_folder = {};  // For link_device_part. Under opt there is none.
  bool prints_remarks = false;
  bool always_waits = false;

  llvm::Error add_contracts(const std::string &path);
};

// Forwards to the host each function that `program`, a whole device program, leaves undefined.
llvm::Error forward_host_calls(llvm::Module &program, const Options &options, CallTable &table);

// Gives an architecture that has no host calls the variables that the host expects of the image.
llvm::Error match_other_architectures(llvm::Module &program, CallTable &table);

// Lets bitcode that was compiled for the oldest architecture take on that of any program.
void adapt_to_any_processor(llvm::Module &part);

// Links in what the program needs of a file, which then is private to it.
llvm::Error link_bitcode(llvm::Module &program, const std::string &path);

// Likewise for the file device-`part`-TARGET.bc in `folder`.
llvm::Error link_device_part(llvm::Module &program, const std::string &folder,
                             llvm::StringRef part);

// Links in what the program needs of the device runtime and the device's C library, which are in
// `folder`, and inlines the runtime's entry points into the wrappers.
llvm::Error link_device_runtime(llvm::Module &program, const CallTable &table,
                                const std::string &folder);

}  // namespace hostrpc::pass
