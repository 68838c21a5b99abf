// Starts the device process from the executable that this library holds.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <vector>

#include "cpu-device/runtime/process/device_process.h"

// From embed_program.cmake.
extern "C" [[gnu::visibility("hidden")]] const char hostrpc_device_program[];
extern "C" [[gnu::visibility("hidden")]] const char hostrpc_device_program_end[];

// glibc's other name for clone. ThreadSanitizer takes a call of the usual one for a fork, and would
// spoil its own state in the memory that these clones share.
extern "C" int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

namespace hostrpc::cpu {
namespace {

constexpr int kProgramDescriptor = kPageableDescriptor + 1;
constexpr size_t kCloneStackBytes = 64 * kKiB;

// The two short-lived clones below share the host's memory, and the host's thread waits for them.
struct Handover {
  std::array<int, kProgramDescriptor + 1> descriptors;  // By the number that each is to have.
  std::vector<char> stacks = std::vector<char>(2 * kCloneStackBytes);
  int error_number = 0;
};

void close_from(int first) {
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
  for (long number = first, end = sysconf(_SC_OPEN_MAX); number < end; ++number) {
    close(static_cast<int>(number));
  }
}

int become_device(void *argument) {
  auto &handover = *static_cast<Handover *>(argument);
  // By way of higher numbers, as a source may have the number that another is to get.
  for (int &source : handover.descriptors) source = fcntl(source, F_DUPFD, kProgramDescriptor + 1);
  for (int number = 0; number <= kProgramDescriptor; ++number) {
    dup2(handover.descriptors[number], number);
  }
  close_from(kProgramDescriptor + 1);
  fcntl(kProgramDescriptor, F_SETFD, FD_CLOEXEC);
  // Under a debugger both processes would have the same layout, and host pointers would not fault.
  personality(PER_LINUX);
  std::array<char, 12> name{"hostrpc-cpu"};
  const std::array<char *, 2> arguments{name.data(), nullptr};
  if (chdir("/") == 0) fexecve(kProgramDescriptor, arguments.data(), &arguments[1]);
  handover.error_number = errno;
  return 1;
}

// The intermediate process ends at once and orphans the device. It never execs, which would make it
// an ordinary child.
int start_orphan(void *argument) {
  auto &handover = *static_cast<Handover *>(argument);
  if (__clone(become_device, handover.stacks.data() + kCloneStackBytes,
              CLONE_VM | CLONE_VFORK | SIGCHLD, &handover) < 0) {
    handover.error_number = errno;
  }
  return 0;
}

Descriptor program_file() {
  Descriptor file(memfd_create("hostrpc-cpu", MFD_CLOEXEC), "create the program's file");
  for (const char *next = hostrpc_device_program; next != hostrpc_device_program_end;) {
    const ssize_t written = write(file.get(), next, hostrpc_device_program_end - next);
    if (written < 0) fail_to_start("write the program's file", errno);
    next += written;
  }
  return file;
}

}  // namespace

Descriptor spawn_device_process(int memory_file, int common_memory_file,
                                std::optional<int> pageable_socket) {
  const SignalsBlocked blocked;
  SocketPair socket = new_socket_pair();
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null");
  const Descriptor program = program_file();

  Handover handover{{null.get(), null.get(), null.get(), socket.device_end.get(), memory_file,
                     common_memory_file, pageable_socket.value_or(null.get()), program.get()}};
  // With no exit signal, this child is hidden from the program's own wait().
  const pid_t parent = __clone(start_orphan, handover.stacks.data() + 2 * kCloneStackBytes,
                               CLONE_VM | CLONE_VFORK, &handover);
  if (parent < 0) fail_to_start("start a process", errno);
  waitpid(parent, nullptr, __WCLONE);
  if (handover.error_number != 0) fail_to_start("start a process", handover.error_number);
  return std::move(socket.host_end);
}

}  // namespace hostrpc::cpu
