// The process's malloc family. During a call in place it allocates in the program's heap, so that
// the device can read and free what a host library gives it.
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include <atomic>

#include "host-rt/base/glibc.h"
#include "host-rt/program/launcher.h"

namespace hostrpc::program {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local bool shares_heap = false;

// Blocks that were freed while the device may have been using the heap. Each holds the next.
std::atomic<void *> late_frees = nullptr;

void *allocate_in_program(size_t alignment, size_t size) {
  void *block = layout.heap->allocate_aligned(alignment, size);
  if (block != nullptr) return block;
  const HeapChoice own(false);
  __hostrpc_host_heap_is_full(size);
  errno = ENOMEM;
  return nullptr;
}

void release_in_program(void *block) {
  if (!shares_heap) {
    void *&next = *static_cast<void **>(block) = late_frees;
    while (!late_frees.compare_exchange_weak(next, block)) continue;
    return;
  }
  if (!layout.heap->is_in_use(block))
    __hostrpc_host_fail("a host function freed memory that is not a live block from malloc");
  layout.heap->release(block);
}

}  // namespace

HeapChoice::HeapChoice(bool shares) : shared_before_(shares_heap) {
  shares_heap = shares;
  if (!shares || late_frees.load(std::memory_order_relaxed) == nullptr) return;
  for (void *block = late_frees.exchange(nullptr); block != nullptr;) {
    void *next = *static_cast<void **>(block);
    release_in_program(block);
    block = next;
  }
}

HeapChoice::~HeapChoice() { shares_heap = shared_before_; }

}  // namespace hostrpc::program

using namespace hostrpc::program;

extern "C" {

void *malloc(size_t size) noexcept {
  return shares_heap ? allocate_in_program(Heap::kAlignment, size) : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) noexcept {
  size_t bytes = 0;
  if (!shares_heap || __builtin_mul_overflow(count, size, &bytes))
    return __libc_calloc(count, size);
  void *block = allocate_in_program(Heap::kAlignment, bytes);
  return block != nullptr ? memset(block, 0, bytes) : nullptr;
}

void *memalign(size_t alignment, size_t size) noexcept {
  const bool is_power_of_two = (alignment & (alignment - 1)) == 0;
  return shares_heap && is_power_of_two ? allocate_in_program(alignment, size)
                                        : __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void **result, size_t alignment, size_t size) noexcept {
  if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void *block = memalign(alignment, size);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

void free(void *block) noexcept {
  is_in_program(block) ? release_in_program(block) : __libc_free(block);
}

size_t malloc_usable_size(void *block) noexcept {
  if (is_in_program(block)) return Heap::usable_size(block);
  return reinterpret_cast<size_t (*)(void *)>(dlsym(RTLD_NEXT, "malloc_usable_size"))(block);
}

void *realloc(void *block, size_t size) noexcept {
  if (block == nullptr) return malloc(size);
  if (!is_in_program(block)) return __libc_realloc(block, size);
  if (size != 0 && shares_heap && layout.heap->resize(block, size)) return block;
  void *moved = size != 0 ? malloc(size) : nullptr;
  if (moved == nullptr && size != 0) return nullptr;
  const size_t old_size = Heap::usable_size(block);
  if (moved != nullptr) memcpy(moved, block, old_size < size ? old_size : size);
  release_in_program(block);
  return moved;
}
}
