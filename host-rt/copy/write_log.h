// What host functions have written to device memory that other threads can reach. A function gets a
// copy that was read some time before it runs, and its changes are stored some time after. The log
// closes both gaps, so that calls act on memory one after another:
//
// - Before a function runs, the writes that its copy may lack are laid over that copy.
// - A write goes to the device only once those before it to the same bytes are confirmed as stored.
//
// Time is the ring's position. A lane that read a stamp before its bytes has seen just the writes
// that were confirmed before that stamp.
#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>

#include "host-rt/copy/bounce_buffer.h"

namespace hostrpc {

struct OwnedRange {
  uint64_t owner = 0;  // Tells apart the memories that have the same addresses.
  Range range;

  bool meets(const OwnedRange &other) const {
    return owner == other.owner && range.meets(other.range);
  }
};

// Stores the changed bytes in `bytes`, which stand for `range`. Returns whether any differed.
bool lay_over(const Patches &patches, Range range, uint8_t *bytes);

class WriteLog {
  struct Key {
    uint32_t size_class;
    uint64_t owner;
    uint64_t begin;
    uint64_t serial;

    auto operator<=>(const Key &) const = default;
  };

 public:
  static constexpr uint64_t kNever = UINT64_MAX;

  class Write {
   public:
    Write(OwnedRange place, Patches patches) : place_(place), patches_(std::move(patches)) {}

    const Patches &patches() const { return patches_; }
    uint64_t serial() const { return serial_; }
    bool is_confirmed() const { return confirmed_at_.load(std::memory_order_relaxed) != kNever; }

   private:
    friend class WriteLog;

    Key key() const;
    bool shares_bytes_with(const Write &other) const;

    OwnedRange place_;
    Patches patches_;
    bool is_opaque_ = patches_.empty();  // All of its place changes, to bytes that are not kept.
    bool is_leaving_ = false;
    uint64_t serial_ = 0;
    std::atomic<uint64_t> confirmed_at_ = kNever;
  };
  using Handle = std::shared_ptr<Write>;

  // With `patches`, the place's range is not needed.
  static Handle make_write(OwnedRange place, Patches patches = {});

  // `is_shared` says that several threads serve calls.
  explicit WriteLog(bool is_shared) : is_shared_(is_shared) {}
  bool is_shared() const { return is_shared_; }

  // ---- Before a function runs ----

  // Keeps the writes that a call with this stamp may need.
  class Pin;
  // Keeps other threads' functions off the same bytes, from catch_up() until record().
  class Claim;

  // Says that a message at `position` had this stamp, which shows how much is worth keeping.
  void note_lag(uint64_t position, uint64_t stamp);
  // Whether bytes that were read after `stamp` are current. With kNever: whether a write to them
  // could go to the device at once.
  bool is_quiet(const OwnedRange &place, uint64_t stamp) const;

  struct Missed {
    bool is_stale = false;     // The bytes must be read again, with next_stamp()...
    Handle awaited = nullptr;  // ...once this is confirmed.
    bool is_changed = false;   // The caller may then find them stale itself.
  };
  // If a size was measured from the bytes, any change makes them stale.
  Missed catch_up(const OwnedRange &place, uint64_t stamp, uint8_t *bytes,
                  bool were_measured) const;
  uint64_t next_stamp() const;

  // ---- After it ----

  void record(const Handle &write, uint32_t mailbox);
  // Returns the write that must be confirmed first, or else lets these go to the device.
  Handle clear_to_leave(std::span<const Handle> writes);
  // The next reply to the mailbox completes these writes, so its next message confirms them.
  void deliver(std::span<const Handle> writes, uint32_t mailbox);
  bool has_deliveries(uint32_t mailbox) const;
  // Returns whether there were any.
  bool confirm(uint32_t mailbox, uint64_t position);

 private:
  std::unique_lock<std::mutex> lock_if_shared() const {
    return is_shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }
  bool is_all_before(uint64_t stamp) const { return unconfirmed_ == 0 && next_stamp_ <= stamp; }
  template <typename Visit>
  void for_each_meeting(const OwnedRange &place, uint64_t stamp, Visit visit) const;
  void supersede(const Write &later);
  void unlist(const Write &write);
  void forget_old(uint64_t position);

  const bool is_shared_;
  mutable std::mutex mutex_;

  // Sizes of one class differ by less than a factor of two, which bounds a search.
  std::map<Key, Handle, std::less<>, RecyclingAllocator<std::pair<const Key, Handle>>> listed_;
  std::array<uint32_t, 64> class_counts_ = {};
  uint64_t classes_ = 0;  // A bit for each count that is not 0.
  uint64_t unconfirmed_ = 0;
  uint64_t next_serial_ = 1;
  // The writes from this serial on all came from one mailbox.
  uint64_t run_start_ = 1;
  uint32_t run_mailbox_ = 0;

  std::array<RecycledVector<Handle>, wire::kMailboxes + wire::kBulkMailboxes> deliveries_;
  std::deque<Handle, RecyclingAllocator<Handle>> confirmed_;  // Oldest first.
  uint64_t next_stamp_ = 0;
  uint64_t oldest_stamp_ = 0;  // One before this may have missed a write that is forgotten.
  uint64_t lag_ = 0;
  std::multiset<uint64_t, std::less<>, RecyclingAllocator<uint64_t>> pins_;

  std::vector<const Claim *> claims_;
  std::condition_variable claim_ended_;
};

class WriteLog::Pin {
 public:
  Pin(WriteLog &log, uint64_t stamp);
  Pin(const Pin &) = delete;
  Pin &operator=(const Pin &) = delete;
  ~Pin();

 private:
  WriteLog &log_;
  decltype(pins_)::iterator entry_;
};

class WriteLog::Claim {
 public:
  struct Use {
    OwnedRange place;
    bool is_exclusive;
  };

  // Waits until it can have all the places at once, so claims cannot deadlock.
  Claim(WriteLog &log, RecycledVector<Use> uses);
  Claim(const Claim &) = delete;
  Claim &operator=(const Claim &) = delete;
  ~Claim();

 private:
  bool excludes(const Claim &other) const;

  WriteLog &log_;
  RecycledVector<Use> uses_;
};

}  // namespace hostrpc
