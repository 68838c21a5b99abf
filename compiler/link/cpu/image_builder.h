// Turns a whole NVPTX device program into an image that the CPU device can load.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

#include <memory>
#include <string>

namespace hostrpc::cpu {

struct ImageOptions {
  std::string linker;     // An ELF linker that takes GNU ld's flags.
  std::string libdevice;  // The toolkit's libdevice bitcode.
  std::string work_dir;   // An existing folder for intermediate files.
  // Counts the accesses of `program` as it is given, so optimise it for the GPU first.
  bool counts_bus = false;
  bool is_hostile = false;  // Lets the image run in hostile mode. Not with `counts_bus`.
};

// Consumes `program`. What the CPU device cannot run is an error that names it.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> build_image(llvm::Module &program,
                                                                const ImageOptions &options);

}  // namespace hostrpc::cpu
