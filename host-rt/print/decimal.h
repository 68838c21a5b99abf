// Decimal digits, three at a time from a table. With std::to_chars they were a third of the cost of
// a line of integers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace hostrpc::print {

// For each number below 1000: its three digits from the lowest byte up, and in the highest byte how
// many of them are leading zeros.
inline constexpr std::array<uint32_t, 1000> kDigitGroups = [] {
  std::array<uint32_t, 1000> groups{};
  for (uint32_t n = 0; n < groups.size(); ++n) {
    const uint32_t zeros = (n < 100 ? 1 : 0) + (n < 10 ? 1 : 0);
    groups[n] = ('0' + n / 100) | ('0' + n / 10 % 10) << 8 | ('0' + n % 10) << 16 | zeros << 24;
  }
  return groups;
}();

// Each of these returns the end of the text, and may write up to three bytes past that.

inline char *write_group(char *out, uint64_t number, bool is_first) {
  static_assert(std::endian::native == std::endian::little);
  const uint32_t zeros = is_first ? kDigitGroups[number] >> 24 : 0;
  const uint32_t digits = kDigitGroups[number] >> 8 * zeros;
  std::memcpy(out, &digits, sizeof digits);
  return out + 3 - zeros;
}

char *write_large(char *out, uint64_t value);

[[gnu::always_inline]] inline char *write_unsigned(char *out, uint64_t value) {
  if (value < 1000) return write_group(out, value, true);
  if (value >= 1'000'000) return write_large(out, value);
  const auto small = static_cast<uint32_t>(value);
  return write_group(write_group(out, small / 1000, true), small % 1000, false);
}

[[gnu::always_inline]] inline char *write_signed(char *out, int64_t value) {
  if (value >= 0) return write_unsigned(out, value);
  *out = '-';
  return write_unsigned(out + 1, -static_cast<uint64_t>(value));
}

}  // namespace hostrpc::print
