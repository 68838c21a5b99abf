#include "host-rt/memory/guarded_pages.h"

#include <hostrpc/image.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <new>
#include <optional>

namespace hostrpc {
namespace {

void unmap_with_gaps(Range open) {
  const KeptErrno kept;
  munmap(reinterpret_cast<void *>(open.begin - GuardedPages::kGapBytes),
         open.size() + 2 * GuardedPages::kGapBytes);
}

Range map_with_gaps(uint64_t size) {
  const KeptErrno kept;
  void *all = mmap(nullptr, size + 2 * GuardedPages::kGapBytes, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (all == MAP_FAILED) throw std::bad_alloc();
  const uint64_t begin = reinterpret_cast<uint64_t>(all) + GuardedPages::kGapBytes;
  const Range open{begin, begin + size};
  if (mprotect(reinterpret_cast<void *>(begin), size, PROT_READ | PROT_WRITE) == 0) return open;
  unmap_with_gaps(open);
  throw std::bad_alloc();
}

// The pages that no call is using, oldest first.
class SparePages {
 public:
  std::optional<Range> take(uint64_t size) {
    const std::lock_guard lock(mutex_);
    for (size_t i = count_; i-- != 0;) {
      if (spares_[i].size() == size) return remove(i);
    }
    return std::nullopt;
  }

  void add(Range open) {
    const std::lock_guard lock(mutex_);
    while (count_ == spares_.size() || bytes_ + open.size() > kMostBytes)
      unmap_with_gaps(remove(0));
    spares_[count_++] = open;
    bytes_ += open.size();
  }

 private:
  static constexpr uint64_t kMostBytes = 4 * GuardedPages::kMostReusedBytes;

  Range remove(size_t index) {
    const Range open = spares_[index];
    std::shift_left(spares_.begin() + index, spares_.begin() + count_--, 1);
    bytes_ -= open.size();
    return open;
  }

  std::mutex mutex_;
  std::array<Range, 64> spares_ = {};
  size_t count_ = 0;
  uint64_t bytes_ = 0;
};

constinit SparePages spare_pages;

}  // namespace

GuardedPages::GuardedPages(uint64_t size, bool must_be_fresh) {
  size = (size + kPageBytes - 1) / kPageBytes * kPageBytes;
  const std::optional<Range> spare = must_be_fresh ? std::nullopt : spare_pages.take(size);
  open_ = spare ? *spare : map_with_gaps(size);
}

GuardedPages::~GuardedPages() {
  if (open_.size() == 0) return;
  open_.size() <= kMostReusedBytes ? spare_pages.add(open_) : unmap_with_gaps(open_);
}

}  // namespace hostrpc
