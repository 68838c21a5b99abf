// What the hooks of CUDA and of HIP share when they ask their own runtime something.
#pragma once

#include <hostrpc/allocations.h>

#pragma GCC visibility push(hidden)
namespace hostrpc::hooks {

constexpr int kSuccess = 0;

struct Place {
  int device;
  const void *context;  // Null for a runtime API, which does not name it.
};

// Makes a call of our own, whose error the program must not find as its last error.
template <int (*kPeekAtLastError)(), int (*kGetLastError)(), typename Call>
bool succeeds_unseen(Call call) {
  const bool had_error = kPeekAtLastError() != kSuccess;
  if (call() == kSuccess) return true;
  if (!had_error) kGetLastError();
  return false;
}

}  // namespace hostrpc::hooks
#pragma GCC visibility pop
