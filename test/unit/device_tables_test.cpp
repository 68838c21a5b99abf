#include "host-rt/runtime/device_tables.h"

#include <gmock/gmock.h>

namespace hostrpc {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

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
  tables_.set_readable({{0x1000, 0x2000}}, false);
  launch_in({one_, one_, two_, one_});
  EXPECT_THAT(device_.streams, ElementsAre(one_, two_));

  device_.have_arrived = true;
  device_.questions = 0;
  launch_in({nullptr, nullptr});
  EXPECT_THAT(device_.streams, ElementsAre(one_, two_));
  EXPECT_EQ(device_.questions, 1);
}

TEST_F(DeviceTablesTest, TellsANewStreamFromTheOneThatHadItsHandle) {
  tables_.set_readable({{0x1000, 0x2000}}, false);
  launch_in({one_});
  ++device_.reuses;
  launch_in({one_});
  EXPECT_THAT(device_.streams, ElementsAre(one_, one_));
}

TEST_F(DeviceTablesTest, CopiesOnlyWhatHasChanged) {
  device_.have_arrived = true;
  tables_.set_readable({{0x1000, 0x2000}}, false);
  launch_in({one_});
  tables_.set_readable({{0x1100, 0x1200}}, false);
  launch_in({two_});
  EXPECT_THAT(device_.streams, ElementsAre(one_));

  tables_.set_device_only({{0x1000, 0x2000}});
  launch_in({one_});
  ASSERT_EQ(device_.copies.size(), 1U);
  EXPECT_EQ(device_.copies[0].to, 0x10000 + offsetof(wire::DeviceState, device_only));
}

TEST_F(DeviceTablesTest, KeepsNoOldRun) {
  tables_.set_readable({{0x1000, 0x1010}, {0x5000, 0x6000}}, false);
  tables_.set_readable({{0x5000, 0x6000}}, false);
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
