// Finds the calls of functions that the device program does not define, and plans each one.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>

#include "compiler/pass/call_table.h"
#include "compiler/pass/callee.h"
#include "compiler/pass/diagnostics.h"
#include "compiler/pass/host_rpc.h"

namespace hostrpc::pass {

struct FoundCall {
  llvm::CallInst *instruction;
  Callee callee;
  bool carries_errno = false;
};

// What the device has to do for one value on the wire.
struct DeviceArgument {
  llvm::WeakTrackingVH value;
  uint32_t kind = 0;            // A hostrpc_arg_kind.
  contracts::Terms ahead = {};  // With HOSTRPC_ARG_SIZED: how many bytes to send with the call.
  llvm::WeakTrackingVH object = {};  // Known here, or else...
  bool needs_list = false;  // ...sought among the stack and shared objects, or else by the host.
  bool host_finds_object = false;

  bool is_located() const;
};

struct HostCall {
  llvm::CallInst *instruction;
  uint32_t call_no;
  std::vector<DeviceArgument> arguments;
  llvm::WeakTrackingVH result_memory;  // For a result that comes in pieces.
  bool needs_acquire;                  // The result may point to what the host has just written.
};

// The calls to forward. Any other use of something undefined is reported.
std::vector<FoundCall> find_host_calls(llvm::Module &program, const Options &options,
                                       Diagnostics &diagnostics);

// Adds the instructions that take the arguments apart, ahead of the call.
HostCall plan_call(const FoundCall &call, CallTable &table, Diagnostics &diagnostics);

constexpr llvm::StringLiteral kStreams[] = {"stdin", "stdout", "stderr"};

}  // namespace hostrpc::pass
