// Classifies characters and changes their case.
#include "device-rt/libc/ascii.h"
#include "device-rt/libc/libc.h"

using namespace hostrpc::device::ascii;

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
