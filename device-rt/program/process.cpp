// A program's start and end, and what generated code calls.
#include <err.h>
#include <errno.h>
#include <error.h>
#include <stdarg.h>
#include <stdlib.h>

#include "device-rt/program/library.h"

extern "C" {
// The link defines it. It runs the constructors too, and makes the destructors an exit handler.
int __hostrpc_run_main(int argc, char **argv);
}

namespace {

struct Handler {
  void (*plain)();
  void (*with_status)(int, void *);
  void *argument;
  Handler *next;
  const char *place = __hostrpc_place;
};

Handler *exit_handlers;
Handler *quick_exit_handlers;

int add_handler(Handler *&list, Handler handler) {
  const hostrpc::program::LibraryLock lock;
  auto *added = static_cast<Handler *>(HOSTRPC_C(malloc)(sizeof handler));
  if (added == nullptr) return -1;
  *added = handler;
  added->next = list;
  list = added;
  return 0;
}

const Handler *take_handler(Handler *&list) {
  const hostrpc::program::LibraryLock lock;
  const Handler *handler = list;
  if (handler != nullptr) list = handler->next;
  return handler;
}

// A handler may add another, or exit.
void run_handlers(Handler *&list, int status) {
  while (const Handler *handler = take_handler(list))
    handler->plain != nullptr ? handler->plain() : handler->with_status(status, handler->argument);
}

// It keeps the lock, so that no other thread of a team writes what would then be lost.
void finish(int status) {
  run_handlers(exit_handlers, status);
  __hostrpc_team_lock(nullptr);
  __hostrpc_settle(nullptr);
  __hostrpc_host_ended();
}

void finish_for_library() {
  const int64_t status = *reinterpret_cast<int64_t *>(__hostrpc_layout.exchange);
  for (const Handler *handler = exit_handlers; handler != nullptr; handler = handler->next) {
    if (status != hostrpc::program::kUnknownStatus || handler->plain != nullptr) continue;
    __hostrpc_place = handler->place;
    hostrpc::program::refuse_call(
        "on_exit",
        "the C library called exit itself, which hides the status from the handler; use atexit");
  }
  finish(static_cast<int>(status));
}

}  // namespace

extern "C" {

FILE *HOSTRPC_C(stdin), *HOSTRPC_C(stdout), *HOSTRPC_C(stderr);
constinit thread_local const char *__hostrpc_place = "a line of a host library";

// The kernel's body. It leaves the status where its arguments were.
void __hostrpc_run_program() {
  const auto start = *reinterpret_cast<hostrpc::program::Start *>(__hostrpc_layout.exchange);
  HOSTRPC_C(stdin) = static_cast<FILE *>(start.streams[0]);
  HOSTRPC_C(stdout) = static_cast<FILE *>(start.streams[1]);
  HOSTRPC_C(stderr) = static_cast<FILE *>(start.streams[2]);
  __hostrpc_host_started();
  errno = 0;
  const int status = __hostrpc_run_main(start.argc, start.argv);
  finish(status);
  *reinterpret_cast<int *>(__hostrpc_layout.exchange) = status;
}

// `answer` is that of a call in place.
void __hostrpc_serve_callbacks(uint32_t answer) {
  using namespace hostrpc::program;
  while (answer != 0) {
    const uint32_t entry = answer - 1;
    entry == kExitEntry ? finish_for_library() : __hostrpc_run_entry(entry);
    __hostrpc_settle(nullptr);
    answer = __hostrpc_host_step(__hostrpc_jump != nullptr ? kAbandon : kResume);
  }
}

// Reading the word takes a trip across the bus.
[[gnu::noinline]] void __hostrpc_take_signals() {
  if (*__hostrpc_layout.has_signals != 0) __hostrpc_host_deliver_signals();
}

// For a read that is less likely to be of a handler's flag.
void __hostrpc_take_signals_seldom() {
  constexpr uint32_t kReadsPerLook = 1024;
  static constinit thread_local uint32_t reads = 0;
  if (++reads % kReadsPerLook == 0) __hostrpc_take_signals();
}

// A function that no device has is an error once it is reached.
[[noreturn, gnu::cold]] void __hostrpc_reach_refused(const char *message) {
  hostrpc::program::fail(message);
}

// Nothing that this calls has a frame.
[[noreturn, gnu::cold]] void __hostrpc_overflow_stack() {
  const hostrpc::program::LibraryLock lock;
  __hostrpc_settle(nullptr);
  __hostrpc_host_stack_is_full(__hostrpc_team_stack_bytes());
}

bool __hostrpc_is_in_program(const void *pointer) {
  return hostrpc::program::is_in_program(pointer);
}

void __hostrpc_streams_changed() {
  __hostrpc_host_set_streams(HOSTRPC_C(stdin), HOSTRPC_C(stdout), HOSTRPC_C(stderr));
}

int HOSTRPC_C(atexit)(void (*handler)()) {
  return add_handler(exit_handlers, {handler, nullptr, nullptr, nullptr});
}

int HOSTRPC_C(on_exit)(void (*handler)(int, void *), void *argument) {
  return add_handler(exit_handlers, {nullptr, handler, argument, nullptr});
}

int HOSTRPC_C(at_quick_exit)(void (*handler)()) {
  return add_handler(quick_exit_handlers, {handler, nullptr, nullptr, nullptr});
}

[[noreturn]] void HOSTRPC_C(exit)(int status) {
  finish(status);
  exit(status);
}

[[noreturn]] void HOSTRPC_C(quick_exit)(int status) {
  run_handlers(quick_exit_handlers, status);
  quick_exit(status);
}

// The host's own would exit without the program's handlers.
[[noreturn]] void HOSTRPC_C(verr)(int status, const char *format, va_list arguments) {
  vwarn(format, arguments);
  HOSTRPC_C(exit)(status);
}

[[noreturn]] void HOSTRPC_C(verrx)(int status, const char *format, va_list arguments) {
  vwarnx(format, arguments);
  HOSTRPC_C(exit)(status);
}

// NOLINTBEGIN(modernize-avoid-variadic-functions): these are the C library's signatures.
[[noreturn]] void HOSTRPC_C(err)(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  HOSTRPC_C(verr)(status, format, arguments);
}

[[noreturn]] void HOSTRPC_C(errx)(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  HOSTRPC_C(verrx)(status, format, arguments);
}

void HOSTRPC_C(error)(int status, int number, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = nullptr;
  const bool is_formatted = vasprintf(&message, format, arguments) >= 0;
  va_end(arguments);
  error(0, number, "%s", is_formatted ? message : format);
  if (is_formatted) HOSTRPC_C(free)(message);
  if (status != 0) HOSTRPC_C(exit)(status);
}

void HOSTRPC_C(error_at_line)(int status, int number, const char *file, unsigned line,
                              const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = nullptr;
  const bool is_formatted = vasprintf(&message, format, arguments) >= 0;
  va_end(arguments);
  error_at_line(0, number, file, line, "%s", is_formatted ? message : format);
  if (is_formatted) HOSTRPC_C(free)(message);
  if (status != 0) HOSTRPC_C(exit)(status);
}
// NOLINTEND(modernize-avoid-variadic-functions)
}
