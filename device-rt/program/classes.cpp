// Character classes and cases. glibc's macros index these tables, which follow the host's locale.
#include <ctype.h>
#include <locale.h>

#include "device-rt/program/library.h"

using hostrpc::program::CharacterTables;

namespace {

CharacterTables tables;
bool are_loaded;
constinit thread_local const uint16_t *classes;
constinit thread_local const int32_t *lower;
constinit thread_local const int32_t *upper;

[[gnu::noinline]] void find_tables() {
  if (!__atomic_load_n(&are_loaded, __ATOMIC_ACQUIRE)) {
    const hostrpc::program::LibraryLock lock;
    if (!are_loaded) __hostrpc_host_character_tables(&tables, sizeof tables);
    __atomic_store_n(&are_loaded, true, __ATOMIC_RELEASE);
  }
  classes = tables.classes + CharacterTables::kBelowZero;
  lower = tables.lower + CharacterTables::kBelowZero;
  upper = tables.upper + CharacterTables::kBelowZero;
}

template <typename Entry>
const Entry **loaded(const Entry *&table) {
  if (table == nullptr) find_tables();
  return &table;
}

int in_case(const int32_t *&table, int c) {
  return c >= -CharacterTables::kBelowZero && c <= UINT8_MAX ? (*loaded(table))[c] : c;
}

}  // namespace

extern "C" {

const uint16_t **HOSTRPC_C(__ctype_b_loc)() { return loaded(classes); }
const int32_t **HOSTRPC_C(__ctype_tolower_loc)() { return loaded(lower); }
const int32_t **HOSTRPC_C(__ctype_toupper_loc)() { return loaded(upper); }

int HOSTRPC_C(tolower)(int c) { return in_case(lower, c); }
int HOSTRPC_C(toupper)(int c) { return in_case(upper, c); }

#define HOSTRPC_CLASS(name) \
  int HOSTRPC_C(is##name)(int c) { return (*loaded(classes))[c] & _IS##name; }
HOSTRPC_CLASS(alnum)
HOSTRPC_CLASS(alpha)
HOSTRPC_CLASS(blank)
HOSTRPC_CLASS(cntrl)
HOSTRPC_CLASS(digit)
HOSTRPC_CLASS(graph)
HOSTRPC_CLASS(lower)
HOSTRPC_CLASS(print)
HOSTRPC_CLASS(punct)
HOSTRPC_CLASS(space)
HOSTRPC_CLASS(upper)
HOSTRPC_CLASS(xdigit)

char *HOSTRPC_C(setlocale)(int category, const char *name) {
  char *result = setlocale(category, name);
  if (are_loaded) __hostrpc_host_character_tables(&tables, sizeof tables);
  return result;
}
}
