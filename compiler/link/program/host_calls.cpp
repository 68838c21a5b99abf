// Rewrites each call of the host for the route that it takes.
#include <llvm/IR/InstIterator.h>

#include "common/program/interface.h"
#include "compiler/common/records.h"
#include "compiler/link/program/call_route.h"
#include "compiler/link/program/steps.h"
#include "compiler/pass/ir/pointer_flow.h"

namespace hostrpc::program {

using namespace llvm;

namespace {

constexpr StringLiteral kStep = "__hostrpc_host_step";

bool is_for_host(const CallInst &call) {
  const auto *function = dyn_cast<Function>(call.getCalledOperand());
  if (function == nullptr) return true;
  const StringRef name = function->getName();
  return function->isDeclaration() && !function->isIntrinsic() &&
         (!name.starts_with("__hostrpc_") || name.starts_with(pass::kHelperPrefix));
}

// Returns whether there are any.
bool settle_streams(CallInst &call, CallRoute::Streams used) {
  IRBuilder<> builder(&call);
  Module &program = *call.getModule();
  if (used.are_all) used.arguments.push_back(ConstantPointerNull::get(builder.getPtrTy()));
  if (used.variable != nullptr)
    used.arguments.push_back(
        builder.CreateLoad(builder.getPtrTy(), program.getNamedGlobal(used.variable)));
  for (Value *stream : used.arguments)
    builder.CreateCall(&runtime_function(program, "__hostrpc_settle"), {stream});
  return !used.arguments.empty();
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

void make_in_place(CallInst &call, const CallRoute &route, HostSide &host, bool has_entries,
                   const ErrnoVariable &error_number) {
  IRBuilder<> builder(&call);
  Value *exchange = load_layout(builder, offsetof(Layout, exchange));
  Slots slots(builder, exchange);
  if (!isa<Function>(call.getCalledOperand())) slots.store(call.getCalledOperand());
  for (Value *argument : call.args()) slots.store(argument);

  const bool may_call_back = has_entries && route.may_call_back();
  const uint32_t request = host.add_thunk(call, route.result_copy()) << kThunkShift |
                           (route.shares_heap() ? kSharesHeap : 0U) |
                           (may_call_back ? kMayCallBack : 0U);
  CallInst *answer =
      pass::call_runtime(builder, kStep, builder.getInt32Ty(), {builder.getInt32(request)});
  prepare_step(*answer, route.name(), error_number);
  if (may_call_back) {
    builder.CreateCall(&runtime_function(*call.getModule(), "__hostrpc_serve_callbacks"), {answer});
  }
  replace_instruction(call,
                      call.use_empty() ? nullptr : Slots(builder, exchange).load(call.getType()));
}

std::string refusal(const CallRoute &route, const pass::Options &options) {
  const pass::Callee &callee = route.callee();
  if (callee.has_users_contract && callee.use.refusal) return *callee.use.refusal;
  if (!callee.use.allocated_blocks.empty() && callee.use.result == Result::kHostBytes)
    return "in a whole program, a function with an 'allocated' parameter cannot have a 'host' "
           "result; return that data in an 'out' or 'allocated' parameter";
  return route.is_exempt() || options.forward_only.allows(route.name()) ? ""
                                                                        : kUnlistedReason.str();
}

}  // namespace

void route_host_calls(Module &program, const pass::Options &options, bool has_entries,
                      HostSide &host, pass::Diagnostics &diagnostics) {
  const ErrnoVariable error_number(program);
  pass::Callees callees(options.side_files);
  SmallVector<CallInst *> calls;
  for (Function &function : program) {
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (call != nullptr && is_for_host(*call)) calls.push_back(call);
    }
  }
  // The buffer of a stream from fmemopen is the program's, so even a call with no pointers may
  // write to it.
  const bool streams_use_memory = program.getFunction("fmemopen") != nullptr;
  for (CallInst *instruction : calls) {
    if (instruction->getCalledOperand()->getName() == kStep) {
      prepare_step(*instruction, "(after a callback)", error_number);
      continue;
    }
    const CallRoute route(*instruction, callees);
    if (route.stays_on_device()) continue;
    if (route.callee().use.mistake) diagnostics.add(route.callee().use.mistake->text());
    if (const std::string reason = refusal(route, options); !reason.empty())
      diagnostics.error(*instruction, cannot_forward(route.name(), reason));
    const bool uses_streams = settle_streams(*instruction, route.streams());
    if (!route.can_be_copied()) {
      make_in_place(*instruction, route, host, has_entries, error_number);
      continue;
    }
    error_number.carry_across(*instruction);
    prepare_copies(*instruction, route);
    if (uses_streams && (streams_use_memory || route.callee().has_users_contract))
      add_fences(*instruction);
  }
}

}  // namespace hostrpc::program
