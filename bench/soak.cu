// hostrpc-soak: very many calls, none of which may be lost, repeated, reordered or damaged, in flat
// memory. See docs/internals/verification.md.
#include <chrono>
#include <cinttypes>
#include <csignal>
#include <string>

#include "bench/soak_calls.cuh"
#include "bench/soak_memory.h"

namespace hostrpc::soak {
namespace {

constexpr uint32_t kCallsInLaunch = 4;
// Launches follow each other with no synchronisation, so only the stream orders their calls.
constexpr uint32_t kLaunchesInRound = 2;
constexpr uint32_t kCallsInRound = kCallsInLaunch * kLaunchesInRound;

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

// No CUDA call can stop a kernel that hangs.
void end_after(uint32_t seconds) {
  std::signal(SIGALRM, [](int /*signal*/) {
    constexpr char kMessage[] = "FAILED: the time limit has passed\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage, sizeof kMessage - 1);
    _exit(1);
  });
  alarm(seconds);
}

class Soak {
 public:
  explicit Soak(const Options &options) : options_(options) {}

  void run() {
    for (cudaStream_t &stream : streams_) check(cudaStreamCreate(&stream));
    const auto start = std::chrono::steady_clock::now();
    const uint32_t rounds = (calls_of(0, options_.calls) + kCallsInRound - 1) / kCallsInRound;
    for (uint32_t stream = 0; stream < kStreams; ++stream) launch(stream, 0);
    for (uint32_t done = 1; done <= rounds; ++done) {
      // While one stream is checked, the others go on.
      for (uint32_t stream = 0; stream < kStreams; ++stream) {
        finish(stream, done);
        if (done < rounds) launch(stream, done);
      }
      memory_.sample(done <= (rounds + 3) / 4);
    }
    time_ = std::chrono::steady_clock::now() - start;
    check(cudaMemcpyFromSymbol(&wrong_answers_, wrong_answers, sizeof wrong_answers_));
  }

  void print_figures() const {
    const char *const names[kKinds] = {"waiting", "posted", "posted with bytes", "with buffers"};
    uint64_t calls = 0;
    for (const auto &count : ledger.calls) calls += count;
    std::printf("%" PRIu64 " calls from %u threads, in %" PRIu64 " launches on %u streams\n", calls,
                kThreads, launches_, kStreams);
    for (uint32_t kind = 0; kind < kKinds; ++kind)
      std::printf("  %-18s %" PRIu64 "\n", names[kind], ledger.calls[kind].load());
    std::printf("%.1f s, %.0f calls a second\n", time_.count(),
                static_cast<double>(calls) / time_.count());
    std::printf("resident memory: %" PRIu64 " KiB after warm-up, then at most %" PRIu64
                " KiB more in %" PRIu64 " samples\n",
                memory_.warm_kib(), memory_.growth_kib(), memory_.samples_when_warm());
  }

  // Returns false if there are any.
  bool print_findings() const {
    const std::pair<const char *, uint64_t> counts[] = {
        {"calls lost or overtaken", ledger.skipped},
        {"calls repeated or late", ledger.repeated},
        {"threads with calls missing after their kernel", ledger.unfinished},
        {"damaged inputs", ledger.damaged},
        {"wrong results or outputs", wrong_answers_}};
    bool passes = memory_.growth_kib() <= MemoryWatch::kAllowedGrowthKiB;
    if (!passes) {
      std::fprintf(stderr, "FAILED: resident memory grew by %" PRIu64 " KiB after warm-up\n",
                   memory_.growth_kib());
    }
    for (const auto &[finding, count] : counts) {
      if (count != 0) std::fprintf(stderr, "FAILED: %s: %" PRIu64 "\n", finding, count);
      passes &= count == 0;
    }
    return passes;
  }

 private:
  void launch(uint32_t stream, uint32_t round) {
    for (uint32_t i = 0; i < kLaunchesInRound; ++i, ++launches_) {
      const uint32_t begin = round * kCallsInRound + i * kCallsInLaunch;
      make_calls<<<kBlocks, kBlockThreads, 0, streams_[stream]>>>(
          stream * kStreamThreads, begin, begin + kCallsInLaunch, options_.calls, options_.fault);
      check(cudaGetLastError());
    }
  }

  void finish(uint32_t stream, uint32_t rounds) const {
    check(cudaStreamSynchronize(streams_[stream]));
    const uint32_t first = stream * kStreamThreads;
    for (uint32_t thread = first; thread < first + kStreamThreads; ++thread)
      ledger.expect_calls(thread,
                          std::min(rounds * kCallsInRound, calls_of(thread, options_.calls)));
  }

  Options options_;
  cudaStream_t streams_[kStreams] = {};
  uint64_t launches_ = 0;
  uint64_t wrong_answers_ = 0;
  std::chrono::duration<double> time_{};
  MemoryWatch memory_;
};

}  // namespace
}  // namespace hostrpc::soak

int main(int count, char **words) {
  using namespace hostrpc::soak;
  const std::optional<Options> options = parse_options(count, words);
  if (!options) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  host_fault = options->fault;
  end_after(options->time_limit);
  try {
    Soak soak(*options);
    soak.run();
    soak.print_figures();
    if (!soak.print_findings()) return 1;
    std::puts("passed: no call was lost, repeated, out of order or damaged");
    return 0;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "FAILED: %s\n", error.what());
    return 1;
  }
}
