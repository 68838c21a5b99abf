#include "host-rt/print/conversions.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <cstring>

namespace hostrpc::print {
namespace {

bool has_letter(std::string_view letters, char letter) {
  return letters.find(letter) != std::string_view::npos;
}

bool has_only_flags(const PrintfPiece &piece, std::string_view flags) {
  return piece.flags.find_first_not_of(flags) == std::string_view::npos;
}

// Returns 0 for a modifier that is left to glibc.
uint8_t integer_bytes(std::string_view modifier) {
  if (modifier.empty()) return sizeof(int);
  if (modifier == "hh") return sizeof(char);
  if (modifier == "h") return sizeof(short);
  return modifier == "ll" || (modifier.size() == 1 && has_letter("ljzt", modifier[0]))
             ? sizeof(long)
             : 0;
}

bool is_supported(const PrintfPiece &piece) {
  if (piece.conversion.empty() || piece.conversion == "%%") return true;
  // The parser gives INT_MAX for any larger number too, which glibc refuses.
  if (has_letter(piece.conversion, '$') || piece.width == INT_MAX || piece.precision == INT_MAX)
    return false;
  if (has_letter("diuoxX", piece.letter)) {
    return integer_bytes(piece.modifier) != 0 &&
           has_only_flags(piece, has_letter("diu", piece.letter) ? "-+ 0" : "-+ 0#");
  }
  if (has_letter("eEfFgG", piece.letter))
    return (piece.modifier.empty() || piece.modifier == "l") && has_only_flags(piece, "-+ 0");
  return piece.modifier.empty() && has_only_flags(piece, "-") &&
         has_letter(piece.precision != PrintfPiece::kAbsent ? "s" : "scp", piece.letter);
}

Conversion::Kind kind_of(const PrintfPiece &piece) {
  using enum Conversion::Kind;
  const bool is_bare = piece.conversion.size() == piece.modifier.size() + 2;
  const uint8_t bytes = is_bare ? integer_bytes(piece.modifier) : 0;
  const auto by_size = [bytes](Conversion::Kind for_int, Conversion::Kind for_long) {
    return bytes == sizeof(int) ? for_int : bytes == sizeof(long) ? for_long : kInteger;
  };
  switch (piece.letter) {
    case '\0': return kNothing;
    case '%': return kPercent;
    case 'c': return kCharacter;
    case 'p': return kPointer;
    case 's': return is_bare ? kBareString : kString;
    case 'd':
    case 'i': return by_size(kBareInt, kBareLong);
    case 'u': return by_size(kBareUnsigned, kBareUnsignedLong);
    default: return has_letter("oxX", piece.letter) ? kInteger : kReal;
  }
}

// One conversion's text while it grows. A method that returns false has left it to glibc.
class Field {
 public:
  Field(const Conversion &conversion, char *out, Output output)
      : conversion_(conversion), output_(output), begin_(out), digits_(out), end_(out) {}

  char *write(va_list values) {
    if (conversion_.width == PrintfPiece::kFromArgument) {
      const int width = va_arg(values, int);
      if (width == INT_MIN) return nullptr;
      conversion_.is_left |= width < 0;
      conversion_.width = std::abs(width);
    }
    if (conversion_.precision == PrintfPiece::kFromArgument)
      conversion_.precision = std::max(va_arg(values, int), PrintfPiece::kAbsent);
    return add_value(values) && pad() ? end_ : nullptr;
  }

 private:
  bool has_precision() const { return conversion_.precision != PrintfPiece::kAbsent; }

  bool add_value(va_list values) {
    switch (conversion_.kind) {
      case Conversion::kPercent: *end_++ = '%'; return true;
      case Conversion::kCharacter: *end_++ = static_cast<char>(va_arg(values, int)); return true;
      case Conversion::kString: return add_string(va_arg(values, const char *));
      case Conversion::kPointer: return add_pointer(va_arg(values, void *));
      case Conversion::kReal: return add_real(va_arg(values, double));
      default:
        return add_integer(conversion_.bytes == sizeof(long) ? va_arg(values, unsigned long)
                                                             : va_arg(values, unsigned));
    }
  }

  bool add_string(const char *text) {
    // An absent precision is negative, and so becomes a huge one.
    end_ = Conversion::write_string(end_, output_, text, conversion_.precision);
    return end_ != nullptr;
  }

  bool add_pointer(const void *pointer) {
    if (pointer == nullptr) return add_string("(nil)");
    add_prefix('0');
    add_prefix('x');
    add_digits<16>(reinterpret_cast<uint64_t>(pointer));
    return true;
  }

  bool add_integer(uint64_t word) {
    const char letter = conversion_.letter;
    const int unused_bits = 64 - CHAR_BIT * conversion_.bytes;
    uint64_t value = word << unused_bits >> unused_bits;
    if (letter == 'd' || letter == 'i') {
      const int64_t number = static_cast<int64_t>(word << unused_bits) >> unused_bits;
      add_sign(number < 0);
      if (number < 0) value = -static_cast<uint64_t>(number);
    }
    if (letter == 'x' || letter == 'X') {
      if (conversion_.shows_base && value != 0) {
        add_prefix('0');
        add_prefix(letter);
      }
      add_digits<16>(value);
      if (letter == 'X') capitalise();
    } else if (letter == 'o') {
      add_digits<8>(value);
    } else {
      end_ = write_unsigned(end_, value);
    }
    if (value == 0 && conversion_.precision == 0) end_ = digits_;
    conversion_.pads_with_zeros &= !has_precision();
    ptrdiff_t zeros = conversion_.precision - (end_ - digits_);
    if (letter == 'o' && conversion_.shows_base && (value != 0 || end_ == digits_))
      zeros = std::max<ptrdiff_t>(zeros, 1);
    return insert(digits_, zeros, '0');
  }

  bool add_real(double value) {
    // The bits decide, as a comparison may raise an exception or take a subnormal for zero.
    constexpr uint64_t kSign = uint64_t{1} << 63;
    const uint64_t magnitude = std::bit_cast<uint64_t>(value) & ~kSign;
    const uint64_t exponent = magnitude >> 52;
    if (exponent == 0x7FF || (exponent == 0 && magnitude != 0) ||
        conversion_.precision > output_.end - end_)
      return false;
    add_sign(std::bit_cast<uint64_t>(value) != magnitude);
    const char letter = static_cast<char>(conversion_.letter | 0x20);
    const std::chars_format style = letter == 'f'   ? std::chars_format::fixed
                                    : letter == 'e' ? std::chars_format::scientific
                                                    : std::chars_format::general;
    const auto [end, error] = std::to_chars(end_, output_.end + 1, std::bit_cast<double>(magnitude),
                                            style, has_precision() ? conversion_.precision : 6);
    if (error != std::errc()) return false;
    end_ = end;
    if (letter != conversion_.letter) capitalise();
    if (output_.decimal_point != '.') std::replace(digits_, end_, '.', output_.decimal_point);
    return true;
  }

  void add_prefix(char character) {
    *end_++ = character;
    digits_ = end_;
  }

  void add_sign(bool is_negative) {
    if (is_negative || conversion_.plus != 0) add_prefix(is_negative ? '-' : conversion_.plus);
  }

  template <int kBase>
  void add_digits(uint64_t value) {
    end_ = std::to_chars(end_, begin_ + Output::kSlackBytes, value, kBase).ptr;
  }

  void capitalise() {
    for (char *at = digits_; at != end_; ++at) {
      if (*at >= 'a') *at -= 'a' - 'A';
    }
  }

  bool pad() {
    const ptrdiff_t missing = conversion_.width - (end_ - begin_);
    if (conversion_.is_left) return insert(end_, missing, ' ');
    return conversion_.pads_with_zeros ? insert(digits_, missing, '0')
                                       : insert(begin_, missing, ' ');
  }

  bool insert(char *at, ptrdiff_t count, char character) {
    if (count <= 0) return true;
    if (count > output_.end - end_) return false;
    // Sizes that the compiler knows save two calls.
    constexpr ptrdiff_t kBlockBytes = 16;
    if (count <= kBlockBytes && end_ - at <= kBlockBytes) {
      char moved[kBlockBytes];
      std::memcpy(moved, at, kBlockBytes);
      std::memset(at, character, kBlockBytes);
      std::memcpy(at + count, moved, kBlockBytes);
    } else {
      std::memmove(at + count, at, end_ - at);
      std::memset(at, character, count);
    }
    end_ += count;
    return true;
  }

  Conversion conversion_;
  Output output_;
  char *begin_;
  char *digits_;  // After the sign or the base's prefix.
  char *end_;
};

}  // namespace

std::optional<Conversion> Conversion::of(const PrintfPiece &piece) {
  if (!is_supported(piece)) return std::nullopt;
  const auto has = [&](char flag) { return has_letter(piece.flags, flag); };
  return Conversion{.kind = kind_of(piece),
                    .letter = piece.letter,
                    .plus = has('+')   ? '+'
                            : has(' ') ? ' '
                                       : '\0',
                    .bytes = integer_bytes(piece.modifier),
                    .is_left = has('-'),
                    .pads_with_zeros = has('0'),
                    .shows_base = has('#'),
                    .width = piece.width,
                    .precision = piece.precision};
}

char *Conversion::write_string(char *out, Output output, const char *text, size_t most) {
  if (text == nullptr) return nullptr;
  const auto room = static_cast<size_t>(output.end - out);
  const size_t size = strnlen(text, std::min(room + 1, most));
  return size <= room ? static_cast<char *>(mempcpy(out, text, size)) : nullptr;
}

char *Conversion::write_any(char *out, Output output, va_list values) const {
  return Field(*this, out, output).write(values);
}

}  // namespace hostrpc::print
