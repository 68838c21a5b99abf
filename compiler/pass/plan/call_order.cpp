// Orders a call with its thread's accesses to pinned and managed memory, which the function may use
// without being given a pointer. A call pays only if both its function and its thread may use such
// memory.
#include <hostrpc/abi.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/common/openmp_names.h"
#include "compiler/pass/ir/analyses.h"
#include "compiler/pass/ir/memory_effects.h"
#include "compiler/pass/ir/names.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

enum class Direction : uint8_t { kEarlier, kLater };

// What others may do that a thread's synchronisation puts before, or after, its call.
constexpr MemoryEffects::Set kNeedsRelease = MemoryEffects::kStores | MemoryEffects::kAcquires;
constexpr MemoryEffects::Set kNeedsAcquire = MemoryEffects::kLoads | MemoryEffects::kReleases;
constexpr MemoryEffects::Set kNeedsCallDone = kNeedsAcquire | MemoryEffects::kStores;

// OpenMP's runtime starts it for a thread that has run before, and that goes on afterwards.
bool is_inner_region(const Function &function) {
  return function.hasFnAttribute(kEntry) && !openmp::is_target_region(function);
}

bool takes_stream(const Callee &callee) {
  return any_of(callee.signature.parameters, [](const contracts::Type &type) {
    return type.kind == contracts::Kind::kPointer && type.pointee.kind == contracts::Kind::kOpaque;
  });
}

// Whether the program can give a stream a buffer of its own, which may be pinned or managed.
bool has_memory_streams(const Module &program) {
  return any_of(std::array{"fmemopen", "open_memstream"}, [&](const char *name) {
    return program.getFunction(name) != nullptr ||
           program.getFunction((kHelperPrefix + name).str()) != nullptr;
  });
}

// Whether the function may use such memory other than as its buffers, which the device runtime
// looks at.
bool may_share_memory(const Callee &callee, const HostCall &call) {
  if (callee.use.reaches_kernels_memory) return true;
  if (call.posts) return false;
  if (takes_stream(callee) && has_memory_streams(*call.instruction->getModule())) return true;
  if (!call.waits_for_buffers()) return false;
  // A system call with a buffer, such as write, may be a signal to a host thread.
  const bool is_stdio = takes_stream(callee) || callee.use.format != Format::kNone;
  return (callee.has_library_contract && !is_stdio) ||
         any_of(call.arguments, [](const DeviceArgument &argument) {
           return (argument.kind & HOSTRPC_ARG_LEADS_ON) != 0;
         });
}

// Returns whether the way leads out of the function instead.
bool add_neighbours(Instruction &from, Direction direction, SetVector<Instruction *> &reached) {
  BasicBlock *block = from.getParent();
  const bool is_earlier = direction == Direction::kEarlier;
  if (Instruction *next = is_earlier ? from.getPrevNode() : from.getNextNode()) {
    reached.insert(next);
    return false;
  }
  if (is_earlier) {
    for (BasicBlock *other : predecessors(block)) reached.insert(&other->back());
    return block->isEntryBlock();
  }
  for (BasicBlock *other : successors(block)) reached.insert(&other->front());
  return isa<ReturnInst>(from);
}

class OrderPlanner {
 public:
  OrderPlanner(Module &program, ArrayRef<FoundCall> found, ArrayRef<HostCall> calls)
      : effects_(program, map_to_vector(calls, std::mem_fn(&HostCall::instruction))),
        through_pointers_(indirect_calls(program)) {
    for (const auto [source, call] : zip(found, calls)) {
      const bool is_ordered = may_share_memory(source.callee, call);
      if (is_ordered || call.posts) releases_.insert(call.instruction);
      if (is_ordered && !call.posts) acquires_.insert(call.instruction);
    }
  }

  bool needs_release(Instruction &call) const {
    return may_meet(call, Direction::kEarlier, kNeedsRelease);
  }

  bool needs_acquire(Instruction &call) const {
    return may_meet(call, Direction::kLater, kNeedsAcquire);
  }

  // The kernel's parameters through which memory is used after a posted call. Nothing if memory is
  // also used in some other way, which could not be checked at the call.
  std::optional<SmallVector<unsigned>> parameters_used_after(Instruction &call) const {
    Function &kernel = *call.getFunction();
    SmallSetVector<unsigned, 4> parameters;
    const auto add_parameters = [&](Instruction &user) {
      return (effects_.of(user) & MemoryEffects::kReleases) == 0 &&
             all_of(effects_.accesses_of(user), [&](const MemoryEffects::Access &access) {
               const llvm::Argument *source =
                   access.pointer != nullptr ? source_parameter(*access.pointer) : nullptr;
               if (source != nullptr) parameters.insert(source->getArgNo());
               return source != nullptr;
             });
    };
    if (!may_meet(call, Direction::kLater, kNeedsCallDone)) return SmallVector<unsigned>();
    if (!kernel.hasKernelCallingConv() || openmp::is_device_program(*kernel.getParent()))
      return std::nullopt;
    bool meets_peers = false;
    if (any_within_reach(call, Direction::kLater, [&](Instruction &later, MemoryEffects::Set set) {
          meets_peers |= (set & MemoryEffects::kMeetsPeers) != 0;
          return !add_parameters(later);
        }))
      return std::nullopt;
    // The peers may be anywhere in the kernel, and have the same parameters.
    if (meets_peers && !all_of(instructions(kernel), add_parameters)) return std::nullopt;
    return SmallVector<unsigned>(parameters.getArrayRef());
  }

 private:
  using Test = function_ref<bool(Instruction &, MemoryEffects::Set)>;

  bool may_meet(Instruction &call, Direction direction, MemoryEffects::Set wanted) const {
    return any_within_reach(call, direction, [&](Instruction &other, MemoryEffects::Set set) {
      if ((set & MemoryEffects::kMeetsPeers) != 0) set |= effects_.of_peers(*other.getFunction());
      return (set & wanted) != 0;
    });
  }

  // Whether all that lies beyond the instruction is in order already.
  bool ends_search(const Instruction &instruction, Direction direction) const {
    if (is_full_system_fence(instruction)) return true;
    return direction == Direction::kEarlier
               ? releases_.contains(&instruction) || is_headers_release(instruction)
               : acquires_.contains(&instruction) || is_headers_acquire(instruction);
  }

  // Tests what the thread can run between `call` and the nearest fence, also in the callers of its
  // function. A function that is called on the way counts as a whole.
  bool any_within_reach(Instruction &call, Direction direction, Test test) const {
    SetVector<Instruction *> reached;
    SmallPtrSet<Function *, 4> left;
    SmallVector<Instruction *> passed{&call};
    for (size_t next = 0; !passed.empty() || next < reached.size();) {
      if (passed.empty()) {
        Instruction &other = *reached[next++];
        if (ends_search(other, direction)) continue;
        if (test(other, effects_.of(other))) return true;
        passed.push_back(&other);
      }
      Instruction &from = *passed.pop_back_val();
      Function &function = *from.getFunction();
      if (!add_neighbours(from, direction, reached) || !left.insert(&function).second) continue;
      if (is_inner_region(function) && test(from, MemoryEffects::kMeetsPeers)) return true;
      append_range(passed, direct_calls(function));
      if (is_indirect_target(function)) append_range(passed, through_pointers_);
    }
    return false;
  }

  MemoryEffects effects_;
  SmallVector<CallBase *> through_pointers_;
  // The calls that have the fence, or else have no need of it.
  SmallPtrSet<const Instruction *, 16> releases_;
  SmallPtrSet<const Instruction *, 16> acquires_;
};

CallOrder plan_order(const OrderPlanner &planner, HostCall &call) {
  CallOrder order;
  if (call.posts) {
    const auto parameters = planner.parameters_used_after(*call.instruction);
    order.checked_parameters = parameters.value_or(SmallVector<unsigned>());
    order.forbids_posting = !parameters;
    call.posts = parameters.has_value();
  }
  const bool releases = planner.needs_release(*call.instruction);
  const bool acquires = !call.posts && planner.needs_acquire(*call.instruction);
  if (call.waits_for_buffers()) {
    order.is_self_contained = !releases && !acquires;
  } else {
    order.releases = releases;
    order.acquires = acquires;
  }
  return order;
}

}  // namespace

void order_calls(Module &program, ArrayRef<FoundCall> found, MutableArrayRef<HostCall> calls) {
  SmallVector<Instruction *> headers_fences;
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      if (is_headers_release(instruction) || is_headers_acquire(instruction))
        headers_fences.push_back(&instruction);
    }
  }
  SmallVector<HostCall *> unordered;
  for (const auto [source, call] : zip(found, calls)) {
    // Our helpers use the program's streams, and the copies of results, behind its back.
    if (call.waits_for_buffers() && is_of_helper(*call.instruction)) continue;
    if (may_share_memory(source.callee, call)) {
      unordered.push_back(&call);
    } else {
      call.order.is_self_contained = call.waits_for_buffers();
    }
  }
  if (headers_fences.empty() && unordered.empty()) return;

  const OrderPlanner planner(program, found, calls);
  for (HostCall *call : unordered) call->order = plan_order(planner, *call);
  erase_if(headers_fences, [&](Instruction *fence) {
    return is_headers_release(*fence) ? planner.needs_release(*fence)
                                      : planner.needs_acquire(*fence);
  });
  for (Instruction *needless : headers_fences) needless->eraseFromParent();
}

SmallVector<std::string> describe_order(const CallOrder &order) {
  SmallVector<std::string> parts;
  if (order.releases) parts.emplace_back("fences before, for earlier stores");
  if (order.acquires) parts.emplace_back("fences after, for later loads");
  if (order.forbids_posting) parts.emplace_back("waits in spite of 'no_wait', for later accesses");
  if (!order.checked_parameters.empty())
    parts.emplace_back("waits if the kernel goes on to use pinned or managed memory");
  if (parts.empty()) return parts;
  parts.back() +=
      " (the function may use pinned or managed memory; the call is cheaper if the function's code "
      "is in the build and follows no pointer but its arguments)";
  return parts;
}

}  // namespace hostrpc::pass
