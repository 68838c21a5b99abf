// However a kernel or the program ends, what was sent arrives, and nothing hangs.
// levels: 2
// processes: 30
#include <err.h>

#include <atomic>
#include <cassert>
#include <csignal>
#include <ctime>
#include <iostream>
#include <thread>

#include "parts/await.h"
#include "parts/scenarios.h"

struct Noisy {
  const char *name;
  ~Noisy() { printf("%s destroyed\n", name); }
};

bool is_noisy = false;
[[gnu::destructor]] void last_of_all() {
  if (is_noisy) puts("destructor function");
}

std::atomic<int> rounds;
int keep_going() { return ++rounds; }
void use_static() { static const Noisy made_by_a_call{"static of a host function"}; }
void die(int status) { exit(status); }
void check(int value) { assert(value == 0); }
int block_for_ever() { return pause(); }
void await_first_call() {
  await("a round has begun", [] { return rounds != 0; });
}

// The thread that is about to wait for the kernel, in exit or in cudaDeviceSynchronize.
std::atomic<pid_t> waiter;
clockid_t waiters_clock;

void announce_wait() {
  pthread_getcpuclockid(pthread_self(), &waiters_clock);
  waiter = gettid();
}

// A GPU's driver may spin where others sleep, which shows in the CPU time that the thread uses.
void await_waiter() {
  const auto milliseconds_run = [] {
    timespec time{};
    clock_gettime(waiters_clock, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  };
  await("a thread is about to wait", [] { return waiter != 0; });
  const auto has_spun = milliseconds_run() + 100;
  await("that thread waits", [&] { return is_asleep(waiter) || milliseconds_run() > has_spun; });
}

int synchronise() {
  announce_wait();
  return cudaDeviceSynchronize();
}

// Starts a thread that acts once this one waits for the kernel.
template <typename Action>
void during_the_wait(Action action) {
  std::thread([action] {
    await_waiter();
    action();
  }).detach();
}

void interrupt_during_the_wait() {
  during_the_wait([thread = pthread_self()] { pthread_kill(thread, SIGINT); });
}

// ---- exit and abort ----

enum Way : uint8_t { kExit, kDie, kAbort, kHostAssert, kQuickly };

__global__ void leave(Way way, FILE *log) {
  if (threadIdx.x == 0) use_static();
  if (threadIdx.x == 33) printf("from another warp\n");
  if (threadIdx.x == 1 && log != nullptr) fputs("in the file\n", log);
  __syncthreads();
  if (way == kExit) exit(3);
  if (way == kDie) die(4);
  if (way == kAbort) abort();
  if (way == kHostAssert) check(1);
  if (way == kQuickly) _exit(6 + fflush(stdout));
}

__global__ void fail_to_open() {
  if (fopen("missing", "r") == nullptr) err(5, "cannot open %s", "missing");
}

int *allocation;

void use_cuda() {
  printf("handler: free %d, ", cudaFree(allocation));
  printf("last error %d, ", cudaGetLastError());
  printf("synchronise %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

template <Way kWay>
int end_in_kernel() {
  is_noisy = true;
  static const Noisy early{"static"};
  cudaMalloc(&allocation, 4);
  atexit(use_cuda);
  leave<<<1, 64>>>(kWay, fopen("log.txt", "w"));
  cudaDeviceSynchronize();
  return puts("not reached");
}

int show_log() { return fputs(contents_of("log.txt").c_str(), stdout) < 0; }

__global__ void exit_among_callers() {
  while (keep_going() < 1000 || threadIdx.x != 0) continue;
  exit(3);
}

int exit_while_others_call() {
  atexit([] { puts("handler"); });
  exit_among_callers<<<1, 96>>>();
  return cudaDeviceSynchronize();
}

int exit_with_err() {
  fail_to_open<<<1, 1>>>();
  return cudaDeviceSynchronize();
}

// As a library that hostrpc-c++ did not link would call it.
extern "C" cudaError_t __real_cudaDeviceSynchronize();

int handler_waits_for_kernel() {
  cudaMalloc(&allocation, 4);
  atexit([] { __real_cudaDeviceSynchronize(); });
  leave<<<1, 64>>>(kExit, nullptr);
  return cudaDeviceSynchronize();
}

int handler_joins_launcher() {
  static std::thread launcher([] {
    await_first_call();
    leave<<<1, 64>>>(kExit, nullptr);
    cudaDeviceSynchronize();
  });
  cudaMalloc(&allocation, 4);
  atexit([] { launcher.join(); });
  keep_going();
  return pause();
}

__global__ void leave_well() { exit(0); }

// Nothing in its stack or its system calls shows what it waits for.
int handler_spins() {
  cudaMalloc(&allocation, 4);
  atexit([] {
    while (rounds == 0) continue;
  });
  leave_well<<<1, 1>>>();
  return cudaDeviceSynchronize();
}

int handler_exits_again() {
  atexit([] { die(13); });
  return end_in_kernel<kExit>();
}

void say_in_cpp() { std::cout << "in std::cout\n"; }
__global__ void say_and_abort() {
  say_in_cpp();
  abort();
}

int abort_with_streams() {
  std::ios::sync_with_stdio(false);
  say_and_abort<<<1, 1>>>();
  return cudaDeviceSynchronize();
}

int abort_with_own_handler() {
  signal(SIGABRT, [](int) { _exit(9); });
  return end_in_kernel<kAbort>();
}

// ---- Faults ----

__global__ void fail_assertion() {
  if (threadIdx.x == 0 && blockIdx.x == 1) printf("about to fail\n");
  __syncthreads();
  assert(threadIdx.x != 37 || blockIdx.x != 1);
}

// The host aborts at once, which flushes nothing.
int assertion() {
  fail_assertion<<<2, 64>>>();
  if (cudaDeviceSynchronize() == cudaErrorAssert) abort();
  return 0;
}

__global__ void trap() {
  printf("before the trap\n");
  __builtin_trap();
}

int trap_with_no_synchronisation() {
  trap<<<1, 1>>>();
  return 0;
}

// ---- The program ends first ----

__global__ void dawdle(int status = 0) {
  await_waiter();
  use_static();
  for (int i = 0; i < 3; ++i) printf("late %d\n", i);
  if (status != 0) exit(status);
}

int return_before_kernel() {
  static const Noisy early{"static"};
  dawdle<<<1, 1>>>();
  announce_wait();
  return 7;
}

int exit_after_main() {
  static const Noisy early{"static"};
  dawdle<<<1, 1>>>(14);
  announce_wait();
  return 0;
}

__global__ void nothing() {}

int exit_on_another_thread_early() {
  nothing<<<1, 1>>>();
  static const Noisy late{"later static"};
  dawdle<<<1, 1>>>();
  std::thread([] {
    announce_wait();
    die(15);
  }).detach();
  return pause();
}

template <bool kExits>
int handler_launches() {
  static const Noisy early{"static"};
  nothing<<<1, 1>>>();
  static const Noisy late{"later static"};
  use_static();
  atexit([] {
    dawdle<<<1, 1>>>(kExits ? 16 : 0);
    announce_wait();
    if (kExits) cudaDeviceSynchronize();
  });
  return 0;
}

__global__ void never_end(bool blocks) {
  printf("started\n");
  keep_going();
  if (blocks) block_for_ever();
  while (keep_going() != 0) continue;
}

void start_endless_kernel(bool blocks = false) {
  never_end<<<1, 1>>>(blocks);
  await_first_call();
}

template <bool kBlocks>
int return_under_endless_kernel() {
  is_noisy = true;
  cudaMalloc(&allocation, 4);
  atexit(use_cuda);
  start_endless_kernel(kBlocks);
  return 8;
}

int exit_on_another_thread() {
  start_endless_kernel();
  during_the_wait([] { die(10); });
  return synchronise();
}

// As after Ctrl-C twice. Either thread may be the first.
int exit_twice() {
  start_endless_kernel();
  std::thread(die, 17).detach();
  return 17;
}

int interrupt_the_wait() {
  signal(SIGINT, die);  // NOLINT(bugprone-signal-handler)
  start_endless_kernel();
  interrupt_during_the_wait();
  announce_wait();
  return 0;
}

int interrupt() {
  signal(SIGINT, SIG_DFL);
  start_endless_kernel();
  during_the_wait([] { kill(getpid(), SIGINT); });
  return synchronise();
}

int interrupt_with_handler() {
  signal(SIGINT, die);  // NOLINT(bugprone-signal-handler): it is what programs do.
  start_endless_kernel();
  interrupt_during_the_wait();
  return synchronise();
}

// ---- Host functions that start processes ----

int fork_and_exit() {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) exit(11);
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

int fork_and_return() { return fork(); }

__global__ void spawn() {
  printf("before\n");
  printf("child's status %d\n", fork_and_exit());
  fflush(stdout);
  printf("system's status %d\n", WEXITSTATUS(system("echo from a shell; exit 12")));  // NOLINT
  int status = 0;
  waitpid(fork_and_return(), &status, 0);
  printf("returning child's status %d\n", WEXITSTATUS(status));
}

int start_processes() {
  atexit([] { puts("handler"); });
  spawn<<<1, 1>>>();
  return cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
  constexpr const char *kPatient = "HOSTRPC_EXIT_SECONDS=600";
  constexpr const char *kSoon = "HOSTRPC_EXIT_SECONDS=0.2";
  constexpr const char *kCutShort =
      "^hostrpc: warning: a kernel is still running 0.2 s after[^\n]*\n$";
  return run_scenarios(
      argc, argv,
      {{"exit", end_in_kernel<kExit>},
       {"its file", show_log},
       {"exit on eight threads", end_in_kernel<kDie>, "HOSTRPC_THREADS=8"},
       {"exit while others call", exit_while_others_call},
       {"err", exit_with_err, "", "cannot open missing: No such file"},
       {"_exit", end_in_kernel<kQuickly>},
       {"a handler waits for the kernel", handler_waits_for_kernel, "HOSTRPC_STUCK_SECONDS=0.4",
        "an exit handler has waited 0.4 s"},
       {"a handler joins the launching thread", handler_joins_launcher, "HOSTRPC_STUCK_SECONDS=0.4",
        "an exit handler has waited 0.4 s"},
       {"a handler spins", handler_spins, "HOSTRPC_STUCK_SECONDS=0.4",
        "an exit handler has waited 0.4 s"},
       {"a handler exits again", handler_exits_again},
       {"exit after main has returned", exit_after_main, kPatient},
       {"a handler launches", handler_launches<false>, kPatient},
       {"a handler launches a kernel that exits", handler_launches<true>, kPatient},
       {"abort with C++ streams", abort_with_streams},
       {"another thread exits before the kernel", exit_on_another_thread_early, kPatient},
       {"a second exit", exit_twice, kPatient},
       {"Ctrl-C during the wait", interrupt_the_wait, kPatient},
       {"abort", end_in_kernel<kAbort>},
       {"its file", show_log},
       {"abort with a handler", abort_with_own_handler},
       {"assert in a host function", end_in_kernel<kHostAssert>, "", "value == 0"},
       {"assert", assertion, "", "endings.cu:[0-9]+: .*block: .1,0,0., thread: .37,0,0."},
       {"trap with no synchronisation", trap_with_no_synchronisation},
       {"return before the kernel", return_before_kernel},
       {"return under an endless kernel", return_under_endless_kernel<false>, kSoon, kCutShort},
       {"return under a blocked call", return_under_endless_kernel<true>, kSoon, kCutShort},
       {"exit on another thread", exit_on_another_thread, kSoon, kCutShort},
       {"Ctrl-C, flushing by line", interrupt, "HOSTRPC_FLUSH=line"},
       {"Ctrl-C with a handler", interrupt_with_handler, kSoon, kCutShort},
       {"processes", start_processes, "",
        "'fork_and_return': it returned in a process that it forked"}});
}
