// The rewrites after which every use of the host is a direct call in the form that plan/ reads.
// The rewrites are listed in the order in which they run, each with the file that explains it.
#pragma once

#include "compiler/pass/plan/plan.h"

namespace hostrpc::pass {

// openmp_entries.cpp. Marks the program's entries, and what it leaves to the device's libraries.
void prepare_openmp_program(llvm::Module &program, Callees &callees);

// statement_checks.cpp
void check_statements(llvm::Module &program, const Options &options, Diagnostics &diagnostics);

// throw_sites.cpp
void place_throws_in_users_code(llvm::Module &program);

// host_variables.cpp
void use_host_addresses(llvm::Module &program, CallTable &table);

// code_pointers.cpp
void lower_code_pointers(llvm::Module &program, const ForwardList &forward_only, CallTable &table);

// whole_aggregates.cpp. Rewrites the calls whose recorded signature says that a struct is spread.
void make_aggregates_whole(llvm::Module &program);

// inline_helpers.cpp
void inline_helpers(llvm::Module &program);

// library_variables.cpp. Makes each read and assignment a host call, and reports any other use.
void forward_library_variables(llvm::Module &program, Diagnostics &diagnostics);

// adapters.cpp. The adapters make host calls of their own, which the later steps then find.
llvm::Error adapt_calls(llvm::Module &program, const Options &options, Callees &callees);

// device_library.cpp. Redirects the calls of string, memory and ctype functions, and of errno. A
// pointer that may be the host's is tested first, and the host serves the call if the device cannot
// read it.
void use_device_library(llvm::Module &program, const ForwardList &forward_only, Callees &callees,
                        CallTable &table);

// host_accesses.cpp
void forward_host_accesses(llvm::Module &program, Callees &callees, CallTable &table);

// library_state.cpp. The first has ctype and case functions use the host's locale, and notes any
// use of a standard stream. The second sets
// errno where the device's heap is full; it follows allow_posting, so that it makes no call wait.
void follow_library_state(llvm::Module &program, CallTable &table);
void report_full_heap(llvm::Module &program, llvm::ArrayRef<FoundCall> calls);

// The parts of adapt_calls.

// Calls an adapter on behalf of the function that the source names.
llvm::CallInst *call_adapter(llvm::IRBuilder<> &builder, llvm::StringRef adapter,
                             llvm::StringRef source_name, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments);

// stream_calls.cpp. Has each call with a stream keep the stream's device memory and the host's
// mirror of it in step. The host calls that this takes go by the name `opener`.
void keep_streams_in_step(llvm::Module &program, Callees &callees, llvm::StringRef opener);

// result_checks.cpp. Returns whether it has added any call of an adapter.
bool check_result_accesses(llvm::Module &program, Callees &callees);

// member_checks.cpp. Likewise for the pointers inside results. It follows the former.
bool check_member_accesses(llvm::Module &program, const Options &options, Callees &callees);

// allocated_blocks.cpp. The function stores into a temporary, and the caller's pointer gets a block
// of the kernel's heap.
void move_blocks_to_heap(llvm::CallInst &call, const Callee &callee);

}  // namespace hostrpc::pass
