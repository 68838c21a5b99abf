// The back end for AMD GPUs. HIP has no contexts, so one here is a device between two resets.
#pragma once

#include "host-rt/runtime/backend.h"

namespace hostrpc::hip {

// Returns null if the program has not loaded HIP's runtime.
std::unique_ptr<Backend> load_backend();

// Returns the id of the device's present context.
unsigned long long context_id(int device);

// Waits for the device's kernels. With several GPUs a reset would leave the ring registered, and
// HIP would take whatever is next mapped at its address for the old pages.
void unpin_ring(int device);
void count_reset(int device);

}  // namespace hostrpc::hip
