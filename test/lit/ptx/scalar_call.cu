// What a scalar call does on the bus, from its PTX: no fence, and no read-modify-write.
// RUN: rm -rf %t && %cxx-gpu -O2 --hostrpc-keep=%t %s -o %t.exe
// RUN: FileCheck %s --implicit-check-not=fence --implicit-check-not=membar \
// RUN:   --implicit-check-not=.acquire --implicit-check-not=.release --implicit-check-not=.acq_rel \
// RUN:   --implicit-check-not=.local < %t/sm_90.ptx
// RUN: %python %S/pinned_accesses.py < %t/sm_90.ptx | FileCheck %s --check-prefix=ACCESS --match-full-lines

// At -O0 the kernel has a stack, but the call is the same.
// RUN: %cxx-gpu -O0 --hostrpc-keep=%t %s -o %t.exe
// RUN: not grep -E 'fence|membar' %t/sm_90.ptx
// RUN: %python %S/pinned_accesses.py < %t/sm_90.ptx | FileCheck %s --check-prefix=ACCESS --match-full-lines

// Both checks can fail: a call with a buffer has fences, and the analysis sees a misplaced atomic.
// RUN: sed 's/st.volatile.global.v2.b64/atom.global.exch.b64 %%rd0,/' %t/sm_90.ptx \
// RUN:   | %python %S/pinned_accesses.py | FileCheck %s --check-prefix=MISPLACED
// RUN: %cxx-gpu -O2 -DBUFFER --hostrpc-keep=%t %s -o %t.exe
// RUN: FileCheck %s --check-prefix=BUFFER < %t/sm_90.ptx

// The kernel must see what the host wrote behind a pointer that it returns.
// RUN: %cxx-gpu -O2 -DRESULT --hostrpc-keep=%t %s -o %t.exe
// RUN: FileCheck %s --check-prefix=RESULT --implicit-check-not=fence.release < %t/sm_90.ptx
// RESULT: fence.acquire.sys

// A call that does not wait has one fence, after its stores.
// RUN: %cxx-gpu -O2 -DPOSTED --hostrpc-keep=%t %s -o %t.exe
// RUN: FileCheck %s --check-prefix=POSTED --implicit-check-not=fence --implicit-check-not=membar \
// RUN:   --implicit-check-not=.local < %t/sm_90.ptx
// RUN: %python %S/pinned_accesses.py < %t/sm_90.ptx | FileCheck %s --check-prefix=ACCESS --match-full-lines
// POSTED: st.volatile.global.v2.b64
// POSTED: fence.sc.sys

// CHECK: match.any.sync
// CHECK: st.volatile.global.v2.b64
// CHECK: ld.volatile.global.v2.b64
// ACCESS: pinned: ld st
// ACCESS-NEXT: device: atom ld st
// ACCESS-NEXT: atomics elsewhere: 0
// MISPLACED: pinned: atom
// BUFFER: fence.release.sys
// BUFFER: fence.acquire.sys
#include <cstdio>

double blend(int a, long b, double c) { return a + b + c; }
const double *refilled() { return nullptr; }

__global__ void kernel(double *value, FILE *log) {
  const double blended = blend(threadIdx.x, blockIdx.x, *value);
  double result = fprintf(log, "a constant format, a handle and a scalar: %f\n", blended);
#ifdef POSTED
  fprintf(log, "the result is unused: %d\n", 1);
#elif defined(BUFFER)
  fwrite(value, 1, 8, log);
#elif defined(RESULT)
  result += refilled()[threadIdx.x];
#endif
  *value = result;
}

int main() {}
