// What the launcher's files share.
#pragma once

#include <hostrpc/whole_program.h>

#include "common/program/heap.h"
#include "common/program/host_calls.h"
#include "common/program/interface.h"

// NOLINTBEGIN(bugprone-dynamic-static-initializers): these variables are all constant-initialised.
extern "C" const hostrpc::program::Description __hostrpc_program;

#pragma GCC visibility push(hidden)
namespace hostrpc::program {

// All null until the program's memory exists.
extern Layout layout;

void allocate_program_memory(ProgramSettings sizes);
// The first returns the bytes that the second needs, at most about a quarter of `spare_bytes`.
size_t plan_threads(size_t spare_bytes, bool is_pinned);
void place_threads(char *memory);
// For the launch. 0 if the program has no parallel region.
unsigned count_blocks();
// Returns OMP_STACKSIZE. That, and the count of threads, are 0 where the environment does not say.
size_t read_openmp_settings(Threads &threads);

void initialise_variables();
// Ends the process if the program has changed one.
void check_constants();

// The first comes before the driver starts, and the others on the thread that serves the program.
void hold_descriptors();
void release_descriptors();
void start_clocks();

// Each push gives the host the program's changes to its mirrors, and each pull does the reverse. An
// end is a last push, which refuses changes to what is read-only.
void push_results();
void pull_results();
void end_results();
void push_views();
void pull_views();
void end_views();

constexpr size_t kPageBytes = 4096;
inline size_t whole_pages(size_t bytes) { return (bytes + kPageBytes - 1) & -kPageBytes; }

// A message in printf's terms, as the launcher has no std::string.
struct Message {
  [[gnu::format(printf, 2, 3)]] explicit Message(const char *format, ...);
  char text[400];
};

// Ends the process unless the vendor's `status` is success. `advice` is for a lack of memory.
void require_success(int status, const char *action, const char *advice = "");

inline bool is_in_program(const void *pointer) {
  return pointer >= layout.memory && pointer < layout.memory + layout.memory_bytes;
}

// While this lives, the thread's malloc is the program's, or else its own again. For the first, the
// device must be waiting for the thread.
class HeapChoice {
 public:
  explicit HeapChoice(bool shares);
  ~HeapChoice();
  HeapChoice(const HeapChoice &) = delete;
  HeapChoice &operator=(const HeapChoice &) = delete;

 private:
  bool shared_before_;
};

// Where host functions run that may call the program. The stack is pinned, as they may pass it
// their locals.
constexpr size_t kCallerStackBytes = size_t{8} << 20;
extern char *caller_stack;  // Null if nothing can be called.
// Whether this thread is in such a function.
bool can_call_back();
// Runs the handlers of the signals that have been kept. It must be able to call back.
void deliver_signals();

}  // namespace hostrpc::program
#pragma GCC visibility pop
// NOLINTEND(bugprone-dynamic-static-initializers)
