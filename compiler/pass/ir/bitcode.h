// Links the device libraries, which are bitcode, into a program.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace hostrpc::pass {

llvm::Expected<std::unique_ptr<llvm::Module>> read_bitcode(const std::string &path,
                                                           llvm::LLVMContext &context);

// Lets bitcode that was compiled for the oldest architecture take on that of any program.
void adapt_to_any_processor(llvm::Module &part);

// Links in what the program needs of a file, which then is private to the program.
llvm::Error link_bitcode(llvm::Module &program, const std::string &path);
// Calls link_bitcode for the file device-`part`-TARGET.bc in `folder`.
llvm::Error link_device_part(llvm::Module &program, const std::string &folder,
                             llvm::StringRef part);

}  // namespace hostrpc::pass
