// Memory for what lasts as long as a call. Each thread keeps the blocks that it frees, up to a
// limit, so a steady flow of calls does not reach malloc. Any thread may free any block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <type_traits>
#include <vector>

namespace hostrpc {

constexpr size_t kLargestRecycledBlock = size_t{16} << 20;
constexpr size_t kMostRecycledBytes = size_t{32} << 20;  // For each thread.

// Lowers the limit of a pool's thread, before its first block. Blocks drift between those, so each
// would come to keep its whole limit.
void recycle_little();

// Throws std::bad_alloc. A block goes back with the size that it was taken with.
void *take_block(size_t size);
void recycle_block(void *block, size_t size) noexcept;

template <typename T>
struct RecyclingAllocator {
  using value_type = T;

  RecyclingAllocator() = default;
  template <typename Other>
  RecyclingAllocator(const RecyclingAllocator<Other> & /*other*/) {}

  T *allocate(size_t count) {
    static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
    return static_cast<T *>(take_block(count * sizeof(T)));
  }
  void deallocate(T *block, size_t count) {
    recycle_block(static_cast<void *>(block), count * sizeof(T));
  }
  bool operator==(const RecyclingAllocator &) const = default;
};

template <typename T>
using RecycledVector = std::vector<T, RecyclingAllocator<T>>;

// For tables that go all at once. Their entries lie in the order of their making, where recycled
// blocks would be scattered over more memory than a cache holds.
class Arena : public std::pmr::monotonic_buffer_resource {
 public:
  Arena();

  // The table is never destroyed, which would visit each entry for nothing.
  template <typename Table>
  Table &make() {
    static_assert(std::is_trivially_destructible_v<typename Table::value_type>);
    return *std::pmr::polymorphic_allocator<>(this).new_object<Table>();
  }
};

// A base for classes that are made with new.
struct Recycled {
  static void *operator new(size_t size) { return take_block(size); }
  static void operator delete(void *block, size_t size) { recycle_block(block, size); }
};

struct RecycleBytes {
  size_t size = 0;
  void operator()(uint8_t *bytes) const { recycle_block(bytes, size); }
};
using RecycledBytes = std::unique_ptr<uint8_t, RecycleBytes>;

// The bytes are not initialised.
inline RecycledBytes take_bytes(size_t size) {
  return {static_cast<uint8_t *>(take_block(size)), RecycleBytes{size}};
}

}  // namespace hostrpc
