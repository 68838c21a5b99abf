// What only shows at run time ends the process with the function, the argument and the line.
// Each case runs in a process of its own.
// processes: 23
#include <hostrpc/contract.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

struct Node {
  const int *value;
};

int origin;  // No contract can be inferred for an index that depends on this.

void touch(char *bytes, int index) { bytes[origin + index] = 1; }
int follow(const Node *node) { return node->value[origin]; }
int follow_second(int /*first*/, Node node) { return node.value[origin]; }
long write_out(const Node *node) { return write(STDOUT_FILENO, node->value + origin, 1); }
void scribble(HOSTRPC(in(4)) char *bytes) { ++bytes[0]; }
void fill_half(HOSTRPC(out(1000, 1000)) char *bytes) { memset(bytes, 0, 500); }
void overfill(HOSTRPC(out(2, 2)) char *bytes) { memset(bytes, 0, 3); }
int apply(int (*function)()) { return function(); }
const int *find() { return new int(1); }
HOSTRPC(host(1048576)) const char *leak() { return new char[1 << 20](); }
void fail() { pthread_exit(nullptr); }
void give_up() { exit(7); }
__global__ void nothing() {}
void launch() { nothing<<<1, 1>>>(); }
void synchronise() { cudaDeviceSynchronize(); }

__device__ int on_device() { return 1; }
__device__ int (*volatile callback)() = on_device;
__constant__ char table[8];

__device__ void break_contract(int which, char *huge, const Node &node) {
  char small[4] = {};
  if (which == 11) follow_second(0, node);
  if (which == 12) write_out(&node);
  if (which == 13) scribble(huge);
  if (which == 14) fill_half(huge);
  if (which == 15) overfill(huge);
  if (which == 16) sprintf(small, "%d", which * 100);
  if (which == 17) initstate(1, huge, 8);
  if (which == 18) apply(callback);
  if (which == 19) *huge = static_cast<char>(find()[*huge]);
  while (which == 20) *huge = *leak();  // NOLINT(bugprone-infinite-loop)
}

__global__ void run(int which, char *huge, char *foreign) {
  char small[4] = {'a', 'b', 'c', static_cast<char>(which)};
  const Node node{reinterpret_cast<const int *>(huge)};
  printf("case %d\n", which);
  if (which == 0) touch(huge, 0);
  if (which == 1) touch(foreign, 0);
  if (which == 2) touch(small, 4);
  if (which == 3) puts(small);
  if (which == 4) fwrite(small, which, 2, stdout);
  if (which == 5) touch(table, 0);
  if (which == 6) fail();
  if (which == 7) give_up();
  if (which == 8) launch();
  if (which == 9) follow(&node);
  if (which == 10) synchronise();
  break_contract(which, huge, node);
}

void skip_first(const char *text, const char **rest) { *rest = text + 1; }

__global__ void store_in(int which, const char **rest) {
  printf("case %d\n", which);
  if (which == 21) skip_first("literal", rest);
  if (which == 22) skip_first(getenv("WORD"), rest);
}

int run_storing_case(int which) {
  setenv("WORD", "result", 1);
  const char **rest = nullptr;
  if (which == 21) cudaMallocHost(&rest, sizeof *rest);
  if (which == 22) cudaMallocManaged(&rest, sizeof *rest);
  *rest = nullptr;
  store_in<<<1, 1>>>(which, rest);
  return cudaDeviceSynchronize();
}

// As a library that hostrpc-c++ did not link would call it.
extern "C" cudaError_t __real_cudaMalloc(void *address, size_t size);

// The one case that is no mistake on a device with pageable memory access.
constexpr int kReadsHostResult = 19;

int run_case(int which) {
  if (which > 20) return run_storing_case(which);
  char *huge = nullptr;
  cudaMalloc(&huge, 65 << 20);
  cudaMemset(huge, 0, 1);
  char *foreign = nullptr;
  __real_cudaMalloc(static_cast<void *>(&foreign), 8);
  if (which == kReadsHostResult) {
    int pageable = -1;
    cudaDeviceGetAttribute(&pageable, cudaDevAttrPageableMemoryAccess, 0);
    printf("pageable memory access: %d\n", pageable);
  }
  run<<<1, 1>>>(which, huge, foreign);
  char first = 0;
  const cudaError_t error = cudaMemcpy(&first, huge, 1, cudaMemcpyDeviceToHost);
  printf("the kernel read %d\n", first);
  return error;
}

// A line of a case's output without its folders, its advice and its addresses.
std::string shortened(std::string line) {
  if (const size_t file = line.find("refusals.cu"); file != std::string::npos) line.erase(0, file);
  for (const char *end : {". ", " 0x", "\n"}) line = line.substr(0, line.find(end));
  return line + "\n";
}

std::string outcome_of(const std::string &program, int which) {
  const std::string command =
      "ulimit -c 0; exec '" + program + "' " + std::to_string(which) + " 2>&1";
  FILE *output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::string text;
  for (char line[512]; fgets(line, sizeof line, output) != nullptr;) text += shortened(line);
  const int status = pclose(output);
  return text + (WIFEXITED(status) ? "status " + std::to_string(WEXITSTATUS(status))
                                   : "signal " + std::to_string(WTERMSIG(status)));
}

bool suits_device(const std::string &outcome) {
  return outcome == "pageable memory access: 1\ncase 19\nthe kernel read 1\nstatus 0" ||
         outcome ==
             "pageable memory access: 0\ncase 19\nrefusals.cu:50:46: host call to 'find': it "
             "returned a pointer to host memory, which the kernel goes on to use and the device "
             "cannot access\nstatus 1";
}

int main(int argc, char **argv) {
  if (argc > 1) return run_case(static_cast<int>(strtol(argv[1], nullptr, 10)));
  for (int which = 0; which < 23; ++which) {
    const std::string outcome = outcome_of(argv[0], which);
    puts(suits_device(outcome) ? "case 19\nright for this device" : outcome.c_str());
  }
}
