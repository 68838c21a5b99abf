// What a host function's code shows of the memory that it uses through one argument.
#pragma once

#include "common/contracts/signature.h"

namespace hostrpc::contracts {

// What a function's code does with a pointer, and with every pointer that it derives from that one.
// Each flag means "on some path".
struct PointerEffects {
  bool reads = false;
  bool writes = false;
  bool keeps = false;  // Stores it, or an integer made of it, where it may outlast the call.
  bool frees = false;  // Hands it to free, delete or realloc.
  // Hands it to code that has neither a summary nor a contract, which may do anything with it.
  bool reaches_unseen_code = false;
  // Its value matters beyond the call: it is compared with something that is not derived from the
  // function's own pointers, or is hashed, printed or returned as an integer.
  bool shows_address = false;
  // It is compared with, or subtracted from, a pointer that came from another argument or member.
  bool meets_others = false;
  bool steps_back = false;  // The code shows a negative offset from it.
  // The most that any access needs. Meaningless if the address shows, or reaches unseen code.
  uint32_t alignment = 1;

  bool operator==(const PointerEffects &) const = default;
};

// Bytes that a function may use, in terms of its arguments' values at the call. They may lie partly
// or wholly outside the object, as for an access that a condition guards.
struct Piece {
  Terms start;  // From the pointer, and perhaps negative. Empty for 0.
  Terms size;
  // kWrite says that every call writes all of the bytes, and reads none that it has not written.
  Access access = Access::kReadWrite;

  bool operator==(const Piece &) const = default;
};

// Nothing unless they cover every access. A function that has pieces does not return or store the
// pointer, or any that it derives from it. If the pointer meets another, it has a piece that
// reaches past that one.
using Pieces = std::optional<std::vector<Piece>>;

// A pointer that a function takes from a fixed place in a struct.
struct MemberFootprint {
  uint64_t offset = 0;  // In the argument, or from where it points.
  PointerEffects effects = {};
  PointerEffects inner = {};  // Of all the pointers that are reached through this one.
  // A Term::kMember may stand in these only if the argument is a pointer to the struct.
  Pieces pieces = {};

  bool operator==(const MemberFootprint &) const = default;
};

struct Footprint {
  Pieces pieces = {};  // Of the argument itself, if it is a pointer.
  // Of all the pointers that the argument holds or leads to, at any depth. A call through one
  // counts as a read.
  PointerEffects inner = {};
  // Set if the function takes pointers from no other places in the argument.
  std::optional<std::vector<MemberFootprint>> members = {};

  bool operator==(const Footprint &) const = default;
};

}  // namespace hostrpc::contracts
