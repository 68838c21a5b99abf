// Gives the calls that need the kernel's own memory their device code, from device-rt/adapters.
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/common/records.h"
#include "compiler/pass/ir/bitcode.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/ir/pointer_flow.h"
#include "compiler/pass/ir/thread_state.h"
#include "compiler/pass/prepare/prepare.h"

namespace hostrpc::pass {

using namespace llvm;

namespace {

constexpr StringLiteral kAdapterPrefix = "__hostrpc_adapter_";
// The attribute of an adapter's call that holds the name that its host calls go by.
constexpr StringLiteral kOnBehalfOf = "hostrpc-on-behalf-of";

// The host has its own copy of a literal, which lasts.
bool may_keep_device_memory(const FoundCall &found) {
  return any_of(zip(found.instruction->args(), found.callee.use.parameters), [](const auto &pair) {
    const auto &[argument, use] = pair;
    return use && use->extent == Extent::kKept && !isa<ConstantPointerNull>(argument) &&
           !is_some_literal(*argument);
  });
}

const char *obstacle(const FoundCall &found, const Options &options) {
  if (found.callee.team != 0) {
    return "it works with each thread's own memory, so it takes no warp_call or block_call; call "
           "it directly";
  }
  return options.parts_folder.empty()
             ? "it needs device code that only the link step has; link with hostrpc-c++"
             : nullptr;
}

// What is wrong with the others is left for find_host_calls to report.
std::vector<FoundCall> calls_to_adapt(Module &program, const Options &options, Callees &callees) {
  std::vector<FoundCall> calls;
  for (CallInst *call : calls_of_declarations(program)) {
    const FoundCall found{call, callees.of(*call)};
    const contracts::FunctionUse &use = found.callee.use;
    const bool is_hosts =
        call->hasFnAttr(records::kName) || program.getNamedMetadata(records::kUnits) == nullptr;
    const bool has_adapter = found.callee.has_library_contract && !use.adapter.empty();
    if (!is_hosts || (!has_adapter && use.allocated_blocks.empty()) || use.mistake ||
        call->hasFnAttr(records::kRefusal) || !options.forward_only.allows(callee_name(*call)) ||
        (use.can_do_without && !may_keep_device_memory(found)))
      continue;
    if (const char *reason = obstacle(found, options); reason == nullptr) {
      calls.push_back(found);
    } else if (!use.can_do_without) {
      add_attribute(*call, records::kRefusal, reason);
    }
  }
  return calls;
}

// A function that keeps memory and returns a handle has opened a stream over it.
bool opens_stream(const FoundCall &found) {
  return found.callee.use.can_do_without && found.callee.use.result;
}

void replace_with_adapter(const FoundCall &found) {
  CallInst &call = *found.instruction;
  IRBuilder<> builder(&call);
  SmallVector<Value *> arguments(call.args());
  if (opens_stream(found)) arguments.push_back(stream_owner_address(builder));
  replace_instruction(call, call_adapter(builder, found.callee.use.adapter, callee_name(call),
                                         call.getType(), arguments));
}

// For a block that is a list of further blocks, as many as the function returns.
void move_entries_to_heap(const FoundCall &found) {
  CallInst &call = *found.instruction;
  IRBuilder<> after(call.getNextNode());
  after.SetCurrentDebugLocation(call.getDebugLoc());
  call_adapter(after, "move_entries", callee_name(call), after.getVoidTy(),
               {call.getArgOperand(found.callee.use.allocated_blocks.front().parameter), &call});
}

// Also names the helper calls inside our own functions, which keep the first name that they get.
void name_helper_calls(Instruction &instruction, StringRef name) {
  auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr || !callee->getName().starts_with("__hostrpc_")) return;
  if (is_of_helper(*call) && !call->hasFnAttr(records::kName))
    add_attribute(*call, records::kName, name);
  for (Instruction &inner : instructions(*callee)) name_helper_calls(inner, name);
}

// Once an adapter is inlined, its host calls have the source's line, and the objects that the
// caller names are known.
Error expand_adapter(CallBase &call) {
  const std::string name = call.getFnAttr(kOnBehalfOf).getValueAsString().str();
  Function *adapter = call.getCalledFunction();
  if (adapter == nullptr) {
    Diagnostics diagnostics;
    diagnostics.error(call, cannot_forward(name, "its types are not the C library's"));
    return diagnostics.take();
  }
  if (adapter->hasFnAttribute(Attribute::NoInline)) {
    name_helper_calls(call, name);
    return Error::success();
  }
  InlineFunctionInfo inlined;
  if (const InlineResult result = InlineFunction(call, inlined); !result.isSuccess())
    return createStringError(result.getFailureReason());
  for (CallBase *copy : inlined.InlinedCallSites) name_helper_calls(*copy, name);
  return Error::success();
}

Error link_adapters(Module &program, const std::string &folder) {
  if (Error error = link_device_part(program, folder, "adapters")) return error;
  for (Function &adapter : make_early_inc_range(program)) {
    if (!adapter.getName().starts_with(kAdapterPrefix)) continue;
    for (CallBase *call : direct_calls(adapter)) {
      if (Error error = expand_adapter(*call)) return error;
    }
    if (adapter.use_empty()) adapter.eraseFromParent();
  }
  return Error::success();
}

}  // namespace

CallInst *call_adapter(IRBuilder<> &builder, StringRef adapter, StringRef source_name, Type *result,
                       ArrayRef<Value *> arguments) {
  CallInst *call = call_runtime(builder, (kAdapterPrefix + adapter).str(), result, arguments);
  add_attribute(*call, kOnBehalfOf, source_name);
  return call;
}

Error adapt_calls(Module &program, const Options &options, Callees &callees) {
  const std::vector<FoundCall> calls = calls_to_adapt(program, options, callees);
  bool checks = !options.parts_folder.empty() && check_result_accesses(program, callees);
  checks |= !options.parts_folder.empty() && check_member_accesses(program, options, callees);
  if (calls.empty() && !checks) return Error::success();
  const auto opener = find_if(calls, opens_stream);
  if (opener != calls.end())
    keep_streams_in_step(program, callees, callee_name(*opener->instruction));
  for (const FoundCall &found : calls) {
    if (found.callee.use.allocated_blocks.empty()) {
      replace_with_adapter(found);
    } else {
      if (found.callee.use.follows_pointers) move_entries_to_heap(found);
      move_blocks_to_heap(*found.instruction, found.callee);
    }
  }
  return link_adapters(program, options.parts_folder);
}

}  // namespace hostrpc::pass
