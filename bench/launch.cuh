// What libhostrpc adds to a launch.
#pragma once

#include <algorithm>
#include <cstdio>
#include <deque>
#include <future>
#include <optional>
#include <vector>

#include "bench/scalar.cuh"

namespace hostrpc::bench {

__global__ void count_launch(uint32_t *launches) { ++*launches; }

// The call is never made, but to be ready for it the device needs the tables of pages.
__global__ void count_launch_or_print(uint32_t *launches, const char *name) {
  if (name != nullptr) printf("%s", name);
  ++*launches;
}

using Launcher = cudaError_t(const void *, dim3, dim3, void **, size_t, cudaStream_t);

// A stream, and the count of the kernels that have run in it.
class CountingStream {
 public:
  CountingStream() {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  }
  ~CountingStream() { cudaStreamDestroy(stream_); }
  CountingStream(const CountingStream &) = delete;
  CountingStream &operator=(const CountingStream &) = delete;

  template <typename Kernel>
  void launch(Launcher *through, Kernel *kernel) {
    uint32_t *launches = counted_.on_device();
    const char *name = nullptr;
    void *arguments[] = {static_cast<void *>(&launches), static_cast<void *>(&name)};
    check(through(reinterpret_cast<const void *>(kernel), 1, 1, arguments, 0, stream_),
          "launch a kernel");
    ++launched_;
  }

  // Kernels that ran meanwhile would slow a launch down, and so hide what is added to it.
  template <typename Body>
  Seconds time_while_held(Body body) {
    std::promise<void> release;
    const auto hold = [](void *released) { static_cast<std::future<void> *>(released)->wait(); };
    std::future<void> released = release.get_future();
    check(cudaLaunchHostFunc(stream_, hold, &released), "hold a stream");
    const TimeLimit limit;
    const Clock::time_point start = Clock::now();
    body();
    const Seconds time = Clock::now() - start;
    release.set_value();
    finish();
    return time;
  }

  void finish() {
    check(cudaStreamSynchronize(stream_), "finish a kernel");
    require(counted_.on_host() == launched_, "a launch was lost or repeated");
  }

 private:
  cudaStream_t stream_ = nullptr;
  Pinned<uint32_t> counted_;
  uint32_t launched_ = 0;
};

// The time that a launching thread spends on a kernel with no host calls. `through` is
// cudaLaunchKernel, with or without the hook.
Measurement time_launch(const Effort &effort, Launcher *through) {
  constexpr int kLaunches = 128;  // A GPU's queue holds these without blocking.
  CountingStream stream;
  stream.launch(cudaLaunchKernel, count_launch);
  stream.finish();
  std::vector<Seconds> batches(effort.least_trips / 4);
  for (Seconds &batch : batches) {
    batch = stream.time_while_held([&] {
      for (int i = 0; i < kLaunches; ++i) stream.launch(through, count_launch);
    });
  }
  std::ranges::sort(batches);
  return {batches[batches.size() / 2] / kLaunches};
}

// The time to allocate a block, launch, and free the block, while `live` other blocks exist. The
// wait for the kernel is left out.
Measurement time_launch_among_blocks(const Effort &effort, uint32_t live) {
  std::deque<DeviceArray<char>> blocks;
  for (uint32_t i = 0; i < live; ++i) blocks.emplace_back(256);
  CountingStream stream;
  std::vector<Seconds> times(effort.least_trips + 1);
  for (size_t i = 0; i < times.size(); ++i) {
    const TimeLimit limit;
    const Clock::time_point start = Clock::now();
    // Sizes alternate, so that each launch finds other pages than the one before.
    std::optional<DeviceArray<char>> block(std::in_place, (i % 2 + 1) << 16);
    stream.launch(cudaLaunchKernel, count_launch_or_print);
    times[i] = Clock::now() - start;
    stream.finish();
    const Clock::time_point finished = Clock::now();
    block.reset();
    times[i] += Clock::now() - finished;
  }
  std::ranges::sort(times);
  return {times[times.size() / 2]};
}

}  // namespace hostrpc::bench
