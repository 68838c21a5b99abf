// Self-contained objects reach the hooks and the shared CUDA runtime.
// driver: hostrpc-nvcc
// flags: -cudart=shared
// with: parts/self_contained_part.cu parts/host_part.c
// levels: 2
#include "parts/self_contained.cuh"

int main() { return run_both_files(); }
