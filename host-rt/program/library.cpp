// What else the device's C library asks of the host's: its environment, its locale, and messages.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host-rt/base/glibc.h"
#include "host-rt/program/launcher.h"

using namespace hostrpc::program;

// The host uses the same array from now on, until setenv makes another. An earlier array stays, as
// the program may still point to it.
char **__hostrpc_host_environment() {
  if (environ == nullptr) return nullptr;
  size_t count = 0;
  while (environ[count] != nullptr) ++count;
  char **entries = environ;
  if (!is_in_program(static_cast<void *>(entries)))
    entries = static_cast<char **>(calloc(count + 1, sizeof *entries));
  if (entries == nullptr) __hostrpc_host_fail("there is no room for the program's environment");
  for (size_t i = 0; i < count; ++i) {
    if (entries != environ || !is_in_program(entries[i]))
      entries[i] = const_cast<char *>(__hostrpc_host_string(environ[i]));
  }
  return environ = entries;
}

void __hostrpc_host_copy(void *to, const void *from, size_t size) { memmove(to, from, size); }

void __hostrpc_host_character_tables(void *tables, size_t /*size*/) {
  auto &[lower, upper, classes] = *static_cast<CharacterTables *>(tables);
  memcpy(lower, hostrpc::glibc::lower_table() - CharacterTables::kBelowZero, sizeof lower);
  memcpy(upper, hostrpc::glibc::upper_table() - CharacterTables::kBelowZero, sizeof upper);
  memcpy(classes, hostrpc::glibc::class_table() - CharacterTables::kBelowZero, sizeof classes);
}

void __hostrpc_host_heap_is_full(size_t wanted) {
  // Such a request fails natively too, and a test may make it on purpose.
  constexpr size_t kMoreThanAnyHeap = size_t{1} << 40;
  static bool has_told = false;
  if (has_told || wanted >= kMoreThanAnyHeap) return;
  has_told = true;
  __hostrpc_tell(
      "warning",
      Message("the program's heap of %zu MiB has no room for %zu bytes, so malloc fails; raise "
              "HOSTRPC_HEAP_MIB",
              layout.heap->capacity() >> 20, wanted)
          .text);
}

void __hostrpc_host_stack_is_full(uint64_t thread_bytes) {
  if (thread_bytes != 0) {
    __hostrpc_fail(Message("stack overflow: a thread's stack of %zu KiB has run out in a parallel "
                           "region; raise OMP_STACKSIZE, or use fewer threads",
                           thread_bytes >> 10)
                       .text);
  }
  __hostrpc_fail(
      Message("stack overflow: the program's stack of %td MiB has run out; raise HOSTRPC_STACK_MIB",
              (layout.stack_top - layout.stack_limit) >> 20)
          .text);
}

void __hostrpc_host_fail(const char *message) {
  const HeapChoice own(false);
  __hostrpc_fail(message);
}

void __hostrpc_host_refuse(const char *function, const char *place, const char *problem) {
  __hostrpc_host_fail(Message("%s at %.150s: %s", function, place, problem).text);
}
