// Inlines a helper where its caller knows the object that it hands to the host. The call is then
// planned for that object: a literal need not cross, and a buffer goes with the first message.
#pragma once

namespace llvm {
class Module;
}

namespace hostrpc::pass {

void inline_helpers(llvm::Module &program);

}  // namespace hostrpc::pass
