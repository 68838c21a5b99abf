// After a posted call, a return must still be an exit in the machine code: lanes that only branch to
// the kernel's end would never be missed at the barrier where the others wait.
// REQUIRES: nvdisasm
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{flags} = -O2
// DEFINE: %{prefixes} = CHECK,OPTIMISED
// DEFINE: %{check} = %cxx-gpu -I%S/../../e2e/parts --hostrpc-keep=%t %s -o %t.exe %{flags} && \
// DEFINE:   nvdisasm -c %t/sm_90.cubin | %python -B %S/reconvergence.py \
// DEFINE:   | FileCheck %s --match-full-lines --check-prefixes=%{prefixes}
// RUN: %{check}
// REDEFINE: %{flags} = -O2 '-DPOST(i)=printf("%%d\n", i)'
// RUN: %{check}
// REDEFINE: %{flags} = -O0
// REDEFINE: %{prefixes} = CHECK
// RUN: %{check}

// CHECK:      barrier_in_helper: exits
// CHECK-NEXT: block_call: exits
// CHECK-NEXT: call_in_helper: exits
// CHECK-NEXT: choice: exits
// CHECK-NEXT: exit_in_loop: exits
// CHECK-NEXT: loop: exits
// CHECK-NEXT: nested: exits
// CHECK-NEXT: return_in_last_call: exits
// The check can fail.
// CHECK-NEXT: shared_end: may hang
// CHECK-NEXT: shuffle: exits
// CHECK-NEXT: uniform_in_branch: exits
// CHECK-NEXT: work_before_return: exits
// At -O0 this shuffle is a call, and ptxas then reconverges here even if there is no wait.
// OPTIMISED-NEXT: work_in_loop: exits
#include "early_returns.cuh"

void note(int) {}
int count_call() { return 1; }

__device__ __noinline__ void body(int *values, int n) {
  POST(threadIdx.x);
  if (threadIdx.x >= n) return;
  meet(values);
}

extern "C" {

__global__ void return_in_last_call(int *values, int n) { body(values, n); }

__global__ void exit_in_loop(int *values, int n) {
  for (int round = 0;; ++round) {
    POST(round);
    if (threadIdx.x >= n >> round) asm volatile("exit;");
    meet(values);
  }
}

// The condition is the same for all, but only some lanes come to it.
__global__ void uniform_in_branch(int *values, int n) {
  for (int round = 0;; ++round) {
    POST(round);
    if (values[threadIdx.x] != 0) {
      *(volatile int *)values = round;
      if (round >= n) return;
    }
    meet(values);
  }
}

__global__ void shared_end(int *values, int n) {
  if (threadIdx.x < n) meet(values);
  post_in_helper();
}
}

int main() {}
