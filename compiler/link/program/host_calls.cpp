// Rewrites each call of the host for the route that it takes.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "common/contracts/terms.h"
#include "common/program/interface.h"
#include "compiler/common/records.h"
#include "compiler/link/program/call_route.h"
#include "compiler/link/program/mappings.h"
#include "compiler/link/program/threads.h"
#include "compiler/pass/ir/call_graph.h"
#include "compiler/pass/ir/pointer_flow.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr StringLiteral kStep = "__hostrpc_host_step";

bool is_for_host(const CallInst &call) {
  const auto *function = dyn_cast<Function>(call.getCalledOperand());
  if (function == nullptr) return true;
  const StringRef name = function->getName();
  return function->isDeclaration() && !function->isIntrinsic() && name != kStep &&
         (!name.starts_with("__hostrpc_") || name.starts_with(pass::kHelperPrefix));
}

SmallVector<CallInst *> calls_for_host(Module &program) {
  SmallVector<CallInst *> calls;
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (call != nullptr && is_for_host(*call)) calls.push_back(call);
    }
  }
  return calls;
}

using Pointers = SmallSetVector<Value *, 8>;

// Adds what holds the pointer, or one derived from it, after `use`.
void add_derived(const Use &use, Pointers &pointers) {
  auto *user = cast<Instruction>(use.getUser());
  if (isa<GetElementPtrInst, PHINode, SelectInst>(user)) pointers.insert(user);
  if (isa<ReturnInst>(user)) pointers.insert_range(pass::direct_calls(*user->getFunction()));
  if (isa<StoreInst>(user) && isa<GlobalVariable>(user->getOperand(1))) {
    for (User *other : user->getOperand(1)->users()) {
      if (isa<LoadInst>(other)) pointers.insert(other);
    }
  }
  const auto *call = dyn_cast<CallInst>(user);
  Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee != nullptr && !callee->isDeclaration() && use.getOperandNo() < callee->arg_size() &&
      !callee->getName().starts_with("__hostrpc_"))
    pointers.insert(callee->getArg(use.getOperandNo()));
}

// Whether the program's own code is seen to load or store through a result of `function`.
bool has_followed_result(Function &function) {
  Pointers pointers(from_range, pass::direct_calls(function));
  for (size_t i = 0; i < pointers.size(); ++i) {
    for (const Use &use : pointers[i]->uses()) {
      const User *user = use.getUser();
      if (getLoadStorePointerOperand(user) == use.get() || isa<MemIntrinsic>(user)) return true;
      add_derived(use, pointers);
    }
  }
  return false;
}

struct HostCall {
  CallInst *call;
  CallRoute route;
  std::optional<ResultCopy> result_copy;
};

// Before any is rewritten, as a function's results are judged together.
std::vector<HostCall> describe_calls(ArrayRef<CallInst *> calls, pass::Callees &callees,
                                     bool handles_signals) {
  std::vector<HostCall> described;
  DenseMap<Function *, bool> followed;
  for (CallInst *call : calls) {
    auto *function = dyn_cast<Function>(call->getCalledOperand());
    if (function != nullptr && call->getType()->isPointerTy() && !followed.contains(function))
      followed[function] = has_followed_result(*function);
    const CallRoute route(*call, callees, handles_signals);
    if (!route.stays_on_device())
      described.push_back({call, route, route.result_copy(followed.lookup(function))});
  }
  return described;
}

// Those that the call may use. Null stands for all.
SmallVector<Value *> streams_of(CallInst &call, CallRoute::Streams used) {
  IRBuilder<> builder(&call);
  if (used.are_all) used.arguments.push_back(ConstantPointerNull::get(builder.getPtrTy()));
  if (used.variable != nullptr) {
    used.arguments.push_back(
        builder.CreateLoad(builder.getPtrTy(), call.getModule()->getNamedGlobal(used.variable)));
  }
  return used.arguments;
}

// What is added later lies closer to the call, so handlers run once the lock is free again.
void surround(CallInst &call, ArrayRef<Value *> streams, bool is_in_place, Traits traits) {
  // After a helper's call the device's library takes them itself, where its state allows.
  if (traits.handles_signals && !pass::is_of_helper(call)) take_signals_before(*call.getNextNode());
  if (is_in_place || !streams.empty() || traits.maps_files)
    hold_library_lock(call, streams.empty() ? nullptr : streams.back());
  Function &settle = runtime_function(*call.getModule(), "__hostrpc_settle");
  for (Value *stream : streams) IRBuilder<>(&call).CreateCall(&settle, {stream});
  if (traits.maps_files) watch_file_call(call);
}

// The pass reads a format that it can see, and the host has its own copy of that.
bool keep_constant_format(CallInst &call, const pass::Callee &callee, Use &argument) {
  if (callee.use.format == Format::kNone || argument.getOperandNo() != callee.use.format_parameter)
    return false;
  const auto format = pass::pointed_string(*argument, call.getDataLayout());
  if (!format) return false;
  IRBuilder<> builder(&call);
  argument.set(pass::to_generic(
      builder,
      builder.CreateGlobalString(format->bytes.c_str() + format->offset, "format", kGlobalSpace)));
  return true;
}

// Shows the pass that each pointer is into one object, the program's memory, or else the host's.
void prepare_copies(CallInst &call, const CallRoute &route) {
  IRBuilder<> builder(&call);
  for (Use &argument : call.args()) {
    if (!route.copies_argument(argument.getOperandNo()) || isa<ConstantPointerNull>(argument) ||
        keep_constant_format(call, route.callee(), argument))
      continue;
    Value *memory = pass::call_runtime(
        builder, pass::kProgramMemory, builder.getPtrTy(),
        {load_layout(builder, offsetof(Layout, memory_bytes), builder.getInt64Ty())});
    argument.set(builder.CreatePtrAdd(
        memory, builder.CreatePtrDiff(builder.getInt8Ty(), argument.get(), memory)));
  }
  if (route.is_exempt()) pass::add_attribute(call, pass::kForAssertion);
}

void add_fences(CallInst &call) {
  IRBuilder<>(&call).CreateFence(AtomicOrdering::Release);
  IRBuilder<>(call.getNextNode()).CreateFence(AtomicOrdering::Acquire);
}

// `name` is for statistics and messages.
void prepare_step(CallInst &step, StringRef name, const ErrnoVariable &error_number) {
  pass::add_attribute(step, records::kName, name);
  error_number.carry_across(step);
  add_fences(step);
}

void make_in_place(const HostCall &described, HostSide &host, bool has_entries,
                   const ErrnoVariable &error_number) {
  CallInst &call = *described.call;
  const CallRoute &route = described.route;
  IRBuilder<> builder(&call);
  Value *exchange = load_layout(builder, offsetof(Layout, exchange));
  Slots slots(builder, exchange);
  if (!isa<Function>(call.getCalledOperand())) slots.store(call.getCalledOperand());
  for (Value *argument : call.args()) slots.store(argument);

  const bool may_call_back = has_entries && route.may_call_back();
  const bool uses_results = route.uses_results() || described.result_copy;
  const uint32_t request =
      host.add_thunk(call, described.result_copy, uses_results) << kThunkShift |
      (uses_results ? kUsesResults : 0U) | (route.shares_heap() ? kSharesHeap : 0U) |
      (may_call_back ? kMayCallBack : 0U);
  CallInst *answer =
      pass::call_runtime(builder, kStep, builder.getInt32Ty(), {builder.getInt32(request)});
  prepare_step(*answer, route.name(), error_number);
  if (call.hasFnAttr(records::kShownName)) answer->addFnAttr(call.getFnAttr(records::kShownName));
  if (may_call_back) {
    builder.CreateCall(&runtime_function(*call.getModule(), "__hostrpc_serve_callbacks"), {answer});
  }
  replace_instruction(call,
                      call.use_empty() ? nullptr : Slots(builder, exchange).load(call.getType()));
}

std::string refusal(const CallInst &call, const CallRoute &route, const pass::Options &options) {
  const pass::Callee &callee = route.callee();
  if (callee.has_users_contract && callee.use.refusal) return *callee.use.refusal;
  if (contracts::needs_host(callee.use.result_size) && !call.use_empty()) {
    return "the count of its result calls or refuses, which a whole program does not support; "
           "give the result another contract, or none";
  }
  return route.is_exempt() || options.forward_only.allows(route.name()) ? ""
                                                                        : kUnlistedReason.str();
}

}  // namespace

void route_host_calls(Module &program, const pass::Options &options, Traits traits, HostSide &host,
                      pass::Diagnostics &diagnostics) {
  const ErrnoVariable error_number(program);
  pass::Callees callees(options.side_files);
  for (CallBase *step : pass::direct_calls(runtime_function(program, kStep)))
    prepare_step(*cast<CallInst>(step), "(after a callback)", error_number);
  const std::vector<HostCall> host_calls =
      describe_calls(calls_for_host(program), callees, traits.handles_signals);
  // Any function of a library may change what another has returned, and only a call in place
  // brings the copy up to date.
  const bool has_library_results = any_of(host_calls, [](const HostCall &each) {
    return each.route.is_of_other_library() && each.result_copy;
  });
  // The buffer of a stream from fmemopen is the program's, so even a call with no pointers may
  // write to it.
  const bool streams_use_memory = program.getFunction("fmemopen") != nullptr;
  for (const HostCall &described : host_calls) {
    CallInst *instruction = described.call;
    const CallRoute &route = described.route;
    if (route.callee().use.mistake) diagnostics.add(route.callee().use.mistake->text());
    if (const std::string reason = refusal(*instruction, route, options); !reason.empty())
      diagnostics.error(*instruction, cannot_forward(route.name(), reason));
    const SmallVector<Value *> streams = streams_of(*instruction, route.streams());
    const bool is_in_place =
        !route.can_be_copied() || (has_library_results && route.is_of_other_library());
    surround(*instruction, streams, is_in_place, traits);
    if (is_in_place) {
      make_in_place(described, host, traits.has_entries, error_number);
      continue;
    }
    error_number.carry_across(*instruction);
    prepare_copies(*instruction, route);
    if (!streams.empty() && (streams_use_memory || route.callee().has_users_contract))
      add_fences(*instruction);
  }
}

}  // namespace hostrpc::program
