// The service thread: waiting for it, where it runs, how it idles, and what it allocates.
#include "host-rt/service/service.h"

#include <gtest/gtest.h>
#include <hostrpc/abi.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <thread>

#include "host-rt/service/idle_policy.h"
#include "test/unit/ring_writer.h"

namespace {
thread_local uint64_t allocations = 0;
}

void *operator new(size_t size, const std::nothrow_t & /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
void *operator new(size_t size) {
  void *memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void *memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void *memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace hostrpc::service_test {
namespace {

using namespace std::chrono_literals;
using Function = std::function<void()>;

enum Site : uint8_t { kRun, kChange, kFormat, kFormatList, kNumSites };

void invoke_wrapper(int32_t call_no, void *desc) {
  const int64_t first = __kmpc_host_rpc_get_arg(desc, 0);
  if (call_no == kRun) (*reinterpret_cast<const Function *>(first))();
  if (call_no == kChange) ++*reinterpret_cast<char *>(first);
}

constexpr CallArgument located(const Contract &contract) {
  return {.contract = contract, .passing = Passing::kLocated};
}

constexpr CallArgument kText = located({.extent = Extent::kText, .access = Access::kRead});
constexpr CallArgument kValue{};
constexpr CallArgument kBuffers[] = {located({}),
                                     located({.extent = Extent::kText, .access = Access::kWrite})};
constexpr CallArgument kFormatted[] = {kText, located({.extent = Extent::kFormatted})};
constexpr CallArgument kListed[] = {kText, located({.extent = Extent::kList})};
constexpr CallShape kPrintf{
    .num_arguments = 2, .num_located = 2, .first_formatted = 1, .format = Format::kPrintf};
constexpr CallSite kSites[] = {{"run", "", &kValue, {.num_arguments = 1, .direct = true}},
                               {"change", "", kBuffers, {.num_arguments = 2, .num_located = 2}},
                               {"printf", "", kFormatted, kPrintf},
                               {"vprintf", "", kListed, kPrintf}};
constexpr Image kImage{kImageVersion, kNumSites, kSites, nullptr, invoke_wrapper, "",
                       nullptr,       nullptr,   nullptr};

struct Device {
  Device() { channel->add_image(0, {kImage, {}, false}); }
  void call(const Function &function) {
    writer.send({kRun, 0, 0, 0, false}, {{reinterpret_cast<uint64_t>(&function)}});
  }

  std::shared_ptr<Channel> channel = std::make_shared<Channel>();
  RingWriter writer{channel->ring()};
};

// A service must outlive its thread, which is detached.
Service &new_service(Service::Clock::duration stuck_time) {
  static auto &services = *new std::deque<Service>;
  return services.emplace_back(stuck_time);
}

void stop(Service &service) {
  service.set_channels({});
  while (!service.drain({})) {
  }
}

TEST(Service, ADrainServesItsChannelThoughAnotherIsNeverEmpty) {
  Service &service = new_service(1h);
  Device quiet;
  Device busy;
  int calls = 0;
  const Function count = [&] { ++calls; };
  const Function again = [&] { busy.call(again); };
  busy.call(again);
  for (int i = 0; i < 5000; ++i) quiet.call(count);
  service.set_channels({busy.channel, quiet.channel});
  EXPECT_TRUE(service.drain({quiet.channel}));
  EXPECT_EQ(calls, 5000);
  stop(service);
}

TEST(Service, ADrainGivesUpOnCallsThatNeverEnd) {
  Service &service = new_service(1s);
  Device device;
  const Function again = [&] { device.call(again); };
  device.call(again);
  service.set_channels({device.channel});
  EXPECT_FALSE(service.drain({device.channel}, Service::Clock::now()));
  stop(service);
}

TEST(Service, ADrainGivesUpOnACallThatDoesNotReturnAndNeverWaitsForItself) {
  Service &service = new_service(20ms);
  Device device;
  std::promise<bool> own_drain;
  std::promise<void> release;
  const std::future<void> released = release.get_future();
  std::future<bool> was_drained = own_drain.get_future();
  const Function block = [&] {
    own_drain.set_value(service.drain({}));
    released.wait();
  };
  device.call(block);
  service.set_channels({device.channel});
  EXPECT_FALSE(was_drained.get());
  EXPECT_FALSE(service.drain({device.channel}));
  release.set_value();
  stop(service);
}

TEST(Service, RunsOnTheCpusThatItIsGivenAndNotOnItsStarters) {
  Service &service = new_service(1h);
  Device device;
  cpu_set_t used{};
  const Function look = [&] { sched_getaffinity(0, sizeof used, &used); };
  std::thread([&] {
    bind_thread(pthread_self(), CpuSet().set(sched_getcpu()));
    service.set_channels({device.channel}, given_cpus());
  }).join();
  device.call(look);
  service.drain({device.channel});
  EXPECT_EQ(CPU_COUNT(&used), given_cpus().count());
  stop(service);
}

class FakeSysfs : public testing::Test {
 protected:
  FakeSysfs() { std::filesystem::create_directories(folder); }
  ~FakeSysfs() override { std::filesystem::remove_all(root); }

  Locality read(const char *cpus, const char *node) const {
    std::ofstream(folder + "/local_cpulist") << cpus;
    std::ofstream(folder + "/numa_node") << node;
    return Locality::of_pci_device("00000000:3B:00.0", root);
  }

  std::string root = testing::TempDir() + "sysfs" + std::to_string(getpid());
  std::string folder = root + "/bus/pci/devices/0000:3b:00.0";
};

TEST_F(FakeSysfs, GivesADevicesCpusAndNode) {
  const Locality locality = read("0-2,5,2000-2001\n", "1\n");
  EXPECT_EQ(locality.cpus, CpuSet(0b100111).set(2000).set(2001));
  EXPECT_EQ(locality.node, 1U);
  EXPECT_EQ(read("3\n", "-1\n").node, std::nullopt);
  for (const char *list : {"\n", "0-", "0,x", "0-99999"})
    EXPECT_TRUE(read(list, "").cpus.none()) << list;
  EXPECT_TRUE(Locality::of_pci_device("0000:3c:00.0", root).cpus.none());
}

TEST(Locality, StaysWithinTheGivenCpus) {
  const auto near = [](std::vector<Locality> devices) { return cpus_near(devices, 0b0111'0110); };
  EXPECT_EQ(near({{0b0011, 0}}), CpuSet(0b0010));
  EXPECT_EQ(near({{0b0011, 0}, {0b1100, 1}}), CpuSet(0b0110));
  EXPECT_EQ(near({{0b1000, 0}}), CpuSet(0b0111'0110));
  EXPECT_EQ(near({{0b0011, 0}, {}}), CpuSet(0b0111'0110));
}

TEST(Locality, HasTheRingPreferItsNode) {
  unsigned node = 0;
  int policy = MPOL_DEFAULT;
  if (getcpu(nullptr, &node) != 0 ||
      syscall(SYS_get_mempolicy, &policy, nullptr, 0UL, nullptr, 0UL) != 0 ||
      policy != MPOL_DEFAULT) {
    GTEST_SKIP() << "memory policies are forbidden, or one is set";
  }
  const Ring ring;
  Locality{{}, node}.prefer_for(&ring.pinned(), ring.pinned_bytes());
  syscall(SYS_get_mempolicy, &policy, nullptr, 0UL, &ring.pinned(), long{MPOL_F_ADDR});
  EXPECT_EQ(policy, MPOL_PREFERRED);
}

// Plays the service's loop on a clock of its own.
class Idling : public testing::Test, public Scheduler {
 protected:
  using Time = IdlePolicy::Time;

  Time now() override { return time; }
  Time cpu_time() override { return used; }
  void yield() override { time += yield_time; }

  // Returns the share of a core that was used. With `launching`, launches never stop.
  double idle_for(Time length, bool launching = false) {
    const Time start = time;
    const Time used_before = used;
    while (time - start < length) {
      rest = policy->on_empty_poll();
      sleeps += rest.sleep != 0ns ? 1 : 0;
      const Time cost = rest.sleep != 0ns ? wake_cost : 50ns;
      used += cost;
      time += cost;
      if (launching && rest.ends_at_launch) {
        policy->on_launch();
        ++wakes_by_launch;
      } else {
        time += rest.sleep;
      }
    }
    return std::chrono::duration<double>(used - used_before) / (time - start);
  }

  void launch() {
    kernels.begin_launch(1, nullptr);
    kernels.end_launch();
    policy->on_launch();
  }

  Time time{};
  Time used{};
  Time wake_cost = 5us;
  Time yield_time{};
  int wakes_by_launch = 0;
  int sleeps = 0;
  KernelWatch kernels;
  std::unique_ptr<IdlePolicy> policy =
      std::make_unique<IdlePolicy>(*this, kernels, /*spins=*/false);
  IdlePolicy::Rest rest;
};

TEST_F(Idling, SleepsAsBrieflyAsTheCostOfWakingAllows) {
  for (const Time cost : {2us, 40us, 10us}) {
    wake_cost = cost;
    idle_for(1s);
    EXPECT_LT(idle_for(1s), 0.02);
    EXPECT_LT(rest.sleep, 100 * cost);
  }
}

// A call comes at any point of a sleep, so the median waits for half of it.
TEST_F(Idling, AnswersWithinAMillisecondWhileAThreadWaitsForAKernel) {
  for (const Time cost : {2us, 25us, 60us, 120us}) {
    wake_cost = cost;
    launch();
    kernels.begin_wait();
    for (const Time silence : {1s, 10s}) {
      EXPECT_LT(idle_for(silence), 0.10);
      EXPECT_LT(rest.sleep / 2 + cost, 1ms);
    }
    kernels.end_wait(1, std::nullopt);
    EXPECT_LT(idle_for(1s), 0.02);
  }
}

TEST_F(Idling, CountsAKernelWhoseEndMayGoUnseenAsRunningForAWhileAfterEachCall) {
  wake_cost = 60us;
  kernels.expect_unseen_launches();
  for (int call = 0; call < 2; ++call) {
    policy->on_work();
    EXPECT_LT(idle_for(1900ms), 0.10);
    EXPECT_LE(rest.sleep, 1ms);
    idle_for(100ms);
    EXPECT_LT(idle_for(1s), 0.02);
  }
}

TEST_F(Idling, NeverSleepsUnderAKernelIfToldToSpin) {
  policy = std::make_unique<IdlePolicy>(*this, kernels, /*spins=*/true);
  yield_time = 4ms;  // A crowded machine is no excuse.
  for (int round = 0; round < 12; ++round) {
    launch();
    sleeps = 0;
    idle_for(round == 0 ? 3s : 10ms);
    EXPECT_EQ(sleeps, 0);
    kernels.begin_wait();
    kernels.end_wait(1, nullptr);
    idle_for(10ms);
    EXPECT_TRUE(rest.ends_at_launch);
  }
  EXPECT_LT(idle_for(1s), 0.02);
}

TEST_F(Idling, SpinsAfterACallAndAfterALaunch) {
  for (const auto event : {&IdlePolicy::on_work, &IdlePolicy::on_launch}) {
    idle_for(1s);
    EXPECT_TRUE(rest.ends_at_launch);
    (*policy.*event)();
    EXPECT_EQ(idle_for(150us), 1.0);
    EXPECT_FALSE(rest.ends_at_launch);
  }
}

TEST_F(Idling, HeedsFewLaunchesUntilOneBringsACall) {
  idle_for(1s, true);
  wakes_by_launch = 0;
  EXPECT_LT(idle_for(2s, true), 0.02);
  EXPECT_LE(wakes_by_launch, 10);
  policy->on_work();
  idle_for(1ms);
  EXPECT_TRUE(rest.ends_at_launch);
}

TEST_F(Idling, SleepsRatherThanYieldsOnACrowdedMachine) {
  yield_time = 4ms;
  idle_for(5ms);
  policy->on_work();
  idle_for(100us);
  EXPECT_EQ(rest.sleep, 10us);
}

// Returns how often the host allocated, for a call whose pointers are to two objects in `memory`.
uint64_t allocations_for(Device &device, Site site, const std::string &memory, uint32_t &replies) {
  constexpr uint64_t kBase = 0x7000'0000;
  const uint64_t half = memory.size() / 2;
  const uint64_t details = wire::Location{0, half - 16, 0, false, true, false}.pack_details();
  device.writer.send({site, 0, 0, 0, false},
                     {{kBase, kBase + half, kBase, details, kBase + half, details}});
  for (uint64_t count = 0;;) {
    const uint64_t before = allocations;
    device.channel->poll();
    count += allocations - before;
    const wire::Reply reply =
        device.writer.reply(0, 0, replies++).value_or(wire::Reply{.value = 1});
    if (reply.returns()) return count + reply.value;
    memory.copy(reinterpret_cast<char *>(device.channel->ring().pinned().staging[0]) +
                    reply.offset + reply.value % wire::kChunkBytes,
                reply.count, reply.value - kBase);
    device.writer.send({site, 0, 0, 0, true}, {{reply.count}});
  }
}

TEST(Recycling, ACallLikeAnEarlierOneAllocatesNothing) {
  std::string memory(8000, 0);
  memory.replace(0, 8, "%s %d %f");
  // On a new thread, which has nothing to recycle.
  for (const Site site : {kChange, kFormat, kFormatList}) {
    std::thread([&] {
      Device device;
      uint32_t replies = 0;
      EXPECT_GT(allocations_for(device, site, memory, replies), 0U);
      EXPECT_EQ(allocations_for(device, site, memory, replies), 0U) << kSites[site].function;
    }).join();
  }
}

TEST(Recycling, KeepsNoMoreThanItsLimit) {
  constexpr size_t kMostKept = kMostRecycledBytes / kLargestRecycledBlock;
  std::vector<RecycledBytes> blocks(3 * kMostKept);
  for (RecycledBytes &block : blocks) block = take_bytes(kLargestRecycledBlock);
  for (RecycledBytes &block : blocks) block.reset();
  const uint64_t before = allocations;
  for (RecycledBytes &block : blocks) block = take_bytes(kLargestRecycledBlock);
  EXPECT_GE(allocations - before, 2 * kMostKept);
}

}  // namespace
}  // namespace hostrpc::service_test
