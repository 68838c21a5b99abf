// A whole program's heap. The device and the host both run this code, one thread at a time.
//
// A block has its size in the word before it. A free one also has it in its last word, and is in
// the list for its size. Free neighbours are joined at once.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace hostrpc::program {

class Heap {
 public:
  static constexpr size_t kAlignment = 16;

  // `begin` and `end` are aligned.
  Heap(char *begin, char *end)
      : begin_(begin), top_(begin + kAlignment), end_(end), capacity_(end - begin) {}

  size_t capacity() const { return capacity_; }
  bool holds(const void *block) const { return block >= begin_ && block < end_; }
  bool is_in_use(void *block) const {
    return reinterpret_cast<uintptr_t>(block) % kAlignment == 0 && block > begin_ && block < top_ &&
           (header(block) & kInUse) != 0 && size_of(block) >= kSmallest &&
           size_of(block) <= static_cast<size_t>(top_ - static_cast<char *>(block));
  }
  static size_t usable_size(void *block) { return size_of(block) - kHeader; }

  // The bytes up to the end of the last block, and those of them that are free.
  size_t extent() const { return top_ - begin_; }
  size_t free_bytes() const {
    size_t bytes = 0;
    for (char *block : lists_) {
      for (; block != nullptr; block = links(block).next) bytes += size_of(block);
    }
    return bytes;
  }

  // Gives up the memory from `limit` on. Returns false if some of that is in use.
  bool end_before(char *limit) {
    if (limit < top_) return false;
    if (limit < end_) end_ = limit;
    return true;
  }

  void *allocate(size_t bytes) {
    if (bytes > capacity()) return nullptr;
    const size_t size = size_for(bytes);
    char *block = take_free(size);
    if (block != nullptr) {
      header(block) |= kInUse;
      header(block + size_of(block)) &= ~kFollowsFree;
      trim(block, size);
      return block;
    }
    if (size > static_cast<size_t>(end_ - top_)) return nullptr;
    block = top_;
    top_ += size;
    header(block) = size | kInUse;
    return block;
  }

  // `alignment` is a power of two.
  void *allocate_aligned(size_t alignment, size_t bytes) {
    if (alignment <= kAlignment) return allocate(bytes);
    if (bytes > capacity() || alignment > capacity()) return nullptr;
    auto *first = static_cast<char *>(allocate(size_for(bytes) + alignment + kSmallest));
    if (first == nullptr) return nullptr;
    char *block = first + kSmallest;
    block += -reinterpret_cast<uintptr_t>(block) & (alignment - 1);
    split(first, block - first);
    release(first);
    trim(block, size_for(bytes));
    return block;
  }

  // Returns false if the block would have to move.
  bool resize(void *given, size_t bytes) {
    if (bytes > capacity()) return false;
    auto *block = static_cast<char *>(given);
    const size_t size = size_for(bytes);
    if (size > size_of(block) && !grow(block, size)) return false;
    trim(block, size);
    return true;
  }

  void release(void *given) {
    auto *block = static_cast<char *>(given);
    char *end = block + size_of(block);
    header(block) &= ~kInUse;
    if ((header(block) & kFollowsFree) != 0) {
      block -= header(block - kHeader);
      unlist(block);
    }
    if (end == top_) {
      top_ = block;
      return;
    }
    if ((header(end) & kInUse) == 0) {
      unlist(end);
      end += size_of(end);
    }
    header(block) = header(end - kHeader) = end - block;
    header(end) |= kFollowsFree;
    list(block);
  }

 private:
  using Word [[gnu::may_alias]] = size_t;
  struct [[gnu::may_alias]] Links {
    char *next;
    char *previous;
  };

  static constexpr size_t kHeader = sizeof(Word);
  static constexpr size_t kSmallest = 32;
  static constexpr size_t kInUse = 1;
  static constexpr size_t kFollowsFree = 2;

  // Each small size has a list. Above those, each doubling has eight.
  static constexpr unsigned kSmallShift = 10;
  static constexpr unsigned kSmallLists = (1 << kSmallShift) / kAlignment;
  static constexpr unsigned kStepShift = 3;
  static constexpr unsigned kLists = 384;

  static Word &header(void *block) { return static_cast<Word *>(block)[-1]; }
  static Links &links(void *block) { return *static_cast<Links *>(block); }
  static size_t size_of(void *block) { return header(block) & -kAlignment; }
  static size_t size_for(size_t bytes) {
    return bytes + kHeader <= kSmallest ? kSmallest
                                        : (bytes + kHeader + kAlignment - 1) & -kAlignment;
  }

  static unsigned list_of(size_t size) {
    if (size >> kSmallShift == 0) return size / kAlignment;
    const unsigned shift = 63 - __builtin_clzll(size);
    const unsigned step = (size >> (shift - kStepShift)) % (1 << kStepShift);
    return kSmallLists + ((shift - kSmallShift) << kStepShift) + step;
  }

  void list(char *block) {
    const unsigned index = list_of(size_of(block));
    links(block) = {lists_[index], nullptr};
    if (lists_[index] != nullptr) links(lists_[index]).previous = block;
    lists_[index] = block;
    filled_[index / 64] |= uint64_t{1} << index % 64;
  }

  void unlist(char *block) {
    const auto [next, previous] = links(block);
    if (next != nullptr) links(next).previous = previous;
    if (previous != nullptr) {
      links(previous).next = next;
      return;
    }
    const unsigned index = list_of(size_of(block));
    lists_[index] = next;
    if (next == nullptr) filled_[index / 64] &= ~(uint64_t{1} << index % 64);
  }

  // Any block of a later list is large enough.
  char *first_after(unsigned index) const {
    uint64_t mask = ~uint64_t{1} << index % 64;
    for (unsigned word = index / 64; word < kLists / 64; ++word, mask = ~uint64_t{0}) {
      if (const uint64_t filled = filled_[word] & mask)
        return lists_[word * 64 + __builtin_ctzll(filled)];
    }
    return nullptr;
  }

  char *take_free(size_t size) {
    const unsigned index = list_of(size);
    char *block = lists_[index];
    if (block == nullptr || size_of(block) < size) block = first_after(index);
    // A whole list is searched only as the last resort.
    if (block == nullptr && size > static_cast<size_t>(end_ - top_)) {
      for (block = lists_[index]; block != nullptr && size_of(block) < size;)
        block = links(block).next;
    }
    if (block != nullptr) unlist(block);
    return block;
  }

  bool grow(char *block, size_t size) {
    char *end = block + size_of(block);
    const size_t more = size - size_of(block);
    if (end == top_) {
      if (more > static_cast<size_t>(end_ - top_)) return false;
      top_ += more;
      header(block) += more;
      return true;
    }
    if ((header(end) & kInUse) != 0 || size_of(end) < more) return false;
    unlist(end);
    header(block) += size_of(end);
    header(block + size_of(block)) &= ~kFollowsFree;
    return true;
  }

  // Makes two blocks in use of one.
  static void split(char *block, size_t size) {
    const size_t rest = size_of(block) - size;
    header(block + size) = rest | kInUse;
    header(block) -= rest;
  }

  void trim(char *block, size_t size) {
    if (size_of(block) - size < kSmallest) return;
    split(block, size);
    release(block + size);
  }

  char *begin_;
  char *top_;  // Where a block beyond all others would be. The one before it is in use.
  char *end_;
  size_t capacity_;
  uint64_t filled_[kLists / 64] = {};
  char *lists_[kLists] = {};
};

}  // namespace hostrpc::program
