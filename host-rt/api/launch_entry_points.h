// What the CUDA and HIP hooks tell libhostrpc, so that it knows whether a kernel may be running.
#pragma once

namespace hostrpc {

// The kernels that a wait has seen to their end, of those that were launched before it.
struct Finished {
  enum Scope : int { kUnknown, kStream, kContext };

  Scope scope = kUnknown;
  void *stream = nullptr;
};

}  // namespace hostrpc

#pragma GCC visibility push(default)
extern "C" {

// Follows each launch whose stream libhostrpc was told of, whatever its status.
void __hostrpc_after_launch();

// These stand around a call that waits for the device, or asks whether it has finished.
void __hostrpc_begin_wait();
void __hostrpc_end_wait(hostrpc::Finished finished);
void __hostrpc_hip_end_wait(hostrpc::Finished finished);
}
#pragma GCC visibility pop
