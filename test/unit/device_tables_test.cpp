#include "host-rt/runtime/device_tables.h"

#include <gmock/gmock.h>

#include <random>

#include "host-rt/runtime/page_table.h"

namespace hostrpc {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<wire::PageRun> runs_of(const std::vector<Range> &ranges) {
  PageTable table;
  for (const Range range : ranges) table.add(range);
  return {table.runs().begin(), table.runs().end()};
}

std::vector<Range> pages_of(PageTable &table) {
  std::vector<Range> pages;
  for (const wire::PageRun run : table.runs()) pages.push_back({run.first(), run.end()});
  return pages;
}

TEST(PageTable, JoinsNeighboursAndKeepsTheLargestWhenFull) {
  const auto runs = runs_of({{0x5000, 0x5001}, {0x1FFF, 0x2001}, {0x3000, 0x4000}});
  ASSERT_EQ(runs.size(), 2);
  for (uint64_t page = 0; page < 7; ++page) {
    EXPECT_EQ(runs[0].holds(page), page >= 1 && page <= 3) << page;
    EXPECT_EQ(runs[1].holds(page), page == 5) << page;
  }
  PageTable table;
  for (uint64_t i = 0; i <= wire::ReadableRanges::kMost; ++i) {
    table.runs();
    table.add({i << 20, (i << 20) + (i == 7 ? 1 : 0x2000)});
  }
  ASSERT_EQ(table.runs().size(), wire::ReadableRanges::kMost);
  EXPECT_EQ(table.runs()[7].first(), 8 << 8);
  table.remove({9 << 20, (9 << 20) + 0x2000});
  ASSERT_EQ(table.runs().size(), wire::ReadableRanges::kMost);
  EXPECT_EQ(table.runs()[7].first(), 7 << 8);
  EXPECT_EQ(table.runs()[9].first(), 10 << 8);
}

TEST(PageTable, HasThePagesOfWhateverRangesAreLeft) {
  PageTable table;
  std::vector<Range> held;
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed());
  for (int round = 0; round < 5000; ++round) {
    if (const size_t index = random() % 24; index < held.size()) {
      table.remove(held[index]);
      held.erase(held.begin() + static_cast<ptrdiff_t>(index));
    } else {
      const uint64_t begin = random() % 0x100 * 0x400;
      table.add(held.emplace_back(begin, begin + 1 + random() % 0x5000));
    }
    if (random() % 2 == 0) continue;
    std::vector<Range> pages = held;
    for (Range &range : pages) range = {range.begin >> 12, (range.end + 0xFFF) >> 12};
    merge_ranges(pages);
    ASSERT_EQ(pages_of(table), pages);
  }
}

// Notes the streams that were given copies.
struct QueueingDevice : Device {
  Copied copy_ahead_of(LaunchStream stream, std::span<const Copy> given) override {
    streams.push_back(stream);
    copies.assign(given.begin(), given.end());
    return answer;
  }
  std::optional<uint64_t> id_of(LaunchStream stream) override {
    return reinterpret_cast<uint64_t>(stream.value_or(nullptr)) + reuses;
  }
  bool have_copies_arrived() override { return ++questions, have_arrived; }

  uint32_t warp_lanes() const override { return 32; }
  void open() override {}
  int ordinal() const override { return 0; }
  uint64_t pin(void * /*memory*/, size_t /*size*/) override { return 0; }
  uint64_t allocate(size_t /*size*/) override { return 0; }
  void *allocate_pinned(size_t /*size*/) override { return nullptr; }
  void write(uint64_t /*to*/, const void * /*from*/, size_t /*size*/) override {
    throw Error("no");
  }
  void read(void * /*to*/, uint64_t /*from*/, size_t /*size*/) override { throw Error("no"); }
  bool has_ended() override { return false; }
  bool has_faulted() override { return false; }

  Copied answer = Copied::kInStream;
  bool have_arrived = false;
  int questions = 0;
  uint64_t reuses = 0;
  std::vector<LaunchStream> streams;
  std::vector<Copy> copies;
};

class DeviceTablesTest : public testing::Test {
 protected:
  void launch_in(std::initializer_list<void *> streams) {
    for (void *stream : streams) tables_.send_ahead_of(stream);
  }

  const Ring ring_;
  QueueingDevice device_;
  DeviceTables tables_{device_, ring_.tables(), 0x10000};
  void *const one_ = &device_, *const two_ = &tables_;
};

TEST_F(DeviceTablesTest, GivesEachStreamOneCopyUntilAnyHasArrived) {
  tables_.set_readable(runs_of({{0x1000, 0x2000}}), false);
  launch_in({one_, one_, two_, one_});
  EXPECT_THAT(device_.streams, ElementsAre(one_, two_));

  device_.have_arrived = true;
  device_.questions = 0;
  launch_in({nullptr, nullptr});
  EXPECT_THAT(device_.streams, ElementsAre(one_, two_));
  EXPECT_EQ(device_.questions, 1);
}

TEST_F(DeviceTablesTest, TellsANewStreamFromTheOneThatHadItsHandle) {
  tables_.set_readable(runs_of({{0x1000, 0x2000}}), false);
  launch_in({one_});
  ++device_.reuses;
  launch_in({one_});
  EXPECT_THAT(device_.streams, ElementsAre(one_, one_));
}

TEST_F(DeviceTablesTest, CopiesOnlyWhatHasChanged) {
  device_.have_arrived = true;
  tables_.set_readable(runs_of({{0x1000, 0x2000}}), false);
  launch_in({one_});
  tables_.set_readable(runs_of({{0x1100, 0x1200}}), false);
  launch_in({two_});
  EXPECT_THAT(device_.streams, ElementsAre(one_));

  tables_.set_device_only(runs_of({{0x1000, 0x2000}}));
  launch_in({one_});
  ASSERT_EQ(device_.copies.size(), 1U);
  EXPECT_EQ(device_.copies[0].to, 0x10000 + offsetof(wire::DeviceState, device_only));
}

TEST_F(DeviceTablesTest, KeepsNoOldRun) {
  tables_.set_readable(runs_of({{0x1000, 0x1010}, {0x5000, 0x6000}}), false);
  tables_.set_readable(runs_of({{0x5000, 0x6000}}), false);
  launch_in({one_});
  ASSERT_EQ(device_.copies.size(), 1U);
  const auto &sent = *static_cast<const wire::ReadableRanges *>(device_.copies[0].from);
  EXPECT_EQ(device_.copies[0].size, sizeof sent);
  EXPECT_EQ(sent.count, 1U);
  EXPECT_TRUE(sent.runs[0].holds(5));
  EXPECT_FALSE(sent.runs[1].holds(5));
}

TEST_F(DeviceTablesTest, DoesNotCountOnAStreamThatWasCapturedOrFailed) {
  tables_.set_streams(0x500, {1, 2, 3});
  for (const Copied answer : {Copied::kSoon, Copied::kNever, Copied::kInStream}) {
    device_.answer = answer;
    launch_in({one_});
  }
  EXPECT_THAT(device_.streams, ElementsAre(one_, one_, one_));
}

TEST_F(DeviceTablesTest, WritesNothingToAnImageThatIsGone) {
  tables_.set_streams(0x500, {1, 2, 3});
  tables_.forget_streams(0x500);
  launch_in({one_});
  EXPECT_THAT(device_.streams, IsEmpty());
}

}  // namespace
}  // namespace hostrpc
