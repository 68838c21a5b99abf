// The link's part of __managed__ variables, as compiler/common/managed_names.h describes them.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/link/image/platform.h"

namespace hostrpc::link {

struct ManagedVariable {
  std::string name;
  uint64_t size;
  llvm::Align alignment;
};

// Also gives each architecture the variables that only others use, as all are registered.
llvm::Expected<std::vector<ManagedVariable>> find_managed_variables(
    llvm::MutableArrayRef<DeviceProgram> programs);

// Device code gets each address from a pointer, which the device's loader sets.
void address_managed_by_pointer(llvm::Module &program);
// Device code names each variable, which PTX marks as managed. The optimiser must have run, or it
// could put an address into a constant table.
void address_managed_by_name(llvm::Module &program);

// What the host's code reads the variable's address from.
llvm::GlobalVariable *define_host_pointer(llvm::Module &host, const ManagedVariable &variable);
// Places `builder` after the call of `function` that registers the image, and returns its handle.
llvm::Value *follow_registration(llvm::IRBuilder<> &builder, llvm::Module &host,
                                 llvm::StringRef function);

}  // namespace hostrpc::link
