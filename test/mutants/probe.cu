// Makes calls whose every value can be checked, and ends with status 3 at the first wrong one.
#include <hostrpc/collective.h>
#include <hostrpc/contract.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <string_view>

constexpr uint64_t kRounds = 2000;
constexpr uint64_t kWords = 40;  // Too many for a message to carry.
constexpr uint64_t kFewWords = 16;

// No two rounds have a word in common, so a stale one shows.
__host__ __device__ uint64_t word_for(uint64_t round, uint64_t index) {
  return (round * kWords + index + 1) * 0x9E37'79B9'7F4A'7C15;
}

static std::atomic<uint64_t> rounds_served;
static uint64_t *box;  // Pinned.

[[noreturn]] void found_wrong(const char *what) {
  fprintf(stderr, "wrong %s after %lu calls\n", what, rounds_served.load());
  _exit(3);
}

void report_wrong_result() { found_wrong("result"); }

uint64_t check_scalars(uint64_t a, uint64_t b, uint64_t c) {
  const uint64_t round = rounds_served++;
  if (a != word_for(round, 0) || b != word_for(round, 1) || c != word_for(round, 2)) {
    found_wrong("argument");
  }
  return word_for(round, 3);
}

void check_and_invert(HOSTRPC(inout(count)) uint64_t *words, size_t count) {
  const uint64_t round = rounds_served++;
  for (size_t i = 0; i < count; ++i) {
    if (words[i] != word_for(round, i)) found_wrong("buffer");
    words[i] = ~words[i];
  }
}

// These two use no memory but their arguments', so the pass gives them no fence.
bool has_round(HOSTRPC(in(count)) const uint64_t *words, size_t count, uint64_t round) {
  bool is_right = true;
  for (size_t i = 0; i < count; ++i) is_right &= words[i] == word_for(round, i);
  return is_right;
}

size_t fill_round(HOSTRPC(out(count, result)) uint64_t *words, size_t count, uint64_t round) {
  for (size_t i = 0; i < count; ++i) words[i] = word_for(round, i);
  return count;
}

void check_and_invert_box() {
  if (*box != word_for(rounds_served++, 0)) found_wrong("store");
  *box = ~*box;
}

// Each line counts as a round. A slow stream leaves a flag that does not wait the time to arrive.
static FILE *open_counting_stream(bool is_slow) {
  const auto write = [](void *is_slow, const char *, size_t size) {
    if (is_slow != nullptr) usleep(100'000);
    ++rounds_served;
    return static_cast<ssize_t>(size);
  };
  FILE *file = fopencookie(is_slow ? box : nullptr, "w", {nullptr, write, nullptr, nullptr});
  setvbuf(file, nullptr, _IOLBF, 0);
  return file;
}

__global__ void scalars() {
  for (uint64_t round = 0; round < kRounds; ++round) {
    const uint64_t got = check_scalars(word_for(round, 0), word_for(round, 1), word_for(round, 2));
    if (got != word_for(round, 3)) report_wrong_result();
  }
}

__global__ void buffers() {
  uint64_t words[kWords];
  for (uint64_t round = 0; round < kRounds; ++round) {
    for (uint64_t i = 0; i < kWords; ++i) words[i] = word_for(round, i);
    check_and_invert(words, kWords);
    for (uint64_t i = 0; i < kWords; ++i) {
      if (words[i] != ~word_for(round, i)) report_wrong_result();
    }
  }
}

__global__ void few_words(uint64_t *words) {
  for (uint64_t round = 0; round < kRounds; round += 2) {
    for (uint64_t i = 0; i < kFewWords; ++i) words[i] = word_for(round, i);
    if (!has_round(words, kFewWords, round)) report_wrong_result();
    fill_round(words, kFewWords, round + 1);
    for (uint64_t i = 0; i < kFewWords; ++i) {
      if (words[i] != word_for(round + 1, i)) report_wrong_result();
    }
  }
}

__global__ void team() {
  __shared__ uint64_t words[kWords];
  for (uint64_t round = 0; round < kRounds; ++round) {
    words[threadIdx.x] = word_for(round, threadIdx.x);
    hostrpc::block_call<check_and_invert>(words, kWords);
    if (words[threadIdx.x] != ~word_for(round, threadIdx.x)) report_wrong_result();
  }
}

__global__ void pinned(uint64_t *word) {
  for (uint64_t round = 0; round < kRounds; ++round) {
    *word = word_for(round, 0);
    check_and_invert_box();
    if (*word != ~word_for(round, 0)) report_wrong_result();
  }
}

__global__ void print_and_flag(FILE *file, volatile uint64_t *flag) {
  fputs("line\n", file);
  *flag = 1;
}

__global__ void print_and_let_other_flag(FILE *file, volatile uint64_t *flag) {
  if (threadIdx.x == 1) fputs("line\n", file);
  __syncthreads();
  if (threadIdx.x == 0) *flag = 1;
}

// The last line is long, so that some of its words are still on their way.
__global__ void print_and_fault(FILE *file, int *nowhere) {
  char text[900] = {};
  for (size_t i = 0; i + 1 < sizeof text; ++i) text[i] = static_cast<char>('a' + threadIdx.x);
  fprintf(file, "%s\n", text);
  *nowhere = 1;
}

static int check_flag(void (*kernel)(FILE *, volatile uint64_t *), int threads) {
  kernel<<<1, threads>>>(open_counting_stream(true), box);
  while (std::atomic_ref(*box) == 0) usleep(100);
  if (rounds_served != 1) found_wrong("flag");
  return cudaDeviceSynchronize();
}

__global__ void do_nothing() {}

static int check_fault(int earlier_launches) {
  for (int i = 0; i < earlier_launches; ++i) do_nothing<<<1, 1>>>();
  print_and_fault<<<1, 1>>>(open_counting_stream(false), nullptr);
  if (cudaDeviceSynchronize() != cudaErrorIllegalAddress) return 1;
  if (rounds_served != 1) found_wrong("number of lines");
  return 0;
}

// A process can fault only once, and each launch has odds of its own.
static int check_faults() {
  int status = 0;
  for (int attempt = 0; attempt < 16 && status == 0; ++attempt) {
    if (fork() == 0) _exit(check_fault(attempt));
    wait(&status);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static int check_few_words(bool is_pinned) {
  uint64_t *words = nullptr;
  constexpr size_t kBytes = kFewWords * sizeof *words;
  is_pinned ? cudaMallocHost(&words, kBytes) : cudaMalloc(&words, kBytes);
  few_words<<<1, 1>>>(words);
  return cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
  const std::string_view scenario = argc == 2 ? argv[1] : "";
  if (scenario == "fault") return check_faults();
  if (scenario == "small" || scenario == "in_place") return check_few_words(scenario != "small");
  cudaMallocHost(&box, sizeof *box);
  *box = 0;
  if (scenario == "flag") return check_flag(print_and_flag, 1);
  if (scenario == "barrier") return check_flag(print_and_let_other_flag, 2);
  if (scenario == "pinned") pinned<<<1, 1>>>(box);
  if (scenario == "scalars") scalars<<<1, 1>>>();
  if (scenario == "buffers") buffers<<<1, 1>>>();
  if (scenario == "team") team<<<1, kWords>>>();
  const cudaError_t status = cudaDeviceSynchronize();
  // A reply's patches say where they go.
  if (status == cudaErrorIllegalAddress || status == cudaErrorMisalignedAddress)
    found_wrong("address");
  return status != cudaSuccess || rounds_served != kRounds;
}
