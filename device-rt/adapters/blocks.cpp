// Gives the kernel a block of its own heap where a host function allocates for its caller.
#include <hostrpc/library_helpers.h>

#include "device-rt/adapters/any_memory.h"

using namespace hostrpc::adapters;
using hostrpc::library::Block;

namespace {

[[gnu::always_inline]] inline char *move_to_heap(Block block, size_t used) {
  void *own = malloc(block.size != 0 ? block.size : 1);
  __hostrpc_host_take_block(own, used, block.begin);
  return static_cast<char *>(own);
}

[[gnu::always_inline]] inline long read_line(char **line, size_t *size, int delimiter,
                                             _IO_FILE *stream) {
  if (line == nullptr || size == nullptr)
    return __hostrpc_host_getdelim(nullptr, 0, delimiter, stream, nullptr);
  char *buffer = load(line);
  const size_t room = buffer != nullptr ? load(size) : 0;
  Block larger{};
  const long length = __hostrpc_host_getdelim(buffer, room, delimiter, stream, &larger);
  if (larger.begin == nullptr) return length;
  // As in glibc, a buffer of no size may be anything.
  if (room != 0) free(buffer);
  store(line, move_to_heap(larger, length + 1));
  store(size, larger.size);
  return length;
}

}  // namespace

extern "C" {

long __hostrpc_adapter_getline(char **line, size_t *size, _IO_FILE *stream) {
  return read_line(line, size, '\n', stream);
}

long __hostrpc_adapter_getdelim(char **line, size_t *size, int delimiter, _IO_FILE *stream) {
  return read_line(line, size, delimiter, stream);
}

// The pass calls the rest for a parameter that is `allocated` or `allocated_string`.

void __hostrpc_adapter_store_block(char **place, void *block, size_t size) {
  if (place != nullptr)
    store(place, block != nullptr ? move_to_heap({block, size}, size) : nullptr);
}

void __hostrpc_adapter_store_text(char **place, char *text) {
  const size_t size = text != nullptr ? __hostrpc_host_text_size(text) : 0;
  [[clang::always_inline]] __hostrpc_adapter_store_block(place, text, size);
}

// For scandir's list, each of whose entries the caller frees.
void __hostrpc_adapter_move_entries(char ***place, int count) {
  for (int i = 0; i < count; ++i) {
    char *&entry = load(place)[i];
    const size_t size = __hostrpc_host_block_size(entry);
    entry = move_to_heap({entry, size}, size);
  }
}

uint64_t __hostrpc_adapter_load_count(const void *count, size_t size) {
  uint64_t value = 0;
  if (count != nullptr) memcpy(&value, count, size);
  return value;
}

}  // extern "C"
