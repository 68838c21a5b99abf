#pragma once

constexpr int kCount = 4;

// main.cpp
void record(const int *values, int count);

// squares.cu
void square_on_device(int *values);
int threads_seen_by_cuda_file();

// report.cu
void report_from_device(const int *values);

#ifdef __CUDACC__
// square.cu
__device__ int square(int value);
#endif
