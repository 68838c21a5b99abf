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

  // Every lane carries the same `byte_values`, as far as the header's `byte_words` have room.
  std::vector<Word> message(wire::Header header, const LaneValues &lanes,
                            std::span<const uint64_t> byte_values = {}) {
    header.lanes = lanes.size();
    const wire::Layout layout{header.lanes, wire::words_for(lanes[0].size()) + header.byte_words};
    std::vector<Word> words(layout.length());
    for (size_t i = 0; i < words.size(); ++i) words[i].position = next_ + i;
    words[0].payload = header.pack();
    for (uint32_t rank = 0; rank < header.lanes; ++rank) {
      uint32_t word = 0;
      const auto put = [&](uint64_t payload) {
        if (word < layout.lane_words) words[layout.index(rank, word++)].payload = payload;
      };
      for (const std::span<const uint64_t> values : {std::span(lanes[rank]), byte_values}) {
        wire::ValueEncoder encoder;
        for (const uint64_t value : values) encoder.add(value, put);
        encoder.end_run(put);
      }
    }
    next_ += words.size();
    return words;
  }

  void write(const Word &word) const {
    std::atomic_ref(ring_.pinned().ring[wire::low_bits(word.position, ring_.shift())])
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
