// Calls that do not wait: they keep their order, see memory as it was, and are done in time.
// processes: 4
#include <hostrpc/contract.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "parts/hostile.h"
#include "parts/scenarios.h"

static std::atomic<int> finished;

// Gives up after some seconds, so that a call which waits fails the test rather than hangs it.
HOSTRPC(no_wait) void await_flag(HOSTRPC(handle) const volatile int *flag) {
  for (int tries = 0; *flag == 0 && tries < 5000; ++tries) usleep(1000);
  printf("the kernel went on meanwhile: %d\n", *flag);
}

HOSTRPC(no_wait) void finish_slowly() {
  usleep(20000);
  ++finished;
}

__device__ volatile int has_gone_on;

// A thread waits for its own calls before it sets a flag for the host, so another kernel sets it.
__global__ void pass_on(volatile int *flag) {
  while (has_gone_on == 0) continue;
  *flag = 1;
}

__global__ void go_on(volatile int *flag) {
  await_flag(flag);
  for (int i = 0; i < 3; ++i) printf("line %d is %s\n", i, i % 2 != 0 ? "odd" : "even");
  const char text[] = {static_cast<char>('a' + has_gone_on), 0};
  puts(text);
  fputs(text, stdout);
  fwrite(text, 1, 1, stdout);
  putchar('\n');
  has_gone_on = 1;
}

constexpr int kLongest = 1100, kStride = 1200;

__host__ __device__ int length_for(int thread, int round) {
  return round == 0 ? thread : (thread * 37 + round * 211) % (round < 4 ? 1000 : kLongest);
}

__host__ __device__ void spell(char *text, int thread, int round) {
  const int length = length_for(thread, round);
  for (int i = 0; i < length; ++i) text[i] = static_cast<char>(1 + (thread + round + i * 7) % 255);
  text[length] = 0;
}

// Each round overwrites the last one's text, and the longest ones make their warp wait.
__global__ void print_texts(FILE *file, char *device) {
  __shared__ char shared[32][kStride];
  char local[kStride];
  const int thread = static_cast<int>(threadIdx.x);
  char *const places[] = {local, shared[thread], device + size_t{kStride} * thread};
  for (int round = 0; round < 6; ++round) {
    char *text = places[(thread + round) % 3] + thread % 17;
    spell(text, thread, round);
    __syncwarp();
    fprintf(file, "<%s|%.3s|%d>", text, text, thread);
    __syncwarp();
  }
}

struct Recorder {
  std::vector<int> seen;
  HOSTRPC(no_wait) void add(HOSTRPC(in(count)) const int *values, int count);
};
void Recorder::add(const int *values, int count) {
  seen.insert(seen.end(), values, values + count);
}

__device__ int turn;

// Barriers order the threads of a block, and a flag the blocks.
__global__ void take_turns(Recorder *recorder) {
  while (atomicAdd(&turn, 0) != static_cast<int>(blockIdx.x)) continue;
  __threadfence();
  for (unsigned next = blockDim.x; next-- > 0;) {
    const int place = static_cast<int>((blockIdx.x + 1) * blockDim.x - 1 - next);
    const int pair[] = {2 * place, 2 * place + 1};
    if (threadIdx.x == next) recorder->add(pair, 2);
    __syncthreads();
  }
  __threadfence();
  if (threadIdx.x == 0) atomicAdd(&turn, 1);
}

__device__ __noinline__ void finish_in_helper() { finish_slowly(); }

__global__ void end_early(int calling) {
  if (threadIdx.x != calling) return;
  finish_in_helper();
}

// The fence answers for another thread's call.
__global__ void tell_host(volatile int *flag) {
  if (threadIdx.x == 40) finish_slowly();
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence_system();
    *flag = 2;
  }
  while (*flag != 3) continue;
}

int total(HOSTRPC(in(count)) const char *bytes, int count) { return count > 0 ? bytes[0] : count; }
__device__ __noinline__ int total_of(const char *bytes, int count) { return total(bytes, count); }

__global__ void count_below_zero(int count) {
  const char bytes[] = {static_cast<char>(count)};
  printf("a negative count reads nothing: %d\n", total_of(bytes, count));
}

int last_error() { return errno; }

__global__ void fail_to_write(FILE *full, FILE *sink, int *errors) {
  fprintf(threadIdx.x % 2 != 0 ? full : sink, "%d", threadIdx.x);
  fprintf(sink, "%d", threadIdx.x);
  errors[threadIdx.x] = last_error();
}

__global__ void check_stream(FILE *full) {
  fputs("stays in the buffer", full);
  const int before = ferror(full), flushed = fflush(full);
  for (int i = 0; i < 2; ++i) {
    if (i == 1) fprintf(full, "%100000d", i);
    printf("ferror %d, fflush %d, ferror %d\n", before, flushed, ferror(full));
    clearerr(full);
  }
}

__global__ void read_errno(FILE *full) {
  fputc('x', full);
  printf("the kernel's own errno: %d\n", errno == ENOSPC);
}

__global__ void crash(FILE *file, int how, int *nowhere) {
  if (threadIdx.x == 40) {
    finish_slowly();
    fprintf(file, "before crash %d\n", how);
  }
  __syncthreads();
  if (how == 2 && threadIdx.x / 4 == 10) fprintf(file, "lane %d\n", threadIdx.x);
  if (threadIdx.x != (how == 1 ? 0 : 40)) return;
  if (how == 0) __builtin_trap();
  assert(how != 1);
  *nowhere = 1;
}

static void test_texts() {
  char *device, *got = nullptr, text[kStride];
  size_t size = 0;
  cudaMalloc(&device, size_t{32} * kStride);
  FILE *file = open_memstream(&got, &size);
  print_texts<<<1, 32>>>(file, device);
  cudaDeviceSynchronize();
  fclose(file);
  const std::string output(got, size);
  size_t found = 0, expected = 0;
  for (int i = 0; i < 6 * 32; ++i) {
    spell(text, i % 32, i / 32);
    const std::string line = "<" + std::string(text) + "|" + std::string(text).substr(0, 3) + "|" +
                             std::to_string(i % 32) + ">";
    found += output.find(line) != std::string::npos ? 1 : 0;
    expected += line.size();
  }
  printf("texts found %zu, and nothing else: %d\n", found, expected == size);
}

static void test_order() {
  Recorder recorder;
  take_turns<<<4, 70>>>(&recorder);
  cudaDeviceSynchronize();
  int wrong = 0;
  for (size_t i = 0; i < recorder.seen.size(); ++i)
    wrong += recorder.seen[i] != static_cast<int>(i) ? 1 : 0;
  printf("recorded %zu, out of order %d\n", recorder.seen.size(), wrong);
}

static void test_completion(volatile int *flag) {
  end_early<<<1, 64>>>(33);
  cudaLaunchHostFunc(
      nullptr, [](void *) { printf("done when the stream goes on: %d\n", finished.load()); },
      nullptr);
  cudaDeviceSynchronize();
  tell_host<<<1, 64>>>(flag);
  while (*flag != 2) usleep(100);
  printf("done at a system fence: %d\n", finished.load());
  *flag = 3;
  cudaDeviceSynchronize();
}

static void test_failure() {
  FILE *full = fopen("/dev/full", "w"), *unbuffered = fopen("/dev/full", "w");
  char bytes[256];
  FILE *sink = fmemopen(bytes, sizeof bytes, "w");
  setvbuf(unbuffered, nullptr, _IONBF, 0);
  int *errors, wrong = 0;
  cudaMallocHost(&errors, 40 * sizeof(int));
  fail_to_write<<<1, 40>>>(unbuffered, sink, errors);
  check_stream<<<1, 1>>>(full);
  read_errno<<<1, 1>>>(unbuffered);
  cudaDeviceSynchronize();
  for (int i = 0; i < 40; ++i) wrong += errors[i] != (i % 2 != 0 ? ENOSPC : 0) ? 1 : 0;
  printf("threads with another's errno: %d\n", wrong);
  fclose(sink);
}

// In hostile mode the lanes may be apart, so the fault can come before the others' calls return.
// What arrives of theirs must still be whole lines, each at most once.
static int test_illegal_access() {
  const std::string own = "before crash 2\nlane 40\n", sent = own + "lane 41\nlane 42\nlane 43\n";
  char got[256] = {};
  FILE *file = fmemopen(got, sizeof got, "w");
  crash<<<1, 64>>>(file, 2, nullptr);
  const bool has_failed = cudaDeviceSynchronize() != cudaSuccess;
  fclose(file);
  size_t accounted_for = 0;
  bool has_own = true;
  for (size_t begin = 0, size = 0; begin < sent.size(); begin += size) {
    size = sent.find('\n', begin) + 1 - begin;
    const bool has_arrived = strstr(got, sent.substr(begin, size).c_str()) != nullptr;
    accounted_for += has_arrived ? size : 0;
    has_own &= has_arrived || begin >= own.size();
  }
  fputs(is_hostile_run() && has_own && accounted_for == strlen(got) ? sent.c_str() : got, stdout);
  printf("failed: %d\n", has_failed);
  return 0;
}

static int test_crash(int how) {
  crash<<<1, 64>>>(stdout, how, nullptr);
  printf("failed: %d\n", cudaDeviceSynchronize() != cudaSuccess);
  return 0;
}

static int test_calls() {
  int *flag;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  cudaStream_t beside;
  cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking);
  go_on<<<1, 1>>>(flag);
  pass_on<<<1, 1, 0, beside>>>(flag);
  cudaDeviceSynchronize();
  test_texts();
  test_order();
  test_completion(flag);
  test_failure();
  count_below_zero<<<1, 1>>>(-1);
  return cudaDeviceSynchronize();
}

// CUDA does not recover from a fault, so each crash has its own process.
int main(int argc, char **argv) {
  constexpr const char *kAnyErrors = "^";
  return run_scenarios(argc, argv,
                       {{"calls", test_calls, "", kAnyErrors},
                        {"trap", [] { return test_crash(0); }, "", kAnyErrors},
                        {"assert", [] { return test_crash(1); }, "", "how != 1"},
                        {"illegal access", test_illegal_access, "", kAnyErrors}});
}
