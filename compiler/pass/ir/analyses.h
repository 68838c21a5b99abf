// Small analyses of device code. None of them changes the IR.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace hostrpc::pass {

// ordering_points.cpp

// A failed assert counts as a trap.
bool is_trap(const llvm::Instruction &instruction);
// A return from the kernel does not count as an exit.
bool is_thread_exit(const llvm::Instruction &instruction);
// A barrier, shuffle or vote, which waits for other threads.
bool is_collective(const llvm::Instruction &instruction);
// A release that the host or another GPU can acquire. Tickets order the calls of one device only.
bool is_system_release(const llvm::Instruction &instruction);
// A fence that both releases and acquires at system scope, and does nothing else.
bool is_full_system_fence(const llvm::Instruction &instruction);
// The fences that <hostrpc/hostrpc.h> puts around a call. They count as no other kind.
bool is_headers_release(const llvm::Instruction &instruction);
bool is_headers_acquire(const llvm::Instruction &instruction);

// Whose accesses are ordered: at most those of the same kernel's threads, or also others.
enum class Reach : uint8_t { kNone, kKernel, kBeyond };
struct Synchronisation {
  Reach releases = Reach::kNone;
  Reach acquires = Reach::kNone;
};
// A barrier does both. Shuffles, votes and CUDA's atomic functions do neither.
Synchronisation synchronisation_of(const llvm::Instruction &instruction);

// The parts between the dots of each word of inline assembly, which includes its opcodes.
using AssemblyOpcode = llvm::SmallVector<llvm::StringRef, 4>;
llvm::SmallVector<AssemblyOpcode> opcodes_of(const llvm::Instruction &instruction);

// divergence.cpp

using Branches = llvm::SmallPtrSet<const llvm::Instruction *, 16>;
// Leaves out only the branches that depend on nothing but the kernel's arguments, the block's place
// and the counters of the loops around them, and that no turn of those loops passes by.
Branches find_divergent_branches(llvm::Function &kernel);

// named_streams.cpp

// What CallArgument::stream is for this argument of the call.
uint8_t named_stream(const llvm::Value &argument, const llvm::CallInst &call);

// result_reads.cpp

// How many bytes the kernel reads at the pointer that `call` returns. Nothing if the pointer is
// used in any other way, or after anything that could have changed what it points to.
std::optional<uint64_t> bytes_read_at_once(const llvm::CallInst &call);

}  // namespace hostrpc::pass
