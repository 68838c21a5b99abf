// clang's own late checks of device code still run.
// RUN: %fails %check-device %s 2>&1 | FileCheck %s
// RUN: %check-device -DONLY_ON_HOST %s
#include <thrust/detail/function.h>

// CHECK-DAG: deferred.cu:[[@LINE+1]]:{{.*}} error: cannot use variable-length arrays in __host__ __device__ functions
inline __host__ __device__ void raise_error(int size = 1) { char bytes[size]; }

struct HostFunctor { void operator()(int) const {} };

void on_host() { raise_error(); }

__global__ void kernel() {
  on_host();
#ifndef ONLY_ON_HOST
  raise_error();
  // CHECK-DAG: error: reference to __host__ function 'operator()' in __host__ __device__ function
  thrust::detail::wrapped_function<HostFunctor, void>{}(1);
#endif
}
