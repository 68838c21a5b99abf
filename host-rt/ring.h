// The host's end of the pinned memory: messages out of the ring, replies into the mailboxes.
#pragma once

#include <hostrpc/wire.h>

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <vector>

namespace hostrpc {

class Ring {
 public:
  // The memory is our own mapping, which a back end pins, so that it outlives a device reset.
  explicit Ring(uint32_t shift = wire::kRingShift);
  Ring(const Ring &) = delete;
  Ring &operator=(const Ring &) = delete;
  ~Ring();

  wire::PinnedMemory &pinned() const { return *pinned_; }
  size_t pinned_bytes() const {
    return sizeof(wire::PinnedMemory) + (sizeof(uint64_t) << shift_) + sizeof(wire::LargeErrnos);
  }
  wire::LargeErrnos &large_errnos() const {
    return *reinterpret_cast<wire::LargeErrnos *>(words() + (uint64_t{1} << shift_));
  }
  uint32_t shift() const { return shift_; }

  // The next message's header, if it has arrived.
  std::optional<wire::Header> peek() const {
    const uint64_t word = load(position_);
    if (!is_fresh(word, position_)) return std::nullopt;
    const wire::Header header = wire::Header::unpack(word);
    if ((word & wire::kHeaderBit) == 0 || header.mailbox >= wire::kMailboxes) refuse_header();
    return header;
  }

  // Copies the message out and frees its words, if all of them have arrived. Never waits, so a
  // kernel that died halfway through a message holds up only its own context.
  bool take(uint32_t lanes, uint32_t values_per_lane);

  // Of the message last taken.
  std::span<uint64_t> values(uint32_t rank) {
    return {values_.data() + size_t{rank} * values_per_lane_, values_per_lane_};
  }

  // Publishes the staging area's contents too.
  void reply(uint32_t mailbox, std::span<const wire::Reply> replies);

 private:
  struct Mailbox {
    uint32_t replies_so_far = 0;
    uint32_t cells_in_use = 0;
    uint64_t large_errnos_in_use = 0;  // A bit for each lane.
  };

  [[noreturn]] static void refuse_header();

  uint64_t *words() const { return reinterpret_cast<uint64_t *>(pinned_ + 1); }

  // Acquires, for a lane that staged bytes before it wrote this word.
  uint64_t load(uint64_t position) const {
    return std::atomic_ref(words()[wire::low_bits(position, shift_)])
        .load(std::memory_order_acquire);
  }

  bool is_fresh(uint64_t word, uint64_t position) const {
    return wire::has_tag(word, wire::lap_tag(position, shift_));
  }

  uint32_t shift_;
  wire::PinnedMemory *pinned_;
  uint64_t position_ = 0;
  uint32_t words_arrived_ = 0;  // Of the message at position_, after its header.
  uint32_t values_per_lane_ = 0;
  std::vector<uint64_t> values_;
  std::array<Mailbox, wire::kMailboxes> mailboxes_{};
};

}  // namespace hostrpc
