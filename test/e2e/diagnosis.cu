// What the runtime says about calls that are stuck, a ring that is overwritten, and bad settings.
// levels: 2
// processes: 14
#include <hostrpc/contract.h>
#include <hostrpc/wire.h>

#include <vector>

#include "parts/scenarios.h"

namespace wire = hostrpc::wire;

// ---- Stuck calls ----

// As a library that hostrpc-c++ did not link would call it.
extern "C" cudaError_t __real_cudaDeviceSynchronize();

// Standard error is that file.
void await_warning() {
  while (!matches(contents_of("errors.txt"), "warning.*\n")) usleep(10'000);
}
HOSTRPC(no_wait) void post_await_warning() { await_warning(); }
void synchronise() { __real_cudaDeviceSynchronize(); }

__global__ void get_stuck(int how) {
  if (how == 0) await_warning();
  if (how == 1) post_await_warning();
  if (how == 2) synchronise();
  printf("went on\n");
}

template <int kHow>
int stuck() {
  get_stuck<<<1, 1>>>(kHow);
  if (kHow != 2) return cudaDeviceSynchronize();
  await_warning();
  _exit(0);
}

// ---- The ring ----

// On the device, stdin is a field of it.
__device__ const wire::Binding &binding() {
  return *reinterpret_cast<wire::Binding *>(reinterpret_cast<uintptr_t>(&stdin) -
                                            offsetof(wire::Binding, streams));
}

__device__ wire::DeviceState *state() {
  return reinterpret_cast<wire::DeviceState *>(binding().state);
}

__device__ volatile uint64_t &word_at(uint64_t position) {
  auto *pinned = reinterpret_cast<wire::PinnedMemory *>(binding().pinned);
  return pinned->ring[wire::low_bits(position, binding().ring_shift)];
}

__device__ void forge(const wire::Header &header) {
  const uint64_t position = state()->next_position;
  word_at(position) = wire::lap_tag(position, binding().ring_shift) | header.pack();
}

enum Damage : uint8_t { kFill, kOneWord, kConsumed, kCallNumber, kImage, kHole };

__global__ void scribble(Damage damage) {
  if (printf("before\n") < 0) return;
  const uint64_t next = state()->next_position;
  const uint64_t words = uint64_t{1} << binding().ring_shift;
  for (uint64_t i = 0; damage == kFill && i < words; ++i) word_at(i) = 0xA5A5'A5A5'A5A5'A5A5;
  if (damage == kOneWord) word_at(next + words / 2) = 0xA5A5'A5A5'A5A5'A5A5;
  if (damage == kConsumed) reinterpret_cast<wire::PinnedMemory *>(binding().pinned)->consumed = 0;
  if (damage == kCallNumber) forge({12345, binding().image, 0, 1, false});
  if (damage == kImage) forge({0, 99, 0, 1, false});
  if (damage != kHole) return;
  atomicAdd(reinterpret_cast<unsigned long long *>(&state()->next_position), 2);
  printf("behind the hole\n");
}

template <Damage kDamage>
int damage() {
  scribble<<<1, 1>>>(kDamage);
  if (kDamage != kHole) return cudaDeviceSynchronize();
  await_warning();
  fflush(stdout);
  _exit(0);
}

// ---- Kernel replay, which puts the device's memory back and runs the kernel again ----

__device__ uint64_t state_address;
__global__ void find_state() { state_address = binding().state; }

int square(int number) { return number * number; }
__global__ void profiled() { printf("%d\n", square(square(3))); }

template <int kPasses>
int profile() {
  find_state<<<1, 1>>>();
  void *address = nullptr;
  cudaMemcpyFromSymbol(static_cast<void *>(&address), state_address, sizeof address);
  std::vector<char> saved(sizeof(wire::DeviceState));
  cudaMemcpy(saved.data(), address, saved.size(), cudaMemcpyDeviceToHost);
  for (int pass = 0; pass < kPasses; ++pass) {
    cudaMemcpy(address, saved.data(), saved.size(), cudaMemcpyHostToDevice);
    profiled<<<1, 1>>>();
  }
  for (int launch = 0; launch < 3; ++launch) profiled<<<1, 1>>>();
  return cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
  constexpr const char *kSoon = "HOSTRPC_STUCK_SECONDS=0.2";
  constexpr const char *kProfiler = "NV_COMPUTE_PROFILER_PERFWORKS_DIR=.";
  constexpr const char *kOverwritten = "^hostrpc: error: .*: a kernel overwrote the ring\n$";
  return run_scenarios(
      argc, argv,
      {{"stuck", stuck<0>, kSoon,
        "^hostrpc: warning: [^\n]*diagnosis.cu:[0-9]+:[0-9]+: host call to 'await_warning': it has "
        "not returned after 0.2 s, and all other calls wait for it .see HOSTRPC_THREADS.\n$"},
       {"stuck with no thread waiting", stuck<1>, "HOSTRPC_STUCK_SECONDS=0.2 HOSTRPC_THREADS=2",
        "'post_await_warning': it has not returned after 0.2 s. Its thread did not wait for it, "
        "so all later calls do\n$"},
       {"stuck in the driver", stuck<2>, kSoon, "'synchronise': .* inside the CUDA driver"},
       {"the ring is filled", damage<kFill>, "", kOverwritten},
       {"one word", damage<kOneWord>, "", kOverwritten},
       {"the consumed position", damage<kConsumed>, "", kOverwritten},
       {"a call number", damage<kCallNumber>, "", "an unknown call number"},
       {"an image", damage<kImage>, "", "an unknown image"},
       {"a hole", damage<kHole>, kSoon, "a host call has been half sent for 0.2 s"},
       {"one pass", profile<1>, kProfiler},
       {"kernel replay", profile<2>, kProfiler, "--replay-mode application"},
       {"a bad value", profile<1>, "HOSTRPC_THREADS=many",
        "^hostrpc: error: HOSTRPC_THREADS must be a number from 1 to 512, not 'many'\n$"},
       {"a bad file", profile<1>, "HOSTRPC_TRACE=no/such/folder",
        "HOSTRPC_TRACE: cannot write 'no/such/folder': No such file"},
       {"a bad name", profile<0>, "HOSTRPC_STAT=1", "did you mean HOSTRPC_STATS"}});
}
