// Where a pointer comes from and where it goes, as far as the IR shows. Nothing is rewritten, and
// simple variables are seen through, so that -O0 gets the same answers as -O2 in the common cases.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

#include "compiler/pass/ir/call_graph.h"

namespace hostrpc::pass {

// Whether the parameter is the address of a struct that was passed by value.
bool is_own_copy(const llvm::Argument &parameter);

bool is_shared(const llvm::GlobalVariable &variable);

// A call with which OpenMP places a local variable where other threads can reach it.
bool is_globalised_local(const llvm::Value &value);

// Stands for all of a whole program's memory as one object. The call's argument is the size.
constexpr llvm::StringLiteral kProgramMemory = "__hostrpc_memory";

struct StringConstant {
  std::string bytes;  // All of the object, terminators included.
  uint64_t offset = 0;
};

// The bytes of a string literal or constant character array.
std::optional<std::string> string_bytes(const llvm::GlobalVariable &variable);
std::optional<StringConstant> pointed_string(llvm::Value &pointer, const llvm::DataLayout &layout);

// Whether the pointer is certainly null or in a string constant, as `ok ? "yes" : "no"` and
// `names[i]` are.
bool is_some_literal(llvm::Value &pointer);

struct Origin {
  llvm::Value *object = nullptr;  // Set if the pointer is null or points into this object.
  bool is_null = false;
  bool may_be_on_chip = true;  // In a stack frame or in shared memory.
};

Origin find_origin(llvm::Value &pointer, llvm::Instruction &at);

// The parameter that the pointer is certainly derived from, or null.
llvm::Argument *source_parameter(llvm::Value &pointer);

// Whether the pointer certainly points into a device variable, a frame or a block from malloc.
bool is_device_memory(llvm::Value &pointer);

std::optional<uint64_t> constant_size(const llvm::Value &object, const llvm::DataLayout &layout);

// An i64, for anything that find_origin gives as an object.
llvm::Value *object_size(llvm::IRBuilder<> &builder, llvm::Value &object);

// Whether the address may end up anywhere but in loads and stores.
bool escapes(const llvm::Value &object);

// Whether the pointer is seen to be read or written through.
bool is_dereferenced(const llvm::Value &pointer);
// An instruction that writes through the pointer, or null.
const llvm::Instruction *find_write(const llvm::Value &pointer);

}  // namespace hostrpc::pass
