#include "device-rt/libc/heap.h"

#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include "device-rt/heap_table.h"

namespace hostrpc::device {
namespace {

constexpr uint64_t kHeap = 0x7F12'3400'0000;
constexpr HeapBlock kNone{};

template <typename Work>
void run_on_threads(unsigned count, Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) threads.emplace_back(work, i);
}

class HeapTableTest : public testing::Test {
 protected:
  bool finds_from_both_ends(HeapBlock block) const {
    return table_->find(block.base) == block && table_->find(block.base + block.size - 1) == block;
  }

  std::unique_ptr<HeapTable> table_ = std::make_unique<HeapTable>();
};

TEST_F(HeapTableTest, StartsEmpty) {
  for (const uint64_t pointer : {uint64_t{0}, kHeap, UINT64_MAX}) {
    table_->forget(pointer);
    EXPECT_EQ(table_->find(pointer), kNone);
  }
}

TEST_F(HeapTableTest, FindsABlockFromInsideAndJustPastUntilItIsForgotten) {
  // These widen the hull, so that it is not what rejects the other pointers.
  table_->record({16, 16});
  table_->record({2 * kHeap, 16});
  for (const uint64_t size : {0, 1, 15, 16, 17, 32, 33, 100, 255, 256, 257}) {
    for (uint64_t base = kHeap; base <= kHeap + 512; base += 16) {
      const HeapBlock block{base, size};
      ASSERT_TRUE(table_->record(block));
      for (uint64_t at = base; at <= base + size; ++at) ASSERT_EQ(table_->find(at), block);
      ASSERT_EQ(table_->find(base - 1), kNone);
      ASSERT_EQ(table_->find(base + size + 1), kNone);
      table_->forget(base);
      ASSERT_EQ(table_->find(base), kNone);
    }
  }
}

TEST_F(HeapTableTest, RecordsUpToTheLargestBlock) {
  const HeapBlock largest{kHeap + 16, HeapTable::kLargestBlock};
  EXPECT_TRUE(table_->record(largest));
  EXPECT_TRUE(finds_from_both_ends(largest));
  EXPECT_FALSE(table_->record({largest.base, largest.size + 1}));
  EXPECT_EQ(table_->find(largest.base), kNone);
}

TEST_F(HeapTableTest, PrefersTheBlockThatStartsAtThePointer) {
  for (const uint64_t size : {0, 16, 64, 1000}) {
    const HeapBlock next{kHeap + 64, size};
    table_->record({kHeap, 64});
    table_->record(next);
    EXPECT_EQ(table_->find(next.base), next);
  }
}

TEST_F(HeapTableTest, ForgetsOnlyByBase) {
  const HeapBlock block{kHeap, 64};
  table_->record(block);
  table_->forget(kHeap + 16);
  table_->forget(kHeap + 64);
  EXPECT_EQ(table_->find(kHeap), block);
}

TEST_F(HeapTableTest, FindsNothingWhereAStaleBlockOverlaps) {
  const HeapBlock live{kHeap + 64, 64};
  table_->record({kHeap, 96});
  table_->record(live);
  EXPECT_EQ(table_->find(kHeap + 80), kNone);
  EXPECT_EQ(table_->find(kHeap + 96), live);

  table_->record({kHeap + 112, 16});
  EXPECT_EQ(table_->find(kHeap + 128), kNone);
}

TEST_F(HeapTableTest, DropsAStaleBlockWithTheSameBase) {
  for (const uint64_t size : {100, 100, 90, 4000, 8}) {
    const HeapBlock block{kHeap, size};
    table_->record(block);
    EXPECT_TRUE(finds_from_both_ends(block));
    EXPECT_EQ(table_->find(kHeap + size + 1), kNone);
  }
}

TEST_F(HeapTableTest, HoldsADefaultHeapOfSmallBlocksTimeAfterTime) {
  constexpr uint64_t kEnd = kHeap + (8 << 20);
  for (const uint64_t size : {4, 24, 80}) {
    for (uint64_t base = kHeap; base < kEnd; base += 80) ASSERT_TRUE(table_->record({base, size}));
    for (uint64_t base = kHeap; base < kEnd; base += 80) {
      ASSERT_TRUE(finds_from_both_ends({base, size}));
      table_->forget(base);
    }
  }
}

TEST_F(HeapTableTest, LeavesOutABlockWhenThereIsNoRoom) {
  uint64_t end = kHeap;
  while (table_->record({end, 16})) end += 16;
  EXPECT_EQ(table_->find(end + 1), kNone);
  for (uint64_t base = kHeap; base < end; base += 16) {
    ASSERT_EQ(table_->find(base), (HeapBlock{base, 16}));
    table_->forget(base);
  }
  EXPECT_TRUE(table_->record({end, 16}));
}

// The threads pass a few adjacent places among themselves, so entries and addresses are reused.
TEST_F(HeapTableTest, StaysExactWhileThreadsReuseMemory) {
  constexpr uint64_t kPlaces = 8;
  constexpr uint64_t kPlaceBytes = 96;
  std::atomic_flag taken[kPlaces];
  run_on_threads(4, [&](unsigned thread) {
    std::mt19937 random(thread);
    for (int round = 0; round < 100'000; ++round) {
      const uint64_t place = random() % kPlaces;
      if (taken[place].test_and_set(std::memory_order_acquire)) continue;
      const uint64_t skipped = random() % 3 * 16;
      const HeapBlock block{kHeap + place * kPlaceBytes + skipped,
                            1 + random() % (kPlaceBytes - skipped)};
      ASSERT_TRUE(table_->record(block));
      ASSERT_TRUE(finds_from_both_ends(block));
      table_->forget(block.base);
      ASSERT_NE(table_->find(block.base), block);
      taken[place].clear(std::memory_order_release);
    }
  });
}

TEST_F(HeapTableTest, LosesNoBlockWhenThreadsFillItTogether) {
  constexpr unsigned kThreads = 4;
  constexpr uint64_t kBlocks = 100'000;
  const auto block = [](uint64_t i) { return HeapBlock{kHeap + 80 * i, 1 + i % 80}; };
  run_on_threads(kThreads, [&](unsigned thread) {
    for (uint64_t i = thread; i < kBlocks; i += kThreads) ASSERT_TRUE(table_->record(block(i)));
  });
  for (uint64_t i = 0; i < kBlocks; ++i) ASSERT_EQ(table_->find(block(i).base), block(i));
}

TEST(TrackedHeap, KnowsABlockFromMallocToFree) {
  void *memory = __hostrpc_tracked_malloc(100);
  const auto base = reinterpret_cast<uint64_t>(memory);
  HeapBlock found{};
  EXPECT_TRUE(__hostrpc_find_heap_block(base + 50, &found.base, &found.size));
  EXPECT_EQ(found, (HeapBlock{base, 100}));
  __hostrpc_tracked_free(memory);
  EXPECT_FALSE(__hostrpc_find_heap_block(base + 50, &found.base, &found.size));
}

TEST(TrackedHeap, PassesNullThrough) {
  EXPECT_EQ(__hostrpc_tracked_malloc(SIZE_MAX / 2), nullptr);
  __hostrpc_tracked_free(nullptr);
  HeapBlock found{};
  EXPECT_FALSE(__hostrpc_find_heap_block(0, &found.base, &found.size));
}

}  // namespace
}  // namespace hostrpc::device
