// Source that nvcc accepts, and plain clang refuses, warns of or computes differently.
// DEFINE: %{options} = -arch=sm_90 -rdc=true --extended-lambda -I%S/Inputs/shadowing
// RUN: env HOSTRPC_ARCH=cpu hostrpc-nvcc %{options} -Xcompiler -Wall,-Werror %s -o %t
// RUN: %run %t | FileCheck %s
// RUN: %if nvcc %{ %cuda/bin/nvcc -w %{options} -ptx %s -o %t.ptx %}
// Without -Wall it prints only what nvcc would, and -Werror holds for that.
// RUN: %fails hostrpc-nvcc %{options} -Werror all-warnings -DWARNS -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WARNS --implicit-check-not=warning: --implicit-check-not=error:

#include <nv/target>

#if !defined(__NVCC__) || __CUDACC_VER_MAJOR__ < 12 || !defined(__CUDACC_RDC__) || \
    !defined(__CUDACC_EXTENDED_LAMBDA__) || !defined(__CUDA_ARCH_LIST__)
#error "a macro is missing after a header of the toolkit"
#endif

#include "cuda.h"

static_assert(kIsTheProjectsHeader);

#ifdef WARNS
// WARNS: error: non-void function does not return
int forgets() {}
#endif

#pragma nv_diag_suppress 177
#pragma nv_exec_check_disable

// The names that clang's prelude takes.
const int THREAD_NUM = 4;
__device__ double powi(double x, int) { return x; }

// One name for a function of each side, which the device's pass shows to host functions too.
#ifdef __CUDA_ARCH__
#define THIS_SIDE __device__
#define ON_DEVICE 1
#else
#define THIS_SIDE
#endif
THIS_SIDE int side_by_macro() { return 0; }
#if __has_include(<cstdio>) && __LINE__ > 0 && ON_DEVICE
template <class T>
__device__ T side_by_text(T) { return threadIdx.x; }
#else
template <class T>
T side_by_text(T) { return 0; }
#endif
int calls_own_side() { return side_by_macro() + side_by_text(0); }

struct Marks {
  __host__ __device__ int on_declaration();
  int on_definition();
  friend int befriended(Marks);

 private:
  int secret = 4;
};
int Marks::on_declaration() { return 1; }
__device__ int Marks::on_definition() { return 2; }
__host__ __device__ int befriended(Marks marks) { return marks.secret; }

template <class T>
__device__ T special(T) { return 0; }
template <>
int special(int) { return 8 + threadIdx.x; }
template <class T>
__host__ __device__ T instantiated(T x) { return x; }
template int instantiated(int);

template <class T>
struct Traits {
  template <int N>
  __device__ static int times(int);
};
template <>
template <>
__device__ int Traits<int>::times<2>(int x) { return 2 * x; }
template <class T>
__device__ int twice(T x) { return Traits<T>::times<2>(x); }

__global__ void spaces(int *out) {
  Marks marks;
  *out = marks.on_declaration() + marks.on_definition() + befriended(marks) + special(0) + instantiated(twice(8));
}

template <class T>
struct Counter {
  __device__ Counter() : count(100) {}
  T count;
};

// No thread runs the constructors.
template <class T>
__global__ void unconstructed(T *out) {
  __shared__ Counter<T> counter;
  __device__ __shared__ dim3 sizes[2];
  if (threadIdx.x == 0) counter.count = sizes[1].x = 0;
  __syncthreads();
  atomicAdd(&counter.count, 1);
  __syncthreads();
  *out = counter.count + sizes[1].x;
}

// This asm has no operands, whatever follows it.
#define FENCE asm volatile("")
#define FORMAT "%d %d %d\n"
using std::max;

__global__ void spellings(int *out, double wide) {
  int lane;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  asm volatile("" ::"r"(lane) "l"(out));
#pragma unroll
  register int sum = 0;
#pragma unroll 2
#pragma unroll
  for (int i = 0; i < 3; ++i) sum += i;
  const float narrowed[] = {wide};
  if (lane == 3) *out = sum + narrowed[0] + sizeof pow(2.F, 2) + sizeof clock();
}

template <class F>
int traits(F) {
  return 100 * __nv_is_extended_device_lambda_closure_type(F) +
         10 * __nv_is_extended_device_lambda_with_preserved_return_type(F) +
         __nv_is_extended_host_device_lambda_closure_type(F);
}

int main() {
  int *out;
  cudaMallocManaged(&out, 3 * sizeof(int));
  spaces << <1, 1 >> > (out);
  unconstructed<int> << < 1, THREAD_NUM >> >(out + 1);
  spellings<<<1, THREAD_NUM>>>(out + 2, 10);
  cudaDeviceSynchronize();
  // CHECK: 31 4 29
  printf(FORMAT, out[0], out[1], out[2]);
  // CHECK: 100 110 1 0
  printf("%d %d %d %d\n", traits([] __device__ {}), traits([] __device__() -> int { return 0; }),
         traits([] __host__ __device__ {}), traits([] {}));
  // CHECK: 1.5 4 2 3
  printf("%g %zu %g %d\n", abs(-1.5), sizeof sqrt(2.F), max(NAN, 2.F), __vimax3_s32(1, 3, 2));
  return time(nullptr) == 0;
}
