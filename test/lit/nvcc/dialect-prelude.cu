// What nvcc gives every file, hostrpc-c++ gives too, and a program's own functions still win.
// RUN: %cxx-cpu -Wall -Wextra -Werror %s -o %t && %run %t | FileCheck %s
// RUN: %cxx-gpu -O1 -DHINTS --cuda-device-only -c %s -o - | llc -mcpu=sm_90 -mattr=+ptx84 -o %t.ptx
// RUN: %cuda/bin/ptxas -arch=sm_90 %t.ptx -o %t.cubin && FileCheck %s --check-prefix=PTX < %t.ptx

// Ahead of any #include.
__global__ void allocate(int *out) {
  int *block = new int(3);
  *out = *block;
  delete block;
}

int max(int, int) { return -1; }

#include <algorithm>
#include <cstdio>

void use_host_functions() {
  // CHECK: 2 1 1.5 2 7 0.5
  printf("%d %u %g %g %u %g\n", min(2, 3), min(-1, 1U), min(1.5F, 2.0), min(NAN, 2.F), umax(7, 2),
         rsqrt(4.0));
  // CHECK: own -1 -1
  printf("own %d %d\n", max(1, 2), max(1L, 2));
}

using namespace std;

const int &smaller(const int &a, const int &b) { return min(a, b); }

__host__ __device__ int on_either_side(int count) {
  int *block = static_cast<int *>(malloc(sizeof(int)));
  *block = min(count, 5);
  count = *block;
  free(block);
  return count;
}

__global__ void add(int *out) {
  void *block = malloc(1);
  *out += on_either_side(9) + max(short{1}, short{2});
  *out += isnan(nan(""));
  free(block);
}

#ifdef HINTS
// PTX-LABEL: .entry hinted
// PTX: .maxnreg 40
extern "C" __global__ void __maxnreg__(40) hinted(char *c, short *s, float *f, unsigned long *l, float4 *v) {
  // PTX: ld.global.ca.u8
  // PTX: st.global.wb.u8
  __stwb(c + 1, __ldca(c));
  // PTX: ld.global.lu.u16
  // PTX: st.global.cg.u16
  __stcg(s + 1, __ldlu(s));
  // PTX: [[ONE:%r[0-9]+]], 1065353216
  // PTX: st.global.cs.u32 [{{.*}}], [[ONE]]
  __stcs(f, 1);
  // PTX: ld.global.cv.u64
  // PTX: st.global.wt.u64
  __stwt(l + 1, __ldcv(l));
  // PTX: ld.global.lu.v2.u64
  // PTX: st.global.cs.v2.u64
  __stcs(v + 1, __ldlu(v));
  // PTX: atom.sys.cas.b128
  // PTX: atom.exch.b128
  atomicExch(v, atomicCAS_system(v + 1, v[2], v[3]));
  static_assert(is_same_v<decltype(__reduce_add_sync(1, -1)), int>);
}
#endif

int main() {
  use_host_functions();
  int *out;
  cudaMallocManaged(&out, sizeof(int));
  allocate<<<1, 1>>>(out);
  add<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  // CHECK: 11 4
  printf("%d %d\n", *out, on_either_side(4));
}
