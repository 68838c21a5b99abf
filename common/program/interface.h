// What a whole program's kernel, its launcher and the link agree on. All three come from one
// installation at one link, so none of this has a version. See docs/internals/whole-programs.md.
#pragma once

#include <stdint.h>

#include "common/program/threads.h"

namespace hostrpc::program {

class Heap;

// At the start of the exchange, when the kernel begins.
struct Start {
  int argc;
  char **argv;
  void *streams[3];
};

// The launcher writes this to the device's constant memory.
struct Layout {
  // Variables, the stack, what the threads need, and the heap. The host sees them at this address.
  char *memory;
  uint64_t memory_bytes;
  char *stack_limit;
  char *stack_top;
  Heap *heap;
  char *exchange;  // Pinned. It carries the arguments and results of calls in place.
  const char *entries;
  volatile int *has_signals;  // Pinned. Whether any signal waits for its handler.
  int drivers_first_descriptor;
  Threads threads;
};

// A function's address is that of its entry on the host, so a host library can call it.
constexpr uint64_t kEntryBytes = 8;
// In place of an entry's number: a host function has called exit. The exchange has the status.
constexpr uint32_t kExitEntry = UINT32_MAX - 1;
constexpr int64_t kUnknownStatus = INT64_MIN;

// A request of __hostrpc_host_step is a thunk's number, shifted, and these.
enum Request : uint32_t {
  kSharesHeap = 1,   // What the function allocates is in the program's heap.
  kMayCallBack = 2,  // The thunk runs on a stack of its own, so that it can be suspended.
  kResume = 4,       // In place of a thunk: the callback has returned.
  kUsesResults = 8,  // The function may read or change what an earlier one has returned.
  kAbandon = 16,     // In place of a thunk: the callback has left by longjmp.
  kThunkShift = 5,
};

// The start of a jmp_buf.
struct JumpTarget {
  void *frame;  // Tells apart the calls of one function.
  void *stack_top;
  uint32_t site;  // Tells apart all the program's calls of setjmp.
  int value;
};

// What is known of a result that points to the host's own memory.
enum class ResultKind : uint32_t {
  kBytes,  // Its size.
  kText,
  kConstantText,  // It may be a handle, unless it is in read-only memory.
  kUnsized,       // Only that the program follows it.
};

struct Span {
  bool holds(const void *address) const {
    return reinterpret_cast<uintptr_t>(address) - begin < size;
  }

  uintptr_t begin;
  uint64_t size;
};

// What the device knows of the program's mappings of files. A span may hold other memory too.
struct Views {
  bool exist;
  bool store_to_files;
  Span shared;
  Span overlapping;  // Those whose stores another view shows.
};

// What a host call needs done to the views.
enum ViewNeeds : uint32_t {
  kPushViews = 1,  // Before it, the program's stores go to the files.
  kPullViews = 2,  // After it, the files' changes come to the views.
  kAskAgain = 4,   // The next such call may need something else.
};

constexpr unsigned kNoDescriptor = UINT32_MAX;

struct Vendor;

// The link generates this for the launcher.
struct Description {
  const Vendor *vendor;
  const void *kernel;
  const void *layout;  // The host's shadow of it.
  // The initial values, whose pointers to variables point into this copy.
  const char *data;
  uint64_t constant_bytes;  // The constants come first.
  uint64_t initialised_bytes;
  uint64_t data_bytes;
  const uint64_t *pointer_offsets;  // In ascending order.
  uint64_t num_pointers;
  void (*const *thunks)(char *exchange);
  uint64_t exchange_bytes;
  const char *entries;  // Null if no function has its address taken.
  uint64_t num_entries;
  ThreadNeeds threads;
};

// The "C" locale's or another's, for the characters from -128 to 255.
struct CharacterTables {
  static constexpr int kBelowZero = 128;
  static constexpr int kCount = 384;

  int32_t lower[kCount];
  int32_t upper[kCount];
  uint16_t classes[kCount];
};

}  // namespace hostrpc::program
