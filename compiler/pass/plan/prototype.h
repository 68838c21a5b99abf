// How the host calls a function, and how its values are laid out on the wire.
#pragma once

#include <llvm/IR/Attributes.h>
#include <llvm/IR/DerivedTypes.h>

#include <optional>
#include <string>
#include <vector>

namespace hostrpc::pass {

// A parameter or a result.
struct HostValue {
  // A struct up to this size is part of the message, which needs no fence.
  static constexpr uint64_t kMostBytesInWords = 64;

  llvm::Type *scalar = nullptr;  // Null for an aggregate.
  llvm::Attribute::AttrKind extension = llvm::Attribute::None;
  uint64_t size = 0;  // Of an aggregate, or of an integer that is too wide for one word.
  uint64_t alignment = 1;
  std::string passing = {};  // See contracts::Type.
  bool is_packed = false;    // It has a pointer, or the count of one, across two words.

  bool is_in_pieces() const { return size != 0; }
  // An argument goes through a pointer if it is staged, and else in num_words() words.
  bool is_staged() const { return size > kMostBytesInWords || is_packed; }
  unsigned num_words() const { return is_in_pieces() && !is_staged() ? (size + 7) / 8 : 1; }
  // A large result comes back through one more pointer argument.
  bool is_returned_in_memory() const { return size > 8; }

  bool operator==(const HostValue &) const = default;
};

// One list of argument types. On the wire, the arguments are followed by the function's address,
// the result's and errno, each if there is one.
struct Prototype {
  std::string symbol;
  bool is_through_pointer = false;
  std::optional<uint32_t> virtual_slot;
  HostValue result;
  std::vector<HostValue> arguments;
  std::optional<unsigned> first_variadic;

  std::string wrapper_name() const;
  bool operator==(const Prototype &) const = default;
};

}  // namespace hostrpc::pass
