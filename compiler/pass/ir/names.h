// The symbols that the steps of the pass agree on, and the marks that they leave for each other.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace hostrpc::pass {

constexpr llvm::StringLiteral kStreams[] = {"stdin", "stdout", "stderr"};

constexpr llvm::StringLiteral kWrapperPrefix = "__kmpc_host_rpc_wrapper_";
// The runtime function that sends a call for a whole warp or block.
constexpr llvm::StringLiteral kSendTogether = "__kmpc_host_rpc_send_together";
// A placeholder whose call stands for one through the host function pointer in its last operand.
constexpr llvm::StringLiteral kThroughPointer = "__hostrpc_through_pointer";
// Starts the names of libhostrpc's host functions that do part of a call that the source makes.
constexpr llvm::StringLiteral kHelperPrefix = "__hostrpc_host_";

// The device variables that the host finds by name.
constexpr llvm::StringLiteral kBindingVariable = "__hostrpc_binding";
constexpr llvm::StringLiteral kGlobalsVariable = "__hostrpc_globals";
// Stands for the addresses of host functions, until the binding is defined.
constexpr llvm::StringLiteral kFunctionsVariable = "__hostrpc_functions";
// Stands for the address of the wire::DeviceState, likewise.
constexpr llvm::StringLiteral kStateVariable = "__hostrpc_state";

// Marks a call that the pass has added or copied. Such a call may never run, so what would be wrong
// with its arguments is left to the host to report.
constexpr llvm::StringLiteral kInCase = "hostrpc-in-case";
// kInCase's value for a string function, whose call leaves errno alone and is not worth a remark.
constexpr llvm::StringLiteral kForHostPointer = "host-pointer";
// Marks the call that reports a failed assertion, which --hostrpc-forward-only does not concern.
constexpr llvm::StringLiteral kForAssertion = "hostrpc-assertion";
// Marks a function or variable that the device's own libraries are to define.
constexpr llvm::StringLiteral kProvided = "hostrpc-provided";
// Marks a call whose result the kernel moves to its own heap.
constexpr llvm::StringLiteral kMovesResult = "hostrpc-moves-result";

// The metadata of a load that gives a host variable's address.
constexpr llvm::StringLiteral kHostAddress = "hostrpc.host_address";

// Holds a call's FollowedMembers.
constexpr llvm::StringLiteral kFollowedMembers = "hostrpc-followed-members";
// Holds what bytes_read_at_once() gave for a call before checks were added after it.
constexpr llvm::StringLiteral kReadAtOnce = "hostrpc-read-at-once";

inline void add_attribute(llvm::CallBase &call, llvm::StringRef key, llvm::StringRef value = "") {
  call.addFnAttr(llvm::Attribute::get(call.getContext(), key, value));
}

}  // namespace hostrpc::pass
