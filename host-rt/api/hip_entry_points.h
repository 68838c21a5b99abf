// What libhostrpc exports to the HIP hooks, beside what they share with CUDA's.
#pragma once

#include <hostrpc/allocations.h>

namespace hostrpc::hip {

// The table of allocations has CUDA's devices too, which start at 0.
constexpr int kFirstDeviceInTable = 1 << 16;

}  // namespace hostrpc::hip

#pragma GCC visibility push(default)
extern "C" {

// These bind every HIP image to the calling thread's device. The first is for a launch that comes
// later, in a stream that is not known.
void __hostrpc_hip_before_launch();
void __hostrpc_hip_before_launch_in(void *stream);

// Memory that is not coherent while a kernel runs counts as the device's.
void __hostrpc_hip_allocated(hostrpc::Allocated what, const void *base, size_t size, int device);
void __hostrpc_hip_allocated_in_stream(const void *base, size_t size);
// From now on that goes for the whole allocation that these bytes are in.
void __hostrpc_hip_lost_coherence(const void *base, size_t size, int device);

void __hostrpc_hip_before_reset(int device);
void __hostrpc_hip_device_reset(int device);
}
#pragma GCC visibility pop
