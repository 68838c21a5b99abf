// mmap. The device cannot reach the host's mappings, so a mapping is a copy in the heap.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device-rt/program/library.h"

namespace {

constexpr size_t kPage = 4096;

struct Mapping {
  char *begin;
  size_t bytes_left;  // Parts can be unmapped one by one.
  size_t size;
  Mapping *next;
};

Mapping *mappings;

size_t in_pages(size_t size) { return (size + kPage - 1) & -kPage; }

// 0 if the file can be mapped.
int problem_with(int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return errno;
  if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY) return EACCES;
  return S_ISDIR(status.st_mode) || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ? ENODEV
                                                                                         : 0;
}

size_t read_all(int fd, char *to, size_t size, off_t offset) {
  size_t done = 0;
  for (ssize_t count = 1; count > 0 && done < size; done += count > 0 ? count : 0)
    count = pread(fd, to + done, size - done, offset + static_cast<off_t>(done));
  return done;
}

void *failure(int number) {
  errno = number;
  return MAP_FAILED;
}

}  // namespace

extern "C" {

void *HOSTRPC_C(mmap)(void * /*hint*/, size_t length, int protection, int flags, int fd,
                      off_t offset) {
  const bool has_file = (flags & MAP_ANONYMOUS) == 0;
  if (length == 0 || offset % kPage != 0) return failure(EINVAL);
  if (const int problem = has_file ? problem_with(fd) : 0) return failure(problem);
  const bool may_change =
      has_file && (flags & MAP_SHARED) != 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
  if (may_change || (flags & MAP_FIXED) != 0) {
    hostrpc::program::fail(
        "mmap makes a copy on the device, so it cannot share a file that is open for writing, or "
        "take a fixed address");
  }
  if (has_file && (flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0)
    return failure(EACCES);
  const size_t size = in_pages(length);
  if (size == 0) return failure(ENOMEM);
  auto *begin = static_cast<char *>(HOSTRPC_C(aligned_alloc)(kPage, size + sizeof(Mapping)));
  if (begin == nullptr) return MAP_FAILED;
  const size_t filled = has_file ? read_all(fd, begin, size, offset) : 0;
  memset(begin + filled, 0, size - filled);
  auto *mapping = reinterpret_cast<Mapping *>(begin + size);
  *mapping = {begin, size, size, mappings};
  mappings = mapping;
  return begin;
}

int HOSTRPC_C(munmap)(void *address, size_t length) {
  if (length == 0 || reinterpret_cast<uintptr_t>(address) % kPage != 0) {
    errno = EINVAL;
    return -1;
  }
  for (Mapping **link = &mappings; *link != nullptr; link = &(*link)->next) {
    Mapping &mapping = **link;
    if (address < mapping.begin || address >= mapping.begin + mapping.size) continue;
    if (in_pages(length) < mapping.bytes_left) {
      mapping.bytes_left -= in_pages(length);
    } else {
      *link = mapping.next;
      HOSTRPC_C(free)(mapping.begin);
    }
    break;
  }
  return 0;
}

// The host must not apply these to the device's memory.
int HOSTRPC_C(msync)(void * /*address*/, size_t /*length*/, int /*flags*/) { return 0; }
int HOSTRPC_C(posix_madvise)(void * /*address*/, size_t /*length*/, int /*advice*/) { return 0; }

int HOSTRPC_C(madvise)(void * /*address*/, size_t /*length*/, int advice) {
  if (advice != MADV_DONTNEED && advice != MADV_REMOVE) return 0;
  errno = EINVAL;
  return -1;
}
}
