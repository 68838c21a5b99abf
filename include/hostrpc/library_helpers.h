// What libhostrpc does for the kernels that call getline, fmemopen, getopt and their like. Each is
// an ordinary host call from device-rt/adapters, and has its contract in libc.contracts, which
// states the sizes of these structs. Linked programs depend on all of it, so it can only grow.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct _IO_FILE;

namespace hostrpc::library {

// From the host's malloc.
struct Block {
  void *begin;
  size_t size;
};
static_assert(sizeof(Block) == 16);

class CommandLine;
class DeviceStream;
class Mirror;

// The host cannot reach device memory by itself. So before and after each call on a stream over
// such memory, the calling thread runs errands for it until there is none.
struct Errand {
  enum Kind : uint32_t {
    kNone,
    kFetch,     // Has the host deliver `size` bytes to `address`.
    kRefresh,   // Sends the `size` bytes at `address`, which the stream may be about to read.
    kVerify,    // Likewise those that it has read.
    kAllocate,  // Sets `address` to `size` bytes of the kernel's heap.
    kFree,
  };

  DeviceStream *stream;  // Null if the stream is not over device memory.
  const void *program;   // Tells one device's copy of the program from another.
  Kind kind;
  bool flushes;    // The call is fflush or fclose.
  bool is_after;   // The call has been made.
  bool is_closed;  // With the last kNone that a stream gives. `address` is then its FILE.
  bool is_shared;  // On opening: the memory is a block's.
  // The calling thread's number, if it has opened a stream over its local memory. On opening, 0
  // for any other memory.
  uint64_t caller;
  void *address;
  size_t size;

  // The host's notes.
  Mirror *mirror;
  size_t offset;
  size_t mark;
};
static_assert(sizeof(Errand) == 72);

// What a thread may read of a host-owned result without asking again.
struct ResultWindow {
  uint64_t copy_begin;
  uint64_t copy_size;
  uint64_t begin;
  uint64_t size;
};

struct CheckedResult {
  ResultWindow window;
  uint64_t memory_begin;  // Where all copies are.
  uint64_t memory_end;
};
static_assert(sizeof(CheckedResult) == 48);

// What a kernel is about to do with a pointer from inside a result.
enum MemberUse : uint32_t {
  kReads = 1,
  kWrites = 2,
  kPassesOn = 4,  // It has stepped from the pointer, and hands on or stores where it has got to.
  kIsLate = 8,    // The host may have run since the call.
};

struct MemberWindow : ResultWindow {
  uint64_t shift;  // From the copy to its original.
};

struct CheckedMember {
  MemberWindow window;
  uint64_t memory_begin;
  uint64_t memory_end;
};
static_assert(sizeof(CheckedMember) == 56);

enum class OptionStyle : int { kShort, kPosix, kLong, kLongOnly };

// What getopt_long is to store, unless `place` is null.
struct Flag {
  int *place;
  int value;
};
static_assert(sizeof(Flag) == 16);

// An atomic operation on the host's memory.
enum class Update : uint32_t {
  kExchange,
  kCompareAndSwap,
  kAdd,
  kSubtract,
  kAnd,
  kOr,
  kXor,
  kMax,
  kMin,
  kUnsignedMax,
  kUnsignedMin,
  kIncrement,
  kDecrement,
  kAddReal,
  kSubtractReal,
};

}  // namespace hostrpc::library

#pragma GCC visibility push(default)
extern "C" {

// With the terminator.
size_t __hostrpc_host_text_size(const char *text);
// Of a block from the host's malloc.
size_t __hostrpc_host_block_size(void *block);
// Copies from the block and frees it. A null `to` says that the kernel's heap is full.
void __hostrpc_host_take_block(void *to, size_t size, void *block);
// Where getdelim would allocate or grow the line, this sets `larger` instead of filling it.
long __hostrpc_host_getdelim(char *line, size_t room, int delimiter, _IO_FILE *stream,
                             hostrpc::library::Block *larger);

int __hostrpc_host_setvbuf(_IO_FILE *stream, char *buffer, int mode, size_t size, bool is_on_chip);
void __hostrpc_host_setbuffer(_IO_FILE *stream, char *buffer, size_t size, bool is_on_chip);

// Each of these six sets the next errand.
_IO_FILE *__hostrpc_host_fmemopen(void *buffer, size_t size, const char *mode, bool is_on_chip,
                                  hostrpc::library::Errand *errand);
_IO_FILE *__hostrpc_host_open_memstream(char **text, size_t *size, bool is_on_chip,
                                        hostrpc::library::Errand *errand);
// A null stream stands for any one that fflush(NULL) has left with bytes to deliver.
void __hostrpc_host_enter_stream(_IO_FILE *stream, hostrpc::library::Errand *errand);
// Enters any stream that a host function has used without having it as an argument.
void __hostrpc_host_enter_used_stream(hostrpc::library::Errand *errand);
void __hostrpc_host_leave_stream(hostrpc::library::Errand *errand);
void __hostrpc_host_finish_errand(const char *sent, size_t size, hostrpc::library::Errand *errand);
void __hostrpc_host_deliver(char *to, size_t size, hostrpc::library::Errand *errand);

// Ends the process unless the `size` bytes at `address` are in the copy of a result that `root`
// points into. If the host may have run since that call, it brings them up to date first.
void __hostrpc_host_check_result(uint64_t root, uint64_t address, size_t size, bool is_late,
                                 hostrpc::library::CheckedResult *found);
// Likewise for a pointer from inside a result. With no `use` it only finds the original.
void __hostrpc_host_check_member(uint64_t root, uint64_t address, size_t size, uint32_t use,
                                 hostrpc::library::CheckedMember *found);
// The kernel stores this pointer where the compiler cannot follow it.
void __hostrpc_host_keep_result(uint64_t address);

// A kernel hands over the strings one by one, as each may be in any memory. The last of the options
// has no name, and __hostrpc_host_getopt deletes the line.
hostrpc::library::CommandLine *__hostrpc_host_new_command_line();
void __hostrpc_host_add_argument(hostrpc::library::CommandLine *line, const char *text);
void __hostrpc_host_add_option(hostrpc::library::CommandLine *line, const char *name,
                               int has_argument, int *flag, int value);
int __hostrpc_host_getopt(int count, char **arguments, const char *letters,
                          hostrpc::library::CommandLine *line, int *index,
                          hostrpc::library::OptionStyle style, hostrpc::library::Flag *flag);

// A kernel's accesses through an address that it cannot follow. An update returns the old value.
void __hostrpc_host_copy(void *to, const void *from, size_t size);
void __hostrpc_host_fill(void *to, int byte, size_t size);
uint64_t __hostrpc_host_update(void *address, size_t size, hostrpc::library::Update update,
                               uint64_t value, uint64_t expected);
// Ends the process if the address is the host's. The kernel is about to use it in some other way.
void __hostrpc_host_refuse_address(uint64_t address);

// For each `variable` of the table.
uint64_t __hostrpc_host_get_optarg();
uint64_t __hostrpc_host_get_optind();
uint64_t __hostrpc_host_get_opterr();
uint64_t __hostrpc_host_get_optopt();
void __hostrpc_host_set_optarg(uint64_t value);
void __hostrpc_host_set_optind(uint64_t value);
void __hostrpc_host_set_opterr(uint64_t value);
void __hostrpc_host_set_optopt(uint64_t value);
}
#pragma GCC visibility pop
