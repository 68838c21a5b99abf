#include "host-rt/service/watchdog.h"

#include <utility>

#include "host-rt/base/last_words.h"
#include "host-rt/base/threads.h"
#include "host-rt/reports/observer.h"

namespace hostrpc {

Watchdog::Watchdog(Service &service, Service::Clock::duration stuck_time)
    : service_(service),
      period_(std::min<Service::Clock::duration>(stuck_time / 4, std::chrono::seconds(1))) {}

void Watchdog::set_running(bool is_wanted) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_wanted_, is_wanted) && !is_wanted) end_wait_for_last_words();
  if (is_wanted && !std::exchange(is_running_, true))
    start_helper_thread("hostrpc-watch", [this] { run(); });
}

void Watchdog::run() {
  std::unique_lock lock(mutex_);
  while (is_wanted_) {
    lock.unlock();
    wait_for_last_words(period_);
    service_.report_stuck_calls();
    Reports::instance().save();
    lock.lock();
  }
  is_running_ = false;
}

}  // namespace hostrpc
