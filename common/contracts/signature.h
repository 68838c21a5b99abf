// A function's source types, as far as a call across the bus depends on them.
#pragma once

#include <hostrpc/image.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hostrpc::contracts {

// The terms' operands are indices into Signature::parameters.
using Terms = std::vector<Term>;

inline Terms constant(uint64_t value) {
  return {{.op = Term::kConstant, .operand = static_cast<uint32_t>(value)}};
}

// The letters are stored in object files.
enum class Kind : char {
  kUnknown = '?',  // What a pointer points to, where only the IR is at hand.
  kVoid = 'v',
  kInteger = 'i',
  kFloat = 'f',
  kPointer = 'p',  // Or a reference.
  kCode = 'c',     // A pointer to a function.
  kList = 'l',     // va_list.
  kAggregate = 'a',
  kOpaque = 'o',  // FILE, or an incomplete type.
};

// How the host passes an aggregate: one of the first two, or a letter for each eight bytes.
namespace passed {
constexpr const char *kOnStack = "m";
constexpr const char *kByAddress = "a";
constexpr char kInteger = 'i';
constexpr char kFloat = 'f';
constexpr char kNowhere = 'n';
}  // namespace passed

struct Shape {
  Kind kind = Kind::kUnknown;
  uint64_t size = 0;  // 0 if there is none.
  bool is_signed = false;
  bool is_const = false;
  bool holds_pointers = false;

  bool operator==(const Shape &) const = default;
};

// A member, a base or the element of an array of pointers. The last two have no name.
struct Field : Shape {
  static constexpr uint64_t kFlexible = 0;

  std::string name = {};
  uint64_t offset = 0;
  uint64_t count =
      1;  // Of an array, all of whose dimensions are one here. The shape is an element's.
  Shape pointee = {};
  std::optional<uint32_t> inner = {};  // The Struct that the field is, or points to.
  std::string contract = {};           // As the source or a side file states it.
  Terms view_size = {};                // In bytes, if this is the pointer of a span or its like.

  bool operator==(const Field &) const = default;
};

// A type that holds pointers. It has its pointers, and the integers that a count of one could name.
// A union has only the pointers that no other kind of member overlaps.
struct Struct {
  std::string name;  // Qualified, and without template arguments. Empty for a lone pointer.
  uint64_t size = 0;
  std::vector<Field> fields = {};
  bool is_systems = false;  // A system header defines it.

  bool operator==(const Struct &) const = default;
};

struct Type : Shape {
  Shape pointee = {};
  std::optional<uint32_t> inner = {};        // The Struct that the type is, or points to.
  bool is_reference = false;                 // Or `this`.
  uint64_t alignment = 1;                    // Of an aggregate.
  std::string passing = {};                  // How the host passes an aggregate.
  std::vector<uint64_t> string_fields = {};  // The offset of each char * in a result's struct.
  uint64_t inner_size = 0;                   // The size of T in a named function's T ** parameter.

  // Where the device does not pass an aggregate as NVPTX does: the offset of each IR value that
  // stands for it, or else that an address does.
  std::optional<std::vector<uint64_t>> device_pieces = {};
  bool device_passes_address = false;

  bool operator==(const Type &) const = default;
};

struct Signature {
  Type result;
  std::vector<Type> parameters;  // `this` too.
  bool has_this = false;
  bool is_variadic = false;
  bool is_overloaded = false;
  std::vector<Struct> structs = {};  // All that the types lead to.

  bool operator==(const Signature &) const = default;
};

}  // namespace hostrpc::contracts
