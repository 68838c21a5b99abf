// The steps that turn a whole program's IR, which is the host's, into a kernel. lower.cpp has their
// order, and docs/internals/whole-programs.md the reasons.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ValueHandle.h>

#include "compiler/link/program/host_side.h"
#include "compiler/pass/ir/building.h"
#include "compiler/pass/plan/options.h"

namespace hostrpc::program {

constexpr llvm::StringLiteral kKernel = "__hostrpc_main";
constexpr llvm::StringLiteral kRunMain = "__hostrpc_run_main";
constexpr llvm::StringLiteral kLayout = "__hostrpc_layout";
// Stands for the start of the host's entries, in the device's code and data.
constexpr llvm::StringLiteral kEntries = "__hostrpc_entries";
// Starts the names of the C library's functions that are on the device.
constexpr llvm::StringLiteral kLibraryPrefix = "__hostrpc_c_";

// Both kinds of GPU number their address spaces alike.
constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kConstantSpace = 4;

constexpr const char *kNoMain = "no file that was compiled with --main-on-device defines main";

using pass::replace_instruction;

// sections.cpp
void gather_sections(llvm::Module &program);

// exports.cpp. The first needs the symbols' linkage, and the second their entries.
void keep_exports(llvm::Module &program, llvm::ArrayRef<std::string> host_files, bool exports_all,
                  pass::Diagnostics &diagnostics);
void define_exports(llvm::Module &program, HostSide &host);

// start.cpp. The second defines what the runtime calls to run the program, and makes all else
// internal.
void drop_used_lists(llvm::Module &program);
llvm::Error define_start(llvm::Module &program);

// refusals.cpp. The first needs the symbols' linkage, and the second should see no dead code.
void refuse_link_time_tricks(llvm::Module &program, pass::Diagnostics &diagnostics);
void refuse_what_no_device_does(llvm::Module &program, pass::Diagnostics &diagnostics);
// Emits what ends the program with a message that names the line of `call`. Returns a stand-in for
// its result.
llvm::Value *fail_when_reached(llvm::IRBuilder<> &builder, const llvm::CallBase &call,
                               const llvm::Twine &problem);

// control/jumps.cpp. It needs every call to be direct.
void lower_jumps(llvm::Module &program);

// control/signals.cpp
bool may_handle_signals(const llvm::Module &program);
void take_signals_at_flags(llvm::Module &program);
void take_signals_before(llvm::Instruction &instruction);
void never_take_signals(llvm::Module &program);
// Whether a function of the C library may wait for long, or end the process by a signal.
bool needs_handlers_during(llvm::StringRef symbol);

// places.cpp
void note_places(llvm::Module &program);

// barriers.cpp
bool is_compiler_barrier(const llvm::CallBase &call);
void remove_compiler_barrier(llvm::CallInst &call);

// arithmetic.cpp. The second makes calls of the library, so it comes before link_library.
void drop_floating_point_state(llvm::Function &function);
void lower_arithmetic(llvm::Module &program);

// plain_code.cpp
void drop_unwinding(llvm::Function &function);
void drop_host_specifics(llvm::Module &program);
void expand_for_any_device(llvm::Module &program);

// calls.cpp. The first two make each direct call fit its function, which old C does not promise.
// The first must come before lower_function_pointers.
void divert_mismatched_struct_calls(llvm::Module &program);
void match_calls_to_definitions(llvm::Module &program);
void lower_variadics(llvm::Module &program);
void lower_struct_arguments(llvm::Module &program);
bool is_of_type(const llvm::Function &function, const llvm::CallBase &call);
// Calls it with as many of `arguments` as it takes, converted, and zeros for the rest.
llvm::CallInst *call_loosely(llvm::IRBuilder<> &builder, llvm::Function &function,
                             llvm::ArrayRef<llvm::Value *> arguments);
llvm::Value *coerce(llvm::IRBuilder<> &builder, llvm::Value *value, llvm::Type *type);
// Marks a function that was variadic, and whose last parameter is now a va_list.
constexpr llvm::StringLiteral kTakesList = "hostrpc-takes-list";

// library.cpp. The first reads the bitcode of device-rt/program that has that name.
llvm::Expected<std::unique_ptr<llvm::Module>> read_part(const llvm::Module &program,
                                                        const std::string &folder,
                                                        llvm::StringRef name);
llvm::Error link_library(llvm::Module &program, const std::string &folder);
void keep_string_functions_on_device(llvm::Module &program);
// Whether glibc has the symbol.
bool is_in_c_library(llvm::StringRef symbol);
// A function of the runtime, which link_library has kept for a later step to call.
llvm::Function &runtime_function(llvm::Module &program, llvm::StringRef name);

// function_pointers.cpp. An entry is a function whose address is taken.
using Entries = std::vector<llvm::WeakTrackingVH>;
Entries lower_function_pointers(llvm::Module &program);
void define_callbacks(llvm::Module &program, const Entries &entries, HostSide &host);

// host_variables.cpp. The first is true of the functions behind the macros h_errno and _res.
bool locates_library_variable(llvm::StringRef symbol);
// The library's variable takes its place, and gets its initial value.
void adopt_variable(llvm::GlobalVariable &variable);
void adopt_library_variables(llvm::Module &program);
void lower_host_variables(llvm::Module &program);

// errno_variable.cpp
class ErrnoVariable {
 public:
  explicit ErrnoVariable(llvm::Module &program);

  // Add the call's fences afterwards, so that they lie between it and the variable's accesses.
  void carry_across(llvm::CallInst &call) const;

 private:
  llvm::GlobalVariable *variable_;
};

// host_calls.cpp
struct Traits {
  bool has_entries;
  bool maps_files;
  bool handles_signals;
};
void route_host_calls(llvm::Module &program, const pass::Options &options, Traits traits,
                      HostSide &host, pass::Diagnostics &diagnostics);

// alignment.cpp. The analysis needs every call to be direct, and locals and variables to be what
// they were. An access whose claim it cannot prove gets that claim as this metadata.
void claim_only_proven_alignment(llvm::Module &program);
constexpr llvm::StringLiteral kLikelyAlignment = "hostrpc.likely_alignment";
llvm::MaybeAlign likely_alignment(const llvm::Instruction &access);
void set_alignment(llvm::Use &pointer, llvm::Align alignment);

// alignment_guards.cpp
void guard_likely_aligned_accesses(llvm::Module &program);

// stack.cpp and recursion.cpp. After them, the device's own stack has a depth that the link knows.
void keep_long_lived_values_in_frames(llvm::Module &program);
void move_frames_to_stack(llvm::Module &program);
void flatten_recursion(llvm::Module &program);

class Stack {
 public:
  explicit Stack(llvm::Module &program);

  llvm::Value *load(llvm::IRBuilder<> &builder) const;
  void store(llvm::IRBuilder<> &builder, llvm::Value *top) const;
  // Takes that many bytes, or ends the program. `builder` goes on in a new block.
  llvm::Value *push(llvm::IRBuilder<> &builder, llvm::Value *bytes, llvm::Align alignment) const;

  static constexpr llvm::Align kAlignment = llvm::Align::Constant<16>();

 private:
  llvm::GlobalVariable *top_;
  llvm::GlobalVariable *limit_;  // Null if there is one thread, whose limit is in the layout.
};

// variables.cpp. Moves them to the program's memory, and their initial values to the host.
void move_variables(llvm::Module &program, HostSide &host, pass::Diagnostics &diagnostics);
void check_alignment(const llvm::GlobalVariable &variable, pass::Diagnostics &diagnostics);
// The field of program::Layout at that offset.
llvm::Value *load_layout(llvm::IRBuilder<> &builder, size_t offset, llvm::Type *type = nullptr);

// kernel.cpp
void define_kernel(llvm::Module &program);
void retarget(llvm::Module &program, llvm::StringRef arch, bool has_teams);

}  // namespace hostrpc::program
