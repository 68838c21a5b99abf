// A __managed__ variable is one object, at one address, to the host, kernels and host functions.
// with: parts/managed_part.cu
#include <cstdint>
#include <cstring>

#include "parts/managed_part.h"
#include "parts/require.h"

struct Point {
  int x;
  double y;
};

__device__ __managed__ int counter = 1;
__managed__ Point points[3] = {{1, 0.5}, {2, 1.5}};
__managed__ const char *greeting = "hello";
__managed__ char text[1 << 20];
alignas(8192) __managed__ char aligned[3];
static __managed__ int own = 100;
static __managed__ int only_kernels = 7;
static __managed__ int only_host = 8;
namespace {
__managed__ int unnamed = 9;
}
namespace shapes {
__managed__ void *seen[3];
}

const int before_main = ++counter;
int *const addresses[] = {nullptr, &counter, &points[1].x};

__global__ void add(int pick) {
  static __managed__ int launches = 3;
  int *const choices[] = {&counter, &own, &points[2].x};
  *choices[pick] += only_kernels + launches++;
  elsewhere += 1, everywhere += 1, one_for_each<int> += 1, one_for_each<double> /= 16;
  Settings::level += 1, unnamed += 1;
  shapes::seen[0] = &counter, shapes::seen[1] = &points[1].y, shapes::seen[2] = aligned;
}

void share_with_kernels() {
  printf("before main %d, only the host's %d\n", before_main, only_host);
  *addresses[1] += 3;
  for (int pick = 0; pick < 3; ++pick) add<<<1, 1>>>(pick);
  add_in_other_file();
  REQUIRE_CUDA(cudaDeviceSynchronize());
  printf("counter %d, own %d and %d, unnamed %d\n", counter, own, other_files_own(), unnamed);
  printf("points %d %g %d %d\n", points[0].x, points[1].y, *addresses[2], points[2].x);
  printf("two files: %d %d %d %d, %g\n", elsewhere, everywhere, one_for_each<int>, Settings::level,
         one_for_each<double> * 4096);
  void *const expected[] = {&counter, &points[1].y, aligned};
  for (int i = 0; i < 3; ++i) REQUIRE(shapes::seen[i] == expected[i]);
  REQUIRE(reinterpret_cast<uintptr_t>(shapes::seen[2]) % 8192 == 0);
}

void use_as_symbols() {
  const Point point{5, 2.5};
  REQUIRE_CUDA(cudaMemcpyToSymbol(points, &point, sizeof point, sizeof point));
  int copy = 0;
  REQUIRE_CUDA(cudaMemcpyFromSymbol(&copy, counter, sizeof copy));
  REQUIRE_CUDA(cudaDeviceSynchronize());
  void *address = nullptr;
  size_t size = 0;
  REQUIRE_CUDA(cudaGetSymbolAddress(&address, points));
  REQUIRE_CUDA(cudaGetSymbolSize(&size, points));
  REQUIRE(address == points && size == sizeof points);
  printf("symbols: %g %d\n", points[1].y, copy);
}

int double_counter() { return counter *= 2; }
bool is_counter(const int *pointer) { return pointer == &counter; }

// A copy would hide the first store from the second, and would not outlive the call.
int *kept;
int store_both_ways(int *pointer) {
  kept = pointer;
  *pointer = 4;
  return counter += 1;
}

__global__ void call_host() {
  counter = 21;
  const int doubled = double_counter();
  printf("%s: %d %d %d\n", greeting, doubled, counter, is_counter(&counter));
  const int stored = store_both_ways(&counter);
  const int length = snprintf(text + 8, 16, "%d and %d", stored, counter);
  printf("%s, %d\n", text + 8, length == static_cast<int>(strlen(text + 8)));
}

int main() {
  int is_shared = 0;
  REQUIRE_CUDA(cudaDeviceGetAttribute(&is_shared, cudaDevAttrConcurrentManagedAccess, 0));
  if (is_shared == 0) {
    fprintf(stderr, "the host cannot use managed memory while a kernel runs\n");
    return 77;
  }
  share_with_kernels();
  use_as_symbols();
  call_host<<<1, 1>>>();
  REQUIRE_CUDA(cudaDeviceSynchronize());
  REQUIRE(kept == &counter);
}
