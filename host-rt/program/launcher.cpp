// The host's main: lays out the program's memory, runs its kernel, and ends as the program did.
#include "host-rt/program/launcher.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <initializer_list>

#include "host-rt/program/vendor.h"

namespace hostrpc::program {

Layout layout;

namespace {

bool has_started;
sigset_t programs_mask;

// Every thread inherits this, and only the one that makes the program's calls undoes it. So the
// program's own mask decides what is delivered.
void block_signals() {
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &programs_mask);
}

void allocate_pinned_memory() {
  const size_t exchange_bytes =
      whole_pages(__hostrpc_program.exchange_bytes + sizeof(Start) + sizeof(int));
  const size_t stack_bytes = __hostrpc_program.entries != nullptr ? kCallerStackBytes : 0;
  void *memory = nullptr;
  require_success(__hostrpc_program.vendor->allocate_pinned(&memory, exchange_bytes + stack_bytes),
                  "pin memory");
  layout.exchange = static_cast<char *>(memory);
  layout.has_signals = reinterpret_cast<int *>(layout.exchange + exchange_bytes) - 1;
  *layout.has_signals = 0;
  if (stack_bytes != 0) caller_stack = layout.exchange + exchange_bytes;
}

char **copy_strings(char *const *strings) {
  size_t count = 0;
  size_t bytes = sizeof(char *);
  for (; strings[count] != nullptr; ++count) bytes += sizeof(char *) + strlen(strings[count]) + 1;
  auto **copy = static_cast<char **>(malloc(bytes));
  if (copy == nullptr) __hostrpc_host_fail("there is no room for the program's strings");
  auto *text = reinterpret_cast<char *>(copy + count + 1);
  for (size_t i = 0; i < count; ++i) {
    copy[i] = text;
    text = stpcpy(text, strings[i]) + 1;
  }
  copy[count] = nullptr;
  return copy;
}

Start make_start(int argc, char **argv) {
  const HeapChoice shared(true);
  char **copy = copy_strings(argv);
  if (argc > 0) {
    program_invocation_short_name = copy[0] + (program_invocation_short_name - argv[0]);
    program_invocation_name = copy[0];
  }
  return {argc, copy, {stdin, stdout, stderr}};
}

// A shell then sees what it would of the native program.
[[noreturn]] void end_by_signal(int number) {
  signal(number, SIG_DFL);
  raise(number);
  _exit(1);
}

const char *advice_on(int status) {
  if (status != kIllegalAddress) return "";
  return ". If the native build works, it follows a pointer into a host library's own memory; give "
         "the function that returned it a contract";
}

[[noreturn]] void end_by_fault(int status) {
  __hostrpc_tell("error", Message("the program faulted on the device: %s%s",
                                  __hostrpc_program.vendor->error_name(status), advice_on(status))
                              .text);
  end_by_signal(status == kIllegalAddress ? SIGSEGV : SIGILL);
}

}  // namespace

Message::Message(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
}

void require_success(int status, const char *action, const char *advice) {
  if (status == 0) return;
  __hostrpc_fail(
      Message("cannot %s: %s%s", action, __hostrpc_program.vendor->error_name(status),
              status == kOutOfMemory ? advice : "; hostrpc-info says what this machine lacks")
          .text);
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

void __hostrpc_host_started() {
  release_descriptors();
  // libhostrpc's handler would flush the streams, which a native abort does not.
  signal(SIGABRT, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
  start_clocks();
  has_started = true;
}

void __hostrpc_host_ended() {
  check_constants();
  end_results();
  end_views();
}

void __hostrpc_host_divided_by_zero() { end_by_signal(SIGFPE); }

int main(int argc, char **argv) {
  hold_descriptors();
  block_signals();
  const hostrpc::ProgramSettings settings = __hostrpc_begin_program();
  layout.threads.reports_regions = settings.reports_regions;
  allocate_program_memory(settings);
  allocate_pinned_memory();
  layout.entries = __hostrpc_program.entries;
  initialise_variables();
  *reinterpret_cast<Start *>(layout.exchange) = make_start(argc, argv);
  const Vendor &vendor = *__hostrpc_program.vendor;
  require_success(vendor.copy_to_variable(__hostrpc_program.layout, &layout, sizeof layout),
                  "load the program on the device");
  const int status = vendor.run(__hostrpc_program.kernel, count_blocks());
  if (!has_started) require_success(status, "launch the program");
  if (status != 0) end_by_fault(status);
  __hostrpc_end_program(*reinterpret_cast<int *>(layout.exchange));
}
