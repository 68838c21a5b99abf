// String functions make no round trip: they run while a call keeps the host busy. Blocks from the
// device's malloc have their bounds, whatever way they reach a call.
#include <cctype>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <thread>

struct Flags {
  volatile int host_is_busy;
  volatile int strings_are_done;
  int total;
};

bool wait_for_strings(Flags *flags) {
  flags->host_is_busy = 1;
  for (int waited = 0; flags->strings_are_done == 0 && waited < 20'000; ++waited) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return flags->strings_are_done != 0;
}

__device__ char in_global[8] = "global";
__constant__ char in_constant[] = "constant";

__device__ __noinline__ int measure(const char *text) {
  return static_cast<int>(strlen(text) + std::string_view(text).size()) +
         (strcmp(text, "heap") == 0 ? 100 : 0) + (isdigit(*text) != 0 ? 1000 : 0);
}

__global__ void strings(Flags *flags, char *device, char *pinned, char *managed) {
  if (blockIdx.x == 0) {
    printf("done while the host was busy: %d\n", wait_for_strings(flags));
    return;
  }
  __shared__ char in_shared[8];
  char in_local[8];
  while (flags->host_is_busy == 0) {
  }
  char *in_heap = strdup("heap");
  int total = 0;
  for (char *text : {device, pinned, managed, +in_shared, +in_local})
    total += measure(strcpy(text, "123"));
  total += measure(in_global) + measure(in_constant) + measure(in_heap) + measure("literal");
  free(in_heap);
  flags->total = total;
  flags->strings_are_done = 1;
}

void swap_around(int *middle, int reach) {
  const int first = middle[-reach];
  middle[-reach] = middle[reach];
  middle[reach] = first;
}

__global__ void allocate(int **blocks) {
  const int reach = blockIdx.x * blockDim.x + threadIdx.x + 1;
  int *block = static_cast<int *>(malloc((2 * reach + 1) * sizeof(int)));
  block[0] = 1;
  block[2 * reach] = 2;
  blocks[reach - 1] = block + reach;
}

__global__ void use_and_free(int **blocks, int *wrong) {
  const int reach = blockIdx.x * blockDim.x + threadIdx.x + 1;
  int *middle = blocks[reach - 1];
  swap_around(middle, reach);
  if (middle[-reach] != 2 || middle[reach] != 1) atomicAdd(wrong, 1);
  free(middle - reach);
}

int main() {
  Flags *flags = nullptr;
  char *device = nullptr;
  char *pinned = nullptr;
  char *managed = nullptr;
  int **blocks = nullptr;
  int *wrong = nullptr;
  cudaMallocHost(&flags, sizeof *flags);
  cudaMalloc(&blocks, 256 * sizeof *blocks);
  cudaMallocManaged(&wrong, sizeof *wrong);
  flags->host_is_busy = 0;
  flags->strings_are_done = 0;
  *wrong = 0;
  for (int round = 0; round < 2; ++round) {
    allocate<<<4, 64>>>(blocks);
    use_and_free<<<4, 64>>>(blocks, wrong);
  }
  cudaMalloc(&device, 8 << 20);
  cudaMallocHost(&pinned, 8 << 20);
  cudaMallocManaged(&managed, 8 << 20);
  strings<<<2, 1>>>(flags, device + (7 << 20), pinned + (7 << 20), managed + (7 << 20));
  const cudaError_t status = cudaDeviceSynchronize();
  printf("total %d\nwrong blocks: %d\n", flags->total, *wrong);
  return status;
}
