// Graphs, and what may be called while a stream is being captured.
#include <cuda.h>

#include <functional>

#include "test/cpu-device/stream_support.h"

namespace {

using Graph = DeviceTest;
using Capture = DeviceTest;
using Call = std::function<int()>;

constexpr auto kGlobal = cudaStreamCaptureModeGlobal;
constexpr auto kThreadLocal = cudaStreamCaptureModeThreadLocal;
constexpr auto kRelaxed = cudaStreamCaptureModeRelaxed;

void double_it(void *word) { *static_cast<int *>(word) *= 2; }

void order_after(cudaStream_t waiter, cudaStream_t source) {
  cudaEvent_t event = new_event();
  EXPECT_EQ(cudaEventRecord(event, source), cudaSuccess);
  EXPECT_EQ(cudaStreamWaitEvent(waiter, event), cudaSuccess);
}

int end_status(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  const cudaError_t error = cudaStreamEndCapture(stream, &graph);
  EXPECT_EQ(graph != nullptr, error == cudaSuccess);
  return error;
}

// The result of a call during a capture, which must survive just if the call succeeds.
int result_during(cudaStream_t stream, cudaStreamCaptureMode mode, const Call &call) {
  EXPECT_EQ(cudaStreamBeginCapture(stream, mode), cudaSuccess);
  const int result = call();
  cudaStreamCaptureStatus status{};
  EXPECT_EQ(cudaStreamIsCapturing(stream, &status), cudaSuccess);
  EXPECT_EQ(status,
            result == 0 ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusInvalidated);
  EXPECT_EQ(end_status(stream), result == 0 ? cudaSuccess : cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
  return result;
}

int on_another_thread(const Call &call) {
  int result = -1;
  std::thread([&] { result = call(); }).join();
  return result;
}

int launch_in(cudaStream_t stream) {
  add<<<1, 1, 0, stream>>>(nullptr, 0);
  return cudaGetLastError();
}

TEST_F(Graph, CapturedWorkRunsOnlyAtEachLaunch) {
  int *words = managed<int>(2);
  int pageable = 1;
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    cudaMemsetAsync(words, 0, sizeof(int), stream);
    cudaMemcpyAsync(words + 1, &pageable, sizeof(int), cudaMemcpyDefault, stream);
    add<<<1, 2, 0, stream>>>(words, 3);
    cudaLaunchHostFunc(stream, double_it, words + 1);
    cudaMemcpyAsync(&pageable, words + 1, sizeof(int), cudaMemcpyDefault, stream);
  });
  EXPECT_EQ(results(words, 2), (std::vector{0, 0}));
  for (int launch = 0; launch < 2; ++launch) ASSERT_CUDA(cudaGraphLaunch(graph, stream));
  ASSERT_CUDA(cudaGraphExecDestroy(graph));
  EXPECT_EQ(results(words, 2), (std::vector{3, 22}));
  EXPECT_EQ(pageable, 22);
  EXPECT_EQ(cudaGraphLaunch(graph, stream), cudaErrorInvalidValue);
}

TEST_F(Graph, BranchesRunAtOnceAndJoin) {
  int *words = managed<int>(2);
  cudaStream_t stream = new_stream();
  cudaStream_t side = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] {
    order_after(side, stream);
    pass_gate<<<1, 1, 0, side>>>(words, words + 1);
    set<<<1, 1, 0, stream>>>(words, 1);
    order_after(stream, side);
    cudaLaunchHostFunc(stream, double_it, words + 1);
  });
  ASSERT_CUDA(cudaGraphLaunch(graph, side));
  EXPECT_EQ(results(words, 2), (std::vector{1, 2}));
}

TEST_F(Graph, ALaunchWaitsForItsStreamAndForTheLaunchBefore) {
  int *word = managed<int>();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  cudaGraphExec_t graph = captured(first, [&] { add<<<1, 1, 0, first>>>(word, 1); });
  const Gate gate(first);
  EXPECT_EQ(cudaGraphLaunch(graph, first), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(graph, second), cudaSuccess);
  const std::jthread opener = gate.open_when_blocked();
  ASSERT_CUDA(cudaStreamSynchronize(second));
  EXPECT_TRUE(gate.is_passed());
  EXPECT_EQ(*word, 2);
}

TEST_F(Graph, ExplicitNodesKeepTheirArgumentsAndOrder) {
  int *word = managed<int>();
  int amount = 5;
  void *arguments[] = {static_cast<void *>(&word), &amount};
  cudaKernelNodeParams kernel{reinterpret_cast<void *>(add), 1, 1, 0, arguments, nullptr};
  const cudaHostNodeParams host{double_it, word};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t nodes[3] = {};
  ASSERT_CUDA(cudaGraphCreate(&graph, 0));
  ASSERT_CUDA(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel));
  ASSERT_CUDA(cudaGraphAddHostNode(&nodes[1], graph, nodes, 1, &host));
  amount = 1;
  ASSERT_CUDA(cudaGraphAddKernelNode(&nodes[2], graph, nodes, 2, &kernel));
  cudaGraphExec_t executable = nullptr;
  ASSERT_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  ASSERT_CUDA(cudaGraphAddHostNode(&nodes[0], graph, &nodes[2], 1, &host));  // Too late to count.
  ASSERT_CUDA(cudaGraphLaunch(executable, nullptr));
  EXPECT_EQ(results(word, 1)[0], 11);

  cudaGraph_t other = nullptr;
  ASSERT_CUDA(cudaGraphCreate(&other, 0));
  EXPECT_EQ(cudaGraphAddHostNode(&nodes[0], other, nodes, 1, &host), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGraphAddHostNode(&nodes[0], other, nullptr, 0, nullptr), cudaErrorInvalidValue);
  kernel.blockDim = 2000;
  EXPECT_EQ(cudaGraphAddKernelNode(&nodes[0], other, nullptr, 0, &kernel),
            cudaErrorInvalidConfiguration);
  EXPECT_EQ(cudaGraphInstantiate(&executable, other, cudaGraphInstantiateFlagDeviceLaunch),
            cudaErrorNotSupported);
  ASSERT_CUDA(cudaGraphDestroy(other));
  EXPECT_EQ(cudaGraphDestroy(other), cudaErrorInvalidValue);
}

TEST_F(Graph, AFaultDropsTheRest) {
  in_own_process([] {
    int *word = managed<int>();
    *word = 1;
    cudaStream_t stream = new_stream();
    cudaGraphExec_t graph = captured(stream, [&] {
      launch_in(stream);
      cudaLaunchHostFunc(stream, double_it, word);
    });
    ASSERT_CUDA(cudaGraphLaunch(graph, stream));
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaErrorIllegalAddress);
    EXPECT_EQ(*word, 1);
  });
}

TEST_F(Graph, AResetEndsIt) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t graph = captured(stream, [&] { launch_in(stream); });
  ASSERT_CUDA(cudaDeviceReset());
  EXPECT_EQ(cudaGraphLaunch(graph, nullptr), cudaErrorContextIsDestroyed);
}

TEST_F(Capture, UnsafeCallsFailUnlessItIsRelaxed) {
  cudaStream_t stream = new_stream(cudaStreamNonBlocking);
  cudaStream_t idle = new_stream(cudaStreamNonBlocking);
  cudaEvent_t event = new_event();
  void *memory = nullptr;
  CUdeviceptr address = 0;
  int word = 0;
  const Call calls[] = {[&] { return cudaMalloc(&memory, 4); },
                        [&] { return cudaMemcpy(&word, memory, 4, cudaMemcpyDefault); },
                        [&] { return cudaFree(memory); },
                        [&] { return cudaMallocHost(&memory, 4); },
                        [&] { return cudaMallocAsync(&memory, 4, idle); },
                        [&] { return cudaStreamSynchronize(idle); },
                        [&] { return cudaStreamQuery(idle); },
                        [&] { return cudaEventSynchronize(event); },
                        [&] { return cuMemAlloc(&address, 4); },
                        [&] { return cuMemHostAlloc(&memory, 4, 0); },
                        [&] { return cuStreamSynchronize(idle); }};
  for (const Call &call : calls) {
    SCOPED_TRACE(&call - calls);
    EXPECT_EQ(result_during(stream, kGlobal, call), cudaErrorStreamCaptureUnsupported);
    EXPECT_EQ(result_during(stream, kThreadLocal, call), cudaErrorStreamCaptureUnsupported);
    EXPECT_EQ(result_during(stream, kRelaxed, call), cudaSuccess);
  }
}

TEST_F(Capture, TheCallersModeCountsToo) {
  cudaStream_t stream = new_stream();
  for (const auto thread_mode : {kGlobal, kThreadLocal, kRelaxed}) {
    const Call allocate = [&] {
      auto mode = static_cast<CUstreamCaptureMode>(thread_mode);
      EXPECT_EQ(cuThreadExchangeStreamCaptureMode(&mode), CUDA_SUCCESS);
      void *memory = nullptr;
      const cudaError_t error = cudaMalloc(&memory, 4);
      auto restored = static_cast<cudaStreamCaptureMode>(mode);
      EXPECT_EQ(cudaThreadExchangeStreamCaptureMode(&restored), cudaSuccess);
      EXPECT_EQ(restored, thread_mode);
      return error;
    };
    for (const auto mode : {kGlobal, kThreadLocal, kRelaxed}) {
      SCOPED_TRACE(testing::Message() << "thread " << thread_mode << ", capture " << mode);
      EXPECT_EQ(result_during(stream, mode, allocate) == 0,
                mode == kRelaxed || thread_mode == kRelaxed);
      EXPECT_EQ(result_during(stream, mode, [&] { return on_another_thread(allocate); }) == 0,
                mode != kGlobal || thread_mode != kGlobal);
    }
  }
}

TEST_F(Capture, NoModeAllowsWhatNeedsRealWork) {
  cudaStream_t stream = new_stream();
  cudaGraphExec_t empty = captured(stream, [] {});
  cudaEvent_t event = new_event();
  void *memory = nullptr;
  const Call calls[] = {cudaDeviceSynchronize, [&] { return cudaStreamSynchronize(stream); },
                        [&] { return cudaStreamQuery(stream); },
                        [&] { return cudaGraphLaunch(empty, stream); },
                        [&] { return cudaMallocAsync(&memory, 4, stream); }};
  for (const Call &call : calls) {
    EXPECT_EQ(result_during(stream, kRelaxed, call), cudaErrorStreamCaptureUnsupported)
        << &call - calls;
  }
  const Call query = [&] {
    cudaEventRecord(event, stream);
    return cudaEventQuery(event);
  };
  EXPECT_EQ(result_during(stream, kRelaxed, query), cudaErrorCapturedEvent);
  ASSERT_CUDA(cudaEventRecord(event, stream));
  EXPECT_EQ(result_during(stream, kRelaxed, [&] { return cudaStreamWaitEvent(stream, event); }),
            cudaErrorStreamCaptureIsolation);
}

TEST_F(Capture, OnlyABlockingStreamsCaptureRulesOutTheLegacyStream) {
  int *word = managed<int>();
  const Call calls[] = {[&] {
                          set<<<1, 1>>>(word, 1);
                          return cudaGetLastError();
                        },
                        [&] { return cudaMemset(word, 0, 4); },
                        [&] { return cudaStreamSynchronize(nullptr); }};
  for (const Call &call : calls) {
    EXPECT_EQ(result_during(new_stream(), kRelaxed, call), cudaErrorStreamCaptureImplicit);
    EXPECT_EQ(result_during(new_stream(cudaStreamNonBlocking), kRelaxed, call), cudaSuccess);
  }
  captured(new_stream(), [] {
    CUstreamCaptureStatus status{};
    EXPECT_EQ(cuStreamIsCapturing(nullptr, &status), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  });
  EXPECT_EQ(cudaStreamBeginCapture(nullptr, kGlobal), cudaErrorStreamCaptureUnsupported);
}

TEST_F(Capture, ItMustEndWhereItBeganWithEveryForkJoined) {
  cudaStream_t stream = new_stream();
  cudaStream_t side = new_stream();
  EXPECT_EQ(end_status(stream), cudaErrorIllegalState);
  const Call end_in_side = [&] {
    EXPECT_EQ(cudaStreamBeginCapture(stream, kGlobal), cudaErrorIllegalState);
    order_after(side, stream);
    const int result = end_status(side);
    EXPECT_EQ(launch_in(stream), cudaErrorStreamCaptureInvalidated);
    return result;
  };
  EXPECT_EQ(result_during(stream, kGlobal, end_in_side), cudaErrorStreamCaptureUnmatched);
  const Call end_elsewhere = [&] { return on_another_thread([&] { return end_status(stream); }); };
  EXPECT_EQ(result_during(stream, kGlobal, end_elsewhere), cudaErrorStreamCaptureWrongThread);
  ASSERT_CUDA(cudaStreamBeginCapture(stream, kRelaxed));
  EXPECT_EQ(end_elsewhere(), cudaSuccess);

  ASSERT_CUDA(cudaStreamBeginCapture(stream, kGlobal));
  order_after(side, stream);
  EXPECT_EQ(launch_in(side), cudaSuccess);
  EXPECT_EQ(end_status(stream), cudaErrorStreamCaptureUnjoined);

  ASSERT_CUDA(cudaStreamBeginCapture(side, kGlobal));
  cudaEvent_t event = new_event();
  ASSERT_CUDA(cudaEventRecord(event, side));
  EXPECT_EQ(result_during(stream, kGlobal, [&] { return cudaStreamWaitEvent(stream, event); }),
            cudaErrorStreamCaptureMerge);
  EXPECT_EQ(end_status(side), cudaErrorStreamCaptureInvalidated);
}

TEST_F(Capture, ItGoesWithItsStreamOrDevice) {
  cudaStream_t stream = new_stream();
  ASSERT_CUDA(cudaStreamBeginCapture(stream, kGlobal));
  ASSERT_CUDA(cudaStreamDestroy(stream));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  ASSERT_CUDA(cudaStreamBeginCapture(cudaStreamPerThread, kGlobal));
  ASSERT_CUDA(cudaDeviceReset());
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

#if CUDART_VERSION >= 13000
TEST_F(Graph, EdgesAddedLaterOrderNodesUnlessTheyMakeACycle) {
  int *words = managed<int>(2);
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t nodes[3] = {};
  const cudaHostNodeParams host{double_it, words + 1};
  const cudaMemsetParams fill{words, 0, 21, sizeof *words, 1, 1};
  ASSERT_CUDA(cudaGraphCreate(&graph, 0));
  ASSERT_CUDA(cudaGraphAddHostNode(nodes + 2, graph, nullptr, 0, &host));
  ASSERT_CUDA(cudaGraphAddMemcpyNode1D(nodes + 1, graph, nullptr, 0, words + 1, words,
                                       sizeof *words, cudaMemcpyDefault));
  ASSERT_CUDA(cudaGraphAddMemsetNode(nodes, graph, nullptr, 0, &fill));
  ASSERT_CUDA(cudaGraphAddDependencies(graph, nodes, nodes + 1, nullptr, 2));
  cudaGraph_t clone = nullptr;
  ASSERT_CUDA(cudaGraphClone(&clone, graph));
  ASSERT_CUDA(cudaGraphAddDependencies(graph, nodes + 2, nodes, nullptr, 1));
  ASSERT_CUDA(cudaGraphLaunch(instantiate(clone), nullptr));
  EXPECT_EQ(results(words, 2), (std::vector{21, 42}));
  cudaGraphExec_t executable = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&executable, graph), cudaErrorInvalidValue);
}
#endif

TEST_F(Graph, AnUpdateChangesArgumentsButNotTypes) {
  int *word = managed<int>();
  cudaStream_t stream = new_stream();
  cudaGraphExec_t executable = captured(stream, [&] { add<<<1, 1, 0, stream>>>(word, 1); });
  const auto update = [&](const auto &body) {
    cudaGraph_t graph = nullptr;
    cudaGraphExecUpdateResultInfo info{};
    EXPECT_EQ(cudaStreamBeginCapture(stream, kGlobal), cudaSuccess);
    body();
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    cudaGraphExecUpdate(executable, graph, &info);
    EXPECT_EQ(cudaGetLastError() == cudaSuccess, info.result == cudaGraphExecUpdateSuccess);
    return info.result;
  };
  ASSERT_CUDA(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(update([&] { add<<<1, 1, 0, stream>>>(word, 10); }), cudaGraphExecUpdateSuccess);
  EXPECT_EQ(update([&] { cudaMemsetAsync(word, 0, 4, stream); }),
            cudaGraphExecUpdateErrorNodeTypeChanged);
  EXPECT_EQ(update([] {}), cudaGraphExecUpdateErrorTopologyChanged);
  ASSERT_CUDA(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(results(word, 1)[0], 11);
}

}  // namespace
