// The conversions of printf whose bytes we produce exactly as glibc does.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <optional>

#include "common/format/format.h"
#include "host-rt/print/decimal.h"

namespace hostrpc::print {

// What a conversion needs to know besides its value.
struct Output {
  // How far past `end` a conversion and the text after it may write, if it starts no later.
  static constexpr size_t kSlackBytes = 64;

  char *end;
  char decimal_point;
};

struct Conversion {
  enum Kind : uint8_t {
    kNothing,
    kBareInt,  // These five have no flag, width or precision, and the integers are decimal.
    kBareUnsigned,
    kBareLong,
    kBareUnsignedLong,
    kBareString,
    kPercent,
    kInteger,
    kReal,
    kCharacter,
    kString,
    kPointer,
  };

  // Returns nothing if the conversion is left to glibc.
  static std::optional<Conversion> of(const PrintfPiece &piece);

  // Takes the conversion's arguments. Returns the end of their text, or null if that is too long or
  // a value is left to glibc. A real is rounded to nearest.
  [[gnu::always_inline]] char *write(char *out, Output output, va_list values) const {
    switch (kind) {
      case kNothing: return out;
      case kBareInt: return write_signed(out, va_arg(values, int));
      case kBareUnsigned: return write_unsigned(out, va_arg(values, unsigned));
      case kBareLong: return write_signed(out, va_arg(values, long));
      case kBareUnsignedLong: return write_unsigned(out, va_arg(values, unsigned long));
      case kBareString: return write_string(out, output, va_arg(values, const char *), SIZE_MAX);
      default: return write_any(out, output, values);
    }
  }
  char *write_any(char *out, Output output, va_list values) const;
  static char *write_string(char *out, Output output, const char *text, size_t most);

  Kind kind = kNothing;
  char letter = 0;
  char plus = 0;      // What stands before a signed number that is not negative, if anything.
  uint8_t bytes = 0;  // Of an integer.
  bool is_left = false;
  bool pads_with_zeros = false;
  bool shows_base = false;
  int width = PrintfPiece::kAbsent;
  int precision = PrintfPiece::kAbsent;
};

}  // namespace hostrpc::print
