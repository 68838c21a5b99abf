// libatomic's functions, which clang calls for a type that no instruction covers, such as a complex
// number. On the host, every retry of a contended update would be a round trip.
#include <string.h>

#include "device-rt/program/library.h"

using hostrpc::program::LibraryLock;

extern "C" {

void __hostrpc_in_team___atomic_load(size_t size, const void *object, void *value) {
  const LibraryLock lock;
  memcpy(value, object, size);
}

void __hostrpc_in_team___atomic_store(size_t size, void *object, const void *value) {
  const LibraryLock lock;
  memcpy(object, value, size);
}

bool __hostrpc_in_team___atomic_compare_exchange(size_t size, void *object, void *expected,
                                                 const void *value) {
  const LibraryLock lock;
  const bool is_expected = memcmp(object, expected, size) == 0;
  is_expected ? memcpy(object, value, size) : memcpy(expected, object, size);
  return is_expected;
}
}
