// Notices exit ahead of the program's handlers, and lets it go on only if no kernel is running.
// Otherwise the process leaves, as leaving.h describes.
#pragma once

#include "host-rt/shutdown/leaving.h"

namespace hostrpc {

// What exit needs from the runtime. A signal's handler may call exit while its thread holds one of
// the runtime's locks, so these methods wait only within a limit.
class KernelOwner {
 public:
  // Returns whether all kernels ended in time.
  virtual bool wait_for_kernels(bool (*gives_up)()) = 0;
  virtual void serve_what_is_sent() = 0;
  virtual bool can_leave() const = 0;
  virtual ExitPlan exit_plan() const = 0;
  virtual bool is_forked_child() const = 0;

 protected:
  ~KernelOwner() = default;
};

// Called once, at the first launch. `owner` is never destroyed.
void watch_for_exit(KernelOwner &owner);
// Called at each launch. An exit handler's kernels must end before the next handler runs.
void note_launch();

// Prepares a service thread, on which a host function may call exit. Takes the loader's lock.
void watch_for_exit_on_this_thread();

// Runs ahead of each exit that the link could redirect. Only those can be kept from entering the C
// library, which from glibc 2.41 on holds a second exit back for ever.
void before_exit(int status);

// Leaves though no kernel runs.
[[noreturn]] void exit_before_teardown(int status);

}  // namespace hostrpc
