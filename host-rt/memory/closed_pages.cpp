#include "host-rt/memory/closed_pages.h"

#include <hostrpc/image.h>
#include <sys/mman.h>

#include <map>
#include <mutex>
#include <new>

namespace hostrpc {
namespace {

constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr uint64_t kSpacingBytes = 60 << 10;
static_assert(kSpacingBytes >= 2 * ClosedPages::kMostBytesBefore);

uint64_t page_floor(uint64_t address) { return address & -kPageBytes; }
uint64_t page_ceiling(uint64_t address) { return page_floor(address + kPageBytes - 1); }

// A new mapping also gives back the old one's memory.
bool remap(Range pages, int access, int flags = 0) {
  const KeptErrno kept;
  return mmap(reinterpret_cast<void *>(pages.begin), pages.size(), access,
              kAnonymous | MAP_FIXED | flags, -1, 0) != MAP_FAILED;
}

}  // namespace

struct ClosedPages::Entry {
  std::map<Object, Entry *>::iterator named;
  uint64_t start;  // The host's address for the object's first byte.
  const char *borrower;
  std::atomic<uint32_t> users = 0;
  bool was_used_again = false;

  const Object &object() const { return named->first; }
  Range host() const { return {start, start + (object().end - object().begin)}; }
};

// Addresses are handed out in a circle. When it comes round, an object keeps its address if it has
// been used since the last lap, which bounds the table.
class ClosedPages::Table {
 public:
  static Table &instance() {
    static auto &table = *new Table;  // Never destroyed, as exit handlers may use a kept pointer.
    return table;
  }

  Entry &use(const Object &object, const char *borrower) {
    const std::lock_guard lock(mutex);
    const auto known = by_object_.find(object);
    Entry &entry = known != by_object_.end() ? *known->second : add(object, borrower);
    entry.was_used_again = known != by_object_.end();
    ++entry.users;
    return entry;
  }

  // The entry whose pages are the first to end at or after the address.
  const Entry *next_from(uint64_t address) const {
    const auto found = by_end_.lower_bound(address);
    return found != by_end_.end() ? &found->second : nullptr;
  }

  std::mutex mutex;

 private:
  struct Circle {
    Range addresses;
    uint64_t next;
  };

  Table() {
    const KeptErrno kept;
    void *memory = mmap(nullptr, kArenaBytes, PROT_NONE, kAnonymous, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    const auto begin = reinterpret_cast<uint64_t>(memory);
    on_chip_ = {{begin, begin + kOnChipBytes}, begin};
    others_ = {{begin + kOnChipBytes, begin + kArenaBytes}, begin + kOnChipBytes};
    arena_ = begin;
  }

  Entry &add(const Object &object, const char *borrower) {
    const Range device{object.begin, object.end};
    const uint64_t pages =
        page_ceiling(std::max<uint64_t>(device.size(), 1) + object.alignment - 1);
    const uint64_t end = make_room(object.is_on_chip ? on_chip_ : others_, kSpacingBytes + pages);
    Entry &entry = by_end_[end];
    entry.named = by_object_.emplace(object, &entry).first;
    entry.start = start_before(end, device, object.alignment);
    entry.borrower = borrower;
    return entry;
  }

  // Returns the end of `size` free bytes.
  uint64_t make_room(Circle &circle, uint64_t size) {
    for (unsigned laps = 0; laps < 3;) {
      const uint64_t end = circle.next + size;
      if (end + kSpacingBytes > circle.addresses.end) {
        circle.next = circle.addresses.begin;
        ++laps;
        continue;
      }
      const auto ahead = by_end_.upper_bound(circle.next);
      if (ahead == by_end_.end() || page_floor(ahead->second.start) >= end + kSpacingBytes)
        return circle.next = end;
      Entry &entry = ahead->second;
      if (std::exchange(entry.was_used_again, false) || entry.users != 0) {
        circle.next = ahead->first;
      } else {
        by_object_.erase(entry.named);
        by_end_.erase(ahead);
      }
    }
    throw std::bad_alloc();
  }

  Circle on_chip_;
  Circle others_;
  std::map<Object, Entry *> by_object_;
  std::map<uint64_t, Entry> by_end_;  // By the end of their pages.
};

ClosedPages::ClosedPages(const Object &object, uint64_t first, const char *borrower, bool is_sparse)
    : entry_(&Table::instance().use(object, borrower)),
      open_{page_floor(entry_->start - (object.begin - first)), page_ceiling(entry_->host().end)},
      start_(entry_->start - (object.begin - first)) {
  if (open_.size() == 0 || remap(open_, PROT_READ | PROT_WRITE, is_sparse ? 0 : MAP_POPULATE))
    return;
  --entry_->users;
  throw std::bad_alloc();
}

ClosedPages::~ClosedPages() {
  if (entry_ == nullptr) return;
  if (open_.size() != 0) remap(open_, PROT_NONE);
  --entry_->users;
}

std::optional<uint64_t> ClosedPages::to_device(uint64_t address) {
  if (!holds(address)) return std::nullopt;
  Table &table = Table::instance();
  const std::lock_guard lock(table.mutex);
  const Entry *entry = table.next_from(address);
  if (entry == nullptr || !entry->host().reaches(address)) return std::nullopt;
  return entry->object().begin + (address - entry->start);
}

const char *ClosedPages::borrower_of(uint64_t address) {
  if (!holds(address)) return nullptr;
  Table &table = Table::instance();
  const std::unique_lock lock(table.mutex, std::try_to_lock);
  const Entry *entry = lock ? table.next_from(address + 1) : nullptr;
  // free() reads just before its block.
  constexpr uint64_t kHeaderBytes = 16;
  const bool is_inside = entry != nullptr && address >= page_floor(entry->start - kHeaderBytes);
  return is_inside && entry->users == 0 ? entry->borrower : nullptr;
}

}  // namespace hostrpc
