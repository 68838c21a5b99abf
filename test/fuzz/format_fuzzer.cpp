// Compares the format parser with glibc. An input is a format, and then optionally a line end and
// some text for sscanf to read.
#include <dlfcn.h>
#include <printf.h>

#include <algorithm>
#include <array>
#include <string>
#include <tuple>

#include "common/format/format.h"
#include "test/fuzz/require.h"

namespace hostrpc {
namespace {

bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != text.npos;
}

// glibc would follow such a position far past the arguments.
bool has_large_position(std::string_view format) {
  size_t digits = 0;
  for (const char next : format) {
    if (next == '$' && digits > 2) return true;
    digits = next >= '0' && next <= '9' ? digits + 1 : 0;
  }
  return false;
}

std::vector<Usage> usages_of(Format family, std::string_view format, size_t count,
                             uint64_t value = 0) {
  return format_usages(family, format, std::vector<uint64_t>(count, value));
}

void check_invariants(Format family, std::string_view format) {
  const std::vector<ListValue> values = list_values(family, format);
  const size_t count = std::min<size_t>(values.size(), 64) + 2;
  const std::vector<Usage> usages = usages_of(family, format, count, 7);
  REQUIRE(usages.size() == count);
  for (size_t i = 0; i < count; ++i) {
    if (usages[i].extent == Extent::kNone) continue;
    REQUIRE(i < values.size() && values[i] != ListValue::kInt);
    REQUIRE(usages[i].extent != Extent::kBytes || usages[i].size != Usage::kUnbounded);
    REQUIRE(family == Format::kScanf ? usages[i].writes() : usages[i].problem == nullptr);
  }
  REQUIRE(usages_of(family, format, 0).empty());
  // The compiler relies on this to settle a constant format without the arguments' values.
  if (family == Format::kScanf || !has_precision_argument(format)) {
    REQUIRE(usages == usages_of(family, format, count, UINT64_MAX));
  }
  REQUIRE(!prints_errno(format) || has_any(format, "m"));
}

ListValue promoted(int type) {
  if ((type & (PA_FLAG_PTR | PA_FLAG_LONG)) != 0) return ListValue::kWord;
  if (type == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) return ListValue::kLongDouble;
  const int base = type & ~PA_FLAG_MASK;
  return base == PA_INT || base == PA_CHAR || base == PA_WCHAR ? ListValue::kInt : ListValue::kWord;
}

void compare_with_parse_printf_format(const std::string &format) {
  // Older glibc does not know the 'w' lengths.
  if (has_any(format, "w")) return;
  constexpr int kNotNamed = -1;
  std::vector<int> types(format.size() + 100, kNotNamed);
  const size_t count = parse_printf_format(format.c_str(), types.size(), types.data());
  const std::vector<ListValue> values = list_values(Format::kPrintf, format);
  const std::vector<Usage> usages = usages_of(Format::kPrintf, format, count);
  // Of an argument that is named twice, glibc reports only the last use.
  const bool is_sequential = !has_any(format, "$");
  // It also reports an int for %Ld and %qd, for which printf takes a long long.
  const bool is_exact = is_sequential && !has_any(format, "Lq");
  REQUIRE(is_sequential ? values.size() == count : values.size() <= count);
  for (size_t i = 0; i < count; ++i) {
    if (types[i] == kNotNamed) continue;
    REQUIRE(i < values.size());
    REQUIRE(is_exact ? values[i] == promoted(types[i]) : values[i] >= promoted(types[i]));
    const bool is_written = (types[i] & PA_FLAG_PTR) != 0;
    const bool is_followed = is_written || types[i] == PA_STRING || types[i] == PA_WSTRING;
    if (is_followed || is_sequential) REQUIRE(is_followed == (usages[i].extent != Extent::kNone));
    if (is_written || is_sequential) REQUIRE(is_written == usages[i].writes());
  }
}

// sscanf must write nothing outside the bytes that the parser allows for.
void compare_with_sscanf(const std::string &format, const std::string &text) {
  // The sanitizer's wrapper has a format parser of its own, which is not the one to agree with.
  static const auto scan = reinterpret_cast<int (*)(const char *, const char *, ...)>(
      dlsym(RTLD_NEXT, "__isoc99_sscanf"));
  constexpr size_t kArguments = 8;
  constexpr size_t kMostCharacters = 31;
  constexpr char kUntouched = '\xA5';
  if (list_values(Format::kScanf, format).size() > kArguments / 2) return;
  const std::vector<Usage> usages = usages_of(Format::kScanf, format, kArguments);
  if (std::ranges::any_of(usages, &Usage::problem)) return;

  std::array<std::string, kArguments> buffers;
  buffers.fill(std::string((kMostCharacters + 1) * sizeof(wchar_t), kUntouched));
  const std::string input = text.substr(0, kMostCharacters);
  std::apply([&](auto &...buffer) { scan(input.c_str(), format.c_str(), buffer.data()...); },
             buffers);
  for (size_t i = 0; i < kArguments; ++i) {
    const uint64_t allowed = usages[i].writes() ? usages[i].size : 0;
    REQUIRE(buffers[i].find_first_not_of(kUntouched, allowed) == std::string::npos);
  }
}

}  // namespace
}  // namespace hostrpc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace hostrpc;
  const std::string_view input(reinterpret_cast<const char *>(data), size);
  check_invariants(Format::kPrintf, input);
  check_invariants(Format::kScanf, input);

  const std::string format(input.substr(0, input.find_first_of({"\n\0", 2})));
  if (has_large_position(format)) return 0;
  compare_with_parse_printf_format(format);
  compare_with_sscanf(format, std::string(input.substr(std::min(format.size() + 1, size))));
  return 0;
}
