// Plays the device's part on a ring, one word at a time and in any order.
#pragma once

#include <cstring>
#include <optional>
#include <vector>

#include "host-rt/service/ring.h"

namespace hostrpc {

using LaneValues = std::vector<std::vector<uint64_t>>;

class RingWriter {
 public:
  struct Word {
    uint64_t position;
    uint64_t payload;
  };

  explicit RingWriter(const Ring &ring) : ring_(ring) {}

  std::vector<Word> message(wire::Header header, const LaneValues &lanes,
                            std::span<const uint64_t> byte_words = {}) {
    header.lanes = lanes.size();
    std::vector<Word> words{{next_, header.pack()}};
    for (size_t rank = 0; rank < lanes.size(); ++rank) {
      wire::encode_values(lanes[rank].data(), lanes[rank].size(),
                          [&](size_t word, uint64_t payload) {
                            words.push_back({next_ + 1 + word * lanes.size() + rank, payload});
                          });
    }
    for (const uint64_t payload : byte_words) words.push_back({next_ + words.size(), payload});
    next_ += words.size();
    return words;
  }

  void write(const Word &word) const {
    auto *words = reinterpret_cast<uint64_t *>(&ring_.pinned() + 1);
    std::atomic_ref(words[wire::low_bits(word.position, ring_.shift())])
        .store(wire::lap_tag(word.position, ring_.shift()) | word.payload,
               std::memory_order_release);
  }

  void send(const wire::Header &header, const LaneValues &lanes) {
    for (const Word &word : message(header, lanes)) write(word);
  }

  // What a lane sees if it polls for the mailbox's reply with that number.
  std::optional<wire::Reply> reply(uint32_t mailbox, uint32_t rank, uint32_t number) const {
    wire::ReplyCell &place = ring_.pinned().replies[mailbox][rank];
    const wire::ReplyCell cell{std::atomic_ref(place.low), std::atomic_ref(place.high)};
    if (!wire::has_reply_tag(cell, wire::reply_tag(number))) return std::nullopt;
    return wire::Reply::unpack(cell);
  }

  uint64_t position() const { return next_; }

 private:
  const Ring &ring_;
  uint64_t next_ = 0;
};

}  // namespace hostrpc
