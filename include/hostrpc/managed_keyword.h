/* hostrpc-c++ includes this in each CUDA and HIP file, after the vendor's definition of the
 * keyword. clang ignores CUDA's. With HIP's, it loses a static variable that only kernels use, and
 * crashes on an address in an initialiser. C files on the same command line get this file too. */
#pragma once
#pragma GCC system_header

#if defined(__CUDA__) || defined(__HIP__)
#undef __managed__
#define __managed__ __attribute__((device, section("hostrpc_managed")))
#endif
