#include "host-rt/service/ring.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "host-rt/base/fatal.h"

namespace hostrpc {
namespace {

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

void put(uint64_t &to, uint64_t word) {
  std::atomic_ref(to).store(word, std::memory_order_relaxed);
}

void put(wire::ReplyCell &to, wire::ReplyCell cell) {
  put(to.low, cell.low);
  put(to.high, cell.high);
}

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
  position_ = (uint64_t{2} << 32) - words_left;
  for (uint64_t position = position_ - capacity(); position < position_; ++position)
    words()[wire::low_bits(position, shift_)] = wire::lap_tag(position, shift_);
  for (Mailbox &box : mailboxes_) box.replies_so_far -= kRepliesLeft;
  release();
}

std::unique_ptr<wire::DeviceState> Ring::first_device_state() const {
  auto state = std::make_unique<wire::DeviceState>();
  state->next_position = state->known_consumed = position_;
  std::ranges::fill(state->mailboxes.states, mailboxes_[0].replies_so_far << 1);
  std::ranges::fill(state->bulk_mailboxes.states, mailboxes_[0].replies_so_far << 1);
  return state;
}

Ring::~Ring() { munmap(pinned_, pinned_bytes()); }

void Ring::refuse_header() { corrupt_message("no valid header"); }

// The words from `first` on, in one piece, or null unless all are fresh. They then stay as they
// are.
[[gnu::always_inline]] inline const uint64_t *Ring::arrived(uint64_t first, uint32_t count) {
  const uint64_t *start = words() + wire::low_bits(first, shift_);
  if (count == 0) return start;
  // Looking at the others before this one would take their lines from a device that is writing
  // them.
  if (!is_fresh(load(first + count - 1), first + count - 1)) return nullptr;
  const std::span head(start, std::min<size_t>(count, words() + capacity() - start));
  const std::span tail(words(), count - head.size());
  if (!all_have_tag(head, wire::lap_tag(first, shift_)) ||
      !all_have_tag(tail, wire::lap_tag(first + capacity(), shift_)))
    return nullptr;
  // A lane may have staged bytes before it wrote its words.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (tail.empty()) return start;
  unwrapped_.assign(head.begin(), head.end());
  unwrapped_.insert(unwrapped_.end(), tail.begin(), tail.end());
  return unwrapped_.data();
}

bool Ring::take(uint32_t lanes, uint32_t values_per_lane, uint32_t other_words) {
  const uint32_t value_words = lanes * wire::words_for(values_per_lane);
  const uint32_t count = value_words + lanes * other_words;
  if (count >= capacity()) corrupt_message("more words than the ring");
  const uint64_t *message = arrived(position_ + 1, count);
  if (message == nullptr) return false;
  start_ = position_;
  position_ += 1 + count;
  if (count > 2 * kWordsPerLine) prefetch_next_message(count);

  lanes_ = lanes;
  values_per_lane_ = values_per_lane;
  byte_words_ = message + value_words;
  const size_t num_values = size_t{lanes} * values_per_lane;
  if (values_.size() < num_values) values_.resize(num_values);
  // One lane is waiting for its answer, and would spend longer entering the loops than in them.
  if (lanes == 1) {
    wire::decode_values(message, 1, values_per_lane, values_.data());
  } else {
    wire::decode_values(message, lanes, values_per_lane, values_.data());
  }
  return true;
}

// The next message is probably as long as the last. The processor's own prefetcher does not look
// far enough.
void Ring::prefetch_next_message(uint32_t count) const {
  constexpr uint32_t kMostWords = 512;
  if (!is_fresh(load(position_), position_)) return;
  for (uint32_t word = 0; word < std::min(count, kMostWords) + 2 * kWordsPerLine;
       word += kWordsPerLine)
    __builtin_prefetch(words() + wire::low_bits(position_ + word, shift_));
}

void Ring::prefetch_replies(uint32_t mailbox, uint32_t lanes) const {
  for (uint32_t rank = 0; rank < lanes; rank += kWordsPerLine / 2)
    prefetch_for_writing(cells_of(mailbox)[rank]);
}

void Ring::read_bytes(uint32_t rank, uint32_t first_byte_word, uint8_t *to, uint32_t size) const {
  const size_t lanes = lanes_;
  const uint64_t *word = byte_words_ + first_byte_word * lanes + rank;
  for (uint32_t done = 0; done < size; done += wire::kBytesPerWord, word += lanes)
    std::memcpy(to + done, word, sizeof *word);
}

void Ring::erase_header() {
  put(words()[wire::low_bits(start_, shift_)], wire::lap_tag(start_, shift_));
}

Ring::Audit Ring::audit() const {
  Audit found{.is_overwritten = std::atomic_ref(pinned_->consumed).load() != position_};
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

void Ring::reply(uint32_t mailbox, std::span<const wire::Reply> replies) {
  if (flushing_ != Flushing::kByHooks && hold_replies(flushing_, *this, mailbox, replies)) return;
  Mailbox &box = mailboxes_[mailbox];
  wire::ReplyCell *cells = cells_of(mailbox);
  uint64_t *errnos = is_bulk(mailbox) ? &bulk(mailbox).large_errno : large_errnos().words[mailbox];
  // A cell left as it is would pass for fresh when the tags come round again.
  for (size_t rank = replies.size(); rank < box.cells_in_use; ++rank) put(cells[rank], {});
  box.cells_in_use = replies.size();
  for (uint64_t &stale = box.large_errnos_in_use; stale != 0; stale &= stale - 1)
    put(errnos[std::countr_zero(stale)], 0);

  const uint64_t tag = wire::reply_tag(box.replies_so_far++);
  std::atomic_thread_fence(std::memory_order_release);
  for (size_t rank = 0; rank < replies.size(); ++rank) {
    const wire::Reply &reply = replies[rank];
    if (reply.error_number >= wire::kLargeErrno) [[unlikely]] {
      put(errnos[rank], tag | reply.error_number);
      box.large_errnos_in_use |= uint64_t{1} << rank;
    }
    put(cells[rank], reply.pack(tag));
  }
}

}  // namespace hostrpc
