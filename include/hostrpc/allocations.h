// The entry points through which the CUDA hooks keep libhostrpc's table of allocations.
#pragma once

#include <stddef.h>
#include <stdint.h>

extern "C" {

// A free is told in two steps, as it first waits for kernels that may
// still use the memory, and another thread may get the same address as soon as it returns.
void __hostrpc_allocated(const void *base, size_t size, int device);
uint64_t __hostrpc_allocation_serial(const void *base);
void __hostrpc_freed(const void *base, uint64_t serial);
void __hostrpc_device_reset(int device);
}
