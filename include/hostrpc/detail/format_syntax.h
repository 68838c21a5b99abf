// The grammar of std::format, and which specifications fit which types. The compiler's check and
// libhostrpc's formatting both read a format with this parser, so they cannot disagree.
#pragma once

#include <hostrpc/portability.h>

// Each mistake has a name, which is all that some compilers can show, and a message.
// clang-format off
#define HOSTRPC_FORMAT_MISTAKES(X)                                                                     \
  X(brace_is_not_closed, "the format has a '{' with no '}'; write '{{' to print one")                  \
  X(brace_is_not_opened, "the format has a '}' with no '{'; write '}}' to print one")                  \
  X(field_has_bad_syntax, "a field is not of the form {index:[[fill]align][sign]#0width.precisionLtype}") \
  X(number_is_too_large, "a number in the format does not fit an int")                                 \
  X(numbering_is_mixed, "the format has both numbered and automatic fields")                           \
  X(too_few_arguments, "too few arguments for the format")                                             \
  X(presentation_does_not_fit_argument, "a presentation type does not fit its argument's type")        \
  X(sign_or_flag_does_not_fit_argument, "a sign, '#', '0' or 'L' does not fit its argument's type")    \
  X(precision_does_not_fit_argument, "a precision fits only a float, a double or a string")            \
  X(nested_argument_is_not_an_integer, "a nested width or precision needs an integer of up to 64 bits") \
  X(view_is_not_terminated, "a view that is a format must end at a terminator")
// clang-format on

namespace hostrpc::formatting {

// Linked programs have these letters in their calls.
enum class Type : char {
  kUnprintable = '?',
  kBool = 'b',
  kChar = 'c',
  kSigned = 'i',
  kUnsigned = 'n',
  kSigned128 = 'I',
  kUnsigned128 = 'N',
  kFloat = 'f',
  kDouble = 'd',
  kPointer = 'p',
  kString = 't',  // Terminated.
  kView = 'v',
};

enum class Mistake : uint8_t {
  kNone,
#define HOSTRPC_NAME(name, message) name,
  HOSTRPC_FORMAT_MISTAKES(HOSTRPC_NAME)
#undef HOSTRPC_NAME
};

// A width or a precision.
struct Count {
  int number = -1;         // Negative if the field has none.
  bool is_nested = false;  // The number is then an argument's index.
};

// Each character is 0 if the field leaves it out.
struct Field {
  int index = -1;
  const char *fill = " ";
  int fill_bytes = 1;
  char align = 0;
  char sign = 0;
  bool is_alternate = false;
  bool pads_with_zeros = false;
  Count width = {};
  Count precision = {};
  bool is_localized = false;
  char presentation = 0;
};

// Text to print as it is, and then a field unless that has a negative index.
struct Piece {
  const char *begin = nullptr;
  const char *end = nullptr;
  Field field = {};
};

HOSTRPC_ANYWHERE constexpr bool is_among(char character, const char *choices) {
  while (*choices != 0 && *choices != character) ++choices;
  return *choices != 0;
}

// Of the UTF-8 sequence at `text`, or 0 if that is not well formed. It reads at most `room` bytes,
// and none beyond a terminator.
HOSTRPC_ANYWHERE constexpr int sequence_bytes(const char *text, size_t room) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const int bytes = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (lead < 0xC2 || lead > 0xF4 || room < static_cast<size_t>(bytes)) return 0;
  for (int i = 1; i < bytes; ++i) {
    if (static_cast<uint8_t>(text[i]) >> 6 != 2) return 0;
  }
  const int start = lead << 8 | static_cast<uint8_t>(text[1]);
  const bool is_overlong = (lead == 0xE0 && start < 0xE0A0) || (lead == 0xF0 && start < 0xF090);
  const bool is_surrogate = lead == 0xED && start >= 0xEDA0;
  return is_overlong || is_surrogate || start >= 0xF490 ? 0 : bytes;
}

HOSTRPC_ANYWHERE constexpr bool is_real(Type type) {
  return type == Type::kFloat || type == Type::kDouble;
}

HOSTRPC_ANYWHERE constexpr bool is_128_bits(Type type) {
  return type == Type::kSigned128 || type == Type::kUnsigned128;
}

HOSTRPC_ANYWHERE constexpr bool is_string(Type type) {
  return type == Type::kString || type == Type::kView;
}

// The first is the one that a field has by default. A real's default is none of them.
HOSTRPC_ANYWHERE constexpr const char *presentations_of(Type type) {
  if (is_real(type)) return "aAeEfFgG";
  if (is_string(type)) return "s?";
  if (type == Type::kPointer) return "pP";
  if (type == Type::kBool) return "sbBdoxX";
  return type == Type::kChar ? "cbBdoxX?" : "dbBcoxX";
}

HOSTRPC_ANYWHERE constexpr char presentation_of(const Field &field, Type type) {
  return field.presentation != 0 || is_real(type) ? field.presentation : *presentations_of(type);
}

HOSTRPC_ANYWHERE constexpr Mistake check_fit(const Field &field, Type type) {
  if (type == Type::kUnprintable) return Mistake::kNone;  // That has an error of its own.
  if (field.presentation != 0 && !is_among(field.presentation, presentations_of(type)))
    return Mistake::presentation_does_not_fit_argument;
  if (field.precision.number >= 0 && !is_real(type) && !is_string(type))
    return Mistake::precision_does_not_fit_argument;
  const bool is_text = is_among(presentation_of(field, type), "cs?");
  const bool is_pointer = type == Type::kPointer;
  if (((field.sign != 0 || field.is_alternate) && (is_text || is_pointer)) ||
      (field.pads_with_zeros && is_text) || (field.is_localized && (is_string(type) || is_pointer)))
    return Mistake::sign_or_flag_does_not_fit_argument;
  return Mistake::kNone;
}

class Parser {
 public:
  HOSTRPC_ANYWHERE constexpr Parser(const char *format, const Type *types, size_t count)
      : at_(format), types_(types), count_(count) {}

  HOSTRPC_ANYWHERE constexpr bool is_done() const { return *at_ == 0 || has_failed(); }
  HOSTRPC_ANYWHERE constexpr bool has_failed() const { return mistake_ != Mistake::kNone; }
  HOSTRPC_ANYWHERE constexpr Mistake mistake() const { return mistake_; }

  // The piece means nothing if the parser has failed.
  HOSTRPC_ANYWHERE constexpr Piece next() {
    Piece piece{at_};
    while (*at_ != 0 && *at_ != '{' && *at_ != '}') ++at_;
    piece.end = at_;
    if (*at_ != 0 && at_[1] == *at_) {
      ++piece.end;
      at_ += 2;
    } else if (take('}')) {
      fail(Mistake::brace_is_not_opened);
    } else if (take('{')) {
      read_field(piece.field);
    }
    return piece;
  }

 private:
  HOSTRPC_ANYWHERE constexpr void fail(Mistake mistake) {
    if (!has_failed()) mistake_ = mistake;
  }

  HOSTRPC_ANYWHERE constexpr bool take(char wanted) {
    if (*at_ != wanted) return false;
    ++at_;
    return true;
  }

  HOSTRPC_ANYWHERE constexpr char take_any(const char *choices) {
    return is_among(*at_, choices) ? *at_++ : '\0';
  }

  HOSTRPC_ANYWHERE constexpr void close_brace() {
    if (take('}')) return;
    const char *rest = at_;
    while (*rest != 0 && *rest != '}') ++rest;
    fail(*rest == 0 ? Mistake::brace_is_not_closed : Mistake::field_has_bad_syntax);
  }

  // Returns -1 if there is no digit.
  HOSTRPC_ANYWHERE constexpr int read_number() {
    constexpr int64_t kMost = 0x7FFF'FFFF;
    int64_t number = -1;
    while (*at_ >= '0' && *at_ <= '9' && number <= kMost)
      number = (number < 0 ? 0 : 10 * number) + (*at_++ - '0');
    if (number > kMost) fail(Mistake::number_is_too_large);
    return number > kMost ? 0 : static_cast<int>(number);
  }

  HOSTRPC_ANYWHERE constexpr int read_index() {
    const int index = take('0') ? 0 : read_number();
    has_numbered_ |= index >= 0;
    return index >= 0 ? index : next_index_++;
  }

  HOSTRPC_ANYWHERE constexpr Count read_count() {
    if (!take('{')) return {read_number(), false};
    const int index = read_index();
    close_brace();
    return {index, true};
  }

  HOSTRPC_ANYWHERE constexpr void read_specification(Field &field) {
    const int bytes = *at_ == 0 || is_among(*at_, "{}") ? 0 : sequence_bytes(at_, ~size_t{0});
    if (bytes != 0 && is_among(at_[bytes], "<^>")) {
      field.fill = at_;
      field.fill_bytes = bytes;
      at_ += bytes;
    }
    field.align = take_any("<^>");
    field.sign = take_any("+- ");
    field.is_alternate = take('#');
    field.pads_with_zeros = take('0');
    if (*at_ != '0') field.width = read_count();
    if (take('.')) {
      field.precision = read_count();
      if (field.precision.number < 0) fail(Mistake::field_has_bad_syntax);
    }
    field.is_localized = take('L');
    field.presentation = take_any("aAbBcdeEfFgGopPsxX?");
  }

  HOSTRPC_ANYWHERE constexpr Type type_at(int index) {
    if (static_cast<size_t>(index) < count_) return types_[index];
    fail(Mistake::too_few_arguments);
    return Type::kUnprintable;
  }

  HOSTRPC_ANYWHERE constexpr void check_count(const Count &count) {
    if (!count.is_nested) return;
    const Type type = type_at(count.number);
    if (type != Type::kSigned && type != Type::kUnsigned && type != Type::kUnprintable)
      fail(Mistake::nested_argument_is_not_an_integer);
  }

  // The syntax comes first, so that a stray brace is not taken for a field with no argument.
  HOSTRPC_ANYWHERE constexpr void read_field(Field &field) {
    field.index = read_index();
    if (take(':')) read_specification(field);
    close_brace();
    if (has_numbered_ && next_index_ != 0) fail(Mistake::numbering_is_mixed);
    fail(check_fit(field, type_at(field.index)));
    check_count(field.width);
    check_count(field.precision);
  }

  const char *at_;
  const Type *types_;
  size_t count_;
  int next_index_ = 0;
  bool has_numbered_ = false;
  Mistake mistake_ = Mistake::kNone;
};

template <Type... kTypes>
HOSTRPC_ANYWHERE constexpr Mistake mistake_in(const char *format) {
  const Type types[] = {kTypes..., Type::kUnprintable};
  Parser parser(format, types, sizeof...(kTypes));
  while (!parser.is_done()) parser.next();
  return parser.mistake();
}

}  // namespace hostrpc::formatting
