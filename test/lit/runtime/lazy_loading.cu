// Each route loads the kernels in advance by itself. The link's list of modules is hidden here, as
// a program that nvcc links has none.
// RUN: %cxx-cpu -O2 %s -Wl,--wrap=__hostrpc_add_kernels -o %t
// RUN: env CUDA_MODULE_LOADING=LAZY ROUTE=header %run %t | FileCheck %s
// RUN: env CUDA_MODULE_LOADING=LAZY ROUTE=module %run %t | FileCheck %s
// CHECK: released: 1

// With neither, the second launch does wait.
// RUN: env CUDA_MODULE_LOADING=LAZY ROUTE=none %run %t | FileCheck %s --check-prefix UNLOADED
// UNLOADED: released: 0
#include <cuda.h>
#include <hostrpc/hostrpc.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "../../e2e/parts/await.h"

static bool is_route(const char *name) { return strcmp(getenv("ROUTE"), name) == 0; }

// The link's module comes first, and then the header's.
extern "C" void __real___hostrpc_add_kernels(const void *, hostrpc::KernelSource);
extern "C" void __wrap___hostrpc_add_kernels(const void *key, hostrpc::KernelSource source) {
  static int count = 0;
  if (++count == 2 && is_route("header")) __real___hostrpc_add_kernels(key, source);
}

static std::atomic<bool> is_waiting, is_launching;
static volatile int *released;

// The main thread also sleeps before the launch and after it.
static bool launch_is_stuck() { return is_launching && is_at_rest() && is_launching; }

int await_release() {
  is_waiting = true;
  await("the second kernel runs, or its launch is stuck",
        [] { return *released != 0 || (is_route("none") && launch_is_stuck()); });
  return *released;
}

__global__ void waiter() { hostrpc::printf("released: %d\n", hostrpc::call<await_release>()); }
__global__ void releaser(volatile int *flag) { *flag = 1; }

int main() {
  if (hostrpc::init() != HOSTRPC_SUCCESS) return 1;
  if (is_route("module")) {
    cudaFunction_t function;
    CUmodule module;
    cudaGetFuncBySymbol(&function, (const void *)waiter);
    cuFuncGetModule(&module, function);
    if (hostrpc_attach_module(module) != HOSTRPC_SUCCESS) return 1;
  }
  cudaMallocHost((void **)&released, sizeof *released);
  *released = 0;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  waiter<<<1, 1, 0, first>>>();
  await("the first kernel waits", [] { return is_waiting.load(); });
  is_launching = true;
  releaser<<<1, 1, 0, second>>>(released);
  is_launching = false;
  return cudaDeviceSynchronize();
}
