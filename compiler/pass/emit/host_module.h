// Generates the host's half of an image: the wrappers, their switch and the tables.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/OffloadBinary.h>

#include "compiler/pass/plan/call_table.h"

namespace hostrpc::pass {

// How the host's half finds the device's.
struct HostBinding {
  llvm::StringRef driver_library = "libcuda.so.1";  // Chooses libhostrpc's back end.
  llvm::object::OffloadKind offload_kind = llvm::object::OFK_Cuda;
  llvm::StringRef hooks_symbol = "__hostrpc_runtime_hooks";  // A RuntimeHooks.
};

constexpr HostBinding kHipBinding{"libamdhip64.so", llvm::object::OFK_HIP};

// `host` has its target set, and already holds the code that registers the kernels, if any.
void add_host_half(llvm::Module &host, const CallTable &table, const HostBinding &binding);

// host_wrapper.cpp. Takes the arguments from `desc`, calls the function and hands over its result.
void emit_host_call(llvm::IRBuilder<> &builder, const Prototype &prototype, llvm::Value *desc);

}  // namespace hostrpc::pass
