#include <bit>

#include "test/lockstep/shapes.h"

namespace hostrpc::lockstep::buffer_test {
namespace {

// Bytes at a chosen alignment, between others that must not change.
class Fenced {
 public:
  Fenced() = default;
  Fenced(const std::string &bytes, size_t margin)
      : margin_(margin), all_(std::string(margin, '<') + bytes + std::string(margin, '>')) {}

  std::span<char> bytes() { return {&all_[margin_], all_.size() - 2 * margin_}; }
  bool holds(const std::string &bytes) const { return all_ == Fenced(bytes, margin_).all_; }

 private:
  size_t margin_ = 0;
  std::string all_;
};

std::string reversed(const std::string &bytes) { return {bytes.rbegin(), bytes.rend()}; }

class Buffers : public OneWave {
 protected:
  // Each lane's has its own size and alignment.
  void give_buffers(size_t least_size) {
    least_size_ = least_size;
    for (const uint32_t lane : callers) buffers[lane] = {original(lane), 16 + lane};
  }

  // More than the staging area holds, so that it takes several round trips.
  void give_large_buffers() { give_buffers(size_t{3} * wire::kStagingBytes / callers.size()); }

  size_t size_of(uint32_t lane) const { return least_size_ + lane; }
  std::string original(uint32_t lane) const { return pattern(1000 + lane, size_of(lane)); }

  std::string call(Site site) {
    return run([&](Caller &caller, uint32_t lane) {
      results[lane] = Caller::wait(caller.with_bytes(site, buffers[lane].bytes()));
    });
  }

  std::string post_reads() {
    return run([&](Caller &caller, uint32_t lane) {
      results[lane] = caller.post(caller.with_bytes(kRead, buffers[lane].bytes())) ? 1 : 0;
    });
  }

  void expect_reads() {
    const auto read = [&](uint32_t lane) {
      return Served{kRead, lane, size_of(lane), original(lane)};
    };
    EXPECT_EQ(served(), for_each_caller(read));
  }

  void expect_filled() {
    for (const uint32_t lane : callers) {
      EXPECT_EQ(results[lane], size_of(lane) - 1);
      EXPECT_TRUE(buffers[lane].holds(pattern(lane, size_of(lane) - 1) + original(lane).back()));
    }
  }

  std::array<Fenced, 64> buffers;

 private:
  size_t least_size_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, Buffers, testing::ValuesIn(kShapes));

TEST_P(Buffers, SmallInputsTakeOneRoundTrip) {
  give_buffers(100);
  ASSERT_EQ(call(kRead), "");
  expect_reads();
  EXPECT_EQ(machine.messages(), 1);
}

TEST_P(Buffers, LargeInputsTakeSeveral) {
  give_large_buffers();
  ASSERT_EQ(call(kRead), "");
  expect_reads();
  EXPECT_GE(machine.messages(), 3);
}

TEST_P(Buffers, SmallOutputsTakeOneRoundTrip) {
  give_buffers(100);
  ASSERT_EQ(call(kFill), "");
  expect_filled();
  EXPECT_EQ(machine.messages(), 1);
}

TEST_P(Buffers, LargeOutputsTakeSeveral) {
  give_large_buffers();
  ASSERT_EQ(call(kFill), "");
  expect_filled();
  EXPECT_GE(machine.messages(), 3);
}

TEST_P(Buffers, ObjectsWithNoContractGoBothWays) {
  give_large_buffers();
  ASSERT_EQ(call(kReverse), "");
  for (const uint32_t lane : callers) EXPECT_TRUE(buffers[lane].holds(reversed(original(lane))));
  EXPECT_GE(machine.messages(), 6);
}

TEST_P(Buffers, PostedBytesGoInTheRing) {
  give_buffers(1);
  ASSERT_EQ(post_reads(), "");
  expect_reads();
  EXPECT_EQ(machine.messages(), 1);
  for (const uint32_t lane : callers) EXPECT_EQ(results[lane], 1);
}

TEST_P(Buffers, AllWaitIfOnlyTheLastLaneHasTooManyBytesToPost) {
  give_buffers(wire::kMostPostedBytes + 1 - callers.back());
  ASSERT_EQ(post_reads(), "");
  expect_reads();
  for (const uint32_t lane : callers) EXPECT_EQ(results[lane], 0);
}

// The sizes are for a mailbox, a bulk one, and several round trips through that.
TEST_P(Buffers, AWarpOrABlockCopiesTogether) {
  const std::pair<hostrpc_team, size_t> cases[] = {{HOSTRPC_TEAM_WARP, 3001},
                                                   {HOSTRPC_TEAM_WARP, 20'001},
                                                   {HOSTRPC_TEAM_WARP, 140'001},
                                                   {HOSTRPC_TEAM_BLOCK, 3001}};
  for (const auto &[team, size] : cases) {
    Fenced shared(pattern(0, size), 21);
    const auto body = [&](Caller &caller, uint32_t lane) {
      Caller::together(caller.with_bytes(kReverse, shared.bytes()), team);
      Caller::together(caller.with_bytes(kRead, shared.bytes()), team);
      results[lane] = Caller::together(caller.with_bytes(kFill, shared.bytes()), team);
    };
    served().clear();
    ASSERT_EQ(run(body), "");
    const uint32_t first = callers.front();
    EXPECT_EQ(served(), (std::vector<Served>{{kReverse, first, size},
                                             {kRead, first, size, reversed(pattern(0, size))},
                                             {kFill, first, size}}));
    EXPECT_TRUE(shared.holds(pattern(first, size - 1) + pattern(0, 1)));
    for (const uint32_t lane : callers) EXPECT_EQ(results[lane], size - 1);
  }
}

// The sizes pass the most that a message and a reply carry, for each size of group.
TEST(SmallBuffers, CrossWholeAtEverySizeAndAlignment) {
  Machine machine;
  for (const auto &[lanes, most, step] : {std::tuple(1ULL, 290U, 1U),
                                          {0x1FULL, 140U, 13U},
                                          {0x3FULL, 140U, 13U},
                                          {0xFFFFULL, 48U, 7U}}) {
    for (uint32_t size = 2; size <= most; size += step) {
      const auto margin = [&](uint32_t lane) { return 16 + (size / 4 + lane) % 16; };
      std::array<Fenced, 16> buffers;
      served().clear();
      const auto kernel = [&](uint32_t lane) {
        Caller caller(lane);
        buffers[lane] = {pattern(99, size), margin(lane)};
        Caller::wait(caller.with_bytes(kReverse, buffers[lane].bytes()));
        Caller::wait(caller.with_bytes(kRead, buffers[lane].bytes()));
        Caller::wait(caller.with_bytes(kFill, buffers[lane].bytes()));
      };
      ASSERT_EQ(machine.run({.lanes = lanes}, kernel), "");
      for (uint32_t lane = 0; lanes >> lane != 0; ++lane) {
        ASSERT_EQ(served().at(std::popcount(lanes) + lane).bytes, reversed(pattern(99, size)))
            << size;
        ASSERT_TRUE(buffers[lane].holds(pattern(lane, size - 1) + pattern(99, size).front()))
            << size;
      }
    }
  }
}

}  // namespace
}  // namespace hostrpc::lockstep::buffer_test
