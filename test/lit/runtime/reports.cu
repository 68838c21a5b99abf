// RUN: %cxx-cpu -O2 %s -o %t

// The slowest call site comes first. Which one that is depends on the machine's load.
// DEFINE: %{check} = tee %t.stats | FileCheck %s && grep ' at ' %t.stats | env LC_ALL=C sort -c -s -k4,4nr

// RUN: env HOSTRPC_STATS=1 %run %t 2>&1 | %{check}
// RUN: env HOSTRPC_STATS=1 HOSTRPC_THREADS=3 HOSTRPC_TRACE=%t.json %run %t 2>&1 | %{check}
// RUN: %python %S/Inputs/read_trace.py %t.json | FileCheck %s --check-prefix TRACE
// RUN: env HOSTRPC_RING_SLOTS=1 HOSTRPC_TRACE=/dev/stderr %run %t 2>&1 >/dev/null | cat > %t.piped
// RUN: %python %S/Inputs/read_trace.py %t.piped | FileCheck %s --check-prefix TRACE
// RUN: env HOSTRPC_STATS=0 %run %t 2>&1 | count 0

// They are complete however the process ends, and a killed one leaves a trace that opens.
// RUN: env HOSTRPC_STATS=1 HOSTRPC_TRACE=%t.json not %run %t exit 2>&1 | %{check}
// RUN: %python %S/Inputs/read_trace.py %t.json | FileCheck %s --check-prefixes TRACE,EXIT
// RUN: env HOSTRPC_STATS=1 HOSTRPC_TRACE=%t.json not --crash %run %t abort 2>&1 | %{check}
// RUN: %python %S/Inputs/read_trace.py %t.json | FileCheck %s --check-prefix TRACE
// RUN: env HOSTRPC_TRACE=%t.json not --crash %t kill
// RUN: %python %S/Inputs/read_trace.py %t.json | FileCheck %s --check-prefix TRACE

// A child gets the same setting, and must not spoil its parent's file.
// RUN: rm -f %t.family* && env HOSTRPC_TRACE=%t.family %run %t parent 2>&1 | FileCheck %s --check-prefix FAMILY
// RUN: %python %S/Inputs/read_trace.py %t.family | FileCheck %s --check-prefix TRACE
// RUN: %python %S/Inputs/read_trace.py %t.family.* | FileCheck %s --check-prefix TRACE
// FAMILY: another process is tracing to

// RUN: env HOSTRPC_TRACE=/dev/full %run %t 2>&1 | FileCheck %s --check-prefix FULL
// FULL: warning: the trace in '/dev/full' ends early: No space left

#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

[[gnu::weak]] void bump(char *bytes) { ++bytes[7]; }
int pâté(int number) { return number; }

__device__ char object[20000];

// CHECK: hostrpc: statistics:
// CHECK-NEXT: calls bytes to host bytes to device total ms mean us longest us call site
// CHECK-DAG: {{^}} 2 0 0 {{[4-9][0-9]|[0-9][0-9][0-9]+}}.{{[0-9]+}} {{.*}} usleep at {{.*}}reports.cu:[[@LINE+3]]:
__global__ void kernel(FILE *sink, FILE *source) {
  char bytes[100] = {};
  if (blockIdx.x + blockIdx.y == 0 && threadIdx.x + threadIdx.y + threadIdx.z == 0) usleep(20'000);
  // CHECK-DAG: {{^}} 288 28800 0 {{.*}} fwrite at {{.*}}reports.cu:[[@LINE+1]]:
  fwrite(bytes, 1, sizeof bytes, sink);
  if (blockIdx.x != 2 || blockIdx.y != 1 || blockIdx.z != 1 || threadIdx.x != 3 || threadIdx.y != 2) return;
  // CHECK-DAG: {{^}} 2 0 128 {{.*}} fread at {{.*}}reports.cu:[[@LINE+1]]:
  if (fread(bytes, 1, 64, source) != 64) __trap();
  if (threadIdx.z != 1) return;
  // CHECK-DAG: {{^}} 1 20000 1 {{.*}} bump at {{.*}}reports.cu:[[@LINE+1]]:
  bump(object);
}

__global__ void end(char how);

// TRACE: bump: 1 call on device 0, the last from block [2, 1, 1], thread [3, 2, 1]
// EXIT: exit: 1 call on device 0, the last from block [0, 0, 0], thread [0, 0, 0], which never returned
// TRACE: fread: 2 calls
// TRACE: fwrite: 288 calls on device 0, from 288 threads, the last from block [2, 1, 1], thread [3, 2, 1]
// TRACE: pâté: 1 call {{.*}} at 'a \"b\"\\\t\u00e9\ufffd.cu:
// TRACE: usleep: 2 calls {{.*}} for at least 20 ms each
int main(int argc, char **argv) {
  const std::string how = argc > 1 ? argv[1] : "";
  kernel<<<dim3(3, 2, 2), dim3(4, 3, 2)>>>(fopen("/dev/null", "w"), fopen("/dev/zero", "r"));
  end<<<1, 1>>>(how.c_str()[0]);
  cudaDeviceSynchronize();
  if (how == "parent") return system(argv[0]);
  while (how == "kill") {
    if (system("sleep 0.1; grep -q pâté $HOSTRPC_TRACE") == 0) raise(SIGKILL);
  }
}

#line 1 "a \"b\"\\\t\303\251\377.cu"
__global__ void end(char how) {
  if (pâté(1) != 1) __trap();
  if (how == 'e') exit(3);
  if (how == 'a') abort();
}
