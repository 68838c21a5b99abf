// Recognises a result that the kernel only reads at once, as in `table->at(i)` or
// `options()->size`. Those bytes can come back with the call, so the result needs no contract.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/names.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The bytes that come back take room on the stack.
constexpr uint64_t kMostBytes = 256;

class Reads {
 public:
  // Returns false at a use that is no read at a constant offset, or that the copy would misalign.
  bool follow(const Value &pointer, uint64_t offset) {
    return offset <= kMostBytes &&
           all_of(pointer.uses(), [&](const Use &use) { return follow(use, offset); });
  }

  bool includes(const Instruction &instruction) const { return readers_.contains(&instruction); }
  uint64_t end() const { return end_; }

 private:
  bool follow(const Use &use, uint64_t offset) {
    const auto &user = *cast<Instruction>(use.getUser());
    if (const auto *load = dyn_cast<LoadInst>(&user)) {
      return load->isSimple() && isAligned(load->getAlign(), offset) &&
             add(user, offset + user.getDataLayout().getTypeStoreSize(load->getType()));
    }
    if (const auto *copy = dyn_cast<MemCpyInst>(&user)) {
      const auto *size = dyn_cast<ConstantInt>(copy->getLength());
      return &use == &copy->getRawSourceUse() && size != nullptr &&
             isAligned(copy->getSourceAlign().valueOrOne(), offset) &&
             add(user, offset + size->getLimitedValue(kMostBytes + 1));
    }
    if (const auto *element = dyn_cast<GetElementPtrInst>(&user)) {
      APInt step(64, 0);
      return element->accumulateConstantOffset(user.getDataLayout(), step) &&
             follow(user, offset + step.getLimitedValue(kMostBytes + 1));
    }
    if (isa<ICmpInst>(user)) return isa<ConstantPointerNull>(user.getOperand(1));
    return isa<StoreInst>(user) && use.getOperandNo() == 0 &&
           follow_variable(cast<StoreInst>(user), offset);
  }

  // Without optimisation the pointer waits in a variable. It must go there at once, or in a loop
  // the variable could still hold the last round's.
  bool follow_variable(const StoreInst &store, uint64_t offset) {
    const auto *variable = dyn_cast<AllocaInst>(store.getPointerOperand());
    return variable != nullptr && isa<CallInst>(store.getValueOperand()) &&
           store.getPrevNode() == store.getValueOperand() &&
           all_of(variable->users(), [&](const User *user) {
             return user == &store || isa<LifetimeIntrinsic>(user) ||
                    (isa<LoadInst>(user) && user->getType()->isPointerTy() &&
                     follow(*user, offset));
           });
  }

  bool add(const Instruction &reader, uint64_t end) {
    readers_.insert(&reader);
    end_ = std::max(end_, end);
    return end <= kMostBytes;
  }

  SmallPtrSet<const Instruction *, 8> readers_;
  uint64_t end_ = 0;
};

// Another host call might change the memory, in this thread or in one that it waits for.
bool may_let_the_host_run(const Instruction &instruction) {
  if (isa<MemIntrinsic, LifetimeIntrinsic>(instruction)) return false;
  if (const auto *call = dyn_cast<CallBase>(&instruction))
    return !isa<IntrinsicInst>(call) || !call->doesNotAccessMemory();
  return instruction.isAtomic() || instruction.isVolatile();
}

// Walks from the call until it is made again.
bool reads_late(const CallInst &call, const Reads &reads) {
  SetVector<std::pair<const Instruction *, unsigned>> starts;
  starts.insert({call.getNextNode(), 0});
  for (size_t next = 0; next < starts.size(); ++next) {
    auto [at, is_late] = starts[next];
    for (; at != &call && !at->isTerminator(); at = at->getNextNode()) {
      if (is_late != 0 && reads.includes(*at)) return true;
      is_late |= may_let_the_host_run(*at) ? 1 : 0;
    }
    if (at == &call) continue;
    for (const BasicBlock *block : successors(at)) starts.insert({&block->front(), is_late});
  }
  return false;
}

}  // namespace

std::optional<uint64_t> bytes_read_at_once(const CallInst &call) {
  if (uint64_t bytes = 0; !call.getFnAttr(kReadAtOnce).getValueAsString().getAsInteger(10, bytes))
    return bytes;
  Reads reads;
  if (!reads.follow(call, 0) || reads.end() == 0 || reads_late(call, reads)) return std::nullopt;
  return reads.end();
}

}  // namespace hostrpc::pass
