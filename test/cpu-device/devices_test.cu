// Several devices, and the settings that the library reads at their first use.
#include <cuda.h>

#include <cstdlib>
#include <set>

#include "test/cpu-device/stream_support.h"

namespace {

constexpr int kDevices = 3;

__device__ int variable = 1;

class Devices : public testing::Test {
 protected:
  static void SetUpTestSuite() { setenv("HOSTRPC_CPU_DEVICES", "3", 1); }

  void TearDown() override {
    for (int device = kDevices; device-- != 0;) {
      EXPECT_EQ(cudaSetDevice(device), cudaSuccess);
      EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
    }
  }
};

int *allocated_on(int device, int value) {
  int *word = nullptr;
  EXPECT_EQ(cudaSetDevice(device), cudaSuccess);
  EXPECT_EQ(cudaMalloc(&word, sizeof value), cudaSuccess);
  EXPECT_EQ(cudaMemcpy(word, &value, sizeof value, cudaMemcpyHostToDevice), cudaSuccess);
  return word;
}

int value_at(const int *word) {
  int value = -1;
  EXPECT_EQ(cudaMemcpy(&value, word, sizeof value, cudaMemcpyDeviceToHost), cudaSuccess);
  return value;
}

int current() {
  int device = -1;
  EXPECT_EQ(cudaGetDevice(&device), cudaSuccess);
  return device;
}

TEST_F(Devices, PeersCopyButCannotReachEachOther) {
  int *first = allocated_on(1, 5);
  add<<<1, 1, 0, new_stream(cudaStreamNonBlocking)>>>(first, 1);
  int *second = allocated_on(2, 0);
  ASSERT_CUDA(cudaMemcpyPeer(second, 2, first, 1, sizeof *first));
  EXPECT_EQ(value_at(second), 6);
  int can_access = 1;
  ASSERT_CUDA(cudaDeviceCanAccessPeer(&can_access, 2, 1));
  EXPECT_EQ(can_access, 0);
  EXPECT_EQ(cudaDeviceEnablePeerAccess(1, 0), cudaErrorInvalidDevice);
}

TEST_F(Devices, EachThreadChoosesOneAndBothApisAgree) {
  int count = 0;
  ASSERT_CUDA(cudaGetDeviceCount(&count));
  EXPECT_EQ(count, kDevices);
  ASSERT_EQ(cuDeviceGetCount(&count), CUDA_SUCCESS);
  EXPECT_EQ(count, kDevices);
  std::set<unsigned long long> ids;
  CUcontext contexts[kDevices] = {};
  for (int device = 0; device < kDevices; ++device) {
    ASSERT_CUDA(cudaSetDevice(device));
    CUcontext primary = nullptr;
    ASSERT_EQ(cuCtxGetCurrent(&contexts[device]), CUDA_SUCCESS);
    ASSERT_EQ(cuDevicePrimaryCtxRetain(&primary, device), CUDA_SUCCESS);
    EXPECT_EQ(primary, contexts[device]);
    EXPECT_EQ(cuDevicePrimaryCtxRelease(device), CUDA_SUCCESS);
  }
  std::thread([&] {
    EXPECT_EQ(current(), 0);
    for (CUcontext context : contexts) {
      unsigned long long id = 0;
      EXPECT_EQ(cuCtxGetId(context, &id), CUDA_SUCCESS);
      ids.insert(id);
    }
    CUdevice device = -1;
    EXPECT_EQ(cuCtxSetCurrent(contexts[1]), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxGetDevice(&device), CUDA_SUCCESS);
    EXPECT_EQ(device, 1);
    EXPECT_EQ(current(), 1);
    EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
  }).join();
  EXPECT_EQ(ids.size(), size_t{kDevices});
  EXPECT_EQ(cudaSetDevice(kDevices), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_EQ(current(), kDevices - 1);
}

TEST_F(Devices, EachHasItsOwnVariables) {
  int *copies[kDevices] = {};
  for (int device = 0; device < kDevices; ++device) {
    ASSERT_CUDA(cudaSetDevice(device));
    ASSERT_CUDA(cudaGetSymbolAddress(reinterpret_cast<void **>(&copies[device]), variable));
    add<<<1, 1>>>(copies[device], device);
    ASSERT_CUDA(cudaDeviceSynchronize());
  }
  for (int device = 0; device < kDevices; ++device) EXPECT_EQ(value_at(copies[device]), 1 + device);
}

TEST_F(Devices, CallsReachAnyMemoryButKernelsOnlyTheirOwnAndTheHosts) {
  in_own_process([] {
    int *on_first = allocated_on(0, 7);
    int *common = managed<int>();
    int *pinned = nullptr;
    ASSERT_CUDA(cudaMallocHost(&pinned, sizeof(int)));
    int *on_second = allocated_on(1, 0);
    ASSERT_CUDA(cudaMemcpy(on_second, on_first, sizeof(int), cudaMemcpyDeviceToDevice));
    EXPECT_EQ(value_at(on_second), 7);
    set<<<1, 1>>>(common, 2);
    set<<<1, 1>>>(pinned, 3);
    EXPECT_EQ(results(common, 1)[0], 2);
    EXPECT_EQ(*pinned, 3);
    EXPECT_EQ(cudaFreeHost(pinned), cudaSuccess);
    set<<<1, 1>>>(on_first, 8);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    ASSERT_CUDA(cudaSetDevice(2));
    EXPECT_EQ(value_at(on_first), 7);
    EXPECT_EQ(cudaFree(on_first), cudaSuccess);
    EXPECT_EQ(cudaFree(on_first), cudaErrorInvalidValue);
  });
}

TEST_F(Devices, AFaultAndAResetLeaveTheOthersRunning) {
  in_own_process([] {
    int *kept = allocated_on(0, 7);
    const Gate gate;
    int *lost = allocated_on(1, 8);
    *managed<int>() = 9;
    set<<<1, 1>>>(nullptr, 0);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(value_at(allocated_on(2, 5)), 5);
    EXPECT_EQ(cudaSetDevice(1), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
    EXPECT_EQ(cudaSetDevice(0), cudaSuccess);
    EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
    gate.open();
    EXPECT_EQ(results(gate.words, 2), (std::vector{1, 1}));
    EXPECT_EQ(value_at(kept), 7);
    EXPECT_EQ(cudaFree(lost), cudaErrorInvalidValue);
    EXPECT_EQ(cudaSetDevice(1), cudaErrorIllegalAddress);
  });
}

TEST_F(Devices, StreamsAndEventsServeWhileAnotherIsCurrent) {
  cudaStream_t first = new_stream();
  cudaEvent_t event = new_event();
  const Gate gate(first);
  EXPECT_EQ(cudaSetDevice(1), cudaSuccess);
  cudaStream_t second = new_stream();
  set<<<1, 1, 0, first>>>(gate.words, 0);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventRecord(event, second), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventRecord(event, first), cudaSuccess);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(cudaEventQuery(event), cudaErrorNotReady);
  EXPECT_EQ(cudaStreamWaitEvent(second, event), cudaSuccess);
  add<<<1, 1, 0, second>>>(gate.words + 1, 1);
  const std::jthread opener = gate.open_when_blocked();
  ASSERT_CUDA(cudaSetDevice(2));
  EXPECT_EQ(cuStreamSynchronize(second), CUDA_SUCCESS);
  EXPECT_EQ(gate.words[1], 2);
}

TEST_F(Devices, AGraphsKernelsStayOnTheirDevices) {
  int *on_first = allocated_on(0, 0);
  cudaStream_t first = new_stream();
  cudaEvent_t forked = new_event();
  int *on_second = allocated_on(1, 0);
  cudaStream_t second = new_stream();
  cudaEvent_t joined = new_event();
  cudaGraphExec_t graph = captured(first, [&] {
    cudaEventRecord(forked, first);
    cudaStreamWaitEvent(second, forked);
    set<<<1, 1, 0, second>>>(on_second, 4);
    cudaEventRecord(joined, second);
    cudaStreamWaitEvent(first, joined);
    cudaSetDevice(0);
    cudaMemcpyAsync(on_first, on_second, sizeof(int), cudaMemcpyDefault, first);
    add<<<1, 1, 0, first>>>(on_first, 1);
  });
  ASSERT_CUDA(cudaSetDevice(2));
  ASSERT_CUDA(cudaGraphLaunch(graph, nullptr));
  EXPECT_EQ(value_at(on_first), 5);
}

// In a new process, which has not read the setting yet.
[[noreturn]] void launch_with_blocking() {
  setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
  int *words = managed<int>(2);
  cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  const auto launch = [&] { pass_gate<<<1, 1, 0, stream>>>(words, words + 1); };
  cudaGraphExec_t graph = captured(stream, launch);
  for (const bool is_graph : {false, true}) {
    words[0] = words[1] = 0;
    const std::jthread opener = set_when_blocked(words);
    is_graph ? void(cudaGraphLaunch(graph, stream)) : launch();
    std::fprintf(stderr, "%d ", words[1]);
  }
  set<<<1, 1>>>(nullptr, 0);
  std::fputs(cudaGetErrorName(cudaGetLastError()), stderr);
  std::exit(0);
}

TEST_F(Devices, ABlockingLaunchReturnsOnceItsWorkHasEnded) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(launch_with_blocking(), testing::ExitedWithCode(0), "^1 1 cudaErrorIllegalAddress$");
}

TEST_F(Devices, ABadCountEndsTheProgramAtItsStart) {
  for (const char *count : {"0", "9", "2x", "-1", ""}) {
    const auto restart = [&] {
      setenv("HOSTRPC_CPU_DEVICES", count, 1);
      execl("/proc/self/exe", "devices", "--gtest_list_tests", nullptr);
    };
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(
        restart(), testing::ExitedWithCode(1),
        std::string("HOSTRPC_CPU_DEVICES must be a number from 1 to 8, not '") + count + "'");
  }
}

}  // namespace
