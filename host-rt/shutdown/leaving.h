// An exit under a kernel that is still running. One thread runs the program's handlers and
// destructors, while its CUDA calls return at once, and ends the process short of CUDA's teardown.
#pragma once

#include <chrono>

#include "host-rt/service/service.h"

namespace hostrpc {

struct ExitPlan {
  Service *service;  // Null in a forked process.
  std::chrono::nanoseconds stuck_time;
  std::chrono::nanoseconds exit_time;
};

// Whether the calling thread is the one that leaves.
bool is_leaving();

[[noreturn]] void block_forever();
// Neither returns if another thread is leaving, as two must not run the handlers.
void claim_exit();
void block_if_another_leaves();

// Called by an exit handler, which then returns for exit to go on. No further host call is served,
// and the process ends within the plan's `stuck_time`, whatever the other handlers do.
void leave(int status, const ExitPlan &plan);

// Takes the status of a handler that calls exit again.
void change_exit_status(int status);

// Called when exit comes to CUDA's teardown in the object with that handle. Returns only if the
// program's other handlers cannot be reached from here.
void stop_before_teardown(void *dso_handle);

// Ends the process, once no handler or destructor is left.
[[noreturn]] void finish_leaving();

}  // namespace hostrpc
