#include "host-rt/memory/allocation_table.h"

#include <driver_types.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <random>

#include "host-rt/backends/cuda/backend.h"
#include "host-rt/hooks/memory_hooks.h"

namespace hostrpc {
namespace {

uint64_t free_async(AllocationTable &table, uint64_t base) {
  const uint64_t ticket = table.queue_free(base, 0);
  table.free_returned(ticket, true);
  return ticket;
}

// Knows a table only from its changes.
class Follower {
 public:
  explicit Follower(AllocationTable &table) : table_(table) { catch_up(); }

  // Returns how many changes that took.
  size_t catch_up() {
    const AllocationChanges news = table_.changes_since(place_);
    EXPECT_EQ(news.version, table_.version());
    if (news.start_afresh) known_.clear();
    for (const AllocationChange &change : news.changes) {
      if (change.is_added) {
        known_.push_back(change);
        continue;
      }
      const auto added = std::ranges::find_if(known_, [&](const AllocationChange &other) {
        return other.range == change.range && other.is_live == change.is_live &&
               other.only_readers.context_id == change.only_readers.context_id &&
               other.only_readers.device == change.only_readers.device;
      });
      if (added == known_.end()) throw std::logic_error("what was never added is removed");
      known_.erase(added);
    }
    return news.changes.size();
  }

  std::vector<Range> live_ranges() { return ranges(&AllocationChange::is_live); }
  std::vector<Range> device_only_ranges(uint64_t context_id, int device) {
    return ranges([&](const auto &known) { return known.is_device_only_in(context_id, device); });
  }

 private:
  std::vector<Range> ranges(auto matches) {
    catch_up();
    std::vector<Range> found;
    for (const AllocationChange &known : known_) {
      if (std::invoke(matches, known)) found.push_back(known.range);
    }
    std::ranges::sort(found, {}, [](Range range) { return std::pair(range.begin, range.end); });
    return found;
  }

  AllocationTable &table_;
  uint64_t place_ = 0;
  std::vector<AllocationChange> known_;
};

std::vector<Range> live_ranges(AllocationTable &table) { return Follower(table).live_ranges(); }

TEST(AllocationTable, FindsInteriorAndEndPointersAndPrefersTheAllocationThatStartsThere) {
  AllocationTable table;
  table.add({100, 200}, 0);
  table.add({200, 300}, 0);
  EXPECT_EQ(table.find(99), std::nullopt);
  EXPECT_EQ(table.find(199), (Range{100, 200}));
  EXPECT_EQ(table.find(200), (Range{200, 300}));
  EXPECT_EQ(table.find(300), (Range{200, 300}));
  EXPECT_EQ(table.find(301), std::nullopt);
}

TEST(AllocationTable, ALateFreeLeavesTheAddressesNewOwnerAlone) {
  AllocationTable table;
  table.add({100, 200}, 0);
  const uint64_t freed = table.serial_of(100);
  table.add({100, 150}, 0);
  table.remove(100, freed);
  EXPECT_EQ(table.find(100), (Range{100, 150}));
  table.remove(100, table.serial_of(100));
  EXPECT_EQ(table.find(100), std::nullopt);
}

TEST(AllocationTable, ForgetsWhatIsOverlappedOrReset) {
  AllocationTable table;
  table.add({100, 200}, 0);
  table.add({150, 160}, 0);
  table.add({400, 500}, 1);
  EXPECT_EQ(table.find(100), std::nullopt);
  table.remove_all_on(0);
  EXPECT_EQ(table.find(150), std::nullopt);
  EXPECT_EQ(table.find(400), (Range{400, 500}));
}

TEST(AllocationTable, AContextTakesOnlyItsOwnAllocationsWithIt) {
  AllocationTable table;
  const int contexts[2] = {};
  table.add({100, 200}, 0, &contexts[0]);
  table.add({300, 400}, 0, &contexts[1]);
  table.add({500, 600}, 0);
  table.remove_all_in(nullptr);
  table.remove_all_in(&contexts[0]);
  EXPECT_EQ(live_ranges(table), (std::vector<Range>{{300, 400}, {500, 600}}));
}

TEST(AllocationTable, PoolMemoryOutlivesAResetButAQueuedFreeDoesNot) {
  AllocationTable table;
  table.add_from_pool({100, 200});
  free_async(table, 100);
  table.add_from_pool({100, 150});
  table.remove_all_on(0);
  EXPECT_EQ(live_ranges(table), (std::vector<Range>{{100, 150}}));
}

TEST(AllocationTable, AQueuedFreeKeepsItsBoundsUntilTheStreamReachesIt) {
  AllocationTable table;
  table.add_from_pool({100, 200});
  const uint64_t ticket = free_async(table, 100);
  EXPECT_EQ(table.queue_free(100, 0), 0U);
  table.add_from_pool({50, 120});
  table.add_from_pool({150, 300});
  EXPECT_EQ(live_ranges(table), (std::vector<Range>{{100, 200}}));
  const uint64_t version = table.version();
  table.free_reached(ticket);
  EXPECT_EQ(live_ranges(table), (std::vector<Range>{{50, 120}, {150, 300}}));
  EXPECT_NE(table.version(), version);
}

TEST(AllocationTable, AWaitingAllocationCanBeFreedSeenOrUnseen) {
  AllocationTable table;
  table.add_from_pool({100, 400});
  const uint64_t ticket = free_async(table, 100);
  table.add_from_pool({100, 150});
  table.remove(100, table.serial_of(100));
  table.add_from_pool({250, 400});
  table.add_from_pool({200, 300});
  table.free_reached(ticket);
  EXPECT_EQ(live_ranges(table), (std::vector<Range>{{200, 300}}));
}

TEST(AllocationTable, MemoryThatIsUsableAtOnceEndsAQueuedFree) {
  AllocationTable table;
  table.add_from_pool({100, 200});
  const uint64_t ticket = free_async(table, 100);
  table.add({100, 150}, 0);
  EXPECT_EQ(table.find(100), (Range{100, 150}));
  table.free_reached(ticket);
  EXPECT_EQ(table.find(100), (Range{100, 150}));
}

TEST(AllocationTable, ARefusedFreeChangesNothingWheneverItIsReached) {
  AllocationTable table;
  table.add({100, 200}, 0);
  const uint64_t early = table.queue_free(100, 0);
  table.free_reached(early);
  table.free_returned(early, false);
  const uint64_t late = table.queue_free(100, 0);
  table.free_returned(late, false);
  const uint64_t accepted = free_async(table, 100);
  table.free_reached(late);
  EXPECT_EQ(table.find(100), (Range{100, 200}));
  table.free_reached(accepted);
  EXPECT_EQ(table.find(100), std::nullopt);
}

TEST(AllocationTable, RecentAnswersFollowEveryChange) {
  AllocationTable table;
  EXPECT_EQ(table.lookup(150), std::nullopt);
  table.add({100, 200}, 0, nullptr, MemoryKind::kDeviceOnly);
  EXPECT_EQ(table.lookup(200), (Allocation{{100, 200}, MemoryKind::kDeviceOnly}));
  EXPECT_EQ(AllocationTable().lookup(200), std::nullopt);
  table.add({200, 300}, 0, nullptr, MemoryKind::kHostVisible);
  EXPECT_EQ(table.lookup(150), (Allocation{{100, 200}, MemoryKind::kDeviceOnly}));
  EXPECT_EQ(table.lookup(200), (Allocation{{200, 300}, MemoryKind::kHostVisible}));
  const uint64_t serial = table.begin_free(200);
  EXPECT_EQ(table.lookup(200), (Allocation{{200, 300}, MemoryKind::kUnknown}));
  table.remove(200, serial);
  EXPECT_EQ(table.lookup(201), std::nullopt);
  EXPECT_EQ(table.find(200), (Range{100, 200}));
}

TEST(AllocationTable, DeviceOnlyRangesAreThoseThatTheContextCanCertainlyRead) {
  AllocationTable table;
  Follower follower(table);
  table.add({10, 20}, 0, nullptr, MemoryKind::kDeviceOnly, {.context_id = 7});
  table.add({30, 40}, 0, nullptr, MemoryKind::kDeviceOnly, {.context_id = 8});
  table.add({50, 60}, 0, nullptr, MemoryKind::kHostVisible, {.context_id = 7});
  table.add({70, 80}, 0);
  table.add_from_pool({100, 200}, MemoryKind::kDeviceOnly, {.device = 0});
  table.add_from_pool({300, 400}, MemoryKind::kDeviceOnly, {.device = 1});
  EXPECT_EQ(follower.device_only_ranges(7, 0), (std::vector<Range>{{10, 20}, {100, 200}}));

  uint64_t version = table.version();
  const auto expect_change_to = [&](const std::vector<Range> &ranges) {
    EXPECT_NE(std::exchange(version, table.version()), table.version());
    EXPECT_EQ(follower.device_only_ranges(7, 0), ranges);
  };
  free_async(table, 100);
  expect_change_to({{10, 20}});
  table.add_from_pool({100, 150}, MemoryKind::kDeviceOnly, {.device = 0});
  expect_change_to({{10, 20}, {100, 150}});
  table.begin_free(10);
  expect_change_to({{100, 150}});
}

TEST(AllocationTable, AFollowerGetsTheChangesOrTheAllocationsWhicheverAreFewer) {
  constexpr uint64_t kLive = 2000;
  AllocationTable table;
  for (uint64_t i = 1; i <= kLive; ++i) table.add({i * 100, i * 100 + 10}, 0);
  Follower prompt(table);
  Follower late(table);
  for (uint64_t i = 0; i < 2 * kLive; ++i) {
    table.add({50, 60}, 0);
    ASSERT_EQ(prompt.catch_up(), 1U);
    table.remove(50);
    ASSERT_EQ(prompt.catch_up(), 1U);
  }
  EXPECT_EQ(prompt.catch_up(), 0U);
  table.remove(100);
  EXPECT_EQ(late.catch_up(), kLive - 1);
  EXPECT_EQ(late.live_ranges(), prompt.live_ranges());
}

TEST(AllocationTable, NoChangeEscapesAFollower) {
  AllocationTable table;
  Follower follower(table);
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  std::vector<uint64_t> tickets = {0};
  for (int round = 0; round < 3000; ++round) {
    const uint64_t begin = 10 * (1 + random() % 8);
    const Range range{begin, begin + 1 + random() % 25};
    const uint64_t ticket =
        tickets[tickets.size() - 1 - random() % std::min<size_t>(tickets.size(), 4)];
    switch (random() % 9) {
      case 0: table.add(range, 0, nullptr, MemoryKind::kDeviceOnly, {.context_id = 7}); break;
      case 1: table.remove(begin); break;
      case 2: table.begin_free(begin); break;
      case 3: tickets.push_back(table.queue_free(begin, 1)); break;
      case 4: table.free_reached(ticket); break;
      case 5: table.free_returned(ticket, random() % 2 == 0); break;
      case 6: table.remove_all_on(static_cast<int>(random() % 8)); break;
      default: table.add_from_pool(range, MemoryKind::kDeviceOnly, {.device = 0});
    }
    Follower newcomer(table);
    ASSERT_EQ(follower.live_ranges(), newcomer.live_ranges());
    ASSERT_EQ(follower.device_only_ranges(7, 0), newcomer.device_only_ranges(7, 0));
  }
}

TEST(MemoryKinds, APoolsMemoryIsWhatTheDriverSays) {
  static unsigned type = 0;
  static unsigned is_managed = 0;
  cuda::Driver driver{};
  driver.pointer_get_attributes = [](unsigned count, int *attributes, void **values,
                                     cuda::DeviceAddress) {
    for (unsigned i = 0; i < count; ++i) {
      auto &value = *static_cast<unsigned *>(values[i]);
      if (attributes[i] == cuda::kPointerMemoryType) value = type;
      if (attributes[i] == cuda::kPointerIsManaged) value = is_managed;
      if (attributes[i] == cuda::kPointerDevice) value = 3;
    }
    return cuda::kSuccess;
  };
  type = cudaMemoryTypeHost;
  EXPECT_EQ(cuda::describe_pool_memory(&driver, 1).kind, MemoryKind::kUnknown);
  type = cuda::kDeviceMemoryType;
  EXPECT_EQ(cuda::describe_pool_memory(&driver, 1).kind, MemoryKind::kDeviceOnly);
  EXPECT_EQ(cuda::describe_pool_memory(&driver, 1).readers.device, 3);
  is_managed = 1;
  EXPECT_EQ(cuda::describe_pool_memory(&driver, 1).kind, MemoryKind::kUnknown);
}

// The host allocates and frees at random, and a stream follows at a random distance.
TEST(AllocationTable, EveryKernelSeesTheBoundsOfItsPlaceInTheStream) {
  struct Step {
    uint64_t ticket;
    std::vector<Range> usable;
  };
  AllocationTable table;
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  std::vector<Range> held;
  std::deque<Step> stream;
  for (int round = 0; round < 20000; ++round) {
    const uint64_t begin = 1 + random() % 40;
    const Range range{begin, begin + 1 + random() % 15};
    const auto in_the_way = std::ranges::find_if(
        held, [&](Range other) { return other.begin < range.end && range.begin < other.end; });
    uint64_t ticket = 0;
    if (in_the_way == held.end()) {
      table.add_from_pool(range);
      held.push_back(range);
    } else {
      ticket = free_async(table, in_the_way->begin);
      ASSERT_NE(ticket, 0U);
      held.erase(in_the_way);
    }
    stream.push_back({ticket, held});
    for (const size_t lag = random() % 200; stream.size() > lag; stream.pop_front()) {
      table.free_reached(stream.front().ticket);
      for (const Range usable : stream.front().usable) ASSERT_EQ(table.find(usable.begin), usable);
    }
  }
}

// The hooks' side, with what the CPU device lacks: capture and per-thread default streams.
struct FakeApi {
  static inline bool is_capturing = false;
  static inline std::vector<std::pair<void *, void *>> enqueued;  // Streams and tickets.

  static hooks::Place current_place() { return {0, nullptr}; }
  static bool runs_work(void * /*stream*/) { return !is_capturing; }
  static void record_in_stream(const void *base, size_t size) {
    __hostrpc_allocated_in_stream(base, size);
  }
  static bool enqueue(void *stream, void (* /*function*/)(void *), void *ticket) {
    enqueued.emplace_back(stream, ticket);
    return true;
  }
};

TEST(AllocationTable, HooksLeaveACaptureAloneAndFreeInTheCallsOwnStream) {
  AllocationTable &table = AllocationTable::instance();
  const auto succeed = [](auto...) { return hooks::kSuccess; };
  char memory[8];
  void *base = memory;
  const auto is_known = [&] { return table.find(reinterpret_cast<uint64_t>(base)).has_value(); };

  hooks::allocate_async<FakeApi>(succeed, &base, sizeof memory, nullptr);
  EXPECT_TRUE(is_known());
  hooks::release_async<FakeApi>(succeed, base, nullptr);
  EXPECT_FALSE(is_known());

  table.require_bounds();
  FakeApi::is_capturing = true;
  hooks::allocate_async<FakeApi>(succeed, &base, sizeof memory, nullptr);
  EXPECT_FALSE(is_known());
  __hostrpc_allocated_in_stream(base, sizeof memory);
  hooks::release_async<FakeApi>(succeed, base, nullptr);
  EXPECT_TRUE(FakeApi::enqueued.empty());

  FakeApi::is_capturing = false;
  hooks::release_async<hooks::PerThread<FakeApi>>(succeed, base, nullptr);
  ASSERT_EQ(FakeApi::enqueued.size(), 1U);
  EXPECT_EQ(FakeApi::enqueued[0].first, cudaStreamPerThread);
  EXPECT_TRUE(is_known());
  __hostrpc_free_reached(FakeApi::enqueued[0].second);
  EXPECT_FALSE(is_known());
}

}  // namespace
}  // namespace hostrpc
