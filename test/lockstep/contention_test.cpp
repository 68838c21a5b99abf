// Several waves, a small ring, too few mailboxes, and tags that come round again.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>

#include "test/lockstep/device_wrappers.h"
#include "test/lockstep/machine.h"

namespace hostrpc::lockstep::contention_test {
namespace {

constexpr uint32_t kLapTags = 1U << (64 - wire::kLapShift);

// Each thread passes 0, 1, 2 and so on.
testing::AssertionResult all_counted_to(uint64_t calls, size_t threads) {
  std::map<uint32_t, uint64_t> counts;
  for (const Served &call : served()) {
    if (call.value != counts[call.thread]++)
      return testing::AssertionFailure() << "thread " << call.thread << " passed " << call.value;
  }
  for (const auto &[thread, count] : counts) {
    if (count != calls)
      return testing::AssertionFailure() << "thread " << thread << " made " << count << " calls";
  }
  return testing::AssertionResult(counts.size() == threads) << counts.size() << " threads called";
}

// Posts or waits, by a rule that splits the wave anew at each call. Returns the wrong results.
uint32_t count_to(uint32_t calls, uint32_t thread) {
  Caller caller(thread);
  uint32_t wrong = 0;
  for (uint32_t number = 0; number < calls; ++number) {
    if ((thread * 0x9E37'79B9 >> number % 29 & 3) != 0) {
      caller.post(caller.with_value(kAdd, number));
    } else if (Caller::wait(caller.with_value(kAdd, number)) != number + thread) {
      ++wrong;
    }
  }
  caller.wait_for_posted();
  return wrong;
}

// The ring holds one message of a whole wave, and not two.
TEST(Contention, WavesShareASmallRingUntilItsTagsComeRoundAgain) {
  constexpr uint32_t kCalls = 32;
  constexpr uint32_t kWaves = 6;
  for (const auto &[width, ring_shift] : {std::pair(64U, 8U), std::pair(32U, 7U)}) {
    Machine machine(ring_shift);
    uint32_t wrong = 0;
    const auto kernel = [&](uint32_t thread) { wrong += count_to(kCalls, thread); };
    ASSERT_EQ(machine.run({.width = width, .waves = kWaves, .seed = width}, kernel), "");
    EXPECT_EQ(wrong, 0);
    EXPECT_TRUE(all_counted_to(kCalls, size_t{kWaves} * width));
    EXPECT_GT(machine.state().next_position >> ring_shift, kLapTags);
  }
}

// The wrap falls after the first header, inside the first message, and some laps on.
TEST(Contention, TicketsReceiptsAndReplyCountsWrapAround) {
  constexpr uint32_t kCalls = 6;
  constexpr uint32_t kWaves = 2;
  for (const uint32_t wrap_after : {1, 2, 20, 40, 150, 700}) {
    Machine machine(8, wrap_after);
    const uint64_t first = machine.state().next_position;
    uint32_t wrong = 0;
    const auto kernel = [&](uint32_t thread) { wrong += count_to(kCalls, thread); };
    ASSERT_EQ(machine.run({.waves = kWaves, .seed = wrap_after}, kernel), "");
    EXPECT_EQ(wrong, 0);
    EXPECT_TRUE(all_counted_to(kCalls, size_t{kWaves} * 64));
    EXPECT_GT(machine.state().next_position >> 32, first >> 32);
  }
}

TEST(Contention, APostedCallThatWouldOutgrowTheRingWaits) {
  std::string bytes = pattern(0, 100);
  Machine machine(9);
  uint32_t posted = 0;
  const auto kernel = [&](uint32_t thread) {
    Caller caller(thread);
    if (caller.post(caller.with_bytes(kRead, bytes))) ++posted;
  };
  ASSERT_EQ(machine.run({}, kernel), "");
  EXPECT_EQ(posted, 0);
  EXPECT_EQ(std::ranges::count(served(), bytes, &Served::bytes), 64);
}

TEST(Contention, WavesStreamBuffersThroughASmallRing) {
  constexpr uint32_t kWaves = 4;
  constexpr size_t kSize = 600;
  std::vector<std::string> buffers(size_t{kWaves} * 64, std::string(kSize, '.'));
  Machine machine(9);
  const auto kernel = [&](uint32_t thread) {
    Caller caller(thread);
    Caller::wait(caller.with_bytes(kFill, buffers[thread]));
    Caller::wait(caller.with_bytes(kReverse, buffers[thread]));
  };
  ASSERT_EQ(machine.run({.waves = kWaves}, kernel), "");
  for (uint32_t thread = 0; thread < buffers.size(); ++thread) {
    std::ranges::reverse(buffers[thread]);
    EXPECT_EQ(buffers[thread], pattern(thread, kSize - 1) + '.');
  }
}

// The lanes of a wave make different calls, so each wave comes back to the queue for its next
// group.
class TooFewMailboxes : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Seed, TooFewMailboxes, testing::Values(1, 2));

TEST_P(TooFewMailboxes, EveryGroupIsServed) {
  constexpr uint32_t kWaves = wire::kMailboxes + 120;
  constexpr uint64_t kLanes = uint64_t{7} << 61;
  Machine machine;
  uint64_t longest_queue = 0;
  const auto kernel = [&](uint32_t thread) {
    Caller caller(thread);
    for (uint32_t number = 0; number < 2; ++number) {
      Caller::wait(caller.with_value(thread % 2 != 0 ? kAdd : kSubtract, number));
      const auto &pool = machine.state().mailboxes;
      longest_queue = std::max(longest_queue, pool.arrivals - pool.departures);
    }
  };
  ASSERT_EQ(
      machine.run({.lanes = kLanes, .waves = kWaves, .seed = GetParam(), .host_delay = 20}, kernel),
      "");
  EXPECT_TRUE(all_counted_to(2, size_t{kWaves} * std::popcount(kLanes)));
  EXPECT_GT(longest_queue, wire::kMailboxes);
}

// Every wave tries the same mailbox, and the host is too late to free it.
TEST(Contention, ALoneLaneThatGetsNoMailboxCancelsItsMessageAndCallsOnce) {
  constexpr uint32_t kWaves = 8;
  Machine machine;
  uint32_t wrong = 0;
  const auto kernel = [&](uint32_t thread) {
    Caller caller(thread);
    wrong += Caller::wait(caller.with_value(kAdd, 0)) != thread ? 1 : 0;
  };
  ASSERT_EQ(machine.run({.lanes = 1, .waves = kWaves, .host_delay = 100}, kernel), "");
  EXPECT_EQ(wrong, 0);
  EXPECT_TRUE(all_counted_to(1, kWaves));
  EXPECT_EQ(machine.messages(), 2 * kWaves - 1);
  EXPECT_TRUE(std::ranges::none_of(machine.state().mailboxes.states,
                                   [](uint32_t state) { return state % 2 != 0; }));
}

TEST(Contention, WarpCallsQueueForBulkMailboxes) {
  constexpr uint32_t kWaves = wire::kBulkMailboxes + 4;
  constexpr size_t kSize = wire::kStagingBytes + 1;
  std::vector<std::string> buffers(kWaves, std::string(kSize, '.'));
  Machine machine;
  uint64_t longest_queue = 0;
  const auto kernel = [&](uint32_t thread) {
    Caller caller(thread);
    Caller::together(caller.with_bytes(kFill, buffers[thread / 64]));
    const auto &pool = machine.state().bulk_mailboxes;
    longest_queue = std::max(longest_queue, pool.arrivals - pool.departures);
  };
  ASSERT_EQ(machine.run({.waves = kWaves, .host_delay = 100}, kernel), "");
  for (uint32_t wave = 0; wave < kWaves; ++wave)
    EXPECT_EQ(buffers[wave], pattern(wave * 64, kSize - 1) + '.');
  EXPECT_GT(longest_queue, wire::kBulkMailboxes);
}

// The other lanes' cells are left out of every reply in between.
TEST(Contention, AReplyCellIsNotTakenForFreshWhenItsTagComesRoundAgain) {
  constexpr uint32_t kReplyTags = 1U << 15;
  static_assert(wire::reply_tag(kReplyTags) == wire::reply_tag(0));
  Machine machine;
  uint64_t results[64] = {};
  uint64_t value = 1000;
  const auto add = [&](uint32_t thread) {
    Caller caller(thread);
    results[thread] = Caller::wait(caller.with_value(kAdd, value));
  };
  const auto use_up_tags = [&](uint32_t thread) {
    for (uint32_t reply = 1; reply < kReplyTags; ++reply) add(thread);
  };
  ASSERT_EQ(machine.run({}, add), "");
  ASSERT_EQ(machine.run({.lanes = 1}, use_up_tags), "");
  value = 2000;
  ASSERT_EQ(machine.run({.host_delay = 100}, add), "");
  for (uint32_t lane = 0; lane < 64; ++lane) EXPECT_EQ(results[lane], 2000 + lane);
  EXPECT_EQ(machine.state().mailboxes.states[0] >> 1, kReplyTags + 1);
}

}  // namespace
}  // namespace hostrpc::lockstep::contention_test
