// What the hooks of CUDA and of HIP share in dealing with their own runtime.
#pragma once

#include <hostrpc/allocations.h>
#include <hostrpc/detail/own_runtime.h>
#include <hostrpc/leaving.h>

extern "C" [[gnu::visibility("hidden")]] void *__dso_handle;

#pragma GCC visibility push(hidden)
namespace hostrpc::hooks {

constexpr int kSuccess = 0;

struct Place {
  int device;
  const void *context;  // Null for a runtime API, which does not name it.
};

// At exit, the last of an object's fat binaries to go is followed by the runtime's own teardown.
// The loader runs one constructor or destructor at a time.
class FatBinaries {
 public:
  void **add(void **(*real)(void *), void *binary) {
    ++count_;
    return real(binary);
  }

  void remove(void (*real)(void **), void **handle) {
    if (--count_ == 0) __hostrpc_before_teardown(static_cast<void *>(&__dso_handle));
    if (!__hostrpc_is_leaving()) real(handle);
  }

 private:
  int count_ = 0;
};

}  // namespace hostrpc::hooks
#pragma GCC visibility pop
