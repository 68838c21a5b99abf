// The host pass does not see calls under #ifdef __CUDA_ARCH__. It learns of them from the device
// passes' output, which clang hands it to embed.
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Object/OffloadBinary.h>

#include "compiler/common/records.h"
#include "compiler/frontend/record/unit.h"

namespace hostrpc::frontend {

using namespace llvm;

// A file that cannot be read is CodeGen's to report.
StringSet<> device_imports(ArrayRef<std::string> offload_files) {
  StringSet<> symbols;
  for (const std::string &path : offload_files) {
    const auto contents = MemoryBuffer::getFile(path);
    SmallVector<object::OffloadFile> images;
    if (contents) consumeError(object::extractOffloadBinaries(**contents, images));
    for (const object::OffloadFile &image : images) {
      LLVMContext context;
      const auto module = expectedToOptional(
          getLazyBitcodeModule(MemoryBufferRef(image.getBinary()->getImage(), path), context));
      if (!module) continue;
      for (const Function &function : **module) {
        if (function.isDeclaration())
          symbols.insert(function.getName().split(records::kLocalInfix).first);
      }
    }
  }
  return symbols;
}

}  // namespace hostrpc::frontend
