// A host function that throws fails its kernel as an assertion would, and the program lives on.
// levels: 2
// processes: 11
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>

#include <atomic>
#include <stdexcept>

#include "parts/scenarios.h"

constexpr unsigned kThrower = 5;
std::atomic<int> calls;

int check(unsigned thread) {
  ++calls;
  if (thread == kThrower) throw std::out_of_range("no luck");
  return 0;
}

// Both leave their output unwritten when they throw, which is no breach of the contract.
void fill(unsigned thread, HOSTRPC(out(8, 8)) char *bytes) { memset(bytes, check(thread), 8); }
void fill_much(unsigned thread, HOSTRPC(out(20000, 20000)) char *bytes) {
  memset(bytes, check(thread), 20000);
}

HOSTRPC(no_wait) void log_value(unsigned thread) { check(thread); }
HOSTRPC(no_wait) void log_text(unsigned thread, HOSTRPC(string) const char *text) {
  check(thread + strlen(text));
}
[[noreturn]] HOSTRPC(no_wait) void give_up() { throw 7; }

__device__ char room[8][20000];

enum Way : uint8_t { kScalar, kBuffer, kConversation, kBlock, kNoReturn };

__global__ void wait_for_call(Way way, int *went_on) {
  const unsigned thread = threadIdx.x;
  if (thread == kThrower) puts("before");
  __syncthreads();
  if (way == kScalar) check(thread);
  if (way == kBuffer) fill(thread, room[thread]);
  if (way == kConversation) fill_much(thread, room[thread]);
  if (way == kBlock) hostrpc::block_call<check>(kThrower);
  if (way == kNoReturn) give_up();
  if (thread == kThrower || way == kBlock) *went_on = 1;
}

enum Sequel : uint8_t { kEnds, kPosts, kWaits, kFloods };

// The thread's receipt is what ends the kernel, unless the thread waits for something else first.
__global__ void post(Sequel sequel, int *went_on) {
  sequel == kPosts ? log_text(kThrower, room[0]) : log_value(kThrower);
  if (sequel == kPosts) log_value(0);
  if (sequel == kWaits) *went_on = 1 + check(0);
  while (sequel == kFloods) log_value(0);  // NOLINT(bugprone-infinite-loop)
}

int *new_flag() {
  int *flag = nullptr;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  return flag;
}

int clean_up(const int *went_on, bool shows_calls) {
  static const struct Noisy {
    ~Noisy() { puts("destroyed"); }
  } noisy;
  const cudaError_t error = cudaDeviceSynchronize();
  printf("%s, went on: %d\n", cudaGetErrorName(error), *went_on);
  if (shows_calls) printf("calls: %d\n", calls.load());
  return 3;
}

// Lanes that have parted, as in hostile mode, may be killed before they call.
template <Way kWay>
int waits() {
  int *went_on = new_flag();
  wait_for_call<<<1, 8>>>(kWay, went_on);
  return clean_up(went_on, kWay == kBlock);
}

template <Sequel kSequel>
int posts() {
  int *went_on = new_flag();
  post<<<1, 1>>>(kSequel, went_on);
  return clean_up(went_on, kSequel != kFloods);
}

// Ours is the only line before CUDA's, which is for one thread.
#define REPORT(type, from, thread)                                                              \
  "^hostrpc: error: [^\n]*exceptions.cu:[0-9:]+ uncaught exception of type " type " from " from \
  "\n[^\n]*thread: ." thread ",0,0. Assertion[^\n]*\n$"
#define NO_LUCK(function, thread) REPORT("std::out_of_range", "'" function "': no luck", thread)

// NOLINTNEXTLINE(bugprone-exception-escape): only kernels call the functions that throw.
int main(int argc, char **argv) {
  constexpr const char *kThreads = "HOSTRPC_THREADS=4";
  return run_scenarios(
      argc, argv,
      {{"scalar", waits<kScalar>, "", NO_LUCK("check", "5")},
       {"buffer", waits<kBuffer>, "", NO_LUCK("fill", "5")},
       {"conversation", waits<kConversation>, "", NO_LUCK("fill_much", "5")},
       {"block", waits<kBlock>, "", NO_LUCK("check", "0")},
       {"no return", waits<kNoReturn>, "", REPORT("int", "'give_up'", "[0-7]")},
       {"scalar on four threads", waits<kScalar>, kThreads, NO_LUCK("check", "5")},
       {"conversation on four threads", waits<kConversation>, kThreads, NO_LUCK("fill_much", "5")},
       {"posted", posts<kEnds>, "", NO_LUCK("log_value", "0")},
       {"posted, and posts again", posts<kPosts>, "", NO_LUCK("log_text", "0")},
       {"posted, and then waits", posts<kWaits>, kThreads, NO_LUCK("log_value", "0")},
       {"posted, and fills the ring", posts<kFloods>, "", NO_LUCK("log_value", "0")}});
}
