// Finds the calls of functions that the device program does not define, and plans what each sends.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ValueHandle.h>

#include "compiler/pass/plan/call_table.h"
#include "compiler/pass/plan/callee.h"
#include "compiler/pass/plan/device_argument.h"
#include "compiler/pass/plan/options.h"

namespace hostrpc::pass {

struct FoundCall {
  llvm::CallInst *instruction;
  const Callee &callee;
  bool meets_kept_copies = false;  // Some function of the program may keep a pointer to a copy.
  bool carries_errno = false;
  bool may_reach_errno = false;  // Through a pointer.
  bool may_post = false;
};

// What a call does because both its function and its thread may use pinned or managed memory.
struct CallOrder {
  bool releases = false;  // A fence before it shows the function the thread's stores.
  bool acquires = false;  // A fence after it shows the thread the function's stores.
  // The device runtime fences a call that waits for its buffers, unless this tells it not to.
  bool is_self_contained = false;
  bool forbids_posting = false;  // The thread goes on to use memory that cannot be checked.
  // The thread waits after posting if one of these parameters of its kernel points to such memory.
  llvm::SmallVector<unsigned> checked_parameters;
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
  CallOrder order = {};
  llvm::WeakTrackingVH receipt = {};  // The address of the thread's, if this call needs that.

  bool waits_for_buffers() const {
    return !posts && llvm::any_of(arguments, std::mem_fn(&DeviceArgument::is_located));
  }
};

// What a call does with each of its pointers, from its callee's contract, types and format.
struct PointerUsages {
  // An entry for each argument, variadic ones too. Nothing where no contract speaks.
  std::vector<std::optional<contracts::PointerUse>> arguments;
  // Set if the host has to read the format: the first argument that the format describes.
  std::optional<unsigned> first_formatted;
  std::string problem;  // Why the call cannot be carried.
};

// The steps, in the order in which they run. Each is in the file that its comment names.

// find_calls.cpp. Returns the calls to forward, and reports any other use of something undefined.
std::vector<FoundCall> find_host_calls(llvm::Module &program, const Options &options,
                                       Callees &callees, Diagnostics &diagnostics);
// needless_trips.cpp. Adds to those of the options.
void find_needless_trips(const llvm::Module &program, llvm::ArrayRef<FoundCall> calls,
                         const Options &options);
// errno_flow.cpp
void mark_calls_that_carry_errno(llvm::Module &program, llvm::MutableArrayRef<FoundCall> calls);
// posted_calls.cpp. Must precede plan_call, which adds uses of errno. A call that is allowed to
// post may still have to wait because of its arguments.
void allow_posting(llvm::Module &program, llvm::MutableArrayRef<FoundCall> calls);
// plan_call.cpp. Adds the instructions that take the arguments apart, ahead of the call.
HostCall plan_call(const FoundCall &call, const contracts::ContractSet &side_files,
                   CallTable &table, Diagnostics &diagnostics);
// call_order.cpp. Sets each call's order, which may keep it from posting. Also takes out the fences
// of <hostrpc/hostrpc.h> that order nothing.
void order_calls(llvm::Module &program, llvm::ArrayRef<FoundCall> found,
                 llvm::MutableArrayRef<HostCall> calls);
// The parts of a remark that say what the order costs, and what would spare that.
llvm::SmallVector<std::string> describe_order(const CallOrder &order);
// remarks.cpp. Returns one line, as clang prints a remark.
std::string remark_on(const HostCall &call, const CallTable &table);

// pointer_usages.cpp

PointerUsages find_usages(const FoundCall &call);
// The text of the call's format, or nothing if that is known only at run time.
std::optional<std::string> constant_format(const FoundCall &call);

// tokens.cpp

// Defines the token of a host function, and puts it wherever the function's address is used.
llvm::Function *make_token(llvm::Function &declaration);
bool is_token(const llvm::Value &value);
// The place of the token's function in Image::functions.
uint32_t function_number(const llvm::Function &token, CallTable &table);
// Of a function or a variable.
llvm::Value *load_host_address(llvm::IRBuilder<> &builder, llvm::StringRef symbol,
                               CallTable &table);
// What the host would call `pointer`, which differs if the pointer is a token.
llvm::Value *host_address(llvm::IRBuilder<> &builder, llvm::Value *pointer, CallTable &table);

// team_calls.cpp

// Moves each team's mark onto the host call after it. The front end runs this before any inlining.
void record_team_calls(llvm::Module &module);
// Every thread would run a device function. A mark that is left had no host call after it.
void refuse_device_functions_for_teams(llvm::Module &program, Diagnostics &diagnostics);
// Empty unless the function cannot be called for a team.
std::string team_refusal(const Callee &callee);

}  // namespace hostrpc::pass
