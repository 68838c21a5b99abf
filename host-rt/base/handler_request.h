// Lets a signal handler have another thread do what is not safe in a handler.
#pragma once

#include <poll.h>
#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <ctime>

namespace hostrpc {

class HandlerRequest {
 public:
  HandlerRequest() noexcept { sem_init(&wakes_, 0, 0); }

  // For the handler. Gives up after `limit`, as its thread may hold a lock that the work needs.
  void ask_and_wait(std::chrono::milliseconds limit) {
    const uint64_t turn = ++asked_;
    wake();
    for (auto left = limit.count(); left != 0 && done_ < turn; --left) poll(nullptr, 0, 1);
  }

  // For the other thread. Waits for at most `time`, and does the work if a handler has asked.
  template <typename Work>
  void serve(std::chrono::nanoseconds time, Work work) {
    const auto end = std::chrono::steady_clock::now().time_since_epoch() + time;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
    const timespec deadline{.tv_sec = seconds.count(), .tv_nsec = (end - seconds).count()};
    sem_clockwait(&wakes_, CLOCK_MONOTONIC, &deadline);
    const uint64_t asked = asked_;
    if (asked == done_) return;
    work();
    done_ = asked;
  }

  // Ends the wait in serve(). A semaphore is the one way to wake a thread that a handler may use.
  void wake() { sem_post(&wakes_); }

 private:
  sem_t wakes_;
  std::atomic<uint64_t> asked_ = 0;
  std::atomic<uint64_t> done_ = 0;
};

}  // namespace hostrpc
