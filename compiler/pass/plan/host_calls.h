// Finds the calls of functions that the device program does not define, and plans each one.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/ValueHandle.h>

#include "compiler/pass/host_rpc.h"
#include "compiler/pass/ir/diagnostics.h"
#include "compiler/pass/plan/call_table.h"
#include "compiler/pass/plan/callee.h"
#include "compiler/pass/plan/device_argument.h"

namespace hostrpc::pass {

struct FoundCall {
  llvm::CallInst *instruction;
  Callee callee;
  bool carries_errno = false;
  bool may_reach_errno = false;  // Through a pointer.
  bool may_post = false;
};

struct HostCall {
  llvm::CallInst *instruction;
  uint32_t call_no;
  std::vector<DeviceArgument> arguments;
  llvm::WeakTrackingVH result_memory;  // For a result that comes in pieces.
  bool needs_acquire;                  // The result may point to what the host has just written.
  bool carries_errno;
  bool may_reach_errno;
  bool posts;  // Unless it turns out that the device cannot send all its bytes.
  unsigned team;
  llvm::WeakTrackingVH receipt = {};  // The address of the thread's, if this call needs that.
};

// The calls to forward. Any other use of something undefined is reported.
std::vector<FoundCall> find_host_calls(llvm::Module &program, const Options &options,
                                       Diagnostics &diagnostics);

// Adds the instructions that take the arguments apart, ahead of the call.
HostCall plan_call(const FoundCall &call, CallTable &table, Diagnostics &diagnostics);

constexpr llvm::StringLiteral kStreams[] = {"stdin", "stdout", "stderr"};

}  // namespace hostrpc::pass
