// The driver's side of cuda_api.h.
#include "host-rt/hooks/cuda/cuda_api.h"

extern "C" {
int cuCtxGetCurrent(void **context);
int cuCtxGetDevice(int *device);
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active);
int cuStreamIsCapturing(void *stream, int *capture);
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *argument);
}

namespace hostrpc::hooks {

Place DriverApi::current_place() {
  int device = 0;
  void *context = nullptr;
  cuCtxGetDevice(&device);
  cuCtxGetCurrent(&context);
  return {device, context};
}

bool DriverApi::runs_work(void *stream) {
  int capture = 0;
  return cuStreamIsCapturing(stream, &capture) == kSuccess && capture == 0;
}

bool DriverApi::enqueue(void *stream, void (*function)(void *), void *argument) {
  return cuLaunchHostFunc(stream, function, argument) == kSuccess;
}

bool DriverApi::has_primary_context(int device) {
  unsigned flags = 0;
  int is_active = 0;
  return cuDevicePrimaryCtxGetState(device, &flags, &is_active) == kSuccess && is_active != 0;
}

}  // namespace hostrpc::hooks
