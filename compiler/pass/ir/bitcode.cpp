#include "compiler/pass/ir/bitcode.h"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include "compiler/pass/ir/target.h"

namespace hostrpc::pass {

using namespace llvm;

Expected<std::unique_ptr<Module>> read_bitcode(const std::string &path, LLVMContext &context) {
  SMDiagnostic problem;
  if (std::unique_ptr<Module> code = parseIRFile(path, problem, context)) return code;
  return createStringError(path + ": " + problem.getMessage());
}

void adapt_to_any_processor(Module &part) {
  for (Function &function : part) {
    for (const StringRef key : {"target-cpu", "target-features", "no-builtins"})
      function.removeFnAttr(key);
  }
  if (NamedMDNode *flags = part.getModuleFlagsMetadata()) flags->eraseFromParent();
}

Error link_device_part(Module &program, const std::string &folder, StringRef part) {
  return link_bitcode(program,
                      (folder + "/device-" + part + "-" + target_of(program).name + ".bc").str());
}

Error link_bitcode(Module &program, const std::string &path) {
  std::unique_ptr<Module> code;
  if (Error error = read_bitcode(path, program.getContext()).moveInto(code)) return error;
  adapt_to_any_processor(*code);
  code->setTargetTriple(program.getTargetTriple());
  code->setDataLayout(program.getDataLayout());
  const auto make_private = [](Module &linked, const StringSet<> &added) {
    internalizeModule(linked,
                      [&](const GlobalValue &value) { return !added.contains(value.getName()); });
  };
  if (Linker::linkModules(program, std::move(code), Linker::LinkOnlyNeeded, make_private)) {
    return createStringError("cannot link " + path);
  }
  return Error::success();
}

}  // namespace hostrpc::pass
