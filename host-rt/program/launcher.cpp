// The host's main: lays out the program's memory, runs its kernel, and ends as the program did.
#include "host-rt/program/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <initializer_list>

#include "host-rt/program/vendor.h"

namespace hostrpc::program {

Layout layout;

namespace {

// The program's first file gets descriptor 3, as it does natively, if the driver's come after
// these.
constexpr int kProgramsDescriptors = 64;
uint64_t held_descriptors;

timespec start_time;
sigset_t programs_mask;

void hold_descriptors() {
  int fd = 0;
  while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd < kProgramsDescriptors) {
    held_descriptors |= uint64_t{1} << fd;
  }
  if (fd >= 0) close(fd);
}

// Every thread inherits this, and only the one that makes the program's calls undoes it. So the
// program's own mask decides what is delivered.
void block_signals() {
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &programs_mask);
}

void allocate_pinned_memory() {
  const size_t exchange_bytes = whole_pages(__hostrpc_program.exchange_bytes + sizeof(Start));
  const size_t stack_bytes = __hostrpc_program.entries != nullptr ? kCallerStackBytes : 0;
  void *memory = nullptr;
  require_success(__hostrpc_program.vendor->allocate_pinned(&memory, exchange_bytes + stack_bytes),
                  "pin memory");
  layout.exchange = static_cast<char *>(memory);
  if (stack_bytes != 0) caller_stack = layout.exchange + exchange_bytes;
}

void initialise_variables() {
  const Description &program = __hostrpc_program;
  memcpy(layout.memory, program.data, program.initialised_bytes);
  memset(layout.memory + program.initialised_bytes, 0,
         program.data_bytes - program.initialised_bytes);
  const uint64_t distance =
      reinterpret_cast<uint64_t>(layout.memory) - reinterpret_cast<uint64_t>(program.data);
  for (uint64_t i = 0; i < program.num_pointers; ++i) {
    char *place = layout.memory + program.pointer_offsets[i];
    uint64_t pointer = 0;
    memcpy(&pointer, place, sizeof pointer);
    pointer += distance;
    memcpy(place, &pointer, sizeof pointer);
  }
}

Start make_start(int argc, char **argv) {
  const HeapChoice shared(true);
  char **copy = copy_strings(argv);
  if (argc > 0) {
    program_invocation_short_name = copy[0] + (program_invocation_short_name - argv[0]);
    program_invocation_name = copy[0];
  }
  return {argc, copy, __hostrpc_host_environment(), {stdin, stdout, stderr}};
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
  for (int fd = 0; fd < kProgramsDescriptors; ++fd) {
    if ((held_descriptors >> fd & 1) != 0) close(fd);
  }
  // libhostrpc's handler would flush the streams, which a native abort does not.
  signal(SIGABRT, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
  clock_gettime(CLOCK_MONOTONIC, &start_time);
}

void __hostrpc_host_divided_by_zero() { end_by_signal(SIGFPE); }

uint64_t __hostrpc_host_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec - start_time.tv_sec) * 1'000'000'000 + now.tv_nsec - start_time.tv_nsec;
}

int main(int argc, char **argv) {
  hold_descriptors();
  block_signals();
  allocate_program_memory(__hostrpc_begin_program());
  allocate_pinned_memory();
  layout.entries = __hostrpc_program.entries;
  initialise_variables();
  *reinterpret_cast<Start *>(layout.exchange) = make_start(argc, argv);
  const Vendor &vendor = *__hostrpc_program.vendor;
  require_success(vendor.copy_to_variable(__hostrpc_program.layout, &layout, sizeof layout),
                  "load the program on the device");
  const int status = vendor.run(__hostrpc_program.kernel);
  if (start_time.tv_sec == 0 && start_time.tv_nsec == 0)
    require_success(status, "launch the program");
  if (status != 0) end_by_fault(status);
  __hostrpc_end_program(*reinterpret_cast<int *>(layout.exchange));
}
