// The runtime's side of cuda_api.h.
#include "host-rt/hooks/cuda/cuda_api.h"
#include "host-rt/hooks/cuda/last_error.h"

extern "C" {
int cudaStreamIsCapturing(void *stream, int *capture);
int cudaLaunchHostFunc(void *stream, void (*function)(void *), void *argument);
}

namespace hostrpc::hooks {

bool RuntimeApi::runs_work(void *stream) {
  int capture = 0;
  return cuda_succeeds([&] { return cudaStreamIsCapturing(stream, &capture); }) && capture == 0;
}

bool RuntimeApi::enqueue(void *stream, void (*function)(void *), void *argument) {
  return cuda_succeeds([&] { return cudaLaunchHostFunc(stream, function, argument); });
}

}  // namespace hostrpc::hooks
