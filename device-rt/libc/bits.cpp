// Finds the lowest bit that is set.
#include "device-rt/libc/libc.h"

int __hostrpc_libc_ffs(int value) { return __builtin_ffs(value); }

int __hostrpc_libc_ffsl(long value) { return __builtin_ffsl(value); }

int __hostrpc_libc_ffsll(long long value) { return __builtin_ffsll(value); }
