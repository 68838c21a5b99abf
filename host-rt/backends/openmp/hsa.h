// Pins memory for an AMD GPU through ROCm's HSA runtime, which libomptarget has loaded. Its own
// llvm_omp_target_lock_mem gives coarse-grained memory, which is not coherent while a kernel runs,
// and what llvm_omp_target_alloc_host gives goes at its teardown, under the service thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hostrpc::openmp {

// Returns the address at which every GPU sees the memory. Ends the process on failure.
uint64_t pin_fine_grained(void *memory, size_t size);

}  // namespace hostrpc::openmp
