// What a team's thread needs: how much stack, and on an AMD GPU whether a wave of its own.
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/link/program/threads.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// Of a function, with all that it calls.
struct Need {
  uint64_t stack_bytes = 0;
  bool stack_can_grow = false;
  bool may_wait = false;
};

// Any way to wait for another thread must read what that writes.
bool may_poll(const Instruction &instruction) {
  if (isa<AtomicRMWInst>(instruction)) return !instruction.use_empty();
  return isa<AtomicCmpXchgInst>(instruction) ||
         (isa<LoadInst>(instruction) && (instruction.isAtomic() || instruction.isVolatile()));
}

// The runtime's functions with this prefix wait, if at all, only for other waves.
bool is_collective(const Function &function) {
  return function.getName().starts_with("__hostrpc_collective_");
}

void add_own(const Function &function, Need &need) {
  for (const Instruction &instruction : instructions(function)) {
    need.may_wait |= may_poll(instruction) && !is_collective(function);
    const auto *local = dyn_cast<AllocaInst>(&instruction);
    if (local == nullptr) continue;
    need.stack_can_grow |= !local->isStaticAlloca();
    // With the padding before it, and that which rounds and aligns the frame.
    need.stack_bytes +=
        local->getAllocationSize(function.getDataLayout()).value_or(TypeSize::getZero()) +
        2 * std::max(local->getAlign(), Stack::kAlignment).value();
  }
}

Need need_of(Function &root) {
  CallGraph graph(*root.getParent());
  DenseMap<const Function *, Need> needs;
  for (auto component = scc_begin(graph[&root]); !component.isAtEnd(); ++component) {
    Need need{.stack_can_grow = component.hasCycle()};
    for (const CallGraphNode *node : *component) {
      for (const auto &[call, callee] : *node) {
        const Need inner = needs.lookup(callee->getFunction());
        need.stack_bytes = std::max(need.stack_bytes, inner.stack_bytes);
        need.stack_can_grow |= inner.stack_can_grow;
        need.may_wait |= inner.may_wait;
      }
    }
    const auto functions = make_filter_range(
        map_range(*component, std::mem_fn(&CallGraphNode::getFunction)), std::identity());
    for (const Function *function : functions) add_own(*function, need);
    for (const Function *function : functions) needs[function] = need;
  }
  return needs.lookup(&root);
}

}  // namespace

void measure_regions(Module &program, bool is_amd, ThreadNeeds &needs) {
  constexpr uint32_t kWidestWave = 64;
  const Need need = need_of(runtime_function(program, kRunRegion));
  // Flattened recursion does not keep a wave's lanes together, and an overflow takes a lock.
  const bool needs_wave = is_amd && (need.may_wait || need.stack_can_grow);
  needs.block_threads = kBlockLanes / (needs_wave ? kWidestWave : 1);
  needs.stack_bytes = alignTo(need.stack_bytes, Stack::kAlignment);
  needs.stack_can_grow = need.stack_can_grow ? 1 : 0;
}

}  // namespace hostrpc::program
