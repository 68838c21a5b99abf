// mmap. The device cannot reach the host's mappings, so a mapping is in the heap. One of a file is
// a *view*, which the host keeps in step with the file when this code asks it to.
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "device-rt/program/library.h"

using namespace hostrpc::program;

namespace {

constexpr size_t kPage = 4096;

// An anonymous one.
struct Mapping {
  char *begin;
  size_t bytes_left;  // Parts can be unmapped one by one.
  size_t size;
  bool is_shared;
  Mapping *next;
};

Mapping *mappings;
Views views;

// What the host last said of a stream or a descriptor. Only output leaves that true.
struct {
  FILE *stream;
  int fd;
  uint32_t needs = kAskAgain;
} last_output;

size_t in_pages(size_t size) { return (size + kPage - 1) & -kPage; }

bool is_page(const void *address) { return reinterpret_cast<uintptr_t>(address) % kPage == 0; }

Mapping **link_to(const void *address) {
  Mapping **link = &mappings;
  while (*link != nullptr &&
         (address < (*link)->begin || address >= (*link)->begin + (*link)->size))
    link = &(*link)->next;
  return link;
}

int failure(int number) {
  errno = number;
  return -1;
}

void *map_anonymous(size_t length, int flags, off_t offset) {
  const size_t size = in_pages(length);
  const bool is_valid = length != 0 && offset % kPage == 0 && (flags & MAP_TYPE) != 0;
  if (!is_valid || size == 0) {
    errno = is_valid ? ENOMEM : EINVAL;
    return MAP_FAILED;
  }
  auto *begin = static_cast<char *>(HOSTRPC_C(aligned_alloc)(kPage, size + sizeof(Mapping)));
  if (begin == nullptr) return MAP_FAILED;
  memset(begin, 0, size);
  auto *mapping = reinterpret_cast<Mapping *>(begin + size);
  *mapping = {begin, size, size, (flags & MAP_SHARED) != 0, mappings};
  mappings = mapping;
  return begin;
}

[[gnu::noinline]] void push_stores(const void *address, size_t size) {
  __hostrpc_host_push_stores(address, size);
}

[[gnu::noinline]] void exchange_views() {
  __hostrpc_host_push_views();
  __hostrpc_host_pull_views();
}

}  // namespace

extern "C" {

void *HOSTRPC_C(mmap)(void * /*hint*/, size_t length, int protection, int flags, int fd,
                      off_t offset) {
  const LibraryLock lock;
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)) != 0) {
    refuse_call("mmap",
                "argument 4 chooses the address, but the device has only the program's memory; "
                "drop MAP_FIXED and its like");
  }
  if ((flags & MAP_ANONYMOUS) != 0) return map_anonymous(length, flags, offset);
  last_output.needs = kAskAgain;
  return __hostrpc_host_map(length, protection, flags, fd, offset, __hostrpc_place, &views);
}

int HOSTRPC_C(munmap)(void *address, size_t length) {
  const LibraryLock lock;
  if (length == 0 || !is_page(address)) return failure(EINVAL);
  if (!is_in_program(address)) return munmap(address, length);
  Mapping **link = link_to(address);
  if (Mapping *mapping = *link; mapping == nullptr) {
    __hostrpc_host_unmap(address, length, &views);
  } else if (in_pages(length) < mapping->bytes_left) {
    mapping->bytes_left -= in_pages(length);
  } else {
    *link = mapping->next;
    HOSTRPC_C(free)(mapping->begin);
  }
  return 0;
}

// The host must not apply these to the device's memory.
int HOSTRPC_C(msync)(void *address, size_t length, int flags) {
  const LibraryLock lock;
  if (!is_page(address)) return failure(EINVAL);
  if (!is_in_program(address)) return msync(address, length, flags);
  return views.exist ? __hostrpc_host_sync_view(address, length, flags) : 0;
}

int HOSTRPC_C(posix_madvise)(void *address, size_t /*length*/, int /*advice*/) {
  return is_page(address) ? 0 : EINVAL;
}

int HOSTRPC_C(madvise)(void *address, size_t length, int advice) {
  const LibraryLock lock;
  if (!is_page(address)) return failure(EINVAL);
  if (!is_in_program(address)) return madvise(address, length, advice);
  if (advice != MADV_DONTNEED && advice != MADV_REMOVE) return 0;
  const int result = views.exist ? __hostrpc_host_discard_view(address, length, advice) : 1;
  if (result <= 0) return result;
  const Mapping *mapping = *link_to(address);
  const bool is_shared = mapping != nullptr && mapping->is_shared;
  if (advice == MADV_REMOVE && !is_shared) return failure(EINVAL);
  if (advice == MADV_DONTNEED && is_shared) return 0;
  size_t size = in_pages(length);
  if (mapping != nullptr) {
    const size_t left = mapping->begin + mapping->size - static_cast<char *>(address);
    if (left < size) size = left;
  }
  memset(address, 0, size);
  return 0;
}

// The link calls the rest, in a program that may map a file. These go around a host call. If that
// only writes to a stream or a descriptor, it is given, and the other is null or -1.
[[gnu::noinline]] uint32_t __hostrpc_before_file_call(FILE *stream, int fd) {
  if (!views.exist) return 0;
  uint32_t needs = kPushViews | kPullViews;
  if (stream == nullptr && fd < 0) {
    last_output.needs = kAskAgain;
  } else {
    if ((last_output.needs & kAskAgain) != 0 || last_output.stream != stream ||
        last_output.fd != fd)
      last_output = {stream, fd, __hostrpc_host_needs_of_output(stream, fd)};
    needs = last_output.needs;
  }
  if ((needs & kPushViews) != 0 && views.store_to_files) __hostrpc_host_push_views();
  return needs;
}

[[gnu::noinline]] void __hostrpc_after_file_call(uint32_t needs) {
  if ((needs & kPullViews) != 0) __hostrpc_host_pull_views();
}

// The next load may be from another view of the same bytes.
void __hostrpc_after_store(const void *address, size_t size) {
  if (views.overlapping.holds(address)) [[unlikely]]
    push_stores(address, size);
}

// Such an access may be a signal to or from another process.
void __hostrpc_around_volatile(const void *address) {
  if (views.shared.holds(address)) [[unlikely]]
    exchange_views();
}
}
