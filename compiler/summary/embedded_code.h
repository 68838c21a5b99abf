// The copy of a file's host code that its object carries for the link: unoptimised IR, in a section
// that the host linker leaves out.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Object/SymbolicFile.h>

namespace hostrpc::summary {

// Adds to `module` a copy of the functions that a kernel could call, and of those that they use.
// Does nothing if the module has its copy.
void embed_code(llvm::Module &module);

// One record for each source file of the object, which has several after `ld -r`.
std::vector<llvm::StringRef> embedded_records(const llvm::object::SymbolicFile &object);

// Null if the record is damaged. Functions' bodies are read on demand.
std::unique_ptr<llvm::Module> read_record(llvm::StringRef record, llvm::LLVMContext &context);

}  // namespace hostrpc::summary
