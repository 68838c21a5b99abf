// A service with several threads.
#include <gtest/gtest.h>
#include <hostrpc/abi.h>

#include <deque>
#include <functional>
#include <future>
#include <thread>

#include "host-rt/service/service.h"
#include "test/unit/ring_writer.h"

namespace hostrpc::thread_pool_test {
namespace {

using namespace std::chrono_literals;
using Function = std::function<void()>;

void invoke_wrapper(int32_t /*call_no*/, void *desc) {
  (*reinterpret_cast<const Function *>(__kmpc_host_rpc_get_arg(desc, 0)))();
}

constexpr CallArgument kValue{};
constexpr CallSite kSite{"run", "", &kValue, {.num_arguments = 1, .direct = true}};
constexpr Image kImage{kImageVersion, 1,       &kSite, nullptr, invoke_wrapper, "",
                       nullptr,       nullptr, nullptr};

// The state is reached, or the test times out.
void await(const std::function<bool()> &is_reached) {
  while (!is_reached()) std::this_thread::yield();
}

struct Gate {
  void open() { opening.set_value(); }
  void await_caller() { reaching.get_future().wait(); }

  std::promise<void> opening;
  std::promise<void> reaching;
  const Function pass = [this, opened = opening.get_future().share()] {
    reaching.set_value();
    opened.wait();
  };
};

struct Device {
  explicit Device(Service &service)
      : channel(std::make_shared<Channel>(wire::kRingShift, Settings(), service.pool())) {
    channel->add_image(0, {kImage, {}, false});
  }

  void call(uint32_t mailbox, std::initializer_list<const Function *> lanes) {
    LaneValues values;
    for (const Function *function : lanes) values.push_back({reinterpret_cast<uint64_t>(function)});
    writer.send({0, 0, mailbox, 0, false}, values);
  }
  void post(const Function &function) {
    writer.send({0, 0, 0, 0, false, true}, {{reinterpret_cast<uint64_t>(&function)}});
  }
  bool has_reply(uint32_t mailbox) const { return writer.reply(mailbox, 0, 0).has_value(); }
  void await_reply(uint32_t mailbox) const {
    await([&] { return has_reply(mailbox); });
  }

  std::shared_ptr<Channel> channel;
  RingWriter writer{channel->ring()};
};

class TwoThreads : public testing::Test {
 protected:
  // A service must outlive its threads, which are detached.
  static Service &new_service() {
    static auto &services = *new std::deque<Service>;
    return services.emplace_back(100ms, 2);
  }

  TwoThreads() { service.set_channels({device.channel, other.channel}); }
  ~TwoThreads() override {
    service.halt();
    service.wait_until_stopped(Service::Clock::now() + 1min);
  }

  Gate gate;
  std::atomic<int> calls = 0;
  const Function count = [this] { ++calls; };
  Service &service = new_service();
  Device device{service};
  Device other{service};
};

TEST_F(TwoThreads, ABlockedCallHoldsUpNoOtherEvenWhenTheSecondThreadIsParked) {
  await([&] { return service.pool()->num_parked() == 1; });
  device.call(0, {&gate.pass});
  gate.await_caller();
  device.post(count);
  device.call(1, {&count});
  device.await_reply(1);
  EXPECT_EQ(calls, 2);
  EXPECT_FALSE(device.has_reply(0));
  gate.open();
  device.await_reply(0);
}

TEST_F(TwoThreads, ABlockedLaneLeavesTheOtherThreadFreeAndTheReplyWaitsForIt) {
  // The first thread gets the first lane, and is done with it before the second lane is.
  const Function await_second = [&] { gate.await_caller(); };
  device.call(0, {&await_second, &gate.pass, &count});
  await([&] { return calls != 0; });
  device.call(1, {&count});
  device.await_reply(1);
  EXPECT_FALSE(device.has_reply(0));
  gate.open();
  device.await_reply(0);
}

TEST_F(TwoThreads, APostedCallHoldsUpTheLaterOnesOfItsOwnRingAlone) {
  device.post(gate.pass);
  device.call(0, {&count});
  gate.await_caller();
  other.call(0, {&count});
  other.await_reply(0);
  EXPECT_FALSE(service.drain({device.channel}));
  EXPECT_EQ(calls, 1);
  gate.open();
  device.await_reply(0);
}

TEST_F(TwoThreads, ADrainIsNotDoneWhileACallThatHasLeftTheRingRuns) {
  device.call(0, {&gate.pass});
  gate.await_caller();
  EXPECT_FALSE(service.drain({device.channel}));
  gate.open();
  device.await_reply(0);
  EXPECT_TRUE(service.drain({device.channel}));
}

TEST_F(TwoThreads, TheyComeAndGoWithTheChannels) {
  for (uint32_t round = 0; round < 100; ++round) {
    service.set_channels({});
    if (round % 2 == 0) service.wait_until_stopped(Service::Clock::now() + 1min);
    service.set_channels({device.channel});
    device.call(round, {&count, &count, &count});
    device.await_reply(round);
  }
  EXPECT_EQ(calls, 300);
}

}  // namespace
}  // namespace hostrpc::thread_pool_test
