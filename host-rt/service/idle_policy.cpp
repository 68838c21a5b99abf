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

// A call waits for half a sleep on average. To keep that short, a running kernel gets up to 8% of a
// core.
constexpr Time kPromptSleep = 1ms;
constexpr int kPromptSleepPerCpuTime = 12;
// A kernel that no thread waits for may have ended unseen, so it counts as running for only so
// long.
constexpr Time kPromptTime = 2s;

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
    const Outlook outlook = kernels_.outlook();
    if (spins_ && outlook != Outlook::kNoKernel) {
      idle_since_ = now;
      return {.is_quiet = true};
    }
    const Time longest = longest_sleep(outlook, idle);
    if (sleeps_measured_ != 0 || idle / 8 >= longest) measure_wake_cost();
    const Time sleep = std::min(idle / 8, longest);
    return {true, sleep, spins_ || (sleep >= kSleepWorthEnding && now >= ignores_launches_until_)};
  }
  if (idle < kTimeBeforeYield) return {};
  // The thread that would send the next call may need this core. On a crowded machine a yield
  // costs a whole time slice, whereas a thread that wakes from a sleep runs at once.
  if (now < crowded_until_ && !spins_) return {true, kTimeBeforeYield};
  scheduler_.yield();
  if (scheduler_.now() - now > kSlowYield) crowded_until_ = now + kCrowdedTime;
  return {};
}

Time IdlePolicy::longest_sleep(Outlook outlook, Time idle) const {
  const Time frugal =
      std::clamp(wake_cost_ * kSleepPerCpuTime, kLeastLongestSleep, kMostLongestSleep);
  const bool is_running =
      outlook == Outlook::kAwaited || (outlook == Outlook::kPossible && idle < kPromptTime);
  if (!is_running) return frugal;
  return std::min(frugal, std::max(kPromptSleep, wake_cost_ * kPromptSleepPerCpuTime));
}

// Waking costs several times as much in a virtual machine, and more with each channel to poll.
void IdlePolicy::measure_wake_cost() {
  if (sleeps_measured_++ % kSleepsPerMeasurement != 0) return;
  const Time cpu_time = scheduler_.cpu_time();
  if (sleeps_measured_ > 1)
    wake_cost_ = (cpu_time - cpu_time_before_sleeps_) / kSleepsPerMeasurement;
  cpu_time_before_sleeps_ = cpu_time;
}

}  // namespace hostrpc
