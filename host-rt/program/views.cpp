// The program's mappings of files. Each is a mirror of a real mapping, which only the host can use.
#include <errno.h>
#include <limits.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>

#include "host-rt/program/launcher.h"
#include "host-rt/program/mirror.h"

namespace hostrpc::program {
namespace {

struct View {
  bool stores_to_file() const { return is_shared && is_writable; }
  bool is_of(const struct stat &file) const {
    return file.st_dev == status.st_dev && file.st_ino == status.st_ino;
  }

  Mirror mirror;
  struct stat status;  // The file's, at the last comparison.
  bool status_is_old;  // If so, any write since then has changed the file's time.
  char *path;          // Null if it is not known.
  size_t offset;
  bool is_shared;
  bool is_writable;
  bool *is_unmapped;  // For each page, as parts can be unmapped one by one.
  const char *place;
  View *next;
};

View *views;
bool views_overlap;

// The offsets of the pages that are still mapped, and lie in that part of the view.
template <typename Visit>
void for_each_page(const View &view, size_t begin, size_t size, Visit visit) {
  const size_t end = begin + std::min(size, view.mirror.size - begin);
  for (size_t page = begin & -kPageBytes; page < end; page += kPageBytes) {
    if (!view.is_unmapped[page / kPageBytes]) visit(page);
  }
}

View *view_at(const void *address) {
  View *view = views;
  while (view != nullptr &&
         (address < view->mirror.copy || address >= view->mirror.copy + view->mirror.size))
    view = view->next;
  return view;
}

size_t offset_in(const View &view, const void *address) {
  return static_cast<const char *>(address) - view.mirror.copy;
}

[[noreturn]] void refuse(const char *place, const char *problem) {
  __hostrpc_host_refuse("mmap", place, problem);
}

void push_page(const View &view, size_t page);

// As in Linux, a private page follows the file until the program stores to it.
void pull_page(const View &view, size_t page) {
  if (!view.mirror.host_changed(page)) return;
  push_page(view, page);  // A host function may have stored to the same bytes.
  if (view.is_shared || !view.mirror.program_changed(page)) view.mirror.pull(page);
}

void push_page(const View &view, size_t page) {
  if ((view.is_writable && !view.is_shared) || !view.mirror.program_changed(page)) return;
  if (!view.is_writable)
    refuse(view.place, "the program stored to the mapping; add PROT_WRITE to argument 3");
  if (!can_read(view.mirror.original + page))
    refuse(view.place, "the program stored beyond the file's end; extend it first, by ftruncate");
  if (!view.mirror.push(page)) {
    refuse(view.place,
           "the program and another writer changed the same bytes at once, which the device cannot "
           "do atomically; take turns, by flock or a pipe");
  }
  for (const View *other = views; views_overlap && other != nullptr; other = other->next) {
    const size_t there = view.offset + page - other->offset;
    if (other != &view && other->is_of(view.status) && there < other->mirror.size)
      for_each_page(*other, there, 1, [&](size_t at) { pull_page(*other, at); });
  }
}

void push_view(const View &view, size_t begin = 0, size_t size = SIZE_MAX) {
  for_each_page(view, begin, size, [&](size_t page) { push_page(view, page); });
}

void note_status(View &view, const struct stat &status) {
  constexpr time_t kCoarsestSeconds = 2;  // Of a file system's times.
  view.status = status;
  view.status_is_old = time(nullptr) - status.st_ctime > kCoarsestSeconds;
}

// A store through another mapping need not change a file's time, but POSIX promises only a shared
// view that it sees one.
bool may_have_changed(View &view) {
  struct stat now{};
  if (view.is_shared || view.path == nullptr || stat(view.path, &now) != 0 || !view.is_of(now))
    return true;
  if (view.status_is_old && now.st_ctime == view.status.st_ctime) return false;
  note_status(view, now);
  return true;
}

bool overlap(const View &one, const View &other) {
  return &one != &other && one.is_of(other.status) &&
         one.offset < other.offset + other.mirror.size &&
         other.offset < one.offset + one.mirror.size;
}

void include(Span &span, const Mirror &mirror) {
  const auto begin = reinterpret_cast<uintptr_t>(mirror.copy);
  const uintptr_t end = std::max(span.begin + span.size, begin + mirror.size);
  span.begin = span.size != 0 ? std::min(span.begin, begin) : begin;
  span.size = end - span.begin;
}

Views summarise_views() {
  Views all{};
  for (const View *view = views; view != nullptr; view = view->next) {
    all.exist = true;
    if (view->is_shared) include(all.shared, view->mirror);
    if (!view->stores_to_file()) continue;
    all.store_to_files = true;
    for (const View *other = views; other != nullptr; other = other->next) {
      if (overlap(*view, *other)) include(all.overlapping, view->mirror);
    }
  }
  views_overlap = all.overlapping.size != 0;
  return all;
}

// A descriptor of our own would take one of the program's, and closing it would drop its locks.
char *path_of(int fd) {
  char path[PATH_MAX];
  const ssize_t length = readlink(Message("/proc/self/fd/%d", fd).text, path, sizeof path);
  return length > 0 ? strndup(path, length) : nullptr;
}

bool is_plain_memory(const struct stat &file) {
  const bool is_dev_zero = S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 5);
  return S_ISREG(file.st_mode) || S_ISBLK(file.st_mode) || is_dev_zero;
}

void remove_view(View *view) {
  View **link = &views;
  while (*link != view) link = &(*link)->next;
  *link = view->next;
  munmap(view->mirror.original, view->mirror.size);
  view->mirror.release();
  free(view->mirror.copy);
  free(view->path);
  free(view);
}

}  // namespace

void push_views() {
  for (const View *view = views; view != nullptr; view = view->next) {
    if (view->stores_to_file()) push_view(*view);
  }
}

void pull_views() {
  const int kept = errno;
  if (views_overlap) push_views();  // A host function may have stored to one.
  for (View *view = views; view != nullptr; view = view->next) {
    if (may_have_changed(*view))
      for_each_page(*view, 0, SIZE_MAX, [&](size_t page) { pull_page(*view, page); });
  }
  errno = kept;
}

void end_views() {
  for (const View *view = views; view != nullptr; view = view->next) push_view(*view);
}

}  // namespace hostrpc::program

using namespace hostrpc::program;

void *__hostrpc_host_map(size_t length, int protection, int flags, int fd, off_t offset,
                         const char *place, Views *all) {
  push_views();
  auto *real =
      static_cast<char *>(mmap(nullptr, length, protection | PROT_READ, flags, fd, offset));
  if (real == MAP_FAILED) return MAP_FAILED;
  const int kept = errno;
  struct stat file{};
  if (fstat(fd, &file) != 0 || !is_plain_memory(file))
    refuse(place, "argument 5 is a device, whose memory a GPU cannot reach; use read and write");
  const size_t size = whole_pages(length);
  auto *copy = static_cast<char *>(aligned_alloc(kPageBytes, size));
  const HeapChoice own(false);
  auto *view = static_cast<View *>(calloc(1, sizeof(View) + size / kPageBytes));
  if (copy == nullptr || view == nullptr) {
    free(copy);
    free(view);
    munmap(real, length);
    errno = ENOMEM;
    return MAP_FAILED;
  }
  note_status(*view, file);
  view->mirror = Mirror::of(real, copy, size);
  view->path = path_of(fd);
  view->offset = offset;
  view->is_shared = (flags & MAP_SHARED) != 0;
  view->is_writable = (protection & PROT_WRITE) != 0;
  view->is_unmapped = reinterpret_cast<bool *>(view + 1);
  view->place = place;
  view->next = views;
  views = view;
  *all = summarise_views();
  errno = kept;
  return copy;
}

void __hostrpc_host_unmap(void *address, size_t length, Views *all) {
  View *view = view_at(address);
  if (view == nullptr) return;
  for_each_page(*view, offset_in(*view, address), length, [&](size_t page) {
    push_page(*view, page);
    view->is_unmapped[page / kPageBytes] = true;
  });
  if (memchr(view->is_unmapped, 0, view->mirror.size / kPageBytes) == nullptr) remove_view(view);
  *all = summarise_views();
}

int __hostrpc_host_sync_view(void *address, size_t length, int flags) {
  const View *view = view_at(address);
  if (view == nullptr) return 0;
  const size_t begin = offset_in(*view, address);
  push_views();
  const int result =
      msync(view->mirror.original + begin, std::min(length, view->mirror.size - begin), flags);
  pull_views();
  return result;
}

int __hostrpc_host_discard_view(void *address, size_t length, int advice) {
  const View *view = view_at(address);
  if (view == nullptr) return 1;
  const size_t begin = offset_in(*view, address);
  push_views();
  if (madvise(view->mirror.original + begin, std::min(length, view->mirror.size - begin), advice) !=
      0)
    return -1;
  for_each_page(*view, begin, length, [&](size_t page) { view->mirror.reload(page); });
  pull_views();
  return 0;
}

void __hostrpc_host_push_views() { push_views(); }

void __hostrpc_host_pull_views() { pull_views(); }

void __hostrpc_host_push_stores(const void *address, size_t size) {
  if (const View *view = view_at(address)) push_view(*view, offset_in(*view, address), size);
}

uint32_t __hostrpc_host_needs_of_output(FILE *stream, int fd) {
  const int kept = errno;
  struct stat file{};
  const bool has_file = fstat(stream != nullptr ? fileno(stream) : fd, &file) == 0;
  errno = kept;
  for (const View *view = views; has_file && view != nullptr; view = view->next) {
    if (view->is_of(file)) return kPushViews | kPullViews;
  }
  // Output may tell another process to look at the file, unless it waits for a buffer to fill.
  if (stream == nullptr || __flbf(stream) != 0 || __fbufsize(stream) == 1) return kPushViews;
  return __fbufsize(stream) != 0 ? 0 : kPushViews | kAskAgain;
}
