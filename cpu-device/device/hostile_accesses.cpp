// The services that an image linked for hostile mode calls. lane_abi.h says what each does.
#include <cstring>

#include "cpu-device/device/host_link.h"
#include "cpu-device/device/services.h"
#include "cpu-device/device/worker.h"

namespace hostrpc::cpu {
namespace {

// Copies and fills go through a buffer of this size on the lane's stack.
constexpr uint64_t kPieceBytes = 256;

uint32_t thread_index() {
  return current_lane->registers.warpid * kWarpLanes + current_lane->registers.laneid;
}

Accessor accessor() { return {current_lane->block->causality(), thread_index()}; }

// Mostly for a moment, and now and then while the rest of the device takes many turns.
void maybe_switch() {
  constexpr uint32_t kStallOdds = 8;
  constexpr uint32_t kMostStallBits = 6;
  Dice &dice = adversary->dice();
  Lane &lane = *current_lane;
  if (!dice.one_in(adversary->mood().switch_odds)) return;
  if (!dice.one_in(kStallOdds)) return lane.block->step_aside(lane);
  for (uint32_t turns = 1 + dice.any_magnitude(kMostStallBits);
       turns != 0 && current_worker->has_others_to_run(lane); --turns) {
    current_worker->yield(lane);
  }
}

// Calls `visit(word, offset in it, offset in the access, bytes)` in either order, with other lanes
// running in between.
template <typename Visit>
void for_each_word(uint64_t address, uint64_t bytes, Visit visit) {
  const uint64_t first = address - address % kWordBytes;
  const uint64_t count = (address + bytes - first + kWordBytes - 1) / kWordBytes;
  const bool is_backwards = count > 1 && adversary->dice().one_in(2);
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t word = first + (is_backwards ? count - 1 - index : index) * kWordBytes;
    const uint64_t begin = std::max(word, address);
    hostile_step(true);
    visit(word, begin - word, begin - address,
          std::min(word + kWordBytes, address + bytes) - begin);
  }
}

void read_pinned(uint64_t address, char *to, uint64_t bytes, bool is_strong) {
  for_each_word(address, bytes, [&](uint64_t word, uint64_t skip, uint64_t at, uint64_t size) {
    const uint64_t value = adversary->memory().load(accessor(), word, is_strong) >> 8 * skip;
    std::memcpy(to + at, &value, size);
  });
}

void write_pinned(uint64_t address, const char *from, uint64_t bytes) {
  for_each_word(address, bytes, [&](uint64_t word, uint64_t skip, uint64_t at, uint64_t size) {
    uint64_t value = 0;
    std::memcpy(&value, from + at, size);
    const uint64_t mask = ~uint64_t{0} >> 8 * (kWordBytes - size);
    adversary->memory().store(accessor(), word, value << 8 * skip, mask << 8 * skip,
                              adversary->dice().any_magnitude(adversary->mood().delay_bits));
  });
}

// Other memory is left to the image's own instruction.
bool intercepts(uint64_t address, bool is_strong) {
  if (!adversary) return false;
  if (is_across_bus(address)) return true;
  hostile_step(is_strong);
  return false;
}

char *bytes_at(uint64_t address) { return reinterpret_cast<char *>(address); }

}  // namespace

uint64_t hostile_load(uint64_t address, uint64_t scratch, uint64_t bytes, uint64_t is_strong) {
  if (!intercepts(address, is_strong != 0)) return address;
  read_pinned(address, bytes_at(scratch), bytes, is_strong != 0);
  return scratch;
}

uint64_t hostile_store(uint64_t address, uint64_t scratch, uint64_t bytes, uint64_t is_strong) {
  if (!intercepts(address, is_strong != 0)) return address;
  write_pinned(address, bytes_at(scratch), bytes);
  return scratch;
}

uint64_t hostile_copy(uint64_t to, uint64_t from, uint64_t bytes, uint64_t is_strong) {
  if (!intercepts(to, is_strong != 0) && !intercepts(from, is_strong != 0)) return bytes;
  std::array<char, kPieceBytes> piece;
  for (uint64_t done = 0; done < bytes; done += kPieceBytes) {
    const uint64_t size = std::min(kPieceBytes, bytes - done);
    const uint64_t at = to > from ? bytes - done - size : done;  // The two may overlap.
    if (is_across_bus(from)) {
      read_pinned(from + at, piece.data(), size, is_strong != 0);
    } else {
      std::memcpy(piece.data(), bytes_at(from + at), size);
    }
    if (is_across_bus(to)) {
      write_pinned(to + at, piece.data(), size);
    } else {
      std::memcpy(bytes_at(to + at), piece.data(), size);
    }
  }
  return 0;
}

uint64_t hostile_fill(uint64_t to, uint64_t value, uint64_t bytes) {
  if (!intercepts(to, false)) return bytes;
  std::array<char, kPieceBytes> piece;
  piece.fill(static_cast<char>(value));
  for (uint64_t done = 0; done < bytes; done += kPieceBytes) {
    write_pinned(to + done, piece.data(), std::min(kPieceBytes, bytes - done));
  }
  return 0;
}

void hostile_settle(uint64_t address, uint64_t bytes) {
  if (!adversary || !is_across_bus(address)) return;
  for (uint64_t word = address - address % kWordBytes; word < address + bytes; word += kWordBytes) {
    adversary->memory().settle(word);
  }
}

void hostile_release(Scope scope) {
  if (!adversary) return;
  adversary->step();
  if (scope == Scope::kSystem) adversary->memory().deliver_preceding(accessor());
  current_lane->block->causality().release(thread_index(), scope, adversary->now());
}

void hostile_acquire(Scope scope) {
  if (!adversary) return;
  adversary->step();
  current_lane->block->causality().acquire(thread_index(), scope, adversary->now());
}

void hostile_step(uint64_t may_switch) {
  if (!adversary) return;
  if (may_switch != 0) maybe_switch();
  adversary->step();
}

}  // namespace hostrpc::cpu
