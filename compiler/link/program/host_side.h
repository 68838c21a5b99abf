// The code and data that a whole program needs on the host, for its launcher.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "common/contracts/binding.h"
#include "common/program/interface.h"

namespace hostrpc::program {

// Moves values to and from consecutive places in memory. Both sides agree on them by their types.
class Slots {
 public:
  Slots(llvm::IRBuilder<> &builder, llvm::Value *memory) : builder_(builder), memory_(memory) {}

  void store(llvm::Value *value);
  llvm::Value *load(llvm::Type *type);

  static uint64_t bytes_for(llvm::Type *type, const llvm::DataLayout &layout);
  // Enough for a call's arguments, or for its result.
  static uint64_t bytes_for(llvm::ArrayRef<llvm::Type *> arguments, llvm::Type *result,
                            const llvm::DataLayout &layout);

 private:
  llvm::Value *take(llvm::Type *type);

  llvm::IRBuilder<> &builder_;
  llvm::Value *memory_;
  uint64_t used_ = 0;
};

// What the device gets of a result that points to the host's own memory.
struct ResultCopy {
  ResultKind kind;
  contracts::Terms bytes = {};  // For kBytes. The operands number the call's arguments.
  std::vector<uint64_t> string_fields = {};
};

class HostSide {
 public:
  explicit HostSide(const llvm::Module &program);

  // A thunk makes `call` with the arguments that it finds in the exchange, after the function's
  // address if the call is indirect, and leaves the result there. Returns its number.
  // With `uses_results`, the function gets the original of any result that is passed back.
  uint32_t add_thunk(const llvm::CallInst &call, const std::optional<ResultCopy> &copy,
                     bool uses_results);

  // An entry has the function's native signature, and has the device run it.
  void add_entry(const llvm::Function &function, bool takes_list);

  // Host code can then call the entry that is `offset` bytes from the first by that name.
  void name_entry(llvm::StringRef name, uint64_t offset);

  // The host's function or variable of that name, or the start of the entries.
  llvm::Constant *symbol(const llvm::GlobalValue &declaration);

  llvm::Constant *data_at(uint64_t offset);
  // `pointers` are the offsets of the values that data_at gave.
  void set_data(llvm::Constant *initial_values, uint64_t constant_bytes, uint64_t bytes,
                llvm::ArrayRef<uint64_t> pointers);

  std::unique_ptr<llvm::Module> finish(bool is_for_hip, const ThreadNeeds &threads);

 private:
  llvm::Function *start_function(llvm::FunctionType *type, const llvm::Twine &name);
  llvm::Value *copy_result(llvm::CallInst &made, const ResultCopy &copy, llvm::StringRef source);
  llvm::Constant *private_constant(llvm::Constant *value);
  llvm::Constant *define_entries();

  std::unique_ptr<llvm::Module> module_;
  llvm::IRBuilder<> builder_;
  std::vector<llvm::Constant *> thunks_;
  std::vector<llvm::GlobalValue *> entries_;
  uint64_t exchange_bytes_ = 0;
  llvm::GlobalVariable *data_;
  uint64_t constant_bytes_ = 0;
  uint64_t data_bytes_ = 0;
  std::vector<uint64_t> pointers_;
};

}  // namespace hostrpc::program
