// The harness itself: it must be as unforgiving as a wave.
#include <gtest/gtest.h>

#include "test/lockstep/intrinsics.h"
#include "test/lockstep/machine.h"

namespace hostrpc::lockstep::wave_test {
namespace {

constexpr uint64_t kOddLanes = 0xAAAA'AAAA'AAAA'AAAA;

struct Counter {
  uint32_t is_locked = 0;
  uint32_t count = 0;

  void add_under_lock() {
    while (__atomic_exchange_n(&is_locked, 1, __ATOMIC_ACQUIRE) != 0) continue;
    ++count;
    __atomic_store_n(&is_locked, 0, __ATOMIC_RELEASE);
  }
};

TEST(Wave, ASpinLockThatEachLaneTakesIsADeadlock) {
  Counter counter;
  EXPECT_EQ(Machine().run({}, [&](uint32_t) { counter.add_under_lock(); }), Machine::kDeadlock);
  EXPECT_EQ(counter.is_locked, 1);
  EXPECT_EQ(counter.count, 0);
}

TEST(Wave, TheSameLockIsFineForOneLaneOfEachWave) {
  Counter counter;
  const auto kernel = [&](uint32_t thread) {
    if (thread % 64 == 40) counter.add_under_lock();
  };
  EXPECT_EQ(Machine().run({.waves = 8}, kernel), "");
  EXPECT_EQ(counter.count, 8);
}

TEST(Wave, EitherSideOfABranchMayGoFirstAndStarveTheOther) {
  constexpr uint32_t kSeeds = 8;
  uint32_t deadlocks = 0;
  for (uint32_t seed = 1; seed <= kSeeds; ++seed) {
    volatile bool is_set = false;
    const auto kernel = [&](uint32_t thread) {
      if (thread == 0) {
        is_set = true;
      } else {
        while (!is_set) continue;
      }
    };
    deadlocks += Machine().run({.lanes = 3, .seed = seed}, kernel) == Machine::kDeadlock ? 1 : 0;
  }
  EXPECT_GT(deadlocks, 0);
  EXPECT_LT(deadlocks, kSeeds);
}

TEST(Wave, LanesPartAtABranchAndMeetAfterItAndAfterALoop) {
  uint64_t inside[64] = {};
  uint64_t after[64] = {};
  const auto kernel = [&](uint32_t thread) {
    if (thread % 2 != 0) inside[thread] = gpu::converged_lanes();
    for (uint32_t i = 0; i < thread; ++i) gpu::sleep_ns(1);
    after[thread] = gpu::converged_lanes();
  };
  ASSERT_EQ(Machine().run({}, kernel), "");
  for (uint32_t lane = 0; lane < 64; ++lane) {
    EXPECT_EQ(inside[lane], lane % 2 != 0 ? kOddLanes : 0);
    EXPECT_EQ(after[lane], ~uint64_t{0});
  }
}

TEST(Wave, WaitingForALaneOnTheOtherSideIsAFault) {
  const auto kernel = [](uint32_t thread) {
    if (thread < 32) gpu::sync_lanes(kOddLanes);
  };
  EXPECT_EQ(Machine().run({}, kernel), "a wave operation names an inactive lane");
}

TEST(Wave, AMaskCutTo32BitsIsAFault) {
  const auto kernel = [](uint32_t thread) { gpu::shuffle(UINT32_MAX, thread, 0); };
  EXPECT_EQ(Machine().run({}, kernel), "a shuffle's mask leaves out its source or its caller");
}

}  // namespace
}  // namespace hostrpc::lockstep::wave_test
