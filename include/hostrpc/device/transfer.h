// Copies between device memory and the staging area. Only the device can do this, as the host
// cannot address local, shared or device-heap memory.
#pragma once

#include <hostrpc/device/memory.h>
#include <hostrpc/wire.h>

namespace hostrpc::device {

// The threads that share a copy. Neighbours take neighbouring chunks, so their accesses coalesce.
struct Workers {
  static constexpr bool kIsAlone = false;

  uint32_t rank;
  uint32_t count;
};

struct Alone {
  static constexpr bool kIsAlone = true;
  static constexpr uint32_t rank = 0;
  static constexpr uint32_t count = 1;
};

// The size of the string at `address` with its terminator, or `limit` if that is less.
template <typename Char>
HOSTRPC_DEVICE uint32_t text_bytes(uint64_t address, uint32_t limit) {
  uint32_t size = 0;
  while (size + sizeof(Char) <= limit) {
    const Char last = *generic_at<const Char>(address + size);
    size += sizeof(Char);
    if (last == 0) break;
  }
  return size;
}

// A range of device memory, as the chunks that it touches.
class Chunks {
 public:
  HOSTRPC_DEVICE Chunks(uint64_t begin, uint32_t size)
      : base_(begin - begin % sizeof(Chunk)), begin_(begin % sizeof(Chunk)), end_(begin_ + size) {}

  HOSTRPC_DEVICE uint64_t address(uint32_t index) const {
    return base_ + uint64_t{index} * sizeof(Chunk);
  }

  // Passes each whole chunk from `load` to `store`, with several loads in flight: one that crosses
  // the bus takes about a microsecond.
  template <typename Team, typename Load, typename Store>
  HOSTRPC_INLINED void copy_whole(Team workers, Load load, Store store) const {
    constexpr uint32_t kBatch = gpu::kLoadsInFlight;
    const uint32_t end = end_ / sizeof(Chunk);
    uint32_t index = (begin_ != 0 ? 1 : 0) + workers.rank;
    // A constant step folds into the instruction. Any other would take registers for each address.
    const auto along = [](uint32_t i) { return Team::kIsAlone ? i : 0; };
    const auto across = [&](uint32_t i) { return i * workers.count - along(i); };
    const auto copy_batch = [&](bool is_whole) __attribute__((always_inline)) {
      const auto is_inside = [&](uint32_t i) {
        return is_whole || index + i * workers.count < end;
      };
      Chunk batch[kBatch] = {};
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i) {
        if (is_inside(i)) batch[i] = load(index + across(i), along(i));
      }
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i) {
        if (is_inside(i)) store(index + across(i), along(i), batch[i]);
      }
    };
#pragma unroll 1
    for (; index + (kBatch - 1) * workers.count < end; index += kBatch * workers.count)
      copy_batch(true);
    if (index < end) copy_batch(false);
  }

  // Calls `visit(index, bytes)` for the first and last chunk, where only these bytes are inside.
  template <typename Team, typename Visit>
  HOSTRPC_INLINED void for_each_partial(Team workers, Visit visit) const {
    if (begin_ == end_) return;
    const uint32_t last = (end_ - 1) / sizeof(Chunk);
#pragma unroll 1
    for (uint32_t edge = workers.rank; edge < (last != 0 ? 2 : 1); edge += workers.count) {
      const uint32_t index = edge * last;
      const uint32_t end = least<uint32_t>(end_ - index * sizeof(Chunk), sizeof(Chunk));
      const uint32_t bytes = (1U << end) - (1U << (edge == 0 ? begin_ : 0));
      if (bytes != kEveryByte) visit(index, bytes);
    }
  }

  static constexpr uint32_t kEveryByte = 0xFFFF;

 private:
  uint64_t base_;
  uint32_t begin_;
  uint32_t end_;
};

HOSTRPC_DEVICE inline Chunk read_bytes(uint64_t chunk, uint32_t wanted) {
  uint64_t halves[2] = {};
#pragma unroll 1
  for (; wanted != 0; wanted &= wanted - 1) {
    const uint32_t at = gpu::lowest_bit(wanted);
    const uint64_t byte = uint64_t{*generic_at<const uint8_t>(chunk + at)} << 8 * (at % 8);
    halves[0] |= at < 8 ? byte : 0;
    halves[1] |= at < 8 ? 0 : byte;
  }
  return Chunk{halves[0], halves[1]};
}

HOSTRPC_DEVICE inline void write_bytes(uint64_t chunk, Chunk bytes, uint32_t changed) {
  if (changed == Chunks::kEveryByte) {
    *generic_at<Chunk>(chunk) = bytes;
    return;
  }
#pragma unroll 1
  for (; changed != 0; changed &= changed - 1) {
    const uint32_t at = gpu::lowest_bit(changed);
    *generic_at<uint8_t>(chunk + at) = (at < 8 ? bytes[0] : bytes[1]) >> 8 * (at % 8);
  }
}

// Fills wire::staged_span(begin, size) bytes at `to`.
template <typename Team = Alone>
HOSTRPC_CALLED void stage(Global<uint8_t> *to, uint64_t begin, uint32_t size, Team workers = {}) {
  const Chunks chunks(begin, size);
  auto *staged = reinterpret_cast<Global<Chunk> *>(to);
  chunks.copy_whole(
      workers,
      [&](uint32_t index, uint32_t past) {
        return generic_at<const Chunk>(chunks.address(index))[past];
      },
      [&](uint32_t index, uint32_t past, Chunk bytes) {
        store_chunk(staged + index + past, bytes);
      });
  chunks.for_each_partial(workers, [&](uint32_t index, uint32_t wanted) {
    store_chunk(staged + index, read_bytes(chunks.address(index), wanted));
  });
}

// The inverse.
template <typename Team = Alone>
HOSTRPC_CALLED void unstage(const Global<uint8_t> *from, uint64_t begin, uint32_t size,
                            Team workers = {}) {
  const Chunks chunks(begin, size);
  const auto *staged = reinterpret_cast<const Global<Chunk> *>(from);
  chunks.copy_whole(
      workers, [&](uint32_t index, uint32_t past) { return load_chunk(staged + index + past); },
      [&](uint32_t index, uint32_t past, Chunk bytes) {
        generic_at<Chunk>(chunks.address(index))[past] = bytes;
      });
  chunks.for_each_partial(workers, [&](uint32_t index, uint32_t changed) {
    write_bytes(chunks.address(index), load_chunk(staged + index), changed);
  });
}

HOSTRPC_CALLED inline void apply_patches(const Global<uint8_t> *from, uint32_t count,
                                         Alone /*workers*/ = {}) {
  using wire::Patch;
  for (auto *patch = reinterpret_cast<const Global<Patch> *>(from); count != 0; --count, ++patch) {
    // All the loads come before the first use, so they cross the bus together.
    const Chunk address = load_chunk(&patch->address);
    const Chunk changed = load_chunk(patch->changed);
#pragma unroll
    for (size_t first = 0; first < Patch::kChunks; first += gpu::kLoadsInFlight) {
      static_assert(gpu::kLoadsInFlight == Patch::kChunks || gpu::kLoadsInFlight == 4);
      if (first != 0 && changed[1] == 0) break;
      Chunk bytes[gpu::kLoadsInFlight];
#pragma unroll
      for (size_t i = 0; i < gpu::kLoadsInFlight; ++i)
        bytes[i] = load_chunk(patch->bytes + (first + i) * sizeof(Chunk));
#pragma unroll
      for (size_t i = first; i < first + gpu::kLoadsInFlight; ++i) {
        write_bytes(address[0] + i * sizeof(Chunk), bytes[i - first],
                    wire::low_bits(changed[i / 4] >> 16 * (i % 4), 16));
      }
    }
  }
}

// A chunk for each thread. Arguments that overlap share a copy, so no two patches change one byte.
HOSTRPC_CALLED inline void apply_patches(const Global<uint8_t> *from, uint32_t count,
                                         Workers workers) {
  using wire::Patch;
  for (uint32_t item = workers.rank; item < count * Patch::kChunks; item += workers.count) {
    const auto *patch = reinterpret_cast<const Global<Patch> *>(from) + item / Patch::kChunks;
    const uint32_t i = item % Patch::kChunks;
    const Chunk address = load_chunk(&patch->address);
    const Chunk changed = load_chunk(patch->changed);
    const Chunk bytes = load_chunk(patch->bytes + i * sizeof(Chunk));
    write_bytes(address[0] + i * sizeof(Chunk), bytes,
                wire::low_bits((i < 4 ? changed[0] : changed[1]) >> 16 * (i % 4), 16));
  }
}

// One copy that a call needs.
struct Transfer {
  enum class Kind : uint32_t { kStage, kUnstage, kPatches };

  uint64_t staging = 0;
  uint64_t address = 0;
  uint32_t count = 0;
  Kind kind = Kind::kStage;

  template <typename Team = Alone>
  HOSTRPC_DEVICE void perform(Team workers = {}) const {
    if (count == 0) return;
    switch (kind) {
      case Kind::kStage: return stage(global_at<uint8_t>(staging), address, count, workers);
      case Kind::kUnstage: return unstage(global_at<uint8_t>(staging), address, count, workers);
      case Kind::kPatches: return apply_patches(global_at<uint8_t>(staging), count, workers);
    }
  }

  // What the host is told, if it asked for this.
  HOSTRPC_DEVICE uint32_t bytes_staged() const { return kind == Kind::kStage ? count : 0; }
};

// For a reply that has no output.
HOSTRPC_DEVICE inline Transfer transfer_for(const wire::Reply &reply, Global<uint8_t> *staging) {
  Transfer transfer{reinterpret_cast<uint64_t>(staging + reply.offset), reply.value, reply.count};
  switch (reply.step) {
    case wire::Step::kFetch: break;
    case wire::Step::kFetchText:
      transfer.count = text_bytes<uint8_t>(reply.value, reply.count);
      break;
    case wire::Step::kFetchWideText:
      transfer.count = text_bytes<uint32_t>(reply.value, reply.count);
      break;
    default: transfer.kind = Transfer::Kind::kPatches;
  }
  return transfer;
}

}  // namespace hostrpc::device
