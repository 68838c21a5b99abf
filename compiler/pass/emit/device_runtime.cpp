// Links the device runtime into a program whose calls have been rewritten.
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/pass/emit/emit.h"
#include "compiler/pass/ir/bitcode.h"
#include "compiler/pass/ir/building.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr StringLiteral kGetDesc = "__kmpc_host_rpc_get_desc";

// The descriptor lives in the wrapper's frame, where the optimiser turns it into registers.
Error place_descriptors(Module &program) {
  Function *get_desc = program.getFunction(kGetDesc);
  for (User *user : make_early_inc_range(get_desc->users())) {
    InlineFunctionInfo info;
    const InlineResult result = InlineFunction(*cast<CallBase>(user), info);
    if (!result.isSuccess()) return createStringError(result.getFailureReason());
  }
  get_desc->eraseFromParent();

  Function *placeholder = program.getFunction("__hostrpc_frame_bytes");
  for (User *user : make_early_inc_range(placeholder->users())) {
    auto *call = cast<CallInst>(user);
    const auto *size = dyn_cast<ConstantInt>(call->getArgOperand(0));
    if (size == nullptr) return createStringError(kGetDesc + " needs a constant argument count");
    IRBuilder<> builder(call);
    Type *words =
        ArrayType::get(builder.getInt64Ty(), divideCeil(size->getZExtValue(), sizeof(uint64_t)));
    replace_instruction(*call, to_generic(builder, create_local(*call->getFunction(), words)));
  }
  placeholder->eraseFromParent();
  return Error::success();
}

// The table of the kernels' own blocks costs memory and time, so it is kept only if a call may ask.
Error link_heap_table(Module &program, const CallTable &table, const std::string &folder) {
  Function *find = program.getFunction("__hostrpc_find_heap_block");
  if (find == nullptr) return Error::success();
  const Function *allocate = program.getFunction("malloc");
  if (allocate == nullptr || allocate->use_empty() ||
      (table.needs() & (Image::kBounds | Image::kReadableRanges)) == 0) {
    find->setLinkage(GlobalValue::InternalLinkage);
    IRBuilder<> builder(BasicBlock::Create(program.getContext(), "", find));
    builder.CreateRet(builder.getFalse());
    return Error::success();
  }
  for (const StringRef name : {"malloc", "free"}) {
    Function *function = program.getFunction(name);
    if (function == nullptr) continue;
    function->replaceAllUsesWith(
        program
            .getOrInsertFunction(("__hostrpc_tracked_" + name).str(), function->getFunctionType())
            .getCallee());
  }
  return link_device_part(program, folder, "libc");
}

}  // namespace

Error link_device_runtime(Module &program, const CallTable &table, const std::string &folder) {
  if (any_of(program, [](const Function &function) {
        return function.getName().starts_with("__hostrpc_libc_");
      })) {
    if (Error error = link_device_part(program, folder, "libc")) return error;
  }
  if (program.getFunction(kGetDesc) == nullptr) return Error::success();
  if (Error error = link_device_part(program, folder, "rt")) return error;
  if (Error error = link_heap_table(program, table, folder)) return error;
  return place_descriptors(program);
}

}  // namespace hostrpc::pass
