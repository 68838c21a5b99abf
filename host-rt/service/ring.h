// The host's end of the pinned memory: messages out of the ring, replies into the mailboxes.
#pragma once

#include <hostrpc/wire.h>

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host-rt/service/held_answers.h"

namespace hostrpc {

// What the host copies to the device before a launch. It shares the ring's pinned pages.
struct HostTables {
  wire::ReadableRanges readable;
  wire::ReadableRanges device_only;
  uint64_t streams[3];
  wire::Locale locale;
};

class Ring {
 public:
  static constexpr size_t kHugePageBytes = size_t{2} << 20;

  // The memory is our own mapping, which a back end pins, so that it outlives a device reset.
  // With `wrap_after`, the device's tickets and all tags start that many words short of wrapping.
  explicit Ring(uint32_t shift = wire::kRingShift, uint32_t wrap_after = 0);
  Ring(const Ring &) = delete;
  Ring &operator=(const Ring &) = delete;
  ~Ring();

  wire::PinnedMemory &pinned() const { return *pinned_; }
  static constexpr size_t pinned_bytes() {
    return (sizeof(wire::PinnedMemory) + sizeof(HostTables) + kHugePageBytes - 1) & -kHugePageBytes;
  }
  HostTables &tables() const { return *reinterpret_cast<HostTables *>(pinned_ + 1); }
  uint32_t shift() const { return shift_; }
  // What the device has to start from.
  std::unique_ptr<wire::DeviceState> first_device_state(uint32_t poll_delay = 0) const;

  static bool is_bulk(uint32_t mailbox) { return mailbox >= wire::kMailboxes; }
  std::span<uint8_t> staging(uint32_t mailbox) const {
    if (is_bulk(mailbox)) return pinned_->bulk[mailbox - wire::kMailboxes].staging;
    return pinned_->staging[mailbox];
  }

  // The next message's header, if it has arrived.
  std::optional<wire::Header> peek() const {
    const uint64_t word = load(position_);
    // A short message may end on the next line, which should not be a second miss after the first.
    __builtin_prefetch(words() + wire::low_bits(position_ + kWordsPerLine - 1, shift_));
    if (!is_fresh(word, position_)) return std::nullopt;
    const wire::Header header = wire::Header::unpack(word);
    if ((word & wire::kHeaderBit) == 0 || header.mailbox >= wire::kAllMailboxes ||
        (is_bulk(header.mailbox) && header.lanes != 1) ||
        (header.resumes && (header.posted || header.cancelled || header.byte_words != 0)))
      refuse_header();
    return header;
  }

  // Copies the message's values out, if all of its words have arrived. Never waits, so a kernel
  // that died halfway through a message holds up only its own context.
  bool take(uint32_t lanes, uint32_t values_per_lane, uint32_t other_words = 0);

  // These describe the message last taken.
  uint64_t start() const { return start_; }
  std::span<uint64_t> values(uint32_t rank) {
    return {values_.data() + size_t{rank} * values_per_lane_, values_per_lane_};
  }
  // These two are valid until release(). The first reads the values that carry a lane's bytes.
  void read_byte_values(uint32_t rank, std::span<uint64_t> to) const;
  wire::Origin origin(uint32_t rank) const {
    const uint64_t *pair =
        message_ + layout_.index(rank, layout_.lane_words - wire::Origin::kWords);
    return wire::Origin::unpack(wire::low_bits(pair[0], wire::kPayloadBits),
                                wire::low_bits(pair[1], wire::kPayloadBits));
  }
  // Lets audit() tell if the header is ever written again. Call it before release().
  void erase_header();

  // Frees the words of all that was taken, and says that the posted calls among them have run.
  void release() {
    if (flushing_ != Flushing::kByHooks && hold_position(flushing_, pinned_->consumed, consumed()))
      return;
    std::atomic_ref(pinned_->consumed).store(consumed(), std::memory_order_release);
  }
  // For a posted call that has thrown, ahead of its release(). Its thread is not known, and any
  // reply would tell that thread that the call has run. So from here on whoever waits must fail.
  void fail() { has_failed_.store(true, std::memory_order_relaxed); }
  bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }
  void set_flushing(Flushing flushing) { flushing_ = flushing; }

  // No kernel may be writing. Returns false if no later message has begun to arrive.
  bool skip_to_next_header();

  struct Audit {
    bool is_overwritten = false;  // A word holds what no device runtime writes there.
    bool has_old_header = false;  // The header of a message that has been taken.
    bool has_new_words = false;
  };
  // Reads every word. All that was taken must have been released.
  Audit audit() const;
  uint64_t position() const { return position_; }

  // Has this core take ownership of the cells while the functions run.
  void prefetch_replies(uint32_t mailbox, uint32_t lanes) const;
  // Publishes the staging area's contents too.
  void reply(uint32_t mailbox, std::span<const wire::Reply> replies);

 private:
  static constexpr uint32_t kWordsPerLine = 8;

  struct Mailbox {
    uint32_t replies_so_far = 0;
    uint64_t cells_in_use = 0;  // These have a bit for each cell.
    uint64_t large_errnos_in_use = 0;
  };

  [[noreturn]] static void refuse_header();
  void start_before_wrapping(uint32_t words_left);

  const uint64_t *arrived(uint32_t length);
  void prefetch_next_message(uint32_t length) const;
  wire::Reply put_details(uint32_t mailbox, uint32_t lanes, uint32_t rank, wire::Reply reply,
                          uint64_t tag);

  uint64_t consumed() const { return has_failed() ? wire::kFailure : position_; }
  uint64_t capacity() const { return uint64_t{1} << shift_; }
  uint64_t *words() const { return pinned_->ring; }

  uint64_t load(uint64_t position) const {
    return std::atomic_ref(words()[wire::low_bits(position, shift_)])
        .load(std::memory_order_acquire);
  }

  bool is_fresh(uint64_t word, uint64_t position) const {
    return wire::has_tag(word, wire::lap_tag(position, shift_));
  }

  uint32_t shift_;
  wire::PinnedMemory *pinned_;
  std::atomic<Flushing> flushing_ = Flushing::kByHooks;
  std::atomic<bool> has_failed_ = false;
  uint64_t position_ = 0;
  uint64_t start_ = 0;
  const uint64_t *message_ = nullptr;
  wire::Layout layout_{};
  uint32_t values_per_lane_ = 0;
  std::vector<uint64_t> values_;
  std::vector<uint64_t> unwrapped_;  // A message that crosses the ring's end.
  std::array<Mailbox, wire::kAllMailboxes> mailboxes_{};
};

}  // namespace hostrpc
