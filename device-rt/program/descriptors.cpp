// The functions that close a descriptor by its number, which must spare those of the GPU's driver.
#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device-rt/program/library.h"

using namespace hostrpc::program;

namespace {

bool is_drivers(int fd) {
  return fd >= __hostrpc_layout.drivers_first_descriptor &&
         __hostrpc_host_next_of_driver(fd) == static_cast<unsigned>(fd);
}

void require_own(const char *function, int fd) {
  if (is_drivers(fd))
    refuse_call(function, "argument 2 is a descriptor of the GPU's driver; take a lower number");
}

}  // namespace

extern "C" {

int HOSTRPC_C(close)(int fd) {
  if (!is_drivers(fd)) return close(fd);
  errno = EBADF;
  return -1;
}

int HOSTRPC_C(dup2)(int from, int to) {
  require_own("dup2", to);
  return dup2(from, to);
}

int HOSTRPC_C(dup3)(int from, int to, int flags) {
  require_own("dup3", to);
  return dup3(from, to, flags);
}

// By number, as glibc has these only since 2.34.
int HOSTRPC_C(close_range)(unsigned first, unsigned last, int flags) {
  for (unsigned spared = 0;; first = spared + 1) {
    spared = __hostrpc_host_next_of_driver(first);
    if (spared == kNoDescriptor || spared > last)
      return static_cast<int>(syscall(SYS_close_range, first, last, flags));
    if (spared != first && syscall(SYS_close_range, first, spared - 1, flags) != 0) return -1;
    if (spared == last) return 0;
  }
}

void HOSTRPC_C(closefrom)(int first) {
  if (first < 0) first = 0;
  if (HOSTRPC_C(close_range)(first, UINT_MAX, 0) == 0) return;
  for (const long end = sysconf(_SC_OPEN_MAX); first < end; ++first) HOSTRPC_C(close)(first);
}
}
