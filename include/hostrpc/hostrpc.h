/* Host calls for kernels that nvcc or NVRTC compiles; see docs/nvcc.md and docs/by-name.md.
 *
 *   __global__ void kernel() { hostrpc::fprintf(stderr, "%d\n", hostrpc::call<look_up>(7)); }
 *
 *   int main() {
 *     hostrpc::init();
 *     kernel<<<1, 1>>>();
 *     return cudaDeviceSynchronize();
 *   }
 *
 * A host compiler gets the host's part alone. */
#pragma once

#ifndef __CUDACC_RTC__
#include <hostrpc/runtime.h>
#endif

#if defined(__CUDACC__) && __cplusplus < 201703L
#error "<hostrpc/hostrpc.h> needs C++17 or later in CUDA sources"
#endif

#if defined(__cplusplus) && __cplusplus >= 201703L
#include <hostrpc/print.h>
#include <hostrpc/span.h>
#ifndef __CUDACC_RTC__
#include <hostrpc/register_function.h>
#endif
#endif

#if defined(__cplusplus) && !defined(__NVCC__) && !defined(__CUDACC_RTC__)
#include <hostrpc/on_host.h>
#endif

#ifdef __CUDACC__
#include <hostrpc/call_by_name.h>
#include <hostrpc/kernel_stdio.h>
#ifndef __CUDACC_RTC__
#include <hostrpc/call.h>
#include <hostrpc/init.h>
#endif
#endif
