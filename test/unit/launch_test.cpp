// What the runtime remembers of launches: which may still run, and which need no preparing.
#include <gtest/gtest.h>

#include <clocale>
#include <thread>

#include "host-rt/hooks/hook.h"
#include "host-rt/runtime/ready_contexts.h"
#include "host-rt/service/kernel_watch.h"

namespace hostrpc::launch_test {
namespace {

using enum Outlook;

void *stream(uintptr_t handle) { return reinterpret_cast<void *>(handle); }

class Watching : public testing::Test {
 protected:
  void launch(uint64_t context, uintptr_t handle) {
    watch.begin_launch(context, stream(handle));
    watch.end_launch();
  }
  Outlook after_wait(std::optional<uint64_t> context, std::optional<void *> awaited = {}) {
    watch.begin_wait();
    watch.end_wait(context, awaited);
    return watch.outlook();
  }

  KernelWatch watch;
};

TEST_F(Watching, AKernelMayRunFromItsLaunchToAWaitThatShowsItsEnd) {
  watch.begin_wait();
  EXPECT_EQ(watch.outlook(), kNoKernel);
  watch.end_wait();
  watch.begin_launch(1, nullptr);
  EXPECT_EQ(watch.outlook(), kAwaited);
  watch.end_launch();
  EXPECT_EQ(watch.outlook(), kPossible);
  watch.begin_wait();
  EXPECT_EQ(watch.outlook(), kAwaited);
  watch.end_wait();
  EXPECT_EQ(watch.outlook(), kPossible);
  EXPECT_EQ(after_wait(2), kPossible);
  EXPECT_EQ(after_wait(1), kNoKernel);
}

TEST_F(Watching, EachStreamNeedsItsOwnWait) {
  launch(1, 0);
  launch(1, 0x100);
  launch(2, 0);
  EXPECT_EQ(after_wait(std::nullopt, stream(0x100)), kPossible);
  EXPECT_EQ(after_wait(1, stream(0)), kPossible);
  EXPECT_EQ(after_wait(2, stream(1)), kNoKernel);  // The legacy stream's other handle.
}

TEST_F(Watching, ALaunchOutlivesItsThreadWhoseDefaultStreamIsNoOthers) {
  std::thread([&] { launch(1, 2); }).join();
  std::thread([&] { EXPECT_EQ(after_wait(1, stream(2)), kPossible); }).join();
  EXPECT_EQ(after_wait(1), kNoKernel);
  launch(1, 2);
  EXPECT_EQ(after_wait(1, stream(2)), kNoKernel);
}

TEST_F(Watching, AWaitSaysNothingOfALaunchThatOverlapsIt) {
  watch.begin_wait();
  std::thread([&] { launch(1, 0); }).join();
  watch.end_wait(1, std::nullopt);
  EXPECT_EQ(watch.outlook(), kPossible);

  watch.begin_launch(1, nullptr);
  std::thread([&] { EXPECT_EQ(after_wait(1), kAwaited); }).join();
  watch.end_launch();
  EXPECT_EQ(watch.outlook(), kPossible);
}

TEST_F(Watching, ForgetsNoStreamHoweverManyAreOpen) {
  for (uintptr_t i = 1; i <= 100; ++i) launch(1, i << 8);
  for (uintptr_t i = 1; i < 100; ++i) EXPECT_EQ(after_wait(1, stream(i << 8)), kPossible);
  EXPECT_EQ(after_wait(1), kNoKernel);
  for (uint64_t context = 1; context <= 100; ++context) launch(context, 0);
  for (uint64_t context = 1; context < 100; ++context) EXPECT_EQ(after_wait(context), kPossible);
}

TEST_F(Watching, AKernelEndsWithItsContextOrABlockingLaunchButAnUnseenOneNever) {
  launch(1, 0);
  watch.forget(1);
  watch.begin_launch(2, nullptr);
  watch.end_launch(/*has_finished=*/true);
  EXPECT_EQ(watch.outlook(), kNoKernel);
  watch.expect_unseen_launches();
  EXPECT_EQ(after_wait(1), kPossible);
}

TEST(WaitingHooks, ClaimOnlyTheEndsThatACallShows) {
  using hooks::Awaited;
  using hooks::awaited_by;
  EXPECT_EQ(awaited_by("hipDeviceSynchronize"), Awaited::kContext);
  EXPECT_EQ(awaited_by("cuCtxSynchronize_v2"), Awaited::kUnknown);  // It names any context.
  EXPECT_EQ(awaited_by("cudaEventSynchronize"), Awaited::kUnknown);
  EXPECT_EQ(awaited_by("cudaMemcpyAsync"), Awaited::kNothing);
  const auto copy = [](size_t size, int direction) {
    return hooks::finished_by<awaited_by("cudaMemcpy"), false>(nullptr, nullptr, size, direction);
  };
  EXPECT_EQ(copy(8, 2).scope, Finished::kStream);
  EXPECT_EQ(copy(0, 2).scope, Finished::kUnknown);
  EXPECT_EQ(copy(8, 3).scope, Finished::kUnknown);
  constexpr const char *kName = "cudaStreamSynchronize_ptsz";
  const Finished own =
      hooks::finished_by<awaited_by(kName), hooks::has_per_thread_stream(kName)>(stream(0));
  EXPECT_EQ(own.stream, stream(2));
}

class Readiness : public testing::Test, public Backend {
 protected:
  void *current_handle() const override { return nullptr; }
  std::optional<ContextName> name_of(void *handle) const override {
    ++questions;
    return ContextName{handle, context};
  }
  std::unique_ptr<Device> device_of(ContextName /*name*/) const override { return nullptr; }
  void synchronise(ContextName /*name*/) const override {}

  // Returns whether the launch had to be prepared.
  bool launch(bool needs_allocations = false) {
    if (ready.current_if_ready(Api::kCuda, *this) == context) return false;
    ReadyContexts::Ready now{Api::kCuda, context, std::nullopt};
    if (needs_allocations) now.allocations = AllocationTable::instance().version();
    ready.end_preparing(ready.begin_preparing(), now);
    return true;
  }
  void settle(bool needs_allocations = false) {
    for (int i = 0; i < 2; ++i) launch(needs_allocations);
    EXPECT_FALSE(launch());
  }

  ReadyContexts ready;
  uint64_t context = 1;
  mutable int questions = 0;
};

TEST_F(Readiness, HoldsForEachContextUntilItIsOutdated) {
  EXPECT_TRUE(launch());
  EXPECT_EQ(questions, 0);
  settle();
  context = 2;
  EXPECT_TRUE(launch());
  context = 1;
  EXPECT_FALSE(launch());
  ready.outdate();
  for (context = 1; context <= 2; ++context) EXPECT_TRUE(launch());
}

TEST_F(Readiness, EndsWithAnAllocationOnlyWhereKernelsNeedToKnow) {
  settle(/*needs_allocations=*/true);
  context = 2;
  settle();
  AllocationTable::instance().add({8, 16}, 0);
  AllocationTable::instance().remove(8);
  EXPECT_FALSE(launch());
  context = 1;
  EXPECT_TRUE(launch());
}

TEST_F(Readiness, EndsWithAStreamOrALocaleEvenIfOnlyAnotherThreadLaunchedWithIt) {
  settle();
  FILE *const former = std::exchange(stdin, stderr);
  EXPECT_TRUE(launch());
  stdin = former;
  settle();
  const locale_t other = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  ASSERT_NE(other, nullptr);
  std::thread([&] {
    uselocale(other);
    launch();
  }).join();
  EXPECT_TRUE(launch());
  freelocale(other);
}

}  // namespace
}  // namespace hostrpc::launch_test
