// The counts in a contract, as the compiler hands them to the runtime.
#pragma once

#include <stdint.h>

namespace hostrpc {

// One step of a formula in postfix order.
struct Term {
  enum Op : uint8_t {
    kConstant,  // `operand`.
    kArgument,  // Number `operand` on the wire, from byte `offset` on.
    kPointee,   // What that argument points to.
    kMember,    // At byte `offset` of the struct that holds the pointer.
    kResult,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kEqual,
    kUnequal,
    kLess,
    kAtMost,
    kLeast,
    kGreatest,
    kWrap,  // Its one operand, converted to an integer of `bytes` as in C.
    // CONDITION kIf FIRST kElse SECOND kEnd. Only the branch that is chosen is evaluated.
    kIf,
    kElse,
    kEnd,
    kStore,    // Moves its one operand to local number `operand`.
    kLocal,    // The value of that local, which starts as 0.
    kAddress,  // Its address, for a function to store through.
    kDrop,     // Discards its one operand.
    kText,     // Up to eight characters, in `operand` and `offset`, of the next term's text.
    // Calls Image::functions[operand] with `offset` operands. Its text is the function's symbol.
    kCall,
    kRefuse,  // Refuses the call if it needs the count. Its text is the reason.
  };

  static constexpr uint32_t kMostCallOperands = 6;  // Those that go in registers.
  static constexpr uint32_t kMostLocals = 64;

  Op op;
  uint8_t bytes = 8;  // Of the integer that is read.
  bool is_signed = false;
  uint8_t unused = 0;
  uint32_t operand = 0;
  uint32_t offset = 0;

  bool operator==(const Term &) const = default;
};

// A number of bytes, as a run of the image's terms. An empty one says nothing.
struct Formula {
  uint32_t first = 0;
  uint32_t count = 0;
};

}  // namespace hostrpc
