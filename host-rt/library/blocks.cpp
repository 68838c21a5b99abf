// The host's side of the functions that allocate for their caller.
#include <hostrpc/library_helpers.h>
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "host-rt/library/helper.h"

size_t __hostrpc_host_text_size(const char *text) { return std::strlen(text) + 1; }

size_t __hostrpc_host_block_size(void *block) { return malloc_usable_size(block); }

void __hostrpc_host_take_block(void *to, size_t size, void *block) {
  if (to == nullptr) hostrpc::library::fail_for_full_heap(about(*hostrpc::current_call()));
  const hostrpc::KeptErrno kept;
  std::memcpy(to, block, size);
  std::free(block);
}

// getdelim gets a block as large as the kernel's, so it grows that just as it would the kernel's.
long __hostrpc_host_getdelim(char *line, size_t room, int delimiter, FILE *stream,
                             hostrpc::library::Block *larger) {
  if (larger == nullptr) return getdelim(nullptr, nullptr, delimiter, stream);
  char *block = room != 0 ? static_cast<char *>(std::malloc(room)) : nullptr;
  if (room != 0 && block == nullptr) return -1;
  size_t size = room;
  const ssize_t length = getdelim(&block, &size, delimiter, stream);
  if (size != room) {
    *larger = {block, size};
    return length;
  }
  const hostrpc::KeptErrno kept;
  if (length >= 0) std::memcpy(line, block, length + 1);
  std::free(block);
  return length;
}
