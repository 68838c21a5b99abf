// How the device fails, and what its process leaves behind.
#undef NDEBUG
#include <cuda.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "test/cpu-device/support.h"

namespace {

using Fault = DeviceTest;
using Process = DeviceTest;
using namespace std::chrono_literals;

int host_global = 1;
__device__ int device_global;

__global__ void read_word(const volatile int *word) { device_global = *word; }
__global__ void trap() { __builtin_trap(); }
__global__ void announce() { puts("running"); }
__global__ void check_thread() { assert(threadIdx.x != 5); }
__global__ void run_until(const volatile int *stop, volatile int *has_started) {
  *has_started = 1;
  while (*stop == 0) __nanosleep(1000);
}

// Returns once a kernel is running, with the word that would end it.
int *start_kernel(int threads = 1, cudaStream_t stream = nullptr) {
  int *words = managed<int>(2);
  run_until<<<1, threads, 0, stream>>>(words, words + 1);
  await("the kernel runs", [&] { return std::atomic_ref<int>(words[1]) == 1; });
  return words;
}

__global__ void leak_addresses(const void *volatile *out) {
  __shared__ int in_shared;
  int in_local = 0;
  const void *addresses[] = {&in_local, &in_shared, &device_global, "literal", malloc(4)};
  for (const void *address : addresses) *out++ = address;
}

__device__ __noinline__ int descend(int depth) {
  volatile int frame[64] = {depth};
  return depth == 0 ? 0 : descend(depth - 1) + (frame[0] == depth);
}
__global__ void recurse(int depth, int *out) { *out = descend(depth); }

__global__ void wait_in_two_places() {
  if (threadIdx.x == 0) {
    __syncwarp();
  } else {
    __syncthreads();
  }
}

// What the device prints on the way to `expected`.
template <typename Launch>
std::string message_of(cudaError_t expected, Launch launch) {
  testing::internal::CaptureStderr();
  launch();
  EXPECT_EQ(cudaDeviceSynchronize(), expected);
  return testing::internal::GetCapturedStderr();
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

// The mapping's device and inode, by which two processes can be seen to share a file.
std::string device_memory_of(const std::filesystem::path &process) {
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("hostrpc-cpu-memory") == std::string::npos) continue;
    std::string skipped, device, inode;
    std::istringstream(line) >> skipped >> skipped >> skipped >> device >> inode;
    return device + inode;
  }
  return "";
}

// The folder in /proc of this program's device process.
std::filesystem::path device_process() {
  EXPECT_EQ(cudaFree(nullptr), cudaSuccess);
  const std::string memory = device_memory_of("/proc/self");
  for (const auto &entry : std::filesystem::directory_iterator("/proc")) {
    std::string name;
    std::ifstream(entry.path() / "comm") >> name;
    if (name == "hostrpc-cpu" && device_memory_of(entry) == memory) return entry;
  }
  ADD_FAILURE() << "no device process";
  return "/proc/self";
}

// A zombie, which only waits for init, has no memory.
void await_end_of(const std::filesystem::path &process) {
  await("the device process ends", [&] { return device_memory_of(process).empty(); });
}

TEST_F(Fault, AKernelCannotReadHostMemory) {
  const int on_stack = 1;
  const auto on_heap = std::make_unique<int>(1);
  for (const int *word : std::initializer_list<const int *>{&on_stack, &*on_heap, &host_global}) {
    in_own_process([=] {
      read_word<<<1, 1>>>(word);
      EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    });
  }
}

TEST_F(Fault, TheHostCannotReadDeviceMemory) {
  auto *addresses = managed<const void *>(6);
  leak_addresses<<<1, 1>>>(addresses);
  void *allocated = nullptr;
  ASSERT_CUDA(cudaMalloc(&allocated, 4));
  addresses[5] = allocated;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const void *address : results(addresses, 6)) {
    ASSERT_NE(address, nullptr);
    EXPECT_EXIT(host_global = *static_cast<const volatile char *>(address) == 0,
                testing::KilledBySignal(SIGSEGV), "")
        << address;
  }
}

TEST_F(Fault, ATrapEndsEveryKernelAndSticks) {
  in_own_process([] {
    int *word = managed<int>();
    cudaStream_t other = nullptr;
    ASSERT_CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    start_kernel(1, other);
    trap<<<1, 1>>>();
    cudaMemsetAsync(word, 1, sizeof *word);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    EXPECT_EQ(*word, 0);
    EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
    EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
    EXPECT_EQ(cudaMalloc(&word, 4), cudaErrorLaunchFailure);
  });
}

// The first reset comes before the program has seen the fault.
TEST_F(Fault, ItOutlastsTheRuntimesReset) {
  in_own_process([] {
    trap<<<1, 1>>>();
    for (int resets = 0; resets < 2; ++resets) {
      ASSERT_CUDA(cudaDeviceReset());
      EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
      int *word = nullptr;
      EXPECT_EQ(cudaMalloc(&word, 4), cudaErrorLaunchFailure);
      announce<<<1, 1>>>();
      EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
    }
  });
}

TEST_F(Fault, ItOutlastsTheDriversReset) {
  in_own_process([] {
    read_word<<<1, 1>>>(nullptr);
    ASSERT_EQ(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
    CUcontext context = nullptr;
    EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT_EQ(cudaFree(nullptr), cudaErrorIllegalAddress);
  });
}

TEST_F(Fault, AFailedAssertPrintsCudasMessage) {
  in_own_process([] {
    const std::string message = message_of(cudaErrorAssert, [] { check_thread<<<1, 8>>>(); });
    EXPECT_HAS(message, "fault_test.cu:");
    EXPECT_HAS(message,
               "check_thread(): block: [0,0,0], thread: [5,0,0] Assertion `threadIdx.x != 5` "
               "failed.\n");
  });
}

TEST_F(Fault, TheStackLimitIsEnforced) {
  in_own_process([] {
    int *depth = managed<int>();
    ASSERT_CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 300'000));
    recurse<<<1, 1>>>(1000, depth);
    EXPECT_EQ(results(depth, 1)[0], 1000);
    ASSERT_CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
    EXPECT_HAS(message_of(cudaErrorIllegalAddress, [&] { recurse<<<1, 1>>>(1000, depth); }),
               "stack overflow");
  });
}

TEST_F(Fault, ADeadlockIsAnError) {
  in_own_process([] {
    EXPECT_HAS(message_of(cudaErrorLaunchFailure, [] { wait_in_two_places<<<1, 32>>>(); }),
               "deadlock");
  });
}

TEST_F(Process, ItsDeathIsAnError) {
  in_own_process([] {
    const pid_t device = std::stoi(device_process().filename());
    ASSERT_NE(device, getpid());
    start_kernel();
    EXPECT_HAS(message_of(cudaErrorLaunchFailure, [&] { kill(device, SIGKILL); }), "was killed");
  });
}

TEST_F(Process, ItIsNoChildHoldsNoPipeAndOutlivesTheThreadThatStartedIt) {
  static std::atomic<int> child_signals;
  const auto before = std::signal(SIGCHLD, [](int) { ++child_signals; });
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  std::filesystem::path device;
  pid_t starter = 0;
  std::thread([&] {
    starter = gettid();
    device = device_process();
  }).join();
  // A join returns before Linux has signalled the processes that were to die with the thread.
  await("the thread is gone", [&] { return thread_file(starter, "status").empty(); });
  close(ends[1]);
  char byte = 0;
  EXPECT_EQ(read(ends[0], &byte, 1), 0);
  close(ends[0]);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);

  std::atomic_ref<int>{*start_kernel()}.store(1);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  ASSERT_CUDA(cudaDeviceReset());
  await_end_of(device);
  EXPECT_EQ(child_signals, 0);
  std::signal(SIGCHLD, before);
}

TEST_F(Process, ItSleepsWhenIdle) {
  const std::filesystem::path device = device_process();
  const auto nanoseconds_run = [&] {
    long long total = 0;
    for (const auto &thread : std::filesystem::directory_iterator(device / "task")) {
      std::ifstream status(thread.path() / "stat");
      std::string field;
      for (int skipped = 0; skipped < 14; ++skipped) status >> field;
      total += std::stoll(field);
      status >> field;
      total += std::stoll(field);
    }
    return total * 1'000'000'000 / sysconf(_SC_CLK_TCK);
  };
  read_word<<<1, 1>>>(managed<int>());
  ASSERT_CUDA(cudaDeviceSynchronize());
  await("the device process sleeps", [&] { return is_at_rest(std::stoi(device.filename())); });
  // A process that only naps between polls uses time over a longer span.
  const long long before = nanoseconds_run();
  std::this_thread::sleep_for(300ms);
  EXPECT_LT(nanoseconds_run() - before, 30'000'000);
}

// The forked child keeps the host's end of the socket open, and lives as long as the test.
[[noreturn]] void die_with_a_kernel_running(const std::string &note, pid_t test) {
  std::ofstream(note) << device_process().string();
  start_kernel(64);
  if (fork() == 0) {
    for (int descriptor = 0; descriptor < 64; ++descriptor) {
      struct stat file{};
      if (fstat(descriptor, &file) == 0 && !S_ISSOCK(file.st_mode)) close(descriptor);
    }
    while (kill(test, 0) == 0 && std::filesystem::exists(note)) std::this_thread::sleep_for(10ms);
    _exit(0);
  }
  raise(SIGKILL);
  std::abort();
}

TEST_F(Process, ItEndsWhenTheHostIsKilled) {
  const auto note_of = [](pid_t test) {
    return testing::TempDir() + "hostrpc-device-of-" + std::to_string(test);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(die_with_a_kernel_running(note_of(getppid()), getppid()),
              testing::KilledBySignal(SIGKILL), "");
  std::string device;
  std::ifstream(note_of(getpid())) >> device;
  ASSERT_FALSE(device.empty());
  await_end_of(device);
  std::filesystem::remove(note_of(getpid()));
}

TEST_F(Process, ExitWaitsForRunningKernels) {
  const auto exit_early = [] {
    int *stop = start_kernel();
    check_thread<<<1, 8>>>();
    set_when_blocked(stop).detach();
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_early(), testing::ExitedWithCode(0), "Assertion");
}

}  // namespace
