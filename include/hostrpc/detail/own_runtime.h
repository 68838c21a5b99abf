// Calls that libhostrpc makes through a program's own copy of the vendor's runtime.
#pragma once

namespace hostrpc {

// Makes a call whose error the program must not find as its last error. Success is 0.
template <auto kPeekAtLastError, auto kGetLastError, typename Call>
static bool succeeds_unseen(Call call) {
  const bool had_error = kPeekAtLastError() != 0;
  if (call() == 0) return true;
  if (!had_error) kGetLastError();
  return false;
}

// A CUDA module that is linked into the process. CUDA loads a kernel at its first launch, which may
// wait for running kernels, and so for a host function that is waiting for that launch. libhostrpc
// therefore loads every kernel in advance.
struct KernelSource {
  const void *stub;  // Of any one of its kernels.
  // Through the module's own CUDA runtime: the CUfunction in the current context, or null.
  void *(*function_of)(const void *stub);
};

}  // namespace hostrpc

#pragma GCC visibility push(default)
extern "C" {
// `key` is any address that stands for the module.
void __hostrpc_add_kernels(const void *key, hostrpc::KernelSource source);
void __hostrpc_remove_kernels(const void *key);
}
#pragma GCC visibility pop
