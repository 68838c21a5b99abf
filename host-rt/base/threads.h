// Starts the runtime's threads. Each is detached, as it may never end.
#pragma once

#include <pthread.h>

#include <csignal>
#include <string>
#include <system_error>
#include <thread>

#include "host-rt/base/fatal.h"

namespace hostrpc {

// The thread has its starter's signal mask, which the processes that host functions start will get.
template <typename Function>
void start_thread(Function function) {
  try {
    std::thread(std::move(function)).detach();
  } catch (const std::system_error &error) {
    fatal(std::string("cannot start a thread: ") + error.what());
  }
}

// Starts a thread that runs none of the program's code, and so must take none of its signals.
template <typename Function>
void start_helper_thread(const char *name, Function function) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  start_thread([name, function = std::move(function)]() mutable {
    pthread_setname_np(pthread_self(), name);
    function();
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace hostrpc
