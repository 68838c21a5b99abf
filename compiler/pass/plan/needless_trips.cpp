// The note about round trips that the source probably does not mean: a forgotten __device__, and a
// host variable that is read in a loop.
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Module.h>

#include "compiler/common/openmp_names.h"
#include "compiler/common/records.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/plan/plan.h"
#include "compiler/summary/summaries.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

// The code that a thread may run again and again.
class LoopedCode {
 public:
  explicit LoopedCode(const Module &program) {
    for (const Function &function : program) {
      if (function.isDeclaration()) continue;
      for (auto blocks = scc_begin(&function); !blocks.isAtEnd(); ++blocks) {
        if (blocks.hasCycle()) blocks_.insert_range(*blocks);
      }
    }
    for (const BasicBlock *block : blocks_) {
      for (const Instruction &instruction : *block) add_callee(instruction);
    }
  }

  bool contains(const Instruction &instruction) const {
    return blocks_.contains(instruction.getParent()) ||
           functions_.contains(instruction.getFunction());
  }

 private:
  void add_callee(const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && !functions_.contains(callee))
      functions_.insert_range(reachable_from(*callee));
  }

  DenseSet<const BasicBlock *> blocks_;
  FunctionSet functions_;
};

// Whether the pointer may be one that a host function returned. Without optimisation it comes
// through a variable.
bool may_come_from_host(const Value *pointer, SmallPtrSetImpl<const Value *> &seen) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects);
  return any_of(objects, [&](const Value *object) {
    if (const auto *call = dyn_cast<CallBase>(object)) return call->hasFnAttr(records::kName);
    const auto *load = dyn_cast<LoadInst>(object);
    if (load == nullptr || !seen.insert(load->getPointerOperand()).second ||
        !load->getPointerOperand()->hasUseList())
      return false;
    return any_of(load->getPointerOperand()->users(), [&](const User *user) {
      const auto *store = dyn_cast<StoreInst>(user);
      return store != nullptr && store->getValueOperand()->getType()->isPointerTy() &&
             may_come_from_host(store->getValueOperand(), seen);
    });
  });
}

bool shows_that_host_is_meant(const FoundCall &found) {
  const CallInst &call = *found.instruction;
  SmallPtrSet<const Value *, 8> seen;
  return call.hasFnAttr(records::kMeant) || found.callee.has_users_contract ||
         found.callee.team != 0 || any_of(call.args(), [&](const Value *argument) {
           return argument->getType()->isPointerTy() && may_come_from_host(argument, seen);
         });
}

// Whether the source calls one of the user's functions by its name.
bool is_users_direct_call(const FoundCall &found) {
  const CallInst &call = *found.instruction;
  return found.callee.is_users && !call.hasFnAttr(records::kStatement) &&
         !call.hasFnAttr(records::kVirtualSlot) && !call.hasFnAttr(kInCase) &&
         !is_through_pointer(call) && !is_of_helper(call);
}

void add_function(const FoundCall &found, summary::Summaries &summaries, NeedlessTrips &trips) {
  const CallInst &call = *found.instruction;
  const std::string name = callee_name(call);
  if (shows_that_host_is_meant(found)) {
    trips.meant.insert(name);
  } else if (!summaries.of(callee_symbol(call), found.callee.signature).needs_host) {
    const char *mend = openmp::is_device_program(*call.getModule())
                           ? "make it 'declare target', with device_type(host) if the call is meant"
                           : "mark it __device__, or __host__ if the call is meant";
    trips.functions.try_emplace(
        name, source_location(call) + ": '" + name + "' touches nothing of the host's; " + mend);
  }
}

void add_variables(const CallInst &call, NeedlessTrips &trips) {
  const char *mend = openmp::is_device_program(*call.getModule())
                         ? "map it, or make it 'declare target'"
                         : "pass it as an argument, or make it __device__ or __constant__";
  for (const StringRef name : split(call.getFnAttr(records::kVariables).getValueAsString(), ',')) {
    trips.variables.try_emplace(name.trim().str(),
                                source_location(call) + ": host variable '" + name.trim().str() +
                                    "' is read in a loop; read it once before the loop, " + mend);
  }
}

}  // namespace

void find_needless_trips(const Module &program, ArrayRef<FoundCall> calls, const Options &options) {
  if (options.needless_trips == nullptr || options.forward_only.is_restricted()) return;
  std::optional<LoopedCode> loops;
  for (const FoundCall &found : calls) {
    const CallInst &call = *found.instruction;
    if (call.hasFnAttr(records::kVariables)) {
      if ((loops ? *loops : loops.emplace(program)).contains(call))
        add_variables(call, *options.needless_trips);
    } else if (options.summaries != nullptr && is_users_direct_call(found)) {
      add_function(found, *options.summaries, *options.needless_trips);
    }
  }
}

std::string NeedlessTrips::note() const {
  std::string lines;
  for (const auto &[name, line] : functions) {
    if (!meant.contains(name)) lines += "  " + line + "\n";
  }
  for (const auto &[name, line] : variables) lines += "  " + line + "\n";
  return lines.empty() ? "" : "hostrpc: note: each of these is a round trip to the host:\n" + lines;
}

}  // namespace hostrpc::pass
