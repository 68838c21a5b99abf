// The object file of a whole program's source: its IR, and no code for the host.
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Object/OffloadBinary.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "compiler/common/records.h"
#include "compiler/frontend/record/unit.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::frontend {

using namespace llvm;

namespace {

void make_empty(Module &module) {
  StripDebugInfo(module);
  module.setModuleInlineAsm("");
  module.dropAllReferences();
  for (GlobalValue *value : pass::global_values_of(module)) {
    value->removeDeadConstantUsers();
    value->eraseFromParent();
  }
}

}  // namespace

void pack_for_link(Module &module, StringRef archs) {
  LLVMContext &context = module.getContext();
  module.getOrInsertNamedMetadata(records::kWholeProgram)
      ->addOperand(MDNode::get(context, MDString::get(context, archs)));
  SmallString<0> bitcode;
  raw_svector_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);

  object::OffloadBinary::OffloadingImage image{};
  image.TheImageKind = object::IMG_Bitcode;
  image.StringData["triple"] = module.getTargetTriple().str();
  image.Image = MemoryBuffer::getMemBuffer(bitcode, "", false);
  const SmallString<0> packed = object::OffloadBinary::write(image);
  make_empty(module);
  embedBufferInModule(module, MemoryBufferRef(packed, ""), ".llvm.offloading",
                      Align(object::OffloadBinary::getAlignment()));
}

}  // namespace hostrpc::frontend
