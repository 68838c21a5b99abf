// The C functions that run on the device. Each has glibc's signature, and its results in the "C"
// locale. None reads a byte that the C standard does not allow it to, since that can fault.
#pragma once

#include <stddef.h>

extern "C" {

// string.cpp
size_t __hostrpc_libc_strlen(const char *text);
size_t __hostrpc_libc_strnlen(const char *text, size_t limit);
int __hostrpc_libc_strcmp(const char *left, const char *right);
int __hostrpc_libc_strncmp(const char *left, const char *right, size_t limit);
int __hostrpc_libc_strcasecmp(const char *left, const char *right);
int __hostrpc_libc_strncasecmp(const char *left, const char *right, size_t limit);
char *__hostrpc_libc_strcpy(char *to, const char *from);
char *__hostrpc_libc_stpcpy(char *to, const char *from);
char *__hostrpc_libc_strncpy(char *to, const char *from, size_t size);
char *__hostrpc_libc_stpncpy(char *to, const char *from, size_t size);
char *__hostrpc_libc_strcat(char *to, const char *from);
char *__hostrpc_libc_strncat(char *to, const char *from, size_t limit);
size_t __hostrpc_libc_strlcpy(char *to, const char *from, size_t size);
size_t __hostrpc_libc_strlcat(char *to, const char *from, size_t size);

// search.cpp
char *__hostrpc_libc_strchr(const char *text, int wanted);
char *__hostrpc_libc_strchrnul(const char *text, int wanted);
char *__hostrpc_libc_strrchr(const char *text, int wanted);
char *__hostrpc_libc_index(const char *text, int wanted);
char *__hostrpc_libc_rindex(const char *text, int wanted);
char *__hostrpc_libc_strstr(const char *haystack, const char *needle);
char *__hostrpc_libc_strcasestr(const char *haystack, const char *needle);
void *__hostrpc_libc_memchr(const void *bytes, int wanted, size_t size);
void *__hostrpc_libc_memrchr(const void *bytes, int wanted, size_t size);
void *__hostrpc_libc_rawmemchr(const void *bytes, int wanted);
void *__hostrpc_libc_memmem(const void *haystack, size_t haystack_size, const void *needle,
                            size_t needle_size);

// tokens.cpp
size_t __hostrpc_libc_strspn(const char *text, const char *accepted);
size_t __hostrpc_libc_strcspn(const char *text, const char *rejected);
char *__hostrpc_libc_strpbrk(const char *text, const char *wanted);
char *__hostrpc_libc_strtok_r(char *text, const char *delimiters, char **next);
char *__hostrpc_libc_strsep(char **next, const char *delimiters);

// memory.cpp
int __hostrpc_libc_memcmp(const void *left, const void *right, size_t size);
int __hostrpc_libc_bcmp(const void *left, const void *right, size_t size);
void *__hostrpc_libc_memcpy(void *to, const void *from, size_t size);
void *__hostrpc_libc_memmove(void *to, const void *from, size_t size);
void *__hostrpc_libc_memset(void *to, int value, size_t size);
void *__hostrpc_libc_mempcpy(void *to, const void *from, size_t size);
void *__hostrpc_libc_memccpy(void *to, const void *from, int last, size_t size);
void __hostrpc_libc_bzero(void *to, size_t size);
void __hostrpc_libc_explicit_bzero(void *to, size_t size);
void __hostrpc_libc_bcopy(const void *from, void *to, size_t size);

// wide.cpp
size_t __hostrpc_libc_wcslen(const wchar_t *text);
size_t __hostrpc_libc_wcsnlen(const wchar_t *text, size_t limit);
int __hostrpc_libc_wcscmp(const wchar_t *left, const wchar_t *right);
int __hostrpc_libc_wcsncmp(const wchar_t *left, const wchar_t *right, size_t limit);
wchar_t *__hostrpc_libc_wcscpy(wchar_t *to, const wchar_t *from);
wchar_t *__hostrpc_libc_wcsncpy(wchar_t *to, const wchar_t *from, size_t count);
wchar_t *__hostrpc_libc_wcscat(wchar_t *to, const wchar_t *from);
wchar_t *__hostrpc_libc_wcschr(const wchar_t *text, wchar_t wanted);
wchar_t *__hostrpc_libc_wcsrchr(const wchar_t *text, wchar_t wanted);
int __hostrpc_libc_wmemcmp(const wchar_t *left, const wchar_t *right, size_t count);
wchar_t *__hostrpc_libc_wmemchr(const wchar_t *array, wchar_t wanted, size_t count);
wchar_t *__hostrpc_libc_wmemcpy(wchar_t *to, const wchar_t *from, size_t count);
wchar_t *__hostrpc_libc_wmemmove(wchar_t *to, const wchar_t *from, size_t count);
wchar_t *__hostrpc_libc_wmemset(wchar_t *to, wchar_t value, size_t count);

// bits.cpp
int __hostrpc_libc_ffs(int value);
int __hostrpc_libc_ffsl(long value);
int __hostrpc_libc_ffsll(long long value);

// ctype.cpp
int __hostrpc_libc_isalnum(int c);
int __hostrpc_libc_isalpha(int c);
int __hostrpc_libc_isascii(int c);
int __hostrpc_libc_isblank(int c);
int __hostrpc_libc_iscntrl(int c);
int __hostrpc_libc_isdigit(int c);
int __hostrpc_libc_isgraph(int c);
int __hostrpc_libc_islower(int c);
int __hostrpc_libc_isprint(int c);
int __hostrpc_libc_ispunct(int c);
int __hostrpc_libc_isspace(int c);
int __hostrpc_libc_isupper(int c);
int __hostrpc_libc_isxdigit(int c);
int __hostrpc_libc_toascii(int c);
int __hostrpc_libc_tolower(int c);
int __hostrpc_libc_toupper(int c);

// allocate.cpp
void *__hostrpc_libc_calloc(size_t count, size_t size);
char *__hostrpc_libc_strdup(const char *text);
wchar_t *__hostrpc_libc_wcsdup(const wchar_t *text);
char *__hostrpc_libc_strndup(const char *text, size_t limit);

}  // extern "C"
