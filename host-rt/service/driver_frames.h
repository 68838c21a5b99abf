// Guesses from its stack whether another thread is inside CUDA, for the wording of a warning. A
// signal would be exact, but would cut short a sleep or a read of the thread's.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace hostrpc {

struct ThreadStack {
  // The frames that the calling thread makes from here on, below that one of its own.
  static ThreadStack below(const void *frame);

  // While the thread runs, one that has already returned can count too.
  bool has_driver_frames() const;

  pid_t thread = 0;
  uint64_t top = 0;
};

}  // namespace hostrpc
