// The host's results stay each thread's own and up to date, and streams and errno follow the host.
#include <cerrno>

#define ON_DEVICE __device__
#include "parts/library_state.h"

__device__ Kept kept;
__device__ int wrong;
__device__ void *volatile block;

__global__ void first() { first_launch(&kept); }
__global__ void second() { second_launch(&kept); }

__device__ char shared_buffers[64][16];

// Lanes call together, so the host's buffer is overwritten before any of them reads.
__global__ void each_thread() {
  const unsigned thread = threadIdx.x;
  char wanted[32];
  snprintf(wanted, sizeof wanted, "10.0.0.%u", thread);
  if (strcmp(inet_ntoa({0x0a | thread << 24}), wanted) != 0) atomicAdd(&wrong, 1);

  char local[16] = "";
  char *buffer = thread % 2 == 0 ? local : shared_buffers[thread];
  const Log log{fmemopen(buffer, sizeof local, "w")};
  say(log, static_cast<int>(thread));
  snprintf(wanted, sizeof wanted, "item %u", thread);
  if (strcmp(buffer, wanted) != 0) atomicAdd(&wrong, 1);
  fclose(log.file);
}

__global__ void full_heap() {
  block = malloc(size_t{1} << 40);
  const int after_malloc = errno;
  errno = 0;
  block = calloc(size_t{1} << 40, size_t{1} << 40);
  printf("%d wrong, ENOMEM: %d %d\n", wrong, after_malloc == ENOMEM, errno == ENOMEM);
}

int main() {
  first<<<1, 1>>>();
  cudaDeviceSynchronize();
  between_launches();
  second<<<1, 1>>>();
  each_thread<<<1, 40>>>();
  full_heap<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
