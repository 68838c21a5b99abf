// The program's variables and constants, which lie at the start of its memory.
#include <ctype.h>
#include <string.h>

#include <algorithm>

#include "host-rt/program/launcher.h"

namespace hostrpc::program {
namespace {

[[noreturn]] void refuse_change(const char *changed) {
  constexpr int kMostShown = 60;
  const char *begin = changed;
  while (begin != __hostrpc_program.data && isprint(begin[-1]) != 0) --begin;
  int length = 0;
  const char *end = __hostrpc_program.data + __hostrpc_program.constant_bytes;
  while (length < kMostShown && begin + length != end && isprint(begin[length]) != 0) ++length;
  __hostrpc_host_fail(Message("the program wrote to a string literal or a constant, at \"%.*s\", "
                              "which natively is a fault; make it an array that is not const",
                              length, begin)
                          .text);
}

void require_unchanged(uint64_t begin, uint64_t end) {
  const char *initial = __hostrpc_program.data;
  if (memcmp(initial + begin, layout.memory + begin, end - begin) != 0)
    refuse_change(std::mismatch(initial + begin, initial + end, layout.memory + begin).first);
}

// The initial value of the pointer at `offset`, for where the variables now are.
uint64_t moved_pointer(uint64_t offset) {
  uint64_t pointer = 0;
  memcpy(&pointer, __hostrpc_program.data + offset, sizeof pointer);
  return pointer + reinterpret_cast<uint64_t>(layout.memory) -
         reinterpret_cast<uint64_t>(__hostrpc_program.data);
}

}  // namespace

void initialise_variables() {
  const Description &program = __hostrpc_program;
  memcpy(layout.memory, program.data, program.initialised_bytes);
  memset(layout.memory + program.initialised_bytes, 0,
         program.data_bytes - program.initialised_bytes);
  for (uint64_t i = 0; i < program.num_pointers; ++i) {
    const uint64_t pointer = moved_pointer(program.pointer_offsets[i]);
    memcpy(layout.memory + program.pointer_offsets[i], &pointer, sizeof pointer);
  }
}

// Managed memory cannot be made read-only, and a test at each store would slow every program.
void check_constants() {
  const Description &program = __hostrpc_program;
  uint64_t begin = 0;
  for (uint64_t i = 0; i < program.num_pointers; ++i) {
    const uint64_t offset = program.pointer_offsets[i];
    if (offset >= program.constant_bytes) break;
    require_unchanged(begin, offset);
    const uint64_t pointer = moved_pointer(offset);
    if (memcmp(layout.memory + offset, &pointer, sizeof pointer) != 0)
      refuse_change(program.data + offset);
    begin = offset + sizeof pointer;
  }
  require_unchanged(begin, program.constant_bytes);
}

}  // namespace hostrpc::program
