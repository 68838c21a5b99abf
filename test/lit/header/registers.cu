// A small kernel with host calls can still launch with 1024 threads, and a call with only numbers
// needs no fence. NDEBUG must not hide what the runtime fails a kernel with.
// REQUIRES: nvcc
// RUN: rm -rf %t && mkdir %t
// RUN: %nvcc -DNDEBUG -cubin --keep --keep-dir %t -Xptxas -v %s -o %t/out 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=PTX < %t/registers.ptx
// RUN: grep 'fence.acquire.sys; // hostrpc: after a call' %t/registers.ptx
// CHECK-COUNT-2: Used {{[1-4][0-9]|5[0-6]}} registers
#include <hostrpc/hostrpc.h>

int twice(int value) { return 2 * value; }

// hostrpc_attach_module looks for this symbol.
// PTX:      .global .align 16 .b8 _ZN7hostrpc12module_stateILi5EEE[4144];
// PTX:      .func {{.*}}send_values
// PTX-NOT:  {{fence|membar}}
// PTX:      ld.volatile.v2.u64
// PTX-NOT:  {{fence|membar}}
// PTX:      {{^}}}
__global__ void numbers(int *value) { *value = hostrpc::call<twice>(*value); }
__global__ void text(int *value) { hostrpc::printf("%d\n", *value); }
