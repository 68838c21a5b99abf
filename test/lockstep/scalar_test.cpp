#include "test/lockstep/intrinsics.h"
#include "test/lockstep/shapes.h"

namespace hostrpc::lockstep::scalar_test {
namespace {

using Scalars = OneWave;
INSTANTIATE_TEST_SUITE_P(, Scalars, testing::ValuesIn(kShapes));

// All eight bytes differ from lane to lane.
uint64_t value_of(uint32_t lane) { return (lane + 1) * 0x9E37'79B9'7F4A'7C15; }

Served addition(uint32_t lane) { return {kAdd, lane, value_of(lane)}; }

TEST_P(Scalars, LanesShareAMessageAndEachGetsItsOwnResult) {
  const auto body = [&](Caller &caller, uint32_t lane) {
    results[lane] = Caller::wait(caller.with_value(kAdd, value_of(lane)));
  };
  ASSERT_EQ(run(body), "");
  EXPECT_EQ(served(), for_each_caller(addition));
  EXPECT_EQ(machine.messages(), 1);
  for (const uint32_t lane : callers) EXPECT_EQ(results[lane], value_of(lane) + lane);
}

TEST_P(Scalars, AnExceptionFailsTheKernelAndLosesNoOtherLanesCall) {
  const auto body = [&](Caller & /*own*/, uint32_t lane) {
    Caller caller(lane == callers.front() ? kThrowingThread : lane);
    Caller::wait(caller.with_value(kAdd, 1));
  };
  EXPECT_EQ(run(body), gpu::kHasThrown);
  EXPECT_EQ(served().size(), callers.size() - 1);
}

TEST_P(Scalars, AfterAPostedExceptionNoCallThatWaitsIsRun) {
  const auto body = [&](Caller &own, uint32_t lane) {
    Caller caller(lane == callers.front() ? kThrowingThread : lane);
    caller.post(caller.with_value(kAdd, 1));
    Caller::wait(own.with_value(kSubtract, 1));
  };
  EXPECT_EQ(run(body), gpu::kHasThrown);
  EXPECT_EQ(served().size(), callers.size() - 1);
}

// As through a function pointer: the lanes run the same instructions, with different call numbers.
TEST_P(Scalars, ConvergedLanesMakeDifferentCalls) {
  const auto body = [&](Caller &caller, uint32_t lane) {
    results[lane] = Caller::wait(caller.with_value(lane % 2 != 0 ? kAdd : kSubtract, 1000));
  };
  ASSERT_EQ(run(body), "");
  EXPECT_EQ(served().size(), callers.size());
  EXPECT_EQ(machine.messages(), callers.size() == 1 ? 1 : 2);
  for (const uint32_t lane : callers)
    EXPECT_EQ(results[lane], lane % 2 != 0 ? 1000 + lane : 1000 - lane);
}

// The ring has room for one group's message only, which that group must be able to finish.
TEST(Turns, GroupsOfOneWaveDoNotWaitForEachOther) {
  constexpr uint32_t kRingShift = 7;
  Machine machine(kRingShift);
  const auto kernel = [](uint32_t lane) {
    Caller caller(lane);
    Caller::wait(caller.with_value(lane % 2 != 0 ? kAdd : kSubtract, 1000));
  };
  ASSERT_EQ(machine.run({}, kernel), "");
  EXPECT_EQ(served().size(), 64);
}

TEST_P(Scalars, TheSidesOfABranchMakeDifferentCalls) {
  const auto body = [&](Caller &caller, uint32_t lane) {
    if (lane % 3 == 0) {
      results[lane] = Caller::wait(caller.with_value(kSubtract, 1000));
    } else {
      caller.post(caller.with_value(kAdd, 1));
      if (lane % 3 == 1) results[lane] = Caller::wait(caller.with_value(kAdd, 1000));
    }
  };
  ASSERT_EQ(run(body), "");
  size_t calls = 0;
  for (const uint32_t lane : callers) {
    const uint64_t expected[] = {1000 - lane, 1000 + lane, 0};
    EXPECT_EQ(results[lane], expected[lane % 3]);
    calls += lane % 3 == 1 ? 2 : 1;
  }
  EXPECT_EQ(served().size(), calls);
}

TEST_P(Scalars, PostedCallsHaveRunWhenTheWaveEnds) {
  const auto body = [&](Caller &caller, uint32_t lane) {
    caller.post(caller.with_value(kAdd, value_of(lane)));
  };
  ASSERT_EQ(run(body), "");
  EXPECT_EQ(served(), for_each_caller(addition));
  EXPECT_EQ(machine.messages(), 1);
}

// As before a release at system scope.
TEST_P(Scalars, EveryLaneWaitsForAllPostedCalls) {
  const std::vector<Served> &calls = served();
  const auto body = [&](Caller &caller, uint32_t lane) {
    for (uint32_t number = 0; number < 8; ++number) {
      caller.post(caller.with_value(kAdd, number));
      __hostrpc_wait_for_all();
      results[lane] += calls.size() == (number + 1) * callers.size() ? 1 : 0;
    }
  };
  ASSERT_EQ(run(body), "");
  for (const uint32_t lane : callers) EXPECT_EQ(results[lane], 8);
}

// It does not fit the reply in odd lanes.
TEST_P(Scalars, EachLaneHasItsOwnErrnoThroughPostedAndWaitingCalls) {
  const auto body = [&](Caller &caller, uint32_t lane) {
    caller.error_number = 1;
    caller.post(caller.with_value(kAddToErrno, lane));
    Caller::wait(caller.with_value(kAddToErrno, lane % 2 * uint64_t{5000}));
    results[lane] = caller.error_number;
  };
  ASSERT_EQ(run(body), "");
  for (const uint32_t lane : callers) EXPECT_EQ(results[lane], 1 + lane + lane % 2 * 5000);
}

TEST_P(Scalars, AWarpCallRunsOnceAndAllGetItsResultAndErrno) {
  int error_numbers[64] = {};
  const auto body = [&](Caller &caller, uint32_t lane) {
    results[lane] = Caller::together(caller.with_value(kAddToErrno, 2000 + lane));
    error_numbers[lane] = caller.error_number;
  };
  ASSERT_EQ(run(body), "");
  const uint32_t first = callers.front();
  EXPECT_EQ(served(), (std::vector<Served>{{kAddToErrno, first, 2000 + first}}));
  for (const uint32_t lane : callers) {
    EXPECT_EQ(results[lane], 2000 + 2 * first);
    EXPECT_EQ(error_numbers[lane], 2000 + first);
  }
}

}  // namespace
}  // namespace hostrpc::lockstep::scalar_test
