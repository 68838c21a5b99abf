// What device code does that the host could observe without a call: its accesses to memory that may
// be pinned or managed, and the synchronisation that passes their order from thread to thread.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace hostrpc::pass {

// The IR that it was made from may gain instructions, which count as having no effect.
class MemoryEffects {
 public:
  using Set = unsigned;
  static constexpr Set kLoads = 1;
  static constexpr Set kStores = 2;
  static constexpr Set kSetsFlag = 4;  // A store that is volatile or atomic.
  // A barrier, a fence within the block or a call of OpenMP's runtime, which orders only peers.
  static constexpr Set kMeetsPeers = 8;
  // These two reach the threads of other kernels.
  static constexpr Set kAcquires = 16;
  static constexpr Set kReleases = 32;

  struct Access {
    llvm::Value *pointer;  // Null if the IR does not show it.
    Set effects;
  };

  // Host calls have no effect here, as the protocol orders what they do.
  MemoryEffects(llvm::Module &program, llvm::ArrayRef<llvm::CallInst *> host_calls);

  // Includes all that the instruction calls.
  Set of(const llvm::Instruction &instruction) const;
  // All that the peers of a thread in `function` may do: the threads of the same kernel, or with
  // OpenMP those of any region.
  Set of_peers(const llvm::Function &function) const { return peers_.lookup(&function); }
  // The accesses among those effects. A function's are one access, with no pointer.
  llvm::SmallVector<Access> accesses_of(llvm::Instruction &instruction) const;

 private:
  Set of_callees(const llvm::Instruction &instruction) const;
  void pass_up_to_callers(llvm::Module &program);
  void find_peers(const llvm::Module &program);

  llvm::DenseMap<const llvm::Instruction *, Set> own_;
  llvm::DenseMap<const llvm::Function *, Set> within_;
  llvm::DenseMap<const llvm::Function *, Set> peers_;
  Set behind_pointers_ = 0;
};

}  // namespace hostrpc::pass
