// The steps of build_image. One that lowers leaves alone what it does not know, which is reported
// if it is still there after optimisation.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Target/TargetMachine.h>

#include <vector>

#include "compiler/link/cpu/image_builder.h"
#include "compiler/link/cpu/lane_builder.h"

namespace hostrpc::cpu {

inline constexpr unsigned kSharedAddressSpace = 3;
inline constexpr unsigned kConstantAddressSpace = 4;
inline constexpr llvm::StringLiteral kConstantSection = "cpu_constant";
inline constexpr llvm::StringLiteral kEntrySuffix = ".entry";
inline constexpr llvm::StringLiteral kTableSymbol = "__cpu_image_table";

// An NVVM intrinsic's name without "llvm.nvvm.", or a PTX opcode, split at its dots.
class Opcode {
 public:
  explicit Opcode(llvm::StringRef name) { name.split(parts_, '.'); }
  llvm::StringRef operator[](size_t index) const {
    return index < parts_.size() ? parts_[index] : "";
  }
  llvm::StringRef last() const { return parts_.back(); }
  bool has(llvm::StringRef part) const { return llvm::is_contained(parts_, part); }

 private:
  llvm::SmallVector<llvm::StringRef, 8> parts_;
};

using Operands = llvm::ArrayRef<llvm::Value *>;

// intrinsics.cpp. The lower_ functions, here and below, return null for what they do not know.
void lower_intrinsics(llvm::Module &program);
llvm::Value *lower_special_register(LaneBuilder &builder, llvm::StringRef name);
llvm::Value *lower_fence(LaneBuilder &builder, const Opcode &opcode);
llvm::Value *lower_atomic(LaneBuilder &builder, const Opcode &opcode, llvm::StringRef operation,
                          bool is_unsigned, Operands operands);

// math.cpp
llvm::Error supply_math_library(llvm::Module &program, const std::string &libdevice);
llvm::Value *lower_math(LaneBuilder &builder, const Opcode &opcode, Operands operands,
                        llvm::Type *result);

// inline_ptx.cpp. An asm statement that stays has the instruction at fault in this attribute.
inline constexpr llvm::StringLiteral kUnknownPtxAttribute = "cpu-unknown-ptx";
void lower_inline_ptx(llvm::Module &program);

// kernels.cpp
struct Kernel {
  std::string name;
  llvm::Function *entry;             // Unpacks the parameters and calls the kernel.
  std::vector<uint64_t> parameters;  // An offset and a size for each.
  uint64_t max_threads;
  uint64_t shared_bytes = 0;
};
llvm::Expected<std::vector<Kernel>> add_kernel_entries(llvm::Module &program);
std::vector<llvm::GlobalVariable *> keep_host_visible_variables(llvm::Module &program);
void add_image_table(llvm::Module &program, llvm::ArrayRef<Kernel> kernels,
                     llvm::ArrayRef<llvm::GlobalVariable *> variables);
std::vector<llvm::Function *> possible_callees(llvm::Function &caller);

// memory_spaces.cpp
llvm::Error lower_shared_memory(llvm::Module &program, llvm::MutableArrayRef<Kernel> kernels);
llvm::Value *lower_is_in_space(LaneBuilder &builder, llvm::StringRef space, llvm::Value *pointer);
// Code may keep just the low 32 bits of a shared address, which are all that a GPU's has.
llvm::Value *complete_shared_address(LaneBuilder &builder, llvm::Value *address);
// The device decides by the address; this only spares it what is plainly its own memory.
bool may_be_pinned(const llvm::Value *pointer);
// A call of a function that was found to only read could be dropped or merged, with its reports.
void forget_memory_effects(llvm::Function &function);
// Call this before splitting blocks: a local outside the entry block is not part of the frame.
void hoist_locals(llvm::Function &function);
void gather_constant_memory(llvm::Module &program);
void add_yield_points(llvm::Module &program);

// ptx_ordering.cpp. Lowering orders more than the PTX asks, so it leaves a note of what that was.
struct PtxOrdering {
  bool releases = false;
  bool acquires = false;
  Scope scope = Scope::kSystem;
};
void note_ptx_ordering(llvm::Instruction &lowered, const Opcode &opcode);
PtxOrdering ptx_ordering(const llvm::Instruction &instruction);

// alignment_checks.cpp
void add_alignment_checks(llvm::Module &program);

// bus_counting.cpp
void add_bus_counting(llvm::Module &program);

// hostile_ordering.cpp and hostile_accesses.cpp
void add_hostile_ordering(llvm::Module &program);
void add_hostile_accesses(llvm::Module &program);

// support_check.cpp. The note lets an error name the function that a call was inlined from.
void note_origins_of_unsupported_calls(llvm::Module &program);
llvm::Error check_supported(llvm::Module &program);

// native_code.cpp. target_host gives `program` the host's triple and data layout.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>> target_host(llvm::Module &program);
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> link_image(llvm::Module &program,
                                                               llvm::TargetMachine &machine,
                                                               const ImageOptions &options);

}  // namespace hostrpc::cpu
