// The steps in threads/, which spread a program's parallel regions over the device.
#pragma once

#include "compiler/link/program/steps.h"

namespace hostrpc::program {

// The kernel's body, in a program that has a parallel region.
constexpr llvm::StringLiteral kRunThreads = "__hostrpc_run_threads";
constexpr llvm::StringLiteral kRunRegion = "__hostrpc_run_region";
constexpr llvm::StringLiteral kThreadIndex = "__hostrpc_thread_index";
// What the C library asks of the OpenMP runtime, and what replaces a function while a team runs.
constexpr llvm::StringLiteral kTeamPrefix = "__hostrpc_team_";
constexpr llvm::StringLiteral kInTeamPrefix = "__hostrpc_in_team_";

inline bool has_threads(const llvm::Module &program) {
  return program.getFunction(kRunThreads) != nullptr;
}

// openmp.cpp. The second needs clang's own code, and comes before the optimiser so that the runtime
// is inlined.
bool uses_openmp(const llvm::Module &program);
llvm::Error link_openmp(llvm::Module &program, const std::string &folder,
                        pass::Diagnostics &diagnostics);

// schedules.cpp
void interleave_open_loops(llvm::Module &program);

// atomics.cpp. The first is for a program with one thread, and the second for one with more.
void drop_threading(llvm::Module &program);
void lower_atomics(llvm::Module &program, bool is_amd);

// sharing.cpp. The first does nothing in a program with one thread.
void hold_library_lock(llvm::Instruction &during, llvm::Value *stream = nullptr);
void switch_calls_in_teams(llvm::Module &program);

// thread_locals.cpp. The first is for a variable of the link's own, that the host need not reach.
// The second returns the bytes that a thread needs.
llvm::GlobalVariable *add_thread_variable(llvm::Module &program, llvm::Type *type,
                                          const llvm::Twine &name);
uint64_t lower_thread_locals(llvm::Module &program, pass::Diagnostics &diagnostics);

// needs.cpp. It must see locals and recursion as they were.
void measure_regions(llvm::Module &program, bool is_amd, ThreadNeeds &needs);

// aligned_loops.cpp. It comes just before guard_likely_aligned_accesses.
void test_alignment_before_loops(llvm::Module &program);

// primitives.cpp
void lower_gpu_primitives(llvm::Module &program, const ThreadNeeds &needs, bool is_amd);
llvm::SyncScope::ID device_scope(llvm::LLVMContext &context, bool is_amd);

}  // namespace hostrpc::program
