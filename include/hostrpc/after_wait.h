// What the CUDA and HIP hooks tell libhostrpc after a call that may have seen a kernel end.
#pragma once

#pragma GCC visibility push(default)
// Flushes standard output, if kernels have printed to it.
extern "C" void __hostrpc_after_wait();
#pragma GCC visibility pop
