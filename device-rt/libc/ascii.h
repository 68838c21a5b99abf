// The classes of characters in the "C" locale.
#pragma once

namespace hostrpc::device::ascii {

constexpr bool is_between(int c, int first, int last) { return c >= first && c <= last; }

constexpr bool is_upper(int c) { return is_between(c, 'A', 'Z'); }
constexpr bool is_lower(int c) { return is_between(c, 'a', 'z'); }
constexpr bool is_digit(int c) { return is_between(c, '0', '9'); }
constexpr bool is_letter(int c) { return is_upper(c) || is_lower(c); }
constexpr bool is_alphanumeric(int c) { return is_letter(c) || is_digit(c); }
constexpr bool is_visible(int c) { return is_between(c, '!', '~'); }

constexpr int to_lower(int c) { return is_upper(c) ? c + ('a' - 'A') : c; }
constexpr int to_upper(int c) { return is_lower(c) ? c - ('a' - 'A') : c; }

}  // namespace hostrpc::device::ascii
