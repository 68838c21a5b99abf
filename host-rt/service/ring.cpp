#include "host-rt/service/ring.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "host-rt/base/fatal.h"
#include "host-rt/service/small_output.h"

namespace hostrpc {
namespace {

constexpr wire::ReplyCell kFailureCell{wire::kFailure, wire::kFailure};

// The compiler's builtin only reads, unless it is told to assume a recent processor.
void prefetch_for_writing(const wire::ReplyCell &cell) {
#ifdef __x86_64__
  asm volatile("prefetchw %0" : : "m"(cell));
#else
  __builtin_prefetch(&cell, 1);
#endif
}

bool all_have_tag(std::span<const uint64_t> words, uint64_t tag) {
  uint64_t differences = 0;
  for (const uint64_t word : words) differences |= word ^ tag;
  if (differences >> wire::kPayloadBits == 1) corrupt_message("a header among its values");
  return wire::has_tag(differences, 0);
}

// The inverse of wire::ValueEncoder, for the lanes from `rank` on whose values start at word
// `first`. In `values`, one lane's follow another's.
[[gnu::always_inline]] inline void decode(const uint64_t *message, wire::Layout layout,
                                          uint32_t first, uint32_t rank, size_t lanes, size_t count,
                                          uint64_t *__restrict values) {
  for (size_t done = 0; done < count; first += wire::kValuesPerRun + 1) {
    const uint32_t run = std::min<size_t>(count - done, wire::kValuesPerRun);
    const uint64_t *top_bytes = message + layout.index(rank, first + run);
    for (uint32_t i = 0; i < run; ++i, ++done) {
      const uint64_t *words = message + layout.index(rank, first + i);
      for (size_t lane = 0; lane < lanes; ++lane) {
        values[lane * count + done] = wire::low_bits(words[2 * lane], wire::kPayloadBits) |
                                      top_bytes[2 * lane] >> 8 * i << wire::kPayloadBits;
      }
    }
  }
}

void put(uint64_t &to, uint64_t word) {
  std::atomic_ref(to).store(word, std::memory_order_relaxed);
}

void put(wire::ReplyCell &to, wire::ReplyCell cell) {
  put(to.low, cell.low);
  put(to.high, cell.high);
}

// `count` is from 1 to 64.
uint64_t first_bits(uint32_t count) { return ~uint64_t{0} >> (64 - count); }

// A GPU, and the IOMMU before it, then need six translations for the ring and not three thousand.
// Linux gives huge pages only to aligned ranges, and by default only to those that ask.
void *map_huge_pages(size_t size) {
  constexpr size_t kAlignment = Ring::kHugePageBytes;
  void *wider =
      mmap(nullptr, size + kAlignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (wider == MAP_FAILED) fatal(std::string("cannot map the ring: ") + std::strerror(errno));
  const size_t before = -reinterpret_cast<uintptr_t>(wider) % kAlignment;
  char *memory = static_cast<char *>(wider) + before;
  if (before != 0) munmap(wider, before);
  munmap(memory + size, kAlignment - before);
  madvise(memory, size, MADV_HUGEPAGE);  // Small pages do too.
  return memory;
}

}  // namespace

Ring::Ring(uint32_t shift, uint32_t wrap_after)
    : shift_(shift), pinned_(static_cast<wire::PinnedMemory *>(map_huge_pages(pinned_bytes()))) {
  // After a fork, copy-on-write could move us to pages that the device does not see.
  madvise(pinned_, pinned_bytes(), MADV_DONTFORK);
  if (wrap_after != 0) start_before_wrapping(wrap_after);
}

// A lane holds 32 bits of a ticket, and a mailbox's state 31 of its count. Tags wrap with those.
void Ring::start_before_wrapping(uint32_t words_left) {
  constexpr uint32_t kRepliesLeft = 2;
  position_ = (uint64_t{2} << 32) - words_left - words_left % 2;
  for (uint64_t position = position_ - capacity(); position < position_; ++position)
    words()[wire::low_bits(position, shift_)] = wire::lap_tag(position, shift_);
  for (Mailbox &box : mailboxes_) box.replies_so_far -= kRepliesLeft;
  release();
}

std::unique_ptr<wire::DeviceState> Ring::first_device_state(uint32_t poll_delay) const {
  auto state = std::make_unique<wire::DeviceState>();
  state->poll_delay = poll_delay;
  state->next_position = state->known_consumed = position_;
  std::ranges::fill(state->mailboxes.states, mailboxes_[0].replies_so_far << 1);
  std::ranges::fill(state->bulk_mailboxes.states, mailboxes_[0].replies_so_far << 1);
  return state;
}

Ring::~Ring() { munmap(pinned_, pinned_bytes()); }

void Ring::refuse_header() { corrupt_message("no valid header"); }

// The next message's words in one piece, or null unless all are fresh. They then stay as they are.
[[gnu::always_inline]] inline const uint64_t *Ring::arrived(uint32_t length) {
  // A few lines are written by now, and should be one miss and not one after another.
  for (uint32_t word = 2 * kWordsPerLine - 1; length <= 6 * kWordsPerLine && word < length;
       word += kWordsPerLine)
    __builtin_prefetch(words() + wire::low_bits(position_ + word, shift_));
  // Looking at many others before this one would take their lines from a device that is writing
  // them.
  if (!is_fresh(load(position_ + length - 1), position_ + length - 1)) return nullptr;
  const uint64_t *start = words() + wire::low_bits(position_, shift_);
  const std::span head(start, std::min<size_t>(length, words() + capacity() - start));
  const std::span tail(words(), length - head.size());
  if (!all_have_tag(head.subspan(1), wire::lap_tag(position_, shift_)) ||
      !all_have_tag(tail, wire::lap_tag(position_ + capacity(), shift_)))
    return nullptr;
  // A lane may have staged bytes before it wrote its words.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (tail.empty()) return start;
  unwrapped_.assign(head.begin(), head.end());
  unwrapped_.insert(unwrapped_.end(), tail.begin(), tail.end());
  return unwrapped_.data();
}

bool Ring::take(uint32_t lanes, uint32_t values_per_lane, uint32_t other_words) {
  const wire::Layout layout{lanes, wire::words_for(values_per_lane) + other_words};
  const uint32_t length = layout.length();
  if (length > capacity()) corrupt_message("more words than the ring");
  const uint64_t *message = arrived(length);
  if (message == nullptr) return false;
  start_ = position_;
  position_ += length;
  if (length > 4 * kWordsPerLine) prefetch_next_message(length);

  message_ = message;
  layout_ = layout;
  values_per_lane_ = values_per_lane;
  const size_t num_values = size_t{lanes} * values_per_lane;
  if (values_.size() < num_values) values_.resize(num_values);
  // One lane is waiting for its answer, and would spend longer entering the loops than in them.
  // With one value, the compiler takes several lanes at a time.
  const auto decode_all = [&](uint32_t known_lanes, uint32_t count) __attribute__((always_inline)) {
    decode(message, {known_lanes, layout.lane_words}, 0, 0, known_lanes, count, values_.data());
  };
  if (lanes == 1) {
    decode_all(1, values_per_lane);
  } else if (values_per_lane == 1) {
    decode_all(lanes, 1);
  } else {
    decode_all(lanes, values_per_lane);
  }
  return true;
}

// The next message is probably as long as the last. The processor's own prefetcher does not look
// far enough. The lines go to the second cache, which can wait for more of them at once.
void Ring::prefetch_next_message(uint32_t length) const {
  constexpr uint32_t kMostWords = 512;
  constexpr int kSecondCache = 2;
  const uint64_t first = load(position_);
  if (!is_fresh(first, position_)) return;
  const wire::Header header = wire::Header::unpack(first);
  if (!header.posted && header.mailbox < wire::kAllMailboxes) {
    for (uint32_t rank = 0; rank < header.lanes; rank += kWordsPerLine / 2)
      __builtin_prefetch(&pinned_->replies[header.mailbox][rank], 0, kSecondCache);
  }
  for (uint32_t word = 0; word < std::min(length, kMostWords) + 2 * kWordsPerLine;
       word += kWordsPerLine)
    __builtin_prefetch(words() + wire::low_bits(position_ + word, shift_), 0, kSecondCache);
}

void Ring::prefetch_replies(uint32_t mailbox, uint32_t lanes) const {
  for (uint32_t rank = 0; rank < lanes; rank += kWordsPerLine / 2)
    prefetch_for_writing(pinned_->replies[mailbox][rank]);
}

void Ring::read_byte_values(uint32_t rank, std::span<uint64_t> to) const {
  decode(message_, layout_, wire::words_for(values_per_lane_), rank, 1, to.size(), to.data());
}

void Ring::erase_header() {
  put(words()[wire::low_bits(start_, shift_)], wire::lap_tag(start_, shift_));
}

Ring::Audit Ring::audit() const {
  Audit found{.is_overwritten = std::atomic_ref(pinned_->consumed).load() != consumed()};
  for (uint64_t position = position_; position < position_ + capacity(); ++position) {
    const uint64_t word = load(position);
    const bool is_old = is_fresh(word, position - capacity());
    const bool is_new = is_fresh(word, position);
    found.is_overwritten |= !is_old && !is_new;
    found.has_old_header |= is_old && (word & wire::kHeaderBit) != 0;
    found.has_new_words |= is_new;
  }
  return found;
}

bool Ring::skip_to_next_header() {
  for (uint64_t position = position_ + 1; position < position_ + capacity(); ++position) {
    const uint64_t word = load(position);
    if (!is_fresh(word, position) || (word & wire::kHeaderBit) == 0) continue;
    position_ = position;
    return true;
  }
  return false;
}

// Writes what a lane's own cell has no room for, and returns the reply that goes there.
wire::Reply Ring::put_details(uint32_t mailbox, uint32_t lanes, uint32_t rank, wire::Reply reply,
                              uint64_t tag) {
  Mailbox &box = mailboxes_[mailbox];
  if (reply.error_number >= wire::kLargeErrno) {
    put(pinned_->large_errnos[mailbox][rank], tag | reply.error_number);
    box.large_errnos_in_use |= uint64_t{1} << rank;
  }
  if (!reply.returns() || reply.count == 0) return reply;
  const SmallOutput output(reply, staging(mailbox), wire::OutputCells::of_each(lanes), tag);
  for (uint32_t index = wire::OutputCells::first(lanes, rank);
       const wire::ReplyCell cell : output.cells()) {
    put(pinned_->replies[mailbox][index], cell);
    box.cells_in_use |= uint64_t{1} << index++;
  }
  return output.reply();
}

void Ring::reply(uint32_t mailbox, std::span<const wire::Reply> replies) {
  if (flushing_ != Flushing::kByHooks && hold_replies(flushing_, *this, mailbox, replies)) return;
  Mailbox &box = mailboxes_[mailbox];
  wire::ReplyCell *cells = pinned_->replies[mailbox];
  const auto lanes = static_cast<uint32_t>(replies.size());
  if (has_failed()) [[unlikely]] {
    for (wire::ReplyCell &cell : std::span(cells, lanes)) put(cell, kFailureCell);
    return;
  }
  // A cell left as it is would pass for fresh when the tags come round again.
  for (uint64_t stale = box.cells_in_use & ~first_bits(lanes); stale != 0; stale &= stale - 1)
    put(cells[std::countr_zero(stale)], {});
  box.cells_in_use = first_bits(lanes);
  for (uint64_t &stale = box.large_errnos_in_use; stale != 0; stale &= stale - 1)
    put(pinned_->large_errnos[mailbox][std::countr_zero(stale)], 0);

  const uint64_t tag = wire::reply_tag(box.replies_so_far++);
  std::atomic_thread_fence(std::memory_order_release);
  for (uint32_t rank = 0; rank < lanes; ++rank) {
    const wire::Reply &reply = replies[rank];
    if (reply.step == wire::Step::kReturn && !reply.confirms &&
        (reply.count | reply.error_number) == 0) [[likely]] {
      put(cells[rank], wire::Reply{reply.value}.pack(tag));
    } else if (reply.step == wire::Step::kFail) {
      put(cells[rank], kFailureCell);
    } else {
      put(cells[rank], put_details(mailbox, lanes, rank, reply, tag).pack(tag));
    }
  }
}

}  // namespace hostrpc
