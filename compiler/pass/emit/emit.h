// Generates the device's half of the planned calls. host_module.h has the host's half.
#pragma once

#include <llvm/ADT/SetVector.h>

#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

// The steps, in the order in which they run. Each is in the file that its comment names.

// receipts.cpp. Gives the calls the place of their thread's receipt. A thread waits for its own
// posted calls before it traps and before anything that can lead to a flag for the host, and for
// everyone's before a release that the host or another GPU can acquire. Returns the receipt's
// address in each kernel that has one.
llvm::SmallVector<llvm::Instruction *> add_receipts_and_waits(llvm::Module &program,
                                                              llvm::MutableArrayRef<HostCall> calls,
                                                              CallTable &table);

// device_wrappers.cpp
void rewrite_calls(llvm::Module &program, const CallTable &table, llvm::ArrayRef<HostCall> calls);
void acquire_from_host(llvm::IRBuilder<> &builder);

// thread_ends.cpp. Adds the waits to the kernel that computes `receipt_address` in its entry block.
// Must follow rewrite_calls, as it may inline the callers of host functions.
void wait_at_thread_ends(llvm::Instruction &receipt_address);
// A receipt of 0 stands for no call.
void wait_for_receipt(llvm::IRBuilder<> &builder, llvm::Value *receipt);
void wait_for_all_posted(llvm::IRBuilder<> &builder);

// device_variables.cpp. Defines the wire::GlobalTable, which is empty unless `filled`.
void define_globals_table(llvm::Module &program, CallTable &table, bool filled);
// Defines the wire::Binding, or gives it its final size, and makes stdin, stdout, stderr and the
// addresses of host functions its fields.
void define_binding(llvm::Module &program, const CallTable &table, Diagnostics &diagnostics);
bool uses_binding(const llvm::Module &program);

// device_runtime.cpp, which the link step runs. Links in what the program needs of the device
// runtime and the device's C library, and inlines the runtime's entry points into the wrappers.
llvm::Error link_device_runtime(llvm::Module &program, const CallTable &table,
                                const std::string &folder);

// object_lists.cpp

// The head of the list of stack and shared objects, in each function that has one.
using ObjectLists = llvm::DenseMap<const llvm::Function *, llvm::Value *>;
// Functions are replaced, but their instructions stay, and those in `users` all get a list.
ObjectLists add_object_lists(llvm::Module &program, llvm::SetVector<llvm::Function *> users);
// Puts a spare byte after each listed local, so that its start is not the end of another. Comes
// last, as that byte is no part of the object.
void separate_listed_objects(llvm::Module &program);
// Fills a hostrpc_arg_object in the current function's frame.
llvm::Value *emit_arg_object(llvm::IRBuilder<> &builder, llvm::Value *base, llvm::Value *kind,
                             llvm::Value *size, llvm::Value *next);

// openmp_forks.cpp

// Rewrites the regions from which one of `users` is reached, and adds the functions that start
// them.
void hand_objects_to_regions(llvm::Module &program, llvm::SetVector<llvm::Function *> &users);
// The list that a rewritten region's entry receives. Null for any other function.
llvm::Value *inherited_objects(llvm::Function &function);
// Completes the calls that start those regions, once each function's list is known.
void pass_objects(llvm::Module &program, const ObjectLists &lists);

}  // namespace hostrpc::pass
