// Recognises stdin, stdout or stderr written as a call's argument.
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::pass {

using namespace llvm;

uint8_t named_stream(const Value &argument, const CallInst &call) {
  const auto *load = dyn_cast<LoadInst>(&argument);
  if (load == nullptr || load->getParent() != call.getParent()) return 0;
  const auto *variable = dyn_cast<GlobalVariable>(load->getPointerOperand()->stripPointerCasts());
  if (variable == nullptr || !variable->isDeclaration()) return 0;
  const auto *found = find(kStreams, variable->getName());
  // A stream that was saved before another call is meant as it was then.
  const bool is_fresh =
      none_of(make_range(load->getIterator(), call.getIterator()), [](const Instruction &between) {
        const auto *other = dyn_cast<CallInst>(&between);
        return other != nullptr && other->mayWriteToMemory() && !isa<LifetimeIntrinsic>(other);
      });
  return found != std::end(kStreams) && is_fresh ? found - std::begin(kStreams) + 1 : 0;
}

}  // namespace hostrpc::pass
