#include "common/format/format.h"

#include <algorithm>
#include <climits>
#include <optional>

namespace hostrpc {
namespace {

enum class Length : uint8_t { kChar, kShort, kDefault, kLong, kLongLong };

uint64_t integer_size(Length length) {
  switch (length) {
    case Length::kChar: return sizeof(char);
    case Length::kShort: return sizeof(short);
    case Length::kDefault: return sizeof(int);
    default: return sizeof(long long);
  }
}

// The pieces of a conversion that the two families share.
class Scanner {
 public:
  explicit Scanner(std::string_view format) : rest_(format) {}

  const char *next() const { return rest_.data(); }

  // Moves past the next '%'.
  bool next_conversion() { return skip_past('%'); }

  bool skip_past(char wanted) {
    const size_t at = rest_.find(wanted);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + 1);
    return at != std::string_view::npos;
  }

  // Returns the character taken, or 0.
  char take_any(std::string_view choices) {
    return !rest_.empty() && choices.find(rest_.front()) != std::string_view::npos ? take() : '\0';
  }

  bool take(char wanted) { return take_any({&wanted, 1}) != 0; }

  char take() {
    if (rest_.empty()) return 0;
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }

  std::optional<uint64_t> number() {
    std::optional<uint64_t> value;
    while (const char digit = take_any("0123456789")) {
      value = std::min<uint64_t>(value.value_or(0) * 10 + (digit - '0'), INT_MAX);
    }
    return value;
  }

  // The argument named by "N$", if that comes next.
  std::optional<size_t> position() {
    const std::string_view before = rest_;
    if (const auto value = number(); value && *value > 0 && take('$')) return *value - 1;
    rest_ = before;
    return std::nullopt;
  }

  // scanf reads "0$" as no position, where printf reads a flag and an unknown letter.
  void skip_zero_position() {
    const std::string_view before = rest_;
    if (number() != 0U || !take('$')) rest_ = before;
  }

  size_t argument(std::optional<size_t> position) { return position ? *position : next_++; }

  Length length() {
    if (take('h')) return take('h') ? Length::kChar : Length::kShort;
    if (take('l')) return take('l') ? Length::kLongLong : Length::kLong;
    if (take_any("Lq") != 0) return Length::kLongLong;
    if (take_any("jzZt") != 0) return Length::kLong;
    if (!take('w')) return Length::kDefault;
    const bool fast = take('f');
    const uint64_t bits = number().value_or(0);
    if (bits == 8) return Length::kChar;
    if (fast || bits == 64) return Length::kLong;
    return bits == 16 ? Length::kShort : Length::kDefault;
  }

 private:
  std::string_view rest_;
  size_t next_ = 0;
};

struct Conversion {
  char letter = 0;
  Length length = Length::kDefault;
  std::optional<size_t> argument;
  std::optional<size_t> width_argument;
  std::optional<size_t> precision_argument;
  std::optional<uint64_t> limit;  // printf's precision, or scanf's width.
  bool allocates = false;
  // These three are set for printf only.
  std::string_view flags;
  std::optional<uint64_t> width;
  std::string_view modifier;

  bool is_one_of(std::string_view letters) const { return letters.find(letter) != letters.npos; }
  bool is_floating() const { return is_one_of("aAeEfFgG"); }
  bool is_wide() const { return is_one_of("CS") || length >= Length::kLong; }
  uint64_t char_size() const { return is_wide() ? sizeof(wchar_t) : 1; }
};

Conversion read_printf(Scanner &scanner) {
  Conversion conversion;
  const auto position = scanner.position();
  const char *flags = scanner.next();
  while (scanner.take_any("-+ #0'I") != 0) {
  }
  conversion.flags = {flags, scanner.next()};
  if (scanner.take('*')) {
    conversion.width_argument = scanner.argument(scanner.position());
  } else {
    conversion.width = scanner.number();
  }
  if (scanner.take('.')) {
    if (scanner.take('*')) {
      conversion.precision_argument = scanner.argument(scanner.position());
    } else {
      conversion.limit = scanner.number().value_or(0);
    }
  }
  const char *modifier = scanner.next();
  conversion.length = scanner.length();
  conversion.modifier = {modifier, scanner.next()};
  conversion.letter = scanner.take();
  // Anything else, such as %% or an unknown letter, takes no argument.
  if (conversion.is_one_of("aAbBcCdeEfFgGinopsSuxX"))
    conversion.argument = scanner.argument(position);
  return conversion;
}

Conversion read_scanf(Scanner &scanner) {
  Conversion conversion;
  const auto position = scanner.position();
  if (!position) scanner.skip_zero_position();
  bool assigns = true;
  while (const char flag = scanner.take_any("*'I")) assigns &= flag != '*';
  if (const uint64_t width = scanner.number().value_or(0)) conversion.limit = width;
  conversion.allocates = scanner.take('m');
  conversion.length = scanner.length();
  conversion.letter = scanner.take();
  if (conversion.letter == '[') {
    scanner.take('^');
    scanner.take(']');
    scanner.skip_past(']');
  }
  if (assigns && conversion.letter != '%' && conversion.letter != 0) {
    conversion.argument = scanner.argument(position);
  }
  return conversion;
}

template <typename Visit>
void for_each_conversion(Format family, std::string_view format, Visit visit) {
  for (Scanner scanner(format); scanner.next_conversion();) {
    visit(family == Format::kPrintf ? read_printf(scanner) : read_scanf(scanner));
  }
}

// An assigned object is sent to the host too, as the conversion may not be reached.
Usage assigned(uint64_t size) { return {Extent::kBytes, Access::kReadWrite, size}; }

constexpr Usage kWholeObject{Extent::kObject, Access::kReadWrite};

Usage refused(const char *problem) {
  return {Extent::kObject, Access::kReadWrite, Usage::kUnbounded, problem};
}

Usage printed(const Conversion &conversion, std::span<const uint64_t> arguments) {
  if (conversion.letter == 'n') return assigned(integer_size(conversion.length));
  if (!conversion.is_one_of("sS")) return {};
  std::optional<uint64_t> limit = conversion.limit;
  if (const auto index = conversion.precision_argument;
      index && *index < arguments.size() && static_cast<int>(arguments[*index]) >= 0) {
    limit = static_cast<int>(arguments[*index]);
  }
  return {conversion.is_wide() ? Extent::kWideText : Extent::kText, Access::kRead,
          limit ? *limit * conversion.char_size() : Usage::kUnbounded};
}

Usage scanned(const Conversion &conversion) {
  if (conversion.allocates)
    return refused("would get memory that the host allocates; scan into a buffer instead");
  if (conversion.is_one_of("cC"))
    return assigned(conversion.limit.value_or(1) * conversion.char_size());
  if (conversion.is_one_of("sS[")) {
    return {
        conversion.is_wide() ? Extent::kWideText : Extent::kText, Access::kWrite,
        conversion.limit ? (*conversion.limit + 1) * conversion.char_size() : Usage::kUnbounded};
  }
  if (conversion.is_one_of("bdiouxXn")) return assigned(integer_size(conversion.length));
  if (conversion.letter == 'p') return assigned(sizeof(void *));
  if (!conversion.is_floating()) return kWholeObject;
  if (conversion.length == Length::kLongLong) {
    return refused(
        "would get a long double, which is 8 bytes on the device and 16 on the host; use double");
  }
  return assigned(conversion.length == Length::kLong ? sizeof(double) : sizeof(float));
}

// With "N$" an argument can be used more than once, and then needs the most that any use does.
void add(Usage &known, const Usage &usage) {
  if (usage.extent == Extent::kNone || known.problem != nullptr) return;
  if (known.extent == Extent::kNone || usage.problem != nullptr) {
    known = usage;
  } else if (known.extent == usage.extent && known.access == usage.access) {
    known.size = std::max(known.size, usage.size);
  } else {
    known = kWholeObject;
  }
}

ListValue promoted(Format family, const Conversion &conversion) {
  if (family == Format::kScanf || conversion.is_one_of("npsS")) return ListValue::kWord;
  if (conversion.is_floating()) {
    return conversion.length == Length::kLongLong ? ListValue::kLongDouble : ListValue::kWord;
  }
  return conversion.length >= Length::kLong && !conversion.is_one_of("cC") ? ListValue::kWord
                                                                           : ListValue::kInt;
}

// Calls `visit` with the index and the type of each use of an argument.
template <typename Visit>
void for_each_list_value(Format family, std::string_view format, Visit visit) {
  const auto use = [&](std::optional<size_t> index, ListValue value) {
    // C allows no gaps, so a format cannot have more arguments than characters. glibc allows some.
    constexpr size_t kMostGaps = 4096;
    if (index && *index < format.size() + kMostGaps) visit(*index, value);
  };
  for_each_conversion(family, format, [&](const Conversion &conversion) {
    use(conversion.width_argument, ListValue::kInt);
    use(conversion.precision_argument, ListValue::kInt);
    use(conversion.argument, promoted(family, conversion));
  });
}

}  // namespace

void find_format_usages(Format family, std::string_view format, std::span<const uint64_t> arguments,
                        std::span<Usage> usages) {
  std::ranges::fill(usages, Usage{});
  for_each_conversion(family, format, [&](const Conversion &conversion) {
    if (!conversion.argument || *conversion.argument >= usages.size()) return;
    add(usages[*conversion.argument],
        family == Format::kPrintf ? printed(conversion, arguments) : scanned(conversion));
  });
}

std::vector<Usage> format_usages(Format family, std::string_view format,
                                 std::span<const uint64_t> arguments) {
  std::vector<Usage> usages(arguments.size());
  find_format_usages(family, format, arguments, usages);
  return usages;
}

size_t count_list_values(Format family, std::string_view format) {
  size_t count = 0;
  for_each_list_value(family, format,
                      [&](size_t index, ListValue) { count = std::max(count, index + 1); });
  return count;
}

void find_list_values(Format family, std::string_view format, std::span<ListValue> values) {
  std::ranges::fill(values, family == Format::kScanf ? ListValue::kWord : ListValue::kInt);
  for_each_list_value(family, format, [&](size_t index, ListValue value) {
    values[index] = std::max(values[index], value);
  });
}

std::vector<ListValue> list_values(Format family, std::string_view format) {
  std::vector<ListValue> values(count_list_values(family, format));
  find_list_values(family, format, values);
  return values;
}

std::vector<PrintfPiece> split_printf_format(std::string_view format) {
  const auto amount = [](std::optional<uint64_t> number, std::optional<size_t> argument) {
    if (argument) return PrintfPiece::kFromArgument;
    return number ? static_cast<int>(*number) : PrintfPiece::kAbsent;
  };
  std::vector<PrintfPiece> pieces;
  const char *text = format.data();
  for (Scanner scanner(format); scanner.next_conversion(); text = scanner.next()) {
    const char *percent = scanner.next() - 1;
    const Conversion conversion = read_printf(scanner);
    pieces.push_back({.text = {text, percent},
                      .conversion = {percent, scanner.next()},
                      .flags = conversion.flags,
                      .width = amount(conversion.width, conversion.width_argument),
                      .precision = amount(conversion.limit, conversion.precision_argument),
                      .modifier = conversion.modifier,
                      .letter = conversion.letter});
  }
  pieces.push_back({.text = format.substr(text - format.data())});
  return pieces;
}

bool prints_errno(std::string_view format) {
  bool found = false;
  for_each_conversion(Format::kPrintf, format,
                      [&](const Conversion &conversion) { found |= conversion.letter == 'm'; });
  return found;
}

bool has_precision_argument(std::string_view format) {
  bool found = false;
  for_each_conversion(Format::kPrintf, format, [&](const Conversion &conversion) {
    found |= conversion.precision_argument && conversion.is_one_of("sS");
  });
  return found;
}

bool may_have_substitute(std::string_view symbol) {
  constexpr std::string_view kSymbols[] = {
      "printf",        "fprintf",       "vprintf",        "vfprintf", "__printf_chk",
      "__fprintf_chk", "__vprintf_chk", "__vfprintf_chk", "puts",     "fputs",
      "putchar",       "fputc",         "putc",           "fwrite"};
  return std::ranges::count(kSymbols, symbol) != 0;
}

}  // namespace hostrpc
