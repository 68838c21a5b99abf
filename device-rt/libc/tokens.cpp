// Splits strings at the characters of a set.
#include "device-rt/libc/libc.h"
#include "device-rt/libc/text.h"

namespace {

bool is_in(const char *set, char c) { return *hostrpc::device::text::find_or_end(set, c) != 0; }

}  // namespace

size_t __hostrpc_libc_strspn(const char *text, const char *accepted) {
  size_t count = 0;
  while (is_in(accepted, text[count])) ++count;
  return count;
}

size_t __hostrpc_libc_strcspn(const char *text, const char *rejected) {
  size_t count = 0;
  while (text[count] != 0 && !is_in(rejected, text[count])) ++count;
  return count;
}

char *__hostrpc_libc_strpbrk(const char *text, const char *wanted) {
  text += __hostrpc_libc_strcspn(text, wanted);
  return *text != 0 ? const_cast<char *>(text) : nullptr;
}

char *__hostrpc_libc_strtok_r(char *text, const char *delimiters, char **next) {
  if (text == nullptr) text = *next;
  if (text == nullptr) return nullptr;  // No string was ever given; a fault would end the kernel.
  char *token = text + __hostrpc_libc_strspn(text, delimiters);
  char *end = token + __hostrpc_libc_strcspn(token, delimiters);
  if (*end != 0) *end++ = 0;
  *next = end;
  return end != token ? token : nullptr;
}

char *__hostrpc_libc_strsep(char **next, const char *delimiters) {
  char *token = *next;
  if (token == nullptr) return nullptr;
  char *end = __hostrpc_libc_strpbrk(token, delimiters);
  if (end != nullptr) *end++ = 0;
  *next = end;
  return token;
}
