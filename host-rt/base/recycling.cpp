#include "host-rt/base/recycling.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace hostrpc {
namespace {

constexpr size_t kSmallestBlock = 64;

// Each class's blocks are twice the size of the one before.
constexpr size_t class_of(size_t size) {
  return std::bit_width((std::max(size, kSmallestBlock) - 1) / kSmallestBlock);
}

struct FreeBlock {
  FreeBlock *next;
};

struct FreeLists {
  std::array<FreeBlock *, class_of(kLargestRecycledBlock) + 1> lists = {};
  size_t room = 0;
  size_t limit = kMostRecycledBytes;

  void clear() {
    for (FreeBlock *&list : lists) {
      while (list != nullptr) ::operator delete(std::exchange(list, list->next));
    }
    room = 0;
  }
};

[[gnu::tls_model("initial-exec")]] constinit thread_local FreeLists free_lists;

// A key takes the place of a destructor: registering one takes the loader's lock, which a library's
// constructor may hold while it waits for a kernel.
bool clear_when_thread_ends() {
  static pthread_key_t key;
  static const bool has_key =
      pthread_key_create(&key, [](void * /*value*/) { free_lists.clear(); }) == 0;
  return has_key && pthread_setspecific(key, &free_lists) == 0;
}

// Full lists are emptied whole, or sizes that are no longer asked for would keep the others out.
bool make_room() {
  if (!clear_when_thread_ends()) return false;
  free_lists.clear();
  free_lists.room = free_lists.limit;
  return true;
}

class RecyclingResource : public std::pmr::memory_resource {
  void *do_allocate(size_t size, size_t /*alignment*/) override { return take_block(size); }
  void do_deallocate(void *block, size_t size, size_t /*alignment*/) override {
    recycle_block(block, size);
  }
  bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
};

// Never destroyed, as calls are served while the process exits.
std::pmr::memory_resource *recycling_resource() {
  static auto *const resource = new RecyclingResource;
  return resource;
}

}  // namespace

Arena::Arena() : monotonic_buffer_resource(recycling_resource()) {}

void recycle_little() { free_lists.limit = 64 << 10; }

void *take_block(size_t size) {
  if (size > kLargestRecycledBlock) return ::operator new(size);
  const size_t size_class = class_of(size);
  FreeBlock *&list = free_lists.lists[size_class];
  if (list == nullptr) return ::operator new(kSmallestBlock << size_class);
  free_lists.room += kSmallestBlock << size_class;
  return std::exchange(list, list->next);
}

void recycle_block(void *block, size_t size) noexcept {
  if (size > kLargestRecycledBlock) return ::operator delete(block);
  const size_t size_class = class_of(size);
  const size_t bytes = kSmallestBlock << size_class;
  if (free_lists.room < bytes && (bytes > free_lists.limit || !make_room()))
    return ::operator delete(block);
  free_lists.room -= bytes;
  free_lists.lists[size_class] = new (block) FreeBlock{free_lists.lists[size_class]};
}

}  // namespace hostrpc
