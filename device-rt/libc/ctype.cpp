// Classifies characters and changes their case.
#include <hostrpc/wire.h>

#include "device-rt/libc/ascii.h"
#include "device-rt/libc/libc.h"

using namespace hostrpc::device::ascii;
using hostrpc::wire::Locale;

namespace {

// glibc returns the class's bit in its table, rather than 1.
enum ClassBit {
  kBlank = 0x1,
  kControl = 0x2,
  kPunctuation = 0x4,
  kAlphanumeric = 0x8,
  kUpper = 0x100,
  kLower = 0x200,
  kLetter = 0x400,
  kDigit = 0x800,
  kHexDigit = 0x1000,
  kSpace = 0x2000,
  kPrintable = 0x4000,
  kVisible = 0x8000,
};

constexpr int kDelete = 0x7F;

int bit_if(bool is_member, ClassBit bit) { return is_member ? bit : 0; }

// glibc's case tables map a negative char to its unsigned value, except for EOF.
int unsigned_unless_eof(int c) { return is_between(c, -128, -2) ? c + 256 : c; }

template <typename Entry>
int look_up(const Entry (&table)[Locale::kCharacters], int c, int otherwise) {
  c = unsigned_unless_eof(c);
  return is_between(c, 0, Locale::kCharacters - 1) ? table[c] : otherwise;
}

}  // namespace

int __hostrpc_libc_isalnum(int c) { return bit_if(is_alphanumeric(c), kAlphanumeric); }

int __hostrpc_libc_isalpha(int c) { return bit_if(is_letter(c), kLetter); }

int __hostrpc_libc_isascii(int c) { return is_between(c, 0, kDelete); }

int __hostrpc_libc_isblank(int c) { return bit_if(c == ' ' || c == '\t', kBlank); }

int __hostrpc_libc_iscntrl(int c) {
  return bit_if(is_between(c, 0, ' ' - 1) || c == kDelete, kControl);
}

int __hostrpc_libc_isdigit(int c) { return bit_if(is_digit(c), kDigit); }

int __hostrpc_libc_isgraph(int c) { return bit_if(is_visible(c), kVisible); }

int __hostrpc_libc_islower(int c) { return bit_if(is_lower(c), kLower); }

int __hostrpc_libc_isprint(int c) { return bit_if(c == ' ' || is_visible(c), kPrintable); }

int __hostrpc_libc_ispunct(int c) {
  return bit_if(is_visible(c) && !is_alphanumeric(c), kPunctuation);
}

int __hostrpc_libc_isspace(int c) { return bit_if(c == ' ' || is_between(c, '\t', '\r'), kSpace); }

int __hostrpc_libc_isupper(int c) { return bit_if(is_upper(c), kUpper); }

int __hostrpc_libc_isxdigit(int c) {
  return bit_if(is_digit(c) || is_between(to_lower(c), 'a', 'f'), kHexDigit);
}

int __hostrpc_libc_toascii(int c) { return c & 0x7F; }

int __hostrpc_libc_tolower(int c) { return to_lower(unsigned_unless_eof(c)); }

int __hostrpc_libc_toupper(int c) { return to_upper(unsigned_unless_eof(c)); }

// The pass calls these instead where the host's locale has other classes or cases than "C".
extern "C" {

const Locale *__hostrpc_libc_locale(const hostrpc::wire::DeviceState *state) {
  return state != nullptr && state->locale.differs != 0 ? &state->locale : nullptr;
}

#define HOSTRPC_CLASS_IN_LOCALE(name, bit)                      \
  int __hostrpc_libc_##name##_in(int c, const Locale *locale) { \
    return look_up(locale->classes, c, 0) & (bit);              \
  }
HOSTRPC_CLASS_IN_LOCALE(isalnum, kAlphanumeric)
HOSTRPC_CLASS_IN_LOCALE(isalpha, kLetter)
HOSTRPC_CLASS_IN_LOCALE(isblank, kBlank)
HOSTRPC_CLASS_IN_LOCALE(iscntrl, kControl)
HOSTRPC_CLASS_IN_LOCALE(isgraph, kVisible)
HOSTRPC_CLASS_IN_LOCALE(islower, kLower)
HOSTRPC_CLASS_IN_LOCALE(isprint, kPrintable)
HOSTRPC_CLASS_IN_LOCALE(ispunct, kPunctuation)
HOSTRPC_CLASS_IN_LOCALE(isspace, kSpace)
HOSTRPC_CLASS_IN_LOCALE(isupper, kUpper)
#undef HOSTRPC_CLASS_IN_LOCALE

int __hostrpc_libc_tolower_in(int c, const Locale *locale) { return look_up(locale->lower, c, c); }

int __hostrpc_libc_toupper_in(int c, const Locale *locale) { return look_up(locale->upper, c, c); }

int __hostrpc_libc_strncasecmp_in(const char *left, const char *right, size_t limit,
                                  const Locale *locale) {
  const auto lower = [&](char c) { return locale->lower[static_cast<unsigned char>(c)]; };
  for (size_t i = 0; i < limit; ++i) {
    const int difference = lower(left[i]) - lower(right[i]);
    if (difference != 0 || left[i] == 0) return difference;
  }
  return 0;
}

int __hostrpc_libc_strcasecmp_in(const char *left, const char *right, const Locale *locale) {
  return __hostrpc_libc_strncasecmp_in(left, right, ~size_t{0}, locale);
}

char *__hostrpc_libc_strcasestr_in(const char *text, const char *wanted, const Locale *locale) {
  const size_t length = __hostrpc_libc_strlen(wanted);
  for (; __hostrpc_libc_strncasecmp_in(text, wanted, length, locale) != 0; ++text) {
    if (*text == 0) return nullptr;
  }
  return const_cast<char *>(text);
}

}  // extern "C"
