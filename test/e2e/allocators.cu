// A host function with no contract gets the whole allocation, whichever call made it.
// levels: 2
// flags: -lcuda
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#define CHECK(call) check(static_cast<int>(call), #call)

constexpr int kCount = 1000;
constexpr size_t kBytes = kCount * sizeof(int);

void check(int status, const char *call) {
  if (status == 0) return;
  fprintf(stderr, "%s failed with %d\n", call, status);
  exit(1);
}

// Bounds that are too small lose an end.
void swap_ends(int *inside, int before, int after) {
  const int first = inside[-before];
  inside[-before] = inside[after];
  inside[after] = first;
}

void report(uintptr_t name, int first, int last) {
  printf("%s: %d %d\n", reinterpret_cast<const char *>(name), first, last);
}

__global__ void use(uintptr_t name, int *values, int count) {
  values[0] = 1;
  values[count - 1] = 2;
  swap_ends(values + 3, 3, count - 4);
  report(name, values[0], values[count - 1]);
}

__global__ void wait_until_set(const volatile int *gate) {
  while (*gate == 0) __nanosleep(1000);
}

void launch(const char *name, void *memory, size_t bytes, cudaStream_t stream) {
  use<<<1, 1, 0, stream>>>(reinterpret_cast<uintptr_t>(name), static_cast<int *>(memory),
                           static_cast<int>(bytes / sizeof(int)));
  CHECK(cudaGetLastError());
}

void launch(const char *name, CUdeviceptr memory, size_t bytes, cudaStream_t stream) {
  launch(name, reinterpret_cast<void *>(memory), bytes, stream);
}

void use_runtime_allocators(cudaStream_t stream) {
  void *memory = nullptr;
  CHECK(cudaMallocAsync(&memory, kBytes, stream));
  launch("cudaMallocAsync", memory, kBytes, stream);
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFree(memory));

  cudaMemPool_t pool = nullptr;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CHECK(cudaMallocFromPoolAsync(&memory, 2 * kBytes, pool, stream));
  launch("cudaMallocFromPoolAsync", memory, 2 * kBytes, stream);
  CHECK(cudaFreeAsync(memory, stream));

  CHECK(cudaMalloc(&memory, kBytes));
  launch("cudaMalloc", memory, kBytes, stream);
  CHECK(cudaFreeAsync(memory, stream));

  cudaPitchedPtr box{};
  CHECK(cudaMalloc3D(&box, make_cudaExtent(100, 3, 5)));
  launch("cudaMalloc3D", box.ptr, box.pitch * 3 * 5, stream);
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFree(box.ptr));
}

void use_driver_allocators(CUdevice device, CUstream stream) {
  CUdeviceptr plain = 0, rows = 0, managed = 0, pooled = 0;
  void *pinned = nullptr, *mapped = nullptr;
  size_t pitch = 0;
  CUmemoryPool pool = nullptr;
  CHECK(cuMemAlloc(&plain, kBytes));
  CHECK(cuMemAllocPitch(&rows, &pitch, 100, 7, 4));
  CHECK(cuMemAllocManaged(&managed, kBytes, CU_MEM_ATTACH_GLOBAL));
  CHECK(cuMemAllocHost(&pinned, kBytes));
  CHECK(cuMemHostAlloc(&mapped, kBytes, CU_MEMHOSTALLOC_DEVICEMAP));
  launch("cuMemAlloc", plain, kBytes, stream);
  launch("cuMemAllocPitch", rows, pitch * 7, stream);
  launch("cuMemAllocManaged", managed, kBytes, stream);
  launch("cuMemAllocHost", pinned, kBytes, stream);
  launch("cuMemHostAlloc", mapped, kBytes, stream);

  CHECK(cuMemAllocAsync(&pooled, kBytes, stream));
  launch("cuMemAllocAsync", pooled, kBytes, stream);
  CHECK(cuMemFreeAsync(pooled, stream));
  CHECK(cuDeviceGetDefaultMemPool(&pool, device));
  CHECK(cuMemAllocFromPoolAsync(&pooled, 2 * kBytes, pool, stream));
  launch("cuMemAllocFromPoolAsync", pooled, 2 * kBytes, stream);
  CHECK(cuMemFreeAsync(pooled, stream));

  CHECK(cuCtxSynchronize());
  for (const CUdeviceptr memory : {plain, rows, managed}) CHECK(cuMemFree(memory));
  for (void *memory : {pinned, mapped}) CHECK(cuMemFreeHost(memory));
}

// One address has three sizes before the first kernel that uses it starts.
void reuse_ahead_of_the_kernels(const char *name, cudaStream_t stream, bool through_driver) {
  int *gate = nullptr;
  CHECK(cudaMallocHost(&gate, sizeof(int)));
  *gate = 0;
  // The first allocation comes before the gate, as growing a pool may wait for the device.
  void *first = nullptr;
  CHECK(cudaMallocAsync(&first, 4 * kBytes, stream));
  wait_until_set<<<1, 1, 0, stream>>>(gate);

  const auto use_and_free = [&](void *memory, size_t bytes) {
    launch(name, memory, bytes, stream);
    if (through_driver) {
      CHECK(cuMemFreeAsync(reinterpret_cast<CUdeviceptr>(memory), stream));
    } else {
      CHECK(cudaFreeAsync(memory, stream));
    }
  };
  use_and_free(first, 4 * kBytes);
  for (const size_t bytes : {kBytes, 3 * kBytes}) {
    void *next = nullptr;
    CHECK(cudaMallocAsync(&next, bytes, stream));
#ifdef HOSTRPC_CPU_DEVICE  // A GPU's pool need not reuse the address.
    if (next != first) puts("the address was not reused");
#endif
    use_and_free(next, bytes);
  }
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaFreeHost(gate));
}

int main() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreate(&stream));

  use_runtime_allocators(stream);
  use_driver_allocators(device, stream);
  reuse_ahead_of_the_kernels("reused after cudaFreeAsync", stream, false);
  reuse_ahead_of_the_kernels("reused after cuMemFreeAsync", stream, true);

  CHECK(cudaGetLastError());
  CHECK(cuDevicePrimaryCtxRelease(device));
}
