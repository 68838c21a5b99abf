// The malloc family, and the string functions that use it.
#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "common/program/heap.h"
#include "device-rt/program/library.h"

using hostrpc::program::Heap;
using hostrpc::program::LibraryLock;

namespace {

constexpr size_t kPageBytes = 4096;

Heap &heap() { return *__hostrpc_layout.heap; }

// A team's thread keeps a few small blocks that it has freed, and needs no lock to use them again.
class SpareBlocks {
 public:
  void *take(size_t size) {
    for (void *&block : blocks_) {
      if (block == nullptr || size > kLargest || Heap::usable_size(block) - size > kMostWasted)
        continue;
      void *taken = block;
      block = nullptr;
      mark_of(taken) = nullptr;
      return taken;
    }
    return nullptr;
  }

  // Returns what is to be freed in its place, if anything.
  void *keep(void *block) {
    if (Heap::usable_size(block) > kLargest) return block;
    mark_of(block) = &heap();
    for (void *&place : blocks_) {
      void *older = place;
      place = block;
      if (older == nullptr) return nullptr;
      block = older;
    }
    mark_of(block) = nullptr;
    return block;
  }

  static bool is_spare(void *block) { return mark_of(block) == &heap(); }

 private:
  static constexpr size_t kLargest = 520;
  static constexpr size_t kMostWasted = 32;

  // The program has no pointer with the mark's value.
  static void *&mark_of(void *block) { return *static_cast<void **>(block); }

  void *blocks_[4] = {};
};

constinit thread_local SpareBlocks spare_blocks;

[[noreturn]] void refuse_block() {
  hostrpc::program::fail("free or realloc of memory that is not a live block from malloc");
}

void *or_explain(void *block, size_t size) {
  if (block != nullptr) return block;
  __hostrpc_host_heap_is_full(size);
  errno = ENOMEM;
  return nullptr;
}

[[gnu::noinline]] void *block_of_host(void *block) {
  if (hostrpc::program::is_in_program(block)) block = __hostrpc_host_original(block);
  if (!hostrpc::program::is_in_program(block)) return block;
  refuse_block();
}

size_t product(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

template <typename Statistics>
Statistics statistics() {
  const LibraryLock lock;
  Statistics found{};
  found.arena = heap().extent();
  found.fordblks = heap().free_bytes();
  found.uordblks = found.arena - found.fordblks;
  return found;
}

char *terminated_copy(const char *text, size_t length) {
  auto *copy = static_cast<char *>(HOSTRPC_C(malloc)(length + 1));
  if (copy == nullptr) return nullptr;
  copy[length] = 0;
  return static_cast<char *>(memcpy(copy, text, length));
}

}  // namespace

extern "C" {

[[gnu::noinline]] void *HOSTRPC_C(malloc)(size_t size) {
  if (void *spare = __hostrpc_team_is_running() ? spare_blocks.take(size) : nullptr) return spare;
  const LibraryLock lock;
  return or_explain(heap().allocate(size), size);
}

// A block from elsewhere is the host's, as one from scanf's %ms may be, or a result's copy.
[[gnu::noinline]] void HOSTRPC_C(free)(void *block) {
  if (__hostrpc_team_is_running() && heap().is_in_use(block)) {
    if (SpareBlocks::is_spare(block)) refuse_block();
    block = spare_blocks.keep(block);
  }
  if (block == nullptr) return;
  const LibraryLock lock;
  heap().is_in_use(block) ? heap().release(block) : free(block_of_host(block));
}

size_t HOSTRPC_C(malloc_usable_size)(void *block) {
  if (block == nullptr) return 0;
  return heap().holds(block) ? Heap::usable_size(block) : malloc_usable_size(block_of_host(block));
}

[[gnu::noinline]] void *HOSTRPC_C(realloc)(void *block, size_t size) {
  if (block == nullptr) return HOSTRPC_C(malloc)(size);
  if (size == 0) {
    HOSTRPC_C(free)(block);
    return nullptr;
  }
  if (const LibraryLock lock; !heap().is_in_use(block)) {
    block = block_of_host(block);
  } else if (heap().resize(block, size)) {
    return block;
  }
  void *moved = HOSTRPC_C(malloc)(size);
  if (moved == nullptr) return nullptr;
  const size_t old_size = HOSTRPC_C(malloc_usable_size)(block);
  memcpy(moved, block, old_size < size ? old_size : size);
  HOSTRPC_C(free)(block);
  return moved;
}

void *HOSTRPC_C(reallocarray)(void *block, size_t count, size_t size) {
  return HOSTRPC_C(realloc)(block, product(count, size));
}

void *HOSTRPC_C(calloc)(size_t count, size_t size) {
  void *block = HOSTRPC_C(malloc)(product(count, size));
  return block != nullptr ? memset(block, 0, count * size) : nullptr;
}

// Like glibc's, it rounds the alignment up to a power of two.
void *HOSTRPC_C(aligned_alloc)(size_t alignment, size_t size) {
  const LibraryLock lock;
  size_t power = Heap::kAlignment;
  while (power != 0 && power < alignment) power *= 2;
  if (power != 0) return or_explain(heap().allocate_aligned(power, size), size);
  errno = EINVAL;
  return nullptr;
}

void *HOSTRPC_C(memalign)(size_t alignment, size_t size) {
  return HOSTRPC_C(aligned_alloc)(alignment, size);
}

void *HOSTRPC_C(valloc)(size_t size) { return HOSTRPC_C(aligned_alloc)(kPageBytes, size); }

int HOSTRPC_C(posix_memalign)(void **result, size_t alignment, size_t size) {
  if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void *block = HOSTRPC_C(aligned_alloc)(alignment, size);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

struct mallinfo HOSTRPC_C(mallinfo)() { return statistics<struct mallinfo>(); }
#if __GLIBC_PREREQ(2, 33)
struct mallinfo2 HOSTRPC_C(mallinfo2)() { return statistics<struct mallinfo2>(); }
#endif

char *HOSTRPC_C(strdup)(const char *text) { return terminated_copy(text, strlen(text)); }

wchar_t *HOSTRPC_C(wcsdup)(const wchar_t *text) {
  size_t count = 1;
  while (text[count - 1] != 0) ++count;
  void *block = HOSTRPC_C(malloc)(count * sizeof *text);
  return static_cast<wchar_t *>(block != nullptr ? memcpy(block, text, count * sizeof *text)
                                                 : block);
}

char *HOSTRPC_C(strndup)(const char *text, size_t limit) {
  return terminated_copy(text, strnlen(text, limit));
}
}
