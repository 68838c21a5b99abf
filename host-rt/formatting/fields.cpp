// {fmt} writes integers, knows which characters are wide or printable, and pads. It is not given
// whole specifications, as version 9 reads several differently from std::format, such as '0' beside
// an alignment. Reals come from to_chars, in whose terms the standard defines them: {fmt} chooses
// another notation for the shortest form, and has wrong digits for "#g" and for long precisions.
#include "host-rt/formatting/fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <charconv>
#include <climits>
#include <cmath>
#include <locale>
#include <utility>

#include "host-rt/base/fatal.h"

namespace hostrpc::formatting {
namespace {

using Buffer = fmt::memory_buffer;

std::string_view view_of(const Buffer &buffer) { return {buffer.data(), buffer.size()}; }

void append_padded(std::pmr::string &text, const Field &field, char default_align,
                   std::string_view body) {
  if (field.width.number <= 0) {
    text += body;
    return;
  }
  std::string specification = "{:";
  specification.append(field.fill, field.fill_bytes);
  specification += field.align != 0 ? field.align : default_align;
  specification += "{}}";
  Buffer padded;
  fmt::format_to(fmt::appender(padded), fmt::runtime(specification), body, field.width.number);
  text += view_of(padded);
}

// Numbers

struct Number {
  bool is_negative = false;
  bool is_finite = true;
  std::string_view base = {};
  Buffer digits = Buffer();
};

// `integer_digits` are those that the locale may group.
std::string localized(std::string_view digits, size_t integer_digits) {
  const std::locale locale;
  const auto &punctuation = std::use_facet<std::numpunct<char>>(locale);
  std::string text(digits);
  std::ranges::replace(text, '.', punctuation.decimal_point());
  const std::string groups = punctuation.grouping();
  for (size_t i = 0; !groups.empty(); ++i) {
    const int group = static_cast<signed char>(groups[std::min(i, groups.size() - 1)]);
    if (group <= 0 || group == SCHAR_MAX || std::cmp_less_equal(integer_digits, group)) break;
    integer_digits -= group;
    text.insert(integer_digits, 1, punctuation.thousands_sep());
  }
  return text;
}

void append_number(std::pmr::string &text, const Field &field, const Number &number,
                   size_t integer_digits) {
  std::string body;
  if (number.is_negative) {
    body += '-';
  } else if (is_among(field.sign, "+ ")) {
    body += field.sign;
  }
  body += number.base;
  const size_t prefix = body.size();
  if (field.is_localized && number.is_finite) {
    body += localized(view_of(number.digits), integer_digits);
  } else {
    body += view_of(number.digits);
  }
  if (is_among(field.presentation, "ABEFGPX")) {
    for (char &letter : body) letter = std::toupper(letter, std::locale::classic());
  }
  const bool pads_with_zeros = field.pads_with_zeros && field.align == 0 && number.is_finite;
  if (pads_with_zeros && std::cmp_less(body.size(), field.width.number))
    body.insert(prefix, field.width.number - body.size(), '0');
  append_padded(text, field, '>', body);
}

void append_integer(std::pmr::string &text, const Field &field, bool is_negative,
                    __uint128_t magnitude) {
  Number number{is_negative};
  const fmt::appender digits(number.digits);
  if (is_among(field.presentation, "xXpP")) {
    fmt::format_to(digits, "{:x}", magnitude);
    number.base = "0x";
  } else if (is_among(field.presentation, "bB")) {
    fmt::format_to(digits, "{:b}", magnitude);
    number.base = "0b";
  } else if (field.presentation == 'o') {
    fmt::format_to(digits, "{:o}", magnitude);
    number.base = magnitude != 0 ? "0" : "";
  } else if (magnitude <= UINT64_MAX) {
    number.digits.append(
        std::string_view(fmt::format_int(static_cast<uint64_t>(magnitude)).c_str()));
  } else {
    fmt::format_to(digits, "{}", magnitude);
  }
  if (!field.is_alternate && !is_among(field.presentation, "pP")) number.base = {};
  append_number(text, field, number, number.digits.size());
}

template <typename Real, typename... Form>
void put_chars(Buffer &digits, size_t precision, Real magnitude, Form... form) {
  constexpr size_t kLongestIntegerPart = DBL_MAX_10_EXP + 1;
  digits.resize(kLongestIntegerPart + sizeof ".e+000" + precision);
  digits.resize(std::to_chars(digits.begin(), digits.end(), magnitude, form...).ptr -
                digits.begin());
}

// As "%#g", which keeps its trailing zeros.
template <typename Real>
void put_significant(Buffer &digits, int count, Real magnitude) {
  put_chars(digits, count, magnitude, std::chars_format::scientific, count - 1);
  const size_t mark = view_of(digits).find('e');
  if (mark == std::string::npos) return;
  const int exponent = std::stoi(std::string(view_of(digits).substr(mark + 1)));
  if (exponent < -4 || exponent >= count) return;
  const auto decimals = static_cast<int>(std::min<int64_t>(int64_t{count} - 1 - exponent, INT_MAX));
  put_chars(digits, decimals, magnitude, std::chars_format::fixed, decimals);
}

template <typename Real>
void put_real(Buffer &digits, const Field &field, Real magnitude) {
  using enum std::chars_format;
  const bool has_precision = field.precision.number >= 0;
  const int precision = has_precision ? field.precision.number : 6;
  const auto put = [&](auto... form) { put_chars(digits, precision, magnitude, form...); };
  if (is_among(field.presentation, "aA")) return has_precision ? put(hex, precision) : put(hex);
  if (is_among(field.presentation, "eE")) return put(scientific, precision);
  if (is_among(field.presentation, "fF")) return put(fixed, precision);
  if (field.presentation != 0 && field.is_alternate)
    return put_significant(digits, std::max(precision, 1), magnitude);
  field.presentation != 0 || has_precision ? put(general, precision) : put();
}

template <typename Real>
void append_real(std::pmr::string &text, const Field &field, Real real) {
  Number number{std::signbit(real), std::isfinite(real)};
  Buffer &digits = number.digits;
  put_real(digits, field, std::fabs(real));
  const size_t integer_digits =
      std::min(view_of(digits).find_first_of(is_among(field.presentation, "aA") ? ".p" : ".e"),
               digits.size());
  if (field.is_alternate && number.is_finite && view_of(digits).find('.') == std::string::npos) {
    digits.push_back('.');
    std::rotate(digits.begin() + integer_digits, digits.end() - 1, digits.end());
  }
  append_number(text, field, number, integer_digits);
}

// Text

// A byte that starts no well-formed sequence stands alone.
std::string_view first_character(std::string_view rest) {
  return rest.substr(0, std::max(sequence_bytes(rest.data(), rest.size()), 1));
}

uint32_t code_point(std::string_view character) {
  if (character.size() == 1) return static_cast<uint8_t>(character[0]);
  uint32_t code = character[0] & 0x7F >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

std::string escaped(std::string_view rest, char quote) {
  constexpr std::string_view kControls = "\t\n\r";
  std::string text(1, quote);
  while (!rest.empty()) {
    const std::string_view character = first_character(rest);
    if (sequence_bytes(rest.data(), rest.size()) == 0) {
      text += fmt::format("\\x{{{:x}}}", code_point(character));
    } else if (const size_t control = kControls.find(rest[0]); control != std::string::npos) {
      text += {'\\', "tnr"[control]};
    } else if (rest[0] == quote || rest[0] == '\\') {
      text += {'\\', rest[0]};
    } else if (rest[0] == '"' || fmt::format("{:?}", character)[1] != '\\') {
      text += character;
    } else {
      text += fmt::format("\\u{{{:x}}}", code_point(character));
    }
    rest.remove_prefix(character.size());
  }
  return text + quote;
}

std::string_view cut_to_columns(std::string_view body, int columns) {
  size_t size = 0;
  while (size < body.size()) {
    const std::string_view character = first_character(body.substr(size));
    const bool is_wide =
        character.size() > 1 && fmt::formatted_size("{:2}", character) == character.size();
    columns -= is_wide ? 2 : 1;
    if (columns < 0) break;
    size += character.size();
  }
  return body.substr(0, size);
}

void append_text(std::pmr::string &text, const Field &field, std::string_view body,
                 char quote = '"') {
  std::string quoted;
  if (field.presentation == '?') body = quoted = escaped(body, quote);
  if (field.precision.number >= 0) body = cut_to_columns(body, field.precision.number);
  append_padded(text, field, '<', body);
}

std::string name_of(bool truth, bool is_localized) {
  if (!is_localized) return truth ? "true" : "false";
  const std::locale locale;
  const auto &punctuation = std::use_facet<std::numpunct<char>>(locale);
  return truth ? punctuation.truename() : punctuation.falsename();
}

// Integers, and whatever may be shown as one

void append_integral(std::pmr::string &text, const Field &field, Type type, const Value &value) {
  __uint128_t bits = __uint128_t{value.high_word} << 64 | value.word;
  if (type == Type::kSigned) bits = static_cast<int64_t>(value.word);
  if (type == Type::kChar) bits = static_cast<uint8_t>(value.word);
  const bool is_negative = (type == Type::kSigned || type == Type::kSigned128) && bits >> 127 != 0;
  const __uint128_t magnitude = is_negative ? -bits : bits;
  const auto character = static_cast<char>(bits);
  if (field.presentation == 's') {
    append_text(text, field, name_of(bits != 0, field.is_localized));
  } else if (!is_among(field.presentation, "c?")) {
    append_integer(text, field, is_negative, magnitude);
  } else if (type == Type::kChar || magnitude <= (is_negative ? -CHAR_MIN : CHAR_MAX)) {
    append_text(text, field, {&character, 1}, '\'');
  } else {
    throw Error(fmt::format("is {}{}, which does not fit the char that 'c' asks for",
                            is_negative ? "-" : "", magnitude));
  }
}

}  // namespace

void append_field(std::pmr::string &text, const Field &field, Type type, const Value &value) {
  switch (type) {
    case Type::kFloat:
      return append_real(text, field, std::bit_cast<float>(static_cast<uint32_t>(value.word)));
    case Type::kDouble: return append_real(text, field, std::bit_cast<double>(value.word));
    case Type::kView: return append_text(text, field, {value.text, value.word});
    case Type::kString:
      if (value.text == nullptr) throw Error("is a null string");
      return append_text(text, field, value.text);
    default:
      Field presented = field;
      presented.presentation = presentation_of(field, type);
      return append_integral(text, presented, type, value);
  }
}

}  // namespace hostrpc::formatting
