#include "host-rt/service/idle_policy.h"

#include <sched.h>

#include <algorithm>
#include <ctime>

namespace hostrpc {
namespace {

using namespace std::chrono_literals;
using Time = IdlePolicy::Time;

constexpr Time kTimeBeforeYield = 10us;
constexpr Time kSpinTime = 200us;
constexpr Time kSlowYield = 1ms;
constexpr Time kCrowdedTime = 100ms;

// A wake takes about this long, so a shorter sleep might as well run out.
constexpr Time kSleepWorthEnding = 50us;
constexpr Time kFirstLaunchPause = 500us;
constexpr Time kLongestLaunchPause = 250ms;

// 1.25% of a core, which leaves some of the 2% that idleness may cost to launches.
constexpr int kSleepPerCpuTime = 80;
constexpr uint32_t kSleepsPerMeasurement = 32;
constexpr Time kLeastLongestSleep = 100us;
constexpr Time kMostLongestSleep = 8ms;

}  // namespace

Time Scheduler::now() { return std::chrono::steady_clock::now().time_since_epoch(); }

Time Scheduler::cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Time(time.tv_nsec);
}

void Scheduler::yield() { sched_yield(); }

// While launches bring no calls, ever fewer of them are heeded.
void IdlePolicy::on_launch() {
  empty_polls_ = 0;
  ignores_launches_until_ = scheduler_.now() + launch_pause_;
  launch_pause_ = std::clamp(2 * launch_pause_, kFirstLaunchPause, kLongestLaunchPause);
}

IdlePolicy::Rest IdlePolicy::choose_rest() {
  const Time now = scheduler_.now();
  if (empty_polls_ == kPollsBeforeClock) {
    idle_since_ = now;
    sleeps_measured_ = 0;
  }
  const Time idle = now - idle_since_;
  if (idle >= kSpinTime) {
    if (idle / 8 >= longest_sleep_) measure_longest_sleep();
    const Time sleep = std::min(idle / 8, longest_sleep_);
    return {sleep, sleep >= kSleepWorthEnding && now >= ignores_launches_until_};
  }
  if (idle < kTimeBeforeYield) return {};
  // The thread that would send the next call may need this core. On a crowded machine a yield
  // costs a whole time slice, whereas a thread that wakes from a sleep runs at once.
  if (now < crowded_until_) return {kTimeBeforeYield};
  scheduler_.yield();
  if (scheduler_.now() - now > kSlowYield) crowded_until_ = now + kCrowdedTime;
  return {};
}

// Waking costs several times as much in a virtual machine, and more with each channel to poll.
void IdlePolicy::measure_longest_sleep() {
  if (sleeps_measured_++ % kSleepsPerMeasurement != 0) return;
  const Time cpu_time = scheduler_.cpu_time();
  if (sleeps_measured_ > 1) {
    const Time cost = (cpu_time - cpu_time_before_sleeps_) / kSleepsPerMeasurement;
    longest_sleep_ = std::clamp(cost * kSleepPerCpuTime, kLeastLongestSleep, kMostLongestSleep);
  }
  cpu_time_before_sleeps_ = cpu_time;
}

}  // namespace hostrpc
