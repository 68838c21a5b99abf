// Where the standard leaves a loop's schedule open, neighbouring lanes take neighbouring
// iterations, so that a GPU can join their accesses.
#include <llvm/IR/PatternMatch.h>

#include "common/program/schedules.h"
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

// The arguments of __kmpc_for_static_init.
constexpr unsigned kRequest = 2;
constexpr unsigned kLower = 4;
constexpr unsigned kStride = 6;

// clang copies the lower bound to the loop's counter, and later adds 1 to that.
SmallVector<Instruction *> find_increments(Value &lower) {
  using namespace PatternMatch;
  SmallSetVector<Value *, 2> counters;
  for (User *load : lower.users()) {
    for (User *store : load->users()) {
      if (isa<LoadInst>(load) && isa<StoreInst>(store))
        counters.insert(getLoadStorePointerOperand(store));
    }
  }
  SmallVector<Instruction *> increments;
  for (Value *counter : counters) {
    for (User *user : counter->users()) {
      if (match(user, m_Store(m_Add(m_Load(m_Specific(counter)), m_One()), m_Specific(counter))))
        increments.push_back(cast<Instruction>(user->getOperand(0)));
    }
  }
  return increments;
}

void interleave(CallBase &start) {
  const auto *request = dyn_cast<ConstantInt>(start.getArgOperand(kRequest));
  if (request == nullptr || !clang::is_left_open(request->getZExtValue())) return;
  const SmallVector<Instruction *> increments = find_increments(*start.getArgOperand(kLower));
  if (increments.empty()) return;
  start.setArgOperand(kRequest, ConstantInt::get(request->getType(), clang::kInterleaved));
  for (Instruction *increment : increments) {
    increment->setOperand(
        1, IRBuilder<>(increment).CreateLoad(increment->getType(), start.getArgOperand(kStride)));
  }
}

}  // namespace

void interleave_open_loops(Module &program) {
  for (Function &function : program) {
    if (!function.getName().starts_with("__kmpc_for_static_init_")) continue;
    for (CallBase *call : pass::direct_calls(function)) interleave(*call);
  }
}

}  // namespace hostrpc::program
