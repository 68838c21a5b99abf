// Tells the device's library the line of each call that it may have to refuse.
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

void note_places(Module &program) {
  SmallSetVector<CallBase *, 8> calls;
  for (const StringRef name : {"mmap", "mmap64", "dup2", "dup3", "on_exit"}) {
    Function *function = program.getFunction(name);
    if (function == nullptr || !function->isDeclaration()) continue;
    calls.insert_range(pass::direct_calls(*function));
    if (!function->hasAddressTaken()) continue;
    for (CallBase *call : pass::indirect_calls(program)) {
      if (call->getFunctionType() == function->getFunctionType()) calls.insert(call);
    }
  }
  for (CallBase *call : calls) {
    IRBuilder<> builder(call);
    builder.CreateStore(builder.CreateGlobalString(pass::source_location(*call)),
                        program.getOrInsertGlobal("__hostrpc_place", builder.getPtrTy()));
  }
}

}  // namespace hostrpc::program
