// A thread for what has to happen even if every service thread is stuck.
#pragma once

#include <mutex>

#include "host-rt/service/service.h"

namespace hostrpc {

// Must outlive its thread.
class Watchdog {
 public:
  Watchdog(Service &service, Service::Clock::duration stuck_time);

  void set_running(bool is_wanted);

 private:
  void run();

  Service &service_;
  const Service::Clock::duration period_;
  std::mutex mutex_;
  bool is_wanted_ = false;
  bool is_running_ = false;
};

}  // namespace hostrpc
