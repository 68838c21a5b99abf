#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "common/program/heap.h"

namespace hostrpc::program {
namespace {

class ProgramHeap : public testing::Test {
 protected:
  struct Block {
    char *bytes;
    size_t size;
    char mark;

    void fill() const { std::memset(bytes, mark, size); }
    bool is_intact() const {
      return std::all_of(bytes, bytes + size, [&](char byte) { return byte == mark; });
    }
  };

  static constexpr size_t kBytes = 1 << 18;
  // The heap's first word, and the block's own.
  static constexpr size_t kLargest = kBytes - Heap::kAlignment - sizeof(size_t);

  // A new heap's memory holds anything.
  std::vector<char> memory = std::vector<char>(kBytes, -1);
  Heap heap{memory.data(), memory.data() + kBytes};
};

TEST_F(ProgramHeap, BlocksKeepTheirBytesAndAllSpaceComesBack) {
  std::mt19937 dice(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Block> blocks;
  unsigned failures = 0;
  for (int step = 0; step < 20000; ++step) {
    const size_t size = dice() % (size_t{4} << dice() % 12);
    if (blocks.empty() || dice() % 5 < 3) {
      const size_t alignment = size_t{1} << dice() % 9;
      auto *bytes = static_cast<char *>(heap.allocate_aligned(alignment, size));
      failures += bytes == nullptr ? 1 : 0;
      if (bytes == nullptr) continue;
      ASSERT_EQ(reinterpret_cast<uintptr_t>(bytes) % std::max(alignment, Heap::kAlignment), 0);
      ASSERT_GE(Heap::usable_size(bytes), size);
      blocks.push_back({bytes, Heap::usable_size(bytes), static_cast<char>(step)});
      blocks.back().fill();
      continue;
    }
    std::swap(blocks[dice() % blocks.size()], blocks.back());
    Block &block = blocks.back();
    ASSERT_TRUE(block.is_intact());
    if (dice() % 3 != 0) {
      heap.release(block.bytes);
      blocks.pop_back();
    } else if (heap.resize(block.bytes, size)) {
      block.size = size;
      block.fill();
    }
  }
  EXPECT_GT(failures, 0) << "the heap was never full";
  for (const Block &block : blocks) {
    ASSERT_TRUE(block.is_intact());
    heap.release(block.bytes);
  }
  EXPECT_NE(heap.allocate(kLargest), nullptr);
}

TEST_F(ProgramHeap, RefusesWhatDoesNotFit) {
  EXPECT_EQ(heap.allocate(kLargest + 1), nullptr);
  EXPECT_EQ(heap.allocate(SIZE_MAX), nullptr);
  EXPECT_EQ(heap.allocate_aligned(size_t{1} << 63, 1), nullptr);
  EXPECT_FALSE(heap.resize(heap.allocate(1), SIZE_MAX));
}

TEST_F(ProgramHeap, GrowsIntoAFreeNeighbourOnly) {
  void *first = heap.allocate(100);
  void *second = heap.allocate(100);
  heap.allocate(100);
  EXPECT_FALSE(heap.resize(first, 200));
  heap.release(second);
  EXPECT_TRUE(heap.resize(first, 200));
}

TEST_F(ProgramHeap, KnowsAFreedBlockAndAnInnerPointer) {
  auto *block = static_cast<char *>(std::memset(heap.allocate(100), 0, 100));
  heap.allocate(100);
  EXPECT_TRUE(heap.is_in_use(block));
  EXPECT_FALSE(heap.is_in_use(block + 1));
  EXPECT_FALSE(heap.is_in_use(block + 32));
  heap.release(block);
  EXPECT_FALSE(heap.is_in_use(block));
}

}  // namespace
}  // namespace hostrpc::program
