// The bounds of the device, managed and pinned memory that the program has allocated.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "host-rt/base/address_space.h"

namespace hostrpc {

enum class MemoryKind { kUnknown, kDeviceOnly, kHostVisible };

struct Allocation {
  Range range;
  MemoryKind kind;

  bool operator==(const Allocation &) const = default;
};

// Whose kernels can certainly read device-only memory: one context's, or for a pool's memory, those
// of every context on a device.
struct Readers {
  std::optional<uint64_t> context_id = std::nullopt;
  std::optional<int> device = std::nullopt;
};

// An allocation comes or goes. One that is altered goes, and comes again.
struct AllocationChange {
  Range range;
  bool is_added;
  bool is_live;  // Or else it waits for a queued free.
  // Whose kernels, launched now, can read it while the host cannot.
  Readers only_readers;

  bool is_device_only_in(uint64_t context_id, int device) const {
    return only_readers.context_id == context_id || only_readers.device == device;
  }
};

struct AllocationChanges {
  bool start_afresh;  // They apply to an empty table.
  std::vector<AllocationChange> changes;
  uint64_t version;  // Of the table that they lead to.
};

// The allocations made through CUDA by code that hostrpc-c++ linked, as running kernels see them.
//
// A pool hands memory out again as soon as its free is in a stream. The new allocation cannot be
// used before the stream reaches that free, so until then it waits and the old one stays live.
class AllocationTable {
 public:
  static AllocationTable &instance();

  // Replaces any entry that it overlaps, which was freed in a way that we did not see.
  void add(Range range, int device, const void *context = nullptr,
           MemoryKind kind = MemoryKind::kUnknown, Readers readers = {});
  // Pool memory belongs to no context, and outlives a reset.
  void add_from_pool(Range range, MemoryKind kind = MemoryKind::kUnknown, Readers readers = {});

  // The allocation that `address` is in, or else just past. A thread that asks about the same few
  // places again takes no lock.
  std::optional<Allocation> lookup(uint64_t address) const;
  std::optional<Range> find(uint64_t address) const;
  // For a signal handler, so it says no rather than wait.
  bool is_seen_to_hold(uint64_t address) const;

  // Names the allocation that a free of `base` would end now; 0 if there is none.
  uint64_t serial_of(uint64_t base) const;
  // Returns the serial and forgets the kind, as the addresses may be anyone's before remove().
  uint64_t begin_free(uint64_t base);
  void remove(uint64_t base, uint64_t serial);
  void remove(uint64_t base) { remove(base, serial_of(base)); }
  void remove_all_on(int device);
  void remove_all_in(const void *context);

  // Returns a ticket, or 0 if `base` is unknown. The two calls that take it come in either order.
  uint64_t queue_free(uint64_t base, int device, const void *context = nullptr);
  void free_reached(uint64_t ticket);
  void free_returned(uint64_t ticket, bool accepted);

  // Says that a loaded image may ask for bounds.
  void require_bounds() { bounds_required_ = true; }
  bool bounds_required() const { return bounds_required_; }
  // Changes whenever an answer of lookup() or of changes_since() does.
  uint64_t version() const { return version_.load(std::memory_order_acquire); }
  // Moves `place`, which starts as 0, past the changes. Whoever has missed more changes than there
  // are allocations starts afresh.
  AllocationChanges changes_since(uint64_t &place);

 private:
  static constexpr int kNoDevice = -1;
  using Key = std::pair<uint64_t, uint64_t>;  // The base, then the serial.

  struct Entry {
    Range range;
    uint64_t serial;
    int device = kNoDevice;
    const void *context = nullptr;
    MemoryKind kind = MemoryKind::kUnknown;
    Readers readers = {};
    bool is_free_queued = false;

    Key key() const { return {range.begin, serial}; }
  };

  using Live = std::map<uint64_t, Entry>;
  using Waiting = std::map<Key, Entry>;

  struct Answer {
    Range holds_for;
    std::optional<Allocation> allocation;
  };

  // No two tables share a version, so a thread's recent answers need not name their table.
  static uint64_t new_version();
  Answer search(uint64_t address) const;
  template <typename Predicate>
  void remove_if(Predicate matches);

  // These expect the lock to be held.
  const Entry *unfreed_at(uint64_t base) const;
  Live::iterator first_live_after(uint64_t address);
  bool settle(const Entry &entry);
  void settle_waiting();
  void insert(const Entry &entry);
  void erase(Key key);
  // Only these change the entries, so that the journal misses nothing.
  template <typename Entries>
  void put(Entries &entries, Entries::key_type key, const Entry &entry);
  template <typename Entries>
  Entries::iterator drop(Entries &entries, Entries::iterator item);
  template <typename Entries, typename Predicate>
  void drop_if(Entries &entries, Predicate matches);
  void replace(const Entry &entry);
  void note(const Entry &entry, bool is_added, bool is_live);
  static AllocationChange change_of(const Entry &entry, bool is_added, bool is_live);

  mutable std::mutex mutex_;
  Live live_;  // By base. No two overlap.
  Waiting waiting_;
  std::deque<AllocationChange> journal_;
  uint64_t journal_end_ = 0;  // The place after the last change, or 0 until someone has asked.
  std::map<uint64_t, Key> unreached_frees_;     // By ticket.
  std::map<uint64_t, Entry> unreturned_frees_;  // By ticket: what to put back if CUDA refuses.
  uint64_t last_serial_ = 0;
  uint64_t last_ticket_ = 0;
  std::atomic<uint64_t> version_ = new_version();
  std::atomic<bool> bounds_required_ = false;
};

}  // namespace hostrpc
