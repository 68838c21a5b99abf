// What a lone lane's scalar call runs before its first poll, in the machine code for sm_90.
// REQUIRES: nvdisasm
// RUN: rm -rf %t && %cxx-gpu -O2 --hostrpc-keep=%t %s -o %t.exe
// RUN: nvdisasm -c %t/sm_90.cubin > %t/listing
// RUN: %python -B %S/lone_call.py < %t/listing | FileCheck %s --match-full-lines
// The binding is 24 bytes, so it takes two loads.
// CHECK:      one_value: instructions={{[0-9][0-9]|100}} dependent_atomics=1 bus_writes=2 binding_loads=2 shuffles=0
// CHECK-NEXT: two_values: instructions={{[0-9][0-9]|10[0-9]}} dependent_atomics=1 bus_writes=2 binding_loads=2 shuffles=0

// The count can fail: here the ticket's atomic uses the result of the mailbox's.
// RUN: sed -E '/ATOMG.E.OR/s/PT, R[0-9]+,/PT, R200,/; /ATOMG.E.ADD/s/R[0-9]+ ;/R200 ;/' %t/listing \
// RUN:   | %python -B %S/lone_call.py | grep dependent_atomics=2
#include <cerrno>

long next(long value) { return value + 1; }
int add(int left, int right) { return left + right; }

// Neither function touches errno, so neither call carries it.
extern "C" __global__ void one_value(long *value) { *value = next(*value) + errno; }
extern "C" __global__ void two_values(int *values) { values[0] = add(values[0], values[1]); }

int main() {}
