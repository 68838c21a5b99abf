// A kernel's errno is in its frame, where a call in place could not reach it. A program's is one
// of its variables, and the kernel's only carries the value to the host and back.
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/thread_state.h"

namespace hostrpc::program {

using namespace llvm;

ErrnoVariable::ErrnoVariable(Module &program) {
  Type *type = Type::getInt32Ty(program.getContext());
  variable_ = new GlobalVariable(program, type, false, GlobalValue::InternalLinkage,
                                 Constant::getNullValue(type), "errno");
  variable_->setThreadLocal(has_threads(program));
  Function &location = runtime_function(program, "__errno_location");
  if (!location.isDeclaration()) return;
  for (CallBase *call : pass::direct_calls(location)) replace_instruction(*call, variable_);
}

void ErrnoVariable::carry_across(CallInst &call) const {
  IRBuilder<> before(&call);
  Value *sent = before.CreateLoad(before.getInt32Ty(), variable_);
  before.CreateStore(sent, pass::errno_address(before));
  IRBuilder<> after(call.getNextNode());
  Value *replied = after.CreateLoad(after.getInt32Ty(), pass::errno_address(after));
  after.CreateStore(pass::errno_after_call(after, variable_, sent, replied), variable_);
}

}  // namespace hostrpc::program
