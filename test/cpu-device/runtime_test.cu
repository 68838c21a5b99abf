// What the host sees of a working device: memory, launches, streams, events and the driver's calls.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <thread>

#include "test/cpu-device/stream_support.h"

extern __shared__ volatile char dynamic[];

namespace {

using Runtime = DeviceTest;
using namespace std::chrono_literals;

__device__ int table[4] = {1, 2, 3, 4};
__device__ int signal_word;

__global__ void __launch_bounds__(64) bounded() {}

__global__ void count_blocks_at_gate(int *blocks, const volatile int *gate, int *done) {
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
  while (*gate == 0) __nanosleep(100);
  *done = 1;
}

constexpr int kStaticSharedBytes = 1024;

// Sets `are_apart` unless the last write reaches the static array.
__global__ void fill_shared(int dynamic_bytes, int *are_apart) {
  __shared__ volatile char fixed[kStaticSharedBytes];
  fixed[0] = 1;
  for (int i = 0; i < dynamic_bytes; ++i) dynamic[i] = 2;
  *are_apart = fixed[0] == 1 ? 1 : 0;
}

// Finds the grid's barrier as cooperative groups do, and counts the blocks that pass it.
__global__ void meet_whole_grid(int *passed) {
  uint32_t high = 0;
  uint32_t low = 0;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  auto *workspace = reinterpret_cast<unsigned *>(uint64_t{high} << 32 | low);
  if (workspace == nullptr || threadIdx.x != 0) return;
  atomicAdd(workspace + 1, 1);
  while (atomicAdd(workspace + 1, 0) != gridDim.x) __nanosleep(100);
  atomicAdd(passed, 1);
}

__global__ void sample_along_x(cudaTextureObject_t texture, const float *xs, float y, float *out) {
  out[threadIdx.x] = tex2D<float>(texture, xs[threadIdx.x], y);
}

__global__ void sample_faces(cudaTextureObject_t cube, int *out) {
  const float toward = threadIdx.x % 2 == 0 ? 1 : -1;
  const unsigned axis = threadIdx.x / 2;
  out[threadIdx.x] = texCubemap<int16_t>(cube, axis == 0 ? toward : 0, axis == 1 ? toward : 0,
                                         axis == 2 ? toward : 0);
}

__global__ void move_in_surface(cudaSurfaceObject_t surface, int from_x, int to_x) {
  const auto texel = surf2Dread<uchar4>(surface, 4 * from_x, 0, cudaBoundaryModeClamp);
  surf2Dwrite(texel, surface, 4 * to_x, 1, cudaBoundaryModeTrap);
}

template <typename Texel>
cudaResourceDesc new_array(std::vector<Texel> texels, cudaExtent extent, unsigned flags = 0) {
  cudaResourceDesc resource{};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  EXPECT_EQ(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags), cudaSuccess);
  cudaMemcpy3DParms copy{};
  copy.dstArray = resource.res.array.array;
  copy.srcPtr = {texels.data(), extent.width * sizeof(Texel), extent.width, extent.height};
  copy.extent = {extent.width, extent.height, std::max<size_t>(extent.depth, 1)};
  copy.kind = cudaMemcpyHostToDevice;
  EXPECT_EQ(cudaMemcpy3D(&copy), cudaSuccess);
  return resource;
}

cudaTextureObject_t new_texture(const cudaResourceDesc &resource, const cudaTextureDesc &sampling) {
  cudaTextureObject_t texture = 0;
  EXPECT_EQ(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaSuccess);
  return texture;
}

cudaPointerAttributes attributes_of(const void *pointer) {
  cudaPointerAttributes attributes{};
  EXPECT_EQ(cudaPointerGetAttributes(&attributes, pointer), cudaSuccess);
  return attributes;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  EXPECT_EQ(cuCtxGetCurrent(&context), CUDA_SUCCESS);
  return context;
}

std::chrono::nanoseconds cpu_time_of_this_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

TEST_F(Runtime, CopiesGoInEveryDirection) {
  int *first = nullptr;
  int *second = nullptr;
  ASSERT_CUDA(cudaMalloc(&first, 16));
  ASSERT_CUDA(cudaMallocAsync(&second, 16, nullptr));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(second) % 256, 0U);
  std::vector values{10, 20, 30, 40};
  ASSERT_CUDA(cudaMemcpy(first, values.data(), 16, cudaMemcpyHostToDevice));
  add<<<1, 4>>>(first, 1);
  ASSERT_CUDA(cudaMemsetAsync(first + 1, 0, 4));
  ASSERT_CUDA(cudaMemcpyAsync(second, first, 16, cudaMemcpyDeviceToDevice));
  ASSERT_CUDA(cudaMemcpyFromSymbolAsync(second + 3, table, 4, 8, cudaMemcpyDeviceToDevice));
  ASSERT_CUDA(cudaMemcpy(values.data(), second, 16, cudaMemcpyDefault));
  EXPECT_EQ(values, (std::vector{11, 0, 31, 3}));
  EXPECT_EQ(cudaFreeAsync(second, nullptr), cudaSuccess);
}

TEST_F(Runtime, PinnedMemoryHasOneAddressAndSymbolsHaveSizes) {
  int *host = nullptr;
  int *device = nullptr;
  size_t bytes = 0;
  ASSERT_CUDA(cudaGetSymbolSize(&bytes, table));
  EXPECT_EQ(bytes, 16U);
  ASSERT_CUDA(cudaMallocHost(&host, bytes));
  ASSERT_CUDA(cudaHostGetDevicePointer(&device, host, 0));
  EXPECT_EQ(device, host);
  ASSERT_CUDA(cudaMemcpyFromSymbol(host, table, bytes));
  add<<<1, 4, 0, cudaStreamPerThread>>>(device, 5);
  EXPECT_EQ(results(host, 4), (std::vector{6, 7, 8, 9}));
  EXPECT_EQ(cudaFreeHost(host), cudaSuccess);
}

TEST_F(Runtime, BadMemoryCallsFailAndLeaveTheDeviceUsable) {
  char *device = nullptr;
  char host[32] = {};
  ASSERT_CUDA(cudaMalloc(&device, 16));
  EXPECT_EQ(cudaMemcpy(device + 1, host, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(host, 0, 16), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyToSymbol(table, host, 17), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyToSymbol(host, host, 1), cudaErrorInvalidSymbol);
  EXPECT_EQ(cudaFree(device + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device), cudaSuccess);
  EXPECT_EQ(cudaFree(device), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMalloc(&device, size_t{1} << 50), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorMemoryAllocation");
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Runtime, FreeMemoryFollowsAllocations) {
  const auto free_megabytes = [] {
    size_t free = 0;
    size_t total = 0;
    EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    return static_cast<double>(free) / (1 << 20);
  };
  const double before = free_megabytes();
  void *rows = nullptr;
  size_t pitch = 0;
  ASSERT_CUDA(cudaMallocPitch(&rows, &pitch, 1000, 100 << 10));
  EXPECT_EQ(pitch, 1024U);
  EXPECT_NEAR(free_megabytes(), before - 100, 0.01);
  ASSERT_CUDA(cudaFree(rows));
  EXPECT_EQ(free_megabytes(), before);
}

TEST_F(Runtime, BadLaunchesGiveCudasErrors) {
  bounded<<<0, 1>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  bounded<<<1, dim3(33, 32)>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  bounded<<<1, 65>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  bounded<<<1, 1, 48 * 1024 + 1>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  cudaStream_t gone = new_stream();
  ASSERT_CUDA(cudaStreamDestroy(gone));
  bounded<<<1, 1, 0, gone>>>();
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaLaunchKernel(static_cast<const void *>(&gone), 1, 1, nullptr, 0, nullptr),
            cudaErrorInvalidDeviceFunction);
}

TEST_F(Runtime, AKernelRunsWhileAnotherStreamFillsTheDevice) {
  constexpr int kThreads = 256;
  constexpr int kMostLanesOfAKernel = 16 * 1024;
  cudaDeviceProp device{};
  ASSERT_CUDA(cudaGetDeviceProperties(&device, 0));
  const int lanes = device.multiProcessorCount * device.maxThreadsPerMultiProcessor;
  const int resident_blocks = std::min(lanes, kMostLanesOfAKernel) / kThreads;
  int *words = managed<int>(2);
  int *blocks = managed<int>();
  count_blocks_at_gate<<<200, kThreads, 0, new_stream()>>>(blocks, words, words + 1);
  await("the device is full", [&] { return std::atomic_ref<int>(*blocks) == resident_blocks; });
  set<<<1, 1, 0, new_stream()>>>(words, 1);
  EXPECT_EQ(results(words, 2), (std::vector{1, 1}));
}

TEST_F(Runtime, TheLegacyStreamOrdersOnlyBlockingStreams) {
  int *words = managed<int>(3);
  cudaStream_t non_blocking = new_stream(cudaStreamNonBlocking);
  const Gate gate(new_stream());
  set<<<1, 1>>>(words, 1);
  set<<<1, 1, 0, new_stream()>>>(words + 1, 1);
  // Had either kernel been let through, the device would now start it ahead of the third.
  await("each stream has sent the device what it can", [] { return is_at_rest(); });
  set<<<1, 1, 0, non_blocking>>>(words + 2, 1);
  EXPECT_EQ(cudaStreamSynchronize(non_blocking), cudaSuccess);
  EXPECT_EQ(std::vector(words, words + 3), (std::vector{0, 0, 1}));
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  gate.open();
  EXPECT_EQ(results(words, 3), (std::vector{1, 1, 1}));
}

TEST_F(Runtime, EventsOrderStreamsAndMeasureTime) {
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  ASSERT_CUDA(cudaEventCreate(&start));
  ASSERT_CUDA(cudaEventCreate(&end));
  ASSERT_CUDA(cudaEventRecord(start, first));
  ASSERT_CUDA(cudaEventSynchronize(start));
  Gate gate(first);
  EXPECT_EQ(cudaEventRecord(end, first), cudaSuccess);
  EXPECT_EQ(cudaStreamWaitEvent(second, end), cudaSuccess);
  const auto double_it = [](void *word) { *static_cast<int *>(word) *= 2; };
  EXPECT_EQ(cudaLaunchHostFunc(second, double_it, gate.words + 1), cudaSuccess);
  EXPECT_EQ(cudaEventQuery(end), cudaErrorNotReady);
  std::this_thread::sleep_for(50ms);  // The least time that the events can measure.
  const std::jthread opener = gate.open_when_blocked();
  ASSERT_CUDA(cudaStreamSynchronize(second));
  EXPECT_EQ(gate.words[1], 2);
  float milliseconds = 0;
  ASSERT_CUDA(cudaEventElapsedTime(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 50);
}

TEST_F(Runtime, AnAsynchronousCopyTakesPageableBytesAtOnce) {
  int *target = managed<int>();
  const Gate gate;
  int source = 7;
  EXPECT_EQ(cudaMemcpyAsync(target, &source, sizeof source, cudaMemcpyDefault), cudaSuccess);
  *static_cast<volatile int *>(&source) = 8;
  EXPECT_EQ(*target, 0);
  gate.open();
  EXPECT_EQ(results(target, 1)[0], 7);
}

TEST_F(Runtime, FreeSleepsUntilKernelsHaveEnded) {
  void *memory = nullptr;
  ASSERT_CUDA(cudaMalloc(&memory, 1));
  const Gate gate(new_stream(cudaStreamNonBlocking));
  const std::jthread opener = gate.open_when_blocked();
  const auto before = cpu_time_of_this_thread();
  ASSERT_CUDA(cudaFree(memory));
  EXPECT_TRUE(gate.is_passed());
  EXPECT_LT(cpu_time_of_this_thread() - before, 10ms);
}

TEST_F(Runtime, UnloadingALibraryWaitsAndForgetsItsVariables) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("plugin.so");
  int *out = managed<int>(2);
  for (int round = 0; round < 2; ++round) {
    void *library = dlopen(path.c_str(), RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    const auto launch = reinterpret_cast<void (*)(int *)>(dlsym(library, "launch_in_plugin"));
    launch(out);
    const Gate gate;
    launch(out + 1);
    const std::jthread opener = gate.open_when_blocked();
    dlclose(library);
    EXPECT_EQ(std::vector(out, out + 2), (std::vector{41, 42}));
    out[0] = out[1] = 0;
  }
}

TEST_F(Runtime, AResetGivesANewContextAndKeepsRegisteredMemory) {
  std::jthread([] {
    CUcontext context = nullptr;
    EXPECT_EQ(cuCtxGetCurrent(&context), CUDA_SUCCESS);
    EXPECT_EQ(context, nullptr);
  }).join();
  int value = 9;
  ASSERT_CUDA(cudaMemcpyToSymbol(table, &value, sizeof value));
  CUcontext context = nullptr;
  unsigned long long first_id = 0;
  unsigned long long second_id = 0;
  ASSERT_EQ(cuCtxGetCurrent(&context), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxGetId(context, &first_id), CUDA_SUCCESS);

  constexpr size_t kBytes = 10 << 20;
  auto *host = static_cast<int *>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  host[5000] = 1;
  CUdeviceptr device = 0;
  ASSERT_EQ(cuMemHostRegister(host, kBytes, CU_MEMHOSTREGISTER_DEVICEMAP), CUDA_SUCCESS);
  EXPECT_EQ(cuMemHostRegister(host, kBytes, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  ASSERT_EQ(cuMemHostGetDevicePointer(&device, host + 5000, 0), CUDA_SUCCESS);
  add<<<1, 1>>>(reinterpret_cast<int *>(device), 2);

  ASSERT_CUDA(cudaDeviceReset());
  EXPECT_EQ(host[5000], 3);
  EXPECT_EQ(cuCtxGetId(context, &second_id), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  ASSERT_CUDA(cudaMemcpyFromSymbol(&value, table, sizeof value));
  EXPECT_EQ(value, 1);
  ASSERT_EQ(cuCtxGetId(context, &second_id), CUDA_SUCCESS);
  EXPECT_NE(second_id, first_id);
  munmap(host, kBytes);
}

TEST_F(Runtime, TheDriverReachesASymbolWhileAKernelRuns) {
  int *done = managed<int>();
  void *word = nullptr;
  ASSERT_CUDA(cudaGetSymbolAddress(&word, signal_word));
  const auto address = reinterpret_cast<CUdeviceptr>(word);
  CUstream stream = nullptr;
  ASSERT_EQ(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  pass_gate<<<1, 1>>>(static_cast<int *>(word), done);
  int value = -1;
  EXPECT_EQ(cuMemcpyDtoHAsync(&value, address, sizeof value, stream), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
  EXPECT_EQ(value, 0);
  value = 1;
  EXPECT_EQ(cuMemcpyHtoDAsync(address, &value, sizeof value, stream), CUDA_SUCCESS);
  EXPECT_EQ(results(done, 1)[0], 1);
  EXPECT_EQ(cuStreamDestroy(stream), CUDA_SUCCESS);
}

TEST_F(Runtime, TheDriversPinnedMemoryHasOneAddress) {
  ASSERT_CUDA(cudaSetDevice(0));
  void *host = nullptr;
  CUdeviceptr device = 0;
  EXPECT_EQ(cuMemHostAlloc(&host, 4, 8), CUDA_ERROR_INVALID_VALUE);
  ASSERT_EQ(cuMemHostAlloc(&host, 4, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
            CUDA_SUCCESS);
  ASSERT_EQ(cuMemHostGetDevicePointer(&device, host, 0), CUDA_SUCCESS);
  EXPECT_EQ(device, reinterpret_cast<CUdeviceptr>(host));
  set<<<1, 1>>>(static_cast<int *>(host), 7);
  EXPECT_EQ(results(static_cast<int *>(host), 1)[0], 7);
}

TEST_F(Runtime, AQueuedFreeIsReusedOnlyInItsOwnStream) {
  cudaStream_t stream = new_stream();
  int *freed = nullptr;
  int *elsewhere = nullptr;
  int *reused = nullptr;
  ASSERT_CUDA(cudaMallocAsync(&freed, 64, stream));
  const Gate gate(stream);
  EXPECT_EQ(cudaFreeAsync(freed, stream), cudaSuccess);
  EXPECT_EQ(cudaMallocAsync(&elsewhere, 4, new_stream()), cudaSuccess);
  EXPECT_EQ(cudaMallocAsync(&reused, 4, stream), cudaSuccess);
  set<<<1, 1, 0, stream>>>(reused, 5);
  gate.open();
  EXPECT_NE(elsewhere, freed);
  EXPECT_EQ(reused, freed);
  int value = 0;
  ASSERT_CUDA(cudaMemcpy(&value, reused, sizeof value, cudaMemcpyDeviceToHost));
  EXPECT_EQ(value, 5);
  EXPECT_EQ(cudaFree(reused), cudaSuccess);
}

TEST_F(Runtime, BadStreamOrderedCallsFailAndFreeNothing) {
  cudaStream_t gone = new_stream();
  ASSERT_CUDA(cudaStreamDestroy(gone));
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusActive;
  EXPECT_EQ(cudaStreamIsCapturing(gone, &capture), cudaErrorInvalidResourceHandle);
  ASSERT_CUDA(cudaStreamIsCapturing(nullptr, &capture));
  EXPECT_EQ(capture, cudaStreamCaptureStatusNone);
  void *memory = nullptr;
  EXPECT_EQ(cudaMallocFromPoolAsync(&memory, 4, nullptr, nullptr), cudaErrorInvalidValue);
  ASSERT_CUDA(cudaMallocAsync(&memory, 4, nullptr));
  EXPECT_EQ(cudaFreeAsync(memory, gone), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaFree(memory), cudaSuccess);
}

TEST_F(Runtime, TheDriverAloneAllocatesFillsCopiesAndFrees) {
  CUdevice device = -1;
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  EXPECT_EQ(cuDeviceGet(&device, 1), CUDA_ERROR_INVALID_DEVICE);
  ASSERT_EQ(cuDeviceGet(&device, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxSetCurrent(nullptr), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, device), CUDA_SUCCESS);
  EXPECT_EQ(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
  ASSERT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
  ASSERT_EQ(cuMemAlloc(&memory, 4), CUDA_SUCCESS);
  char text[4] = {};
  EXPECT_EQ(cuMemsetD8(memory, 'x', 3), CUDA_SUCCESS);
  EXPECT_EQ(cuMemcpyHtoD(memory + 1, "y", 1), CUDA_SUCCESS);
  EXPECT_EQ(cuMemcpyDtoH(text, memory, 3), CUDA_SUCCESS);
  EXPECT_STREQ(text, "xyx");
  EXPECT_EQ(cuMemFree(memory), CUDA_SUCCESS);
  EXPECT_EQ(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(device), CUDA_SUCCESS);
}

TEST_F(Runtime, TheLastReleaseEndsTheContextUnlessTheRuntimeUsesIt) {
  const auto is_active_after_release = [] {
    unsigned flags = 0;
    int is_active = 0;
    EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
    EXPECT_EQ(cuDevicePrimaryCtxGetState(0, &flags, &is_active), CUDA_SUCCESS);
    return is_active != 0;
  };
  CUcontext context = nullptr;
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  EXPECT_TRUE(is_active_after_release());
  EXPECT_FALSE(is_active_after_release());
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  ASSERT_CUDA(cudaSetDevice(0));
  EXPECT_TRUE(is_active_after_release());
}

TEST_F(Runtime, TheDeviceDescribesItself) {
  cudaDeviceProp properties{};
  ASSERT_CUDA(cudaGetDeviceProperties(&properties, 0));
  EXPECT_STREQ(properties.name, "hostrpc CPU device");
  int value = -1;
  ASSERT_CUDA(cudaDeviceGetAttribute(&value, cudaDevAttrPageableMemoryAccess, 0));
  EXPECT_EQ(value, 0);
  ASSERT_CUDA(cudaDeviceGetAttribute(&value, cudaDevAttrMaxBlockDimZ, 0));
  EXPECT_EQ(value, 64);
  EXPECT_EQ(cudaSetDevice(1), cudaErrorInvalidDevice);
}

TEST_F(Runtime, SharedMemoryBeyond48KiBNeedsAnOptIn) {
  constexpr int kMost = 64 * 1024 - kStaticSharedBytes;
  constexpr auto kLimit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  int *are_apart = managed<int>();
  cudaFuncAttributes attributes{};
  ASSERT_CUDA(cudaFuncGetAttributes(&attributes, fill_shared));
  EXPECT_EQ(attributes.sharedSizeBytes, size_t{kStaticSharedBytes});
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 48 * 1024 - kStaticSharedBytes);
  fill_shared<<<1, 1, kMost>>>(kMost, are_apart);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  ASSERT_CUDA(cudaFuncSetAttribute(fill_shared, kLimit, kMost));
  fill_shared<<<1, 1, kMost>>>(kMost, are_apart);
  EXPECT_EQ(results(are_apart, 1)[0], 1);
  EXPECT_EQ(cudaFuncSetAttribute(fill_shared, kLimit, kMost + 1), cudaErrorInvalidValue);
}

TEST_F(Runtime, OccupancyFollowsThreadsSharedMemoryAndLaunchBounds) {
  const auto blocks = [](auto kernel, int threads, size_t shared_bytes) {
    int count = -1;
    EXPECT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, threads, shared_bytes),
              cudaSuccess);
    return count;
  };
  EXPECT_EQ(blocks(fill_shared, 1, 0), 16);
  EXPECT_EQ(blocks(fill_shared, 321, 0), 2);
  EXPECT_EQ(blocks(fill_shared, 32, 16 << 10), 3);
  EXPECT_EQ(blocks(bounded, 65, 0), 0);
}

TEST_F(Runtime, ACooperativeGridIsResidentAtOnceOrRefused) {
  int *passed = managed<int>();
  int multiprocessors = 0;
  ASSERT_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{dim3(4 * multiprocessors), dim3(256), 0, nullptr, &cooperative, 0};
  ASSERT_CUDA(cudaLaunchKernelEx(&config, meet_whole_grid, passed));
  EXPECT_EQ(results(passed, 1)[0], 0);
  config.numAttrs = 1;
  for (int round = 0; round < 2; ++round)
    ASSERT_CUDA(cudaLaunchKernelEx(&config, meet_whole_grid, passed));
  EXPECT_EQ(results(passed, 1)[0], 8 * multiprocessors);
  void *arguments[] = {static_cast<void *>(&passed)};
  EXPECT_EQ(cudaLaunchCooperativeKernel(meet_whole_grid, config.gridDim.x + 1, 256, arguments),
            cudaErrorCooperativeLaunchTooLarge);
}

TEST_F(Runtime, PointersTellTheirKind) {
  char *device = nullptr;
  char *pinned = nullptr;
  ASSERT_CUDA(cudaMalloc(&device, 8));
  ASSERT_CUDA(cudaMallocHost(&pinned, 8));
  EXPECT_EQ(attributes_of(device + 7).type, cudaMemoryTypeDevice);
  EXPECT_EQ(attributes_of(device).hostPointer, nullptr);
  EXPECT_EQ(attributes_of(pinned).type, cudaMemoryTypeHost);
  EXPECT_EQ(attributes_of(pinned).devicePointer, pinned);
  EXPECT_EQ(attributes_of(managed<int>()).type, cudaMemoryTypeManaged);
  EXPECT_EQ(attributes_of(static_cast<void *>(&device)).type, cudaMemoryTypeUnregistered);
  ASSERT_CUDA(cudaFree(device));
  EXPECT_EQ(attributes_of(device).type, cudaMemoryTypeUnregistered);
}

TEST_F(Runtime, RegisteredMemoryIsPinnedUntilItIsUnregistered) {
  constexpr size_t kBytes = 4096;
  auto *host = static_cast<int *>(
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  int *device = nullptr;
  ASSERT_CUDA(cudaHostRegister(host, kBytes, cudaHostRegisterMapped));
  ASSERT_CUDA(cudaHostGetDevicePointer(&device, host + 1, 0));
  EXPECT_EQ(attributes_of(host + 1).devicePointer, device);
  set<<<1, 1>>>(device, 7);
  ASSERT_CUDA(cudaHostUnregister(host));
  EXPECT_EQ(host[1], 7);
  EXPECT_EQ(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
  cudaGetLastError();

  // A range inside a page is not mapped, but a copy from it is asynchronous all the same.
  ASSERT_CUDA(cudaHostRegister(host + 1, sizeof *host, cudaHostRegisterDefault));
  int *target = managed<int>();
  const Gate gate;
  EXPECT_EQ(cudaMemcpyAsync(target, host + 1, sizeof *host, cudaMemcpyDefault), cudaSuccess);
  host[1] = 8;
  gate.open();
  EXPECT_EQ(results(target, 1)[0], 8);
  EXPECT_EQ(cudaHostGetDevicePointer(&device, host + 1, 0), cudaErrorNotSupported);
  ASSERT_CUDA(cudaHostUnregister(host + 1));
  munmap(host, kBytes);
}

TEST_F(Runtime, HintsCheckTheirArguments) {
  int *words = managed<int>(2);
  void *device = nullptr;
  ASSERT_CUDA(cudaMalloc(&device, 8));
#if CUDART_VERSION >= 13000
  constexpr cudaMemLocation kHere{cudaMemLocationTypeDevice, 0};
  EXPECT_EQ(cudaMemPrefetchAsync(words, 8, kHere, 0), cudaSuccess);
  EXPECT_EQ(cudaMemPrefetchAsync(words, 9, kHere, 0), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemPrefetchAsync(words, 8, {cudaMemLocationTypeDevice, 1}, 0),
            cudaErrorInvalidDevice);
  EXPECT_EQ(cudaMemAdvise(device, 8, cudaMemAdviseSetReadMostly, kHere), cudaErrorInvalidValue);
#endif
  EXPECT_EQ(cudaStreamAttachMemAsync(new_stream(), words), cudaSuccess);
  EXPECT_EQ(cudaStreamAttachMemAsync(nullptr, words), cudaErrorInvalidValue);
  unsigned flags = 0;
  EXPECT_EQ(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), cudaSuccess);
  EXPECT_EQ(cudaSetDeviceFlags(cudaDeviceScheduleMask), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetDeviceFlags(&flags), cudaSuccess);
  EXPECT_EQ(flags, unsigned{cudaDeviceScheduleBlockingSync | cudaDeviceMapHost});
}

TEST_F(Runtime, BoxesAreCopiedAndFilledByRows) {
  // Two slices of two rows of four bytes.
  char *box = managed<char>(17);
  const cudaPitchedPtr rows{box, 4, 4, 2};
  ASSERT_CUDA(cudaMemset3D(rows, '.', {4, 2, 2}));
  ASSERT_CUDA(cudaMemset2D(box + 3, 4, '|', 1, 4));
  const Gate gate;
  char text[] = "ab-cd";
  EXPECT_EQ(cudaMemcpy2DAsync(box, 4, text, 3, 2, 2, cudaMemcpyHostToDevice), cudaSuccess);
  text[0] = 'x';
  gate.open();
  cudaMemcpy3DParms copy{};
  copy.srcPtr = copy.dstPtr = rows;
  copy.dstPos = {1, 0, 1};
  copy.extent = {2, 2, 1};
  copy.kind = cudaMemcpyDefault;
  ASSERT_CUDA(cudaMemcpy3D(&copy));
  EXPECT_STREQ(box, "ab.|cd.|.ab|.cd|");
  copy.dstPos.z = 2;
  EXPECT_EQ(cudaMemcpy3D(&copy), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy2D(box, 1, text, 3, 2, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
}

TEST_F(Runtime, ACallbackFollowsItsStreamAndHearsOfAFault) {
  in_own_process([] {
    static std::atomic<cudaError_t> heard = cudaErrorUnknown;
    const Gate gate;
    set<<<1, 1>>>(nullptr, 1);
    const auto callback = [](cudaStream_t, cudaError_t status, void *) { heard = status; };
    EXPECT_EQ(cudaStreamAddCallback(nullptr, callback, nullptr, 0), cudaSuccess);
    gate.open();
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(heard, cudaErrorIllegalAddress);
  });
}

#if CUDA_VERSION >= 13000
TEST_F(Runtime, ACreatedContextServesTheRuntimeUntilItIsDestroyed) {
  CUcontext before = current_context();
  CUcontext created = nullptr;
  CUcontext other = nullptr;
  ASSERT_EQ(cuCtxCreate(&created, nullptr, 0, 0), CUDA_SUCCESS);
  EXPECT_EQ(cuCtxCreate(&other, nullptr, 0, 0), CUDA_ERROR_NOT_SUPPORTED);
  int *word = managed<int>();
  ASSERT_EQ(cuCtxPopCurrent(&other), CUDA_SUCCESS);
  EXPECT_EQ(other, created);
  EXPECT_EQ(current_context(), before);
  ASSERT_EQ(cuCtxPushCurrent(created), CUDA_SUCCESS);
  set<<<1, 1>>>(word, 3);
  EXPECT_EQ(results(word, 1)[0], 3);
  EXPECT_EQ(current_context(), created);

  std::jthread([&] { EXPECT_EQ(cuCtxDestroy(created), CUDA_SUCCESS); }).join();
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorContextIsDestroyed);
  ASSERT_CUDA(cudaSetDevice(0));
  EXPECT_EQ(attributes_of(word).type, cudaMemoryTypeUnregistered);
  EXPECT_EQ(cuCtxDestroy(current_context()), CUDA_ERROR_INVALID_CONTEXT);
}
#endif

TEST_F(Runtime, TexturesAddressFilterAndConvert) {
  const cudaResourceDesc floats = new_array<float>({10, 20, 30, 40}, {2, 2, 0});
  cudaTextureDesc sampling{};
  const auto sampled = [&](const cudaResourceDesc &resource, std::vector<float> xs, float y) {
    auto *values = managed<float>(xs.size());
    std::ranges::copy(xs, values);
    sample_along_x<<<1, xs.size()>>>(new_texture(resource, sampling), values, y, values);
    return results(values, xs.size());
  };
  using Floats = std::vector<float>;
  EXPECT_EQ(sampled(floats, {-1, 0.9F, 1, 2}, 1), (Floats{30, 30, 40, 40}));
  sampling.normalizedCoords = 1;
  EXPECT_EQ(sampled(floats, {-0.25F, 1.25F}, 0), (Floats{20, 10}));
  sampling.addressMode[0] = cudaAddressModeMirror;
  EXPECT_EQ(sampled(floats, {-0.25F, 1.25F}, 0), (Floats{10, 20}));
  sampling.addressMode[0] = cudaAddressModeBorder;
  sampling.filterMode = cudaFilterModeLinear;
  EXPECT_EQ(sampled(floats, {0.25F, 0.5F, 1}, 0.5F), (Floats{20, 25, 15}));

  const cudaResourceDesc bytes = new_array<unsigned char>({0, 255}, {2, 1, 0});
  sampling.readMode = cudaReadModeNormalizedFloat;
  EXPECT_EQ(sampled(bytes, {0.5F}, 0.5F), (Floats{0.5F}));
  int *faces = managed<int>(6);
  const auto cube = new_array<int16_t>({0, -1, -2, -3, -4, -5}, {1, 1, 6}, cudaArrayCubemap);
  sample_faces<<<1, 6>>>(new_texture(cube, {}), faces);
  expect_each(faces, 6, [](int face) { return -face; });
  sampling.readMode = cudaReadModeElementType;
  cudaTextureObject_t unused = 0;
  EXPECT_EQ(cudaCreateTextureObject(&unused, &bytes, &sampling, nullptr),
            cudaErrorInvalidFilterSetting);
}

TEST_F(Runtime, ASurfaceClampsOrFaultsAtItsEdge) {
  in_own_process(
      [] {
        const auto array =
            new_array<uchar4>({{}, {1, 2, 3, 4}, {}, {}}, {2, 2, 0}, cudaArraySurfaceLoadStore);
        cudaSurfaceObject_t surface = 0;
        ASSERT_CUDA(cudaCreateSurfaceObject(&surface, &array));
        move_in_surface<<<1, 1>>>(surface, 5, 0);
        uint32_t moved = 0;
        ASSERT_CUDA(cudaMemcpy2DFromArray(&moved, 4, array.res.array.array, 0, 1, 4, 1,
                                          cudaMemcpyDeviceToHost));
        EXPECT_EQ(moved, 0x04030201U);
        move_in_surface<<<1, 1>>>(surface, 0, 2);
        EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
      },
      "outside its surface");
}

TEST_F(Runtime, ADestroyedTextureFaults) {
  in_own_process(
      [] {
        auto *value = managed<float>();
        const cudaTextureObject_t texture = new_texture(new_array<float>({1}, {1, 1, 0}), {});
        ASSERT_CUDA(cudaDestroyTextureObject(texture));
        sample_along_x<<<1, 1>>>(texture, value, 0, value);
        EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalInstruction);
      },
      "no texture object");
}

}  // namespace
