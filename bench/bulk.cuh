// Moves a large array between device memory and the host: by block-wide calls, and by cudaMemcpy.
#pragma once

#include <hostrpc/collective.h>
#include <hostrpc/contract.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

#include "bench/comparison.h"
#include "bench/grid.cuh"
#include "bench/memory.h"
#include "bench/pattern.h"
#include "bench/stopwatch.h"

namespace hostrpc::bench {

// The most that a block-wide call moves in one round trip.
constexpr size_t kPieceBytes = 128 << 10;
constexpr size_t kPieceWords = kPieceBytes / sizeof(uint64_t);

// cudaMemcpy leaves the bytes untouched by the host's processor, so a timed call touches only the
// two ends of its piece. An output has to be written whole, so there the rest is cleared.
enum class Touch { kEnds, kEveryWord };

struct alignas(kLineBytes) Transfer {
  Pattern pattern;
  Touch touch = Touch::kEnds;
  uint64_t pieces = 0;
  uint64_t sum_of_numbers = 0;

  // Calls `visit(words, first_index)` for what is touched of one piece.
  template <typename Word, typename Visit>
  void for_touched(std::span<Word> words, uint64_t piece, Visit visit) const {
    const uint64_t first = piece * kPieceWords;
    if (touch == Touch::kEveryWord) return visit(words, first);
    visit(words.first(1), first);
    visit(words.last(1), first + words.size() - 1);
  }

  bool is_right(std::span<const uint64_t> words, uint64_t piece) const {
    bool matches = true;
    for_touched(words, piece,
                [&](auto part, uint64_t at) { matches &= pattern.matches(part, at); });
    return matches;
  }

  void count(uint64_t piece) {
    ++pieces;
    sum_of_numbers += piece;
  }
};
Transfer transfer;

size_t take_piece(HOSTRPC(in(size)) const void *bytes, size_t size, uint64_t piece) {
  transfer.count(piece);
  const std::span words(static_cast<const uint64_t *>(bytes), size / sizeof(uint64_t));
  return transfer.is_right(words, piece) ? size : 0;
}

size_t give_piece(HOSTRPC(out(size, result)) void *bytes, size_t size, uint64_t piece) {
  transfer.count(piece);
  std::memset(bytes, 0, size);
  const std::span words(static_cast<uint64_t *>(bytes), size / sizeof(uint64_t));
  transfer.for_touched(words, piece,
                       [](auto part, uint64_t at) { transfer.pattern.fill(part, at); });
  return size;
}

enum class Direction { kToHost, kToDevice };

template <Direction kDirection>
__global__ void move_pieces(uint64_t *array, uint32_t pieces, uint32_t passes, bool *is_wrong) {
  for (uint32_t pass = 0; pass < passes; ++pass) {
    for (uint64_t piece = blockIdx.x; piece < pieces; piece += gridDim.x) {
      uint64_t *words = array + piece * kPieceWords;
      size_t moved;
      if constexpr (kDirection == Direction::kToHost) {
        moved = block_call<take_piece>(words, kPieceBytes, piece);
      } else {
        moved = block_call<give_piece>(words, kPieceBytes, piece);
      }
      if (moved != kPieceBytes) *is_wrong = true;
    }
  }
}

// An array on the device, and one in pinned memory that fills and checks it.
class BulkArrays {
 public:
  explicit BulkArrays(const Effort &effort)
      : effort_(effort),
        pieces_((is_cpu_device() ? effort.cpu_device_bulk_bytes : effort.bulk_bytes) / kPieceBytes),
        host_(pieces_ * kPieceWords),
        device_(pieces_ * kPieceWords) {}

  template <Direction kDirection>
  Measurement time_block_calls() const {
    constexpr bool kIsToHost = kDirection == Direction::kToHost;
    Seconds per_pass{};
    for (const Touch touch : {Touch::kEveryWord, Touch::kEnds}) {
      const Transfer fresh{Pattern::fresh(), touch};
      if (kIsToHost) fill_device(fresh.pattern);
      const auto run = [&](uint32_t passes) { return time_passes<kDirection>(fresh, passes); };
      per_pass = touch == Touch::kEnds ? time_per_pass(effort_, run) : run(1);
      if (!kIsToHost) check_device(fresh);
    }
    return per_mebibyte(per_pass);
  }

  template <Direction kDirection>
  Measurement time_memcpy() const {
    constexpr bool kIsToHost = kDirection == Direction::kToHost;
    const BesideServiceThread placement;
    const Transfer expected{Pattern::fresh(), Touch::kEveryWord};
    const std::span host = host_.all_on_host();
    fill_device(kIsToHost ? expected.pattern : Pattern::fresh());
    (kIsToHost ? Pattern::fresh() : expected.pattern).fill(host);
    // The copies are queued together, so the copy engine never waits for the host.
    const Seconds per_pass = time_per_pass(effort_, [&](uint32_t passes) {
      return time_kernel([&] {
        for (uint32_t pass = 0; pass < passes; ++pass) {
          check(kIsToHost ? cudaMemcpyAsync(host.data(), device_.get(), host.size_bytes(),
                                            cudaMemcpyDeviceToHost)
                          : cudaMemcpyAsync(device_.get(), host.data(), host.size_bytes(),
                                            cudaMemcpyHostToDevice),
                "queue a copy");
        }
      });
    });
    kIsToHost ? check_host(expected) : check_device(expected);
    return per_mebibyte(per_pass);
  }

 private:
  template <Direction kDirection>
  Seconds time_passes(const Transfer &fresh, uint32_t passes) const {
    const Pinned<bool> is_wrong;
    const uint32_t threads = full_grid_threads();
    transfer = fresh;
    wake_service_thread();
    const Seconds time = time_kernel([&] {
      launch_threads(move_pieces<kDirection>, threads, device_.get(), pieces_, passes,
                     is_wrong.on_device());
    });
    const uint64_t calls = uint64_t{pieces_} * passes;
    require(!is_wrong.on_host() && transfer.pieces == calls &&
                transfer.sum_of_numbers == calls * (pieces_ - 1) / 2,
            "a piece was lost, repeated or wrong");
    return time;
  }

  void fill_device(const Pattern &pattern) const {
    pattern.fill(host_.all_on_host());
    device_.copy_from(host_.all_on_host().data());
  }

  void check_device(const Transfer &expected) const {
    std::ranges::fill(host_.all_on_host(), 0);
    device_.copy_to(host_.all_on_host().data());
    check_host(expected);
  }

  void check_host(const Transfer &expected) const {
    for (uint64_t piece = 0; piece < pieces_; ++piece) {
      const std::span words = host_.all_on_host().subspan(piece * kPieceWords, kPieceWords);
      require(expected.is_right(words, piece), "a transfer gave wrong bytes");
    }
  }

  Measurement per_mebibyte(Seconds per_pass) const {
    return {per_pass * (1 << 20) / host_.all_on_host().size_bytes()};
  }

  Effort effort_;
  uint32_t pieces_;
  Pinned<uint64_t> host_;
  DeviceArray<uint64_t> device_;
};

}  // namespace hostrpc::bench
