#include "cpu-device/device/hostile/weak_memory.h"

#include <atomic>
#include <limits>

namespace hostrpc::cpu {
namespace {

constexpr uint64_t kWholeWord = ~uint64_t{0};
// What a GPU's cache fetches at least.
constexpr uint64_t kSectorBytes = 32;

// Writes each aligned piece of this size that `mask` covers at once, and returns the rest of it.
template <typename Piece>
uint64_t write_pieces(uint64_t word, uint64_t value, uint64_t mask) {
  for (uint64_t offset = 0; offset < kWordBytes && mask != 0; offset += sizeof(Piece)) {
    const uint64_t bits = uint64_t{std::numeric_limits<Piece>::max()} << 8 * offset;
    if ((mask & bits) != bits) continue;
    std::atomic_ref(*reinterpret_cast<Piece *>(word + offset))
        .store(static_cast<Piece>(value >> 8 * offset), std::memory_order_release);
    mask &= ~bits;
  }
  return mask;
}

uint64_t overlay(uint64_t below, uint64_t above, uint64_t mask) {
  return (below & ~mask) | (above & mask);
}

}  // namespace

WeakMemory::WeakMemory(Dice &dice, const Moment &now) : dice_(dice), now_(now) {
  waiting_.reserve(kDelayedWords);
}

uint64_t WeakMemory::load(const Accessor &accessor, uint64_t word, bool is_strong) {
  const Moment oldest = accessor.block.host_horizon(accessor.thread);
  const auto may_reuse = [&](uint64_t any) {
    return cached_slot(any).word == any && cached_slot(any).moment > oldest;
  };
  if (is_strong) {
    if (!may_reuse(word) || dice_.one_in(2)) fetch(word);
  } else if (!may_reuse(word)) {
    const uint64_t sector = word - word % kSectorBytes;
    for (uint64_t near = sector; near < sector + kSectorBytes; near += kWordBytes) {
      if (!may_reuse(near)) fetch(near);
    }
  }
  const uint64_t value = cached_slot(word).value;
  const Delayed &store = delayed_slot(word);
  const bool is_forwarded = store.word == word && accessor.must_see(store.origin);
  return is_forwarded ? overlay(value, store.value, store.mask) : value;
}

void WeakMemory::store(const Accessor &accessor, uint64_t word, uint64_t value, uint64_t mask,
                       uint32_t delay) {
  Delayed &slot = delayed_slot(word);
  const Origin origin = accessor.block.origin(accessor.thread, now_);
  if (slot.word == word && slot.origin.block == origin.block &&
      slot.origin.thread == origin.thread) {
    // The slot keeps the first store's moments, so that a loop of stores cannot put it off for
    // ever.
    slot.value = overlay(slot.value, value, mask);
    slot.mask |= mask;
    return;
  }
  if (slot.word != 0) deliver(slot);
  slot = {word, value, mask, origin, now_ + delay, static_cast<uint32_t>(waiting_.size())};
  waiting_.push_back(&slot);
  if (delay == 0) deliver(slot);
}

void WeakMemory::settle(uint64_t word) {
  if (delayed_slot(word).word == word) deliver(delayed_slot(word));
  if (cached_slot(word).word == word) cached_slot(word) = {};
}

void WeakMemory::deliver_one_if_due() {
  if (waiting_.empty()) return;
  Delayed &store = *waiting_[dice_.below(waiting_.size())];
  if (store.due <= now_) deliver(store);
}

void WeakMemory::deliver_preceding(const Accessor &accessor) {
  for (size_t place = waiting_.size(); place-- > 0;) {
    if (accessor.must_see(waiting_[place]->origin)) deliver(*waiting_[place]);
  }
}

void WeakMemory::deliver_all() {
  while (!waiting_.empty()) deliver(*waiting_.back());
}

void WeakMemory::lose_some() {
  for (size_t place = waiting_.size(); place-- > 0;) {
    if (dice_.one_in(2)) remove(*waiting_[place]);
  }
}

void WeakMemory::fetch(uint64_t word) {
  const std::atomic_ref memory(*reinterpret_cast<uint64_t *>(word));
  cached_slot(word) = {word, memory.load(std::memory_order_acquire), now_};
}

void WeakMemory::deliver(Delayed &store) {
  uint64_t left = write_pieces<uint64_t>(store.word, store.value, store.mask);
  left = write_pieces<uint32_t>(store.word, store.value, left);
  left = write_pieces<uint16_t>(store.word, store.value, left);
  write_pieces<uint8_t>(store.word, store.value, left);
  cached_slot(store.word) =
      store.mask == kWholeWord ? Cached{store.word, store.value, now_} : Cached{};
  remove(store);
}

void WeakMemory::remove(Delayed &store) {
  waiting_.back()->place = store.place;
  waiting_[store.place] = waiting_.back();
  waiting_.pop_back();
  store.word = 0;
}

}  // namespace hostrpc::cpu
