// An exit under a kernel that is still running. One thread runs the program's handlers and
// destructors, while its CUDA calls return at once, and ends the process short of CUDA's teardown.
#pragma once

#include <chrono>

namespace hostrpc {

class Service;

struct ExitPlan {
  Service *service;  // Null in a forked process.
  std::chrono::nanoseconds stuck_time;
  std::chrono::nanoseconds exit_time;
};

// Of the calling thread.
bool is_leaving();

[[noreturn]] void stay();
// Neither returns if another thread is leaving, as two must not run the handlers.
void claim_exit();
void stay_if_another_leaves();

// From an exit handler, which then returns for exit to go on. No further host call is served, and
// the process ends within the plan's `stuck_time`, whatever the other handlers do.
void leave(int status, const ExitPlan &plan);

// For a handler that calls exit again.
void change_exit_status(int status);

// When exit comes to CUDA's teardown in the object with that handle. It returns only if the
// program's other handlers cannot be reached from here.
void stop_before_teardown(void *dso_handle);

// When no handler or destructor is left.
[[noreturn]] void finish_leaving();

}  // namespace hostrpc
