// Objects that the device can use make no host call, whatever their classes share with the host's.
// RUN: %cxx-cpu -std=c++20 -O0 -Rpass=host-rpc %s -o %t 2>&1 | FileCheck %s --implicit-check-not=remark
// RUN: %run %t | FileCheck %s --check-prefix=OUT
#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <utility>

struct Matrix {
  Matrix() { cudaMallocManaged(&values, 4 * sizeof(int)); }
  ~Matrix() { cudaFree(values); }
  __host__ __device__ int &at(int index) { return values[index]; }

  int *values;
  int rows = 4;
  std::string title;
};

constexpr std::array<int, 3> kPrimes{2, 3, 5};
std::array<int, 2> on_host{10, 20};

__global__ void kernel(std::array<Matrix, 1> *matrices, int index) {
  std::array<int, 4> own{};
  own[index] = kPrimes[index];
  const std::span<int> view(own);
  Matrix &&matrix = std::move((*matrices)[0]);
  matrix.at(0) = view[index] + static_cast<int>(view.size()) + matrix.rows;
  // CHECK: device_objects.cu:[[@LINE+1]]:{{.*}} remark: host call to 'on_host[index]'
  matrix.at(1) = on_host[index];
}

int main() {
  void *memory;
  cudaMallocManaged(&memory, sizeof(Matrix));
  auto *matrices = new (memory) std::array<Matrix, 1>;
  kernel<<<1, 1>>>(matrices, 1);
  cudaDeviceSynchronize();
  // OUT: 11 20
  printf("%d %d\n", (*matrices)[0].at(0), (*matrices)[0].at(1));
}
