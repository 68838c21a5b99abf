// Reads printf and scanf formats as glibc does, to learn what a call does with its arguments.
#pragma once

#include <hostrpc/image.h>

#include <span>
#include <string_view>
#include <vector>

namespace hostrpc {

// What one call does with a pointer.
struct Usage {
  Extent extent = Extent::kNone;
  Access access = Access::kRead;
  uint64_t size = kUnbounded;
  const char *problem = nullptr;  // Why it cannot be carried.

  static constexpr uint64_t kUnbounded = UINT64_MAX;
  bool writes() const { return access != Access::kRead; }
  bool operator==(const Usage &) const = default;
};

// One entry for each of `arguments`, which are those that follow the format. Only the values of
// precisions matter.
std::vector<Usage> format_usages(Format family, std::string_view format,
                                 std::span<const uint64_t> arguments);

// How an argument is promoted.
enum class ListValue : uint8_t { kInt, kWord, kLongDouble };

// What the format takes from a va_list, in order.
std::vector<ListValue> list_values(Format family, std::string_view format);

// The same two without allocating, into as many entries as they would return.
void find_format_usages(Format family, std::string_view format, std::span<const uint64_t> arguments,
                        std::span<Usage> usages);
size_t count_list_values(Format family, std::string_view format);
void find_list_values(Format family, std::string_view format, std::span<ListValue> values);

// Text that printf copies, and the conversion after it. The views point into the format.
struct PrintfPiece {
  static constexpr int kAbsent = -1;
  static constexpr int kFromArgument = -2;

  std::string_view text;
  std::string_view conversion = {};  // From the '%' to the letter. Empty in the last piece.
  std::string_view flags = {};
  int width = kAbsent;
  int precision = kAbsent;
  std::string_view modifier = {};
  char letter = 0;
};

// The next three take a printf format.
std::vector<PrintfPiece> split_printf_format(std::string_view format);
bool prints_errno(std::string_view format);
bool has_precision_argument(std::string_view format);

// Whether the host runtime may have a faster substitute for the function with this symbol.
bool may_have_substitute(std::string_view symbol);

}  // namespace hostrpc
