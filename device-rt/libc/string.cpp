// Measures, compares and copies strings.
#include "device-rt/libc/libc.h"
#include "device-rt/libc/text.h"

using namespace hostrpc::device::text;

size_t __hostrpc_libc_strlen(const char *text) { return length(text); }

size_t __hostrpc_libc_strnlen(const char *text, size_t limit) { return length(text, limit); }

int __hostrpc_libc_strcmp(const char *left, const char *right) { return compare(left, right); }

int __hostrpc_libc_strncmp(const char *left, const char *right, size_t limit) {
  return compare(left, right, limit);
}

int __hostrpc_libc_strcasecmp(const char *left, const char *right) {
  return compare<Caseless>(left, right);
}

int __hostrpc_libc_strncasecmp(const char *left, const char *right, size_t limit) {
  return compare<Caseless>(left, right, limit);
}

char *__hostrpc_libc_strcpy(char *to, const char *from) {
  copy(to, from);
  return to;
}

char *__hostrpc_libc_stpcpy(char *to, const char *from) { return copy(to, from); }

char *__hostrpc_libc_strncpy(char *to, const char *from, size_t size) {
  copy_padded(to, from, size);
  return to;
}

char *__hostrpc_libc_stpncpy(char *to, const char *from, size_t size) {
  return copy_padded(to, from, size);
}

char *__hostrpc_libc_strcat(char *to, const char *from) {
  copy(to + length(to), from);
  return to;
}

char *__hostrpc_libc_strncat(char *to, const char *from, size_t limit) {
  copy(to + length(to), from, limit);
  return to;
}

size_t __hostrpc_libc_strlcpy(char *to, const char *from, size_t size) {
  const size_t copied = size != 0 ? copy(to, from, size - 1) - to : 0;
  return copied + length(from + copied);
}

size_t __hostrpc_libc_strlcat(char *to, const char *from, size_t size) {
  const size_t used = length(to, size);
  return used + __hostrpc_libc_strlcpy(to + used, from, size - used);
}
