#include "host-rt/service/channel.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host-rt/base/fatal.h"
#include "host-rt/call/conversation.h"

namespace hostrpc {

void Channel::add_image(uint32_t id, std::shared_ptr<const BoundImage> image) {
  owned_images_[id] = std::move(image);
  images_[id].store(owned_images_[id].get(), std::memory_order_release);
  was_bound_[id] = true;
}

bool Channel::begin_reading() {
  const Activity *nobody = nullptr;
  return pool_ == nullptr ||
         (reader() == nullptr &&
          reader_.compare_exchange_strong(nobody, &activity, std::memory_order_acquire));
}

Channel::Found Channel::try_poll() {
  if (!begin_reading()) return Found::kAnotherReader;
  const bool found = serve_next() || (is_abandoned_.load(std::memory_order_acquire) && salvage());
  const std::optional<uint32_t> mailbox = std::exchange(accepted_mailbox_, std::nullopt);
  const bool has_confirmed = std::exchange(has_confirmed_, false);
  end_reading();
  if (has_confirmed || mailbox) {
    const ThreadPool::BlockingScope blocking(pool_);
    if (has_confirmed) waiting_.wake();
    if (mailbox) waiting_.proceed(*mailbox);
  }
  return found ? Found::kMessage : Found::kNothing;
}

void Channel::audit(bool only_if_due) {
  if (is_abandoned_ || !begin_reading()) return;
  const RingAudit::Clock::time_point now = RingAudit::Clock::now();
  // Another thread may have begun to pass over holes.
  if (!is_abandoned_ && (!only_if_due || audit_.is_due(now))) audit_.run(ring_, now);
  end_reading();
}

bool Channel::serve_next() {
  const std::optional<wire::Header> header = ring_.peek();
  if (!header) return false;
  if (!header->posted && !header->cancelled) ring_.prefetch_replies(header->mailbox, header->lanes);
  const BoundImage *bound = images_[header->image].load(std::memory_order_acquire);
  if (bound == nullptr) {
    if (!was_bound_[header->image]) corrupt_message("an unknown image");
    return false;  // The process is ending while a kernel runs, and the wrappers may be gone.
  }
  return header->resumes ? resume_call(*header, *bound) : start_call(*header, *bound);
}

// A killed warp leaves a hole, and the lines that explain the fault may be behind it.
bool Channel::salvage() {
  if (is_salvaged_) return false;
  do {
    if (serve_next()) return true;
  } while (ring_.skip_to_next_header());
  is_salvaged_ = true;
  return false;
}

bool Channel::start_call(const wire::Header &header, const BoundImage &bound) {
  // Another service thread may have just added the site.
  if (header.call_no >= __atomic_load_n(&bound.image().num_sites, __ATOMIC_ACQUIRE))
    corrupt_message("an unknown call number");
  if (!header.posted && !header.cancelled && waiting_.is_in_use(header.mailbox))
    corrupt_message("a mailbox that is in use");

  const CallShape &shape = bound.image().sites[header.call_no].shape;
  const uint32_t origin_words = bound.origin_words();
  if (!ring_.take(header.lanes, ReceivedCall::values_per_lane(shape),
                  header.byte_words + origin_words))
    return false;
  audit_.on_taken(ring_);
  if (header.cancelled) [[unlikely]] {
    ring_.release();
    return true;
  }
  ReceivedCall call{bound, header.call_no, header.lanes, ring_.values(0).data()};
  if (origin_words != 0) [[unlikely]] {
    for (uint32_t rank = 0; rank < call.lanes; ++rank) origins_[rank] = ring_.origin(rank);
    call.origins = origins_.data();
  }
  if (shape.carries_errno && (header.posted || !posted_errnos_.empty())) update_errnos(call);
  dispatch(header, call);
  return true;
}

bool Channel::resume_call(const wire::Header &header, const BoundImage &bound) {
  if (!ring_.take(header.lanes, 1, bound.origin_words())) return false;
  audit_.on_taken(ring_);
  ring_.release();
  has_confirmed_ = log_.confirm(header.mailbox, ring_.start());
  if (has_confirmed_ && !waiting_.is_in_use(header.mailbox)) return true;  // The call has returned.
  waiting_.accept_answer(header.mailbox, {ring_.values(0).data(), header.lanes});
  accepted_mailbox_ = header.mailbox;
  return true;
}

void Channel::update_errnos(const ReceivedCall &call) {
  const CallShape &shape = call.site().shape;
  const bool any_changed = !posted_errnos_.empty();
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    uint64_t &value = ring_.values(rank)[shape.num_arguments - shape.num_omitted - 1];
    const wire::ErrnoValue sent = wire::ErrnoValue::unpack(value);
    sent_errnos_[rank] = sent.number;
    if (any_changed) value = posted_errnos_.take(sent);
  }
}

// The one place where a message's path is chosen.
void Channel::dispatch(const wire::Header &header, ReceivedCall &call) {
  if (!header.posted) {
    call.staging = ring_.staging(header.mailbox);
    call.log = &log_;
    call.mailbox = header.mailbox;
    call.position = ring_.start();
    if (call.site().shape.names_caller) log_.note_lag(call.position, call.sender_of(0).stamp);
    call.share_bytes = call.lanes == 1 ? call.staging.size() : wire::staging_share(call.lanes);
    if (header.byte_words != 0) stage_bytes(call, header.byte_words);
    ring_.release();
    // The call may follow one that threw, in its own thread.
    if (ring_.has_failed()) [[unlikely]]
      return ring_.reply(header.mailbox, std::span(results_).first(call.lanes));
  } else if (const uint32_t buffers = call.site().shape.num_located; buffers != 0) {
    call.share_bytes = 8 * header.byte_words + (2 * buffers + 1) * wire::kChunkBytes;
    posted_bytes_.resize(std::max(posted_bytes_.size(), size_t{call.lanes} * call.share_bytes));
    call.staging = posted_bytes_;
    stage_bytes(call, header.byte_words);
  }
  plan_.make(call);
  if (header.posted) return serve_posted(call);
  if (plan_.applies() && pool_ == nullptr) {
    const std::span replies = std::span(results_).first(call.lanes);
    fast_.run(call, plan_, 0, replies);
    ring_.reply(header.mailbox, replies);
    return fast_.log_writes(call);
  }
  waiting_.accept(call, plan_, header.mailbox);
  accepted_mailbox_ = header.mailbox;
}

void Channel::serve_posted(const ReceivedCall &call) {
  const CallShape &shape = call.site().shape;
  const ThreadPool::BlockingScope blocking(pool_);  // Other channels need not wait.
  if (plan_.applies()) {
    if (fast_.run(call, plan_, 0, std::span(results_).first(call.lanes))) ring_.fail();
  } else {
    Conversation conversation(call, plan_);
    if (conversation.advance(true) != Conversation::Progress::kReturning)
      fatal(call.site(), "an argument points outside its object, or has a size that no memory has");
    std::ranges::copy(conversation.replies(), results_.begin());
    if (std::ranges::count(conversation.replies(), wire::Step::kFail, &wire::Reply::step) != 0)
      ring_.fail();
  }
  for (uint32_t rank = 0; shape.carries_errno && rank < call.lanes; ++rank) {
    const auto number = static_cast<int>(results_[rank].error_number);
    if (number != sent_errnos_[rank])
      posted_errnos_.remember(wire::receipt_for(ring_.start() + rank), number);
  }
  ring_.release();
}

// Lays out the bytes that the message carries as if the lanes had staged them.
void Channel::stage_bytes(const ReceivedCall &call, uint32_t byte_words) {
  const CallSite &site = call.site();
  if (site.shape.num_located == 0) corrupt_message("bytes of no buffer");
  byte_values_.resize(std::max<size_t>(byte_values_.size(), byte_words));
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    const std::span<const uint64_t> values = call.values_of(rank);
    const auto for_each_buffer = [&](auto visit) {
      const uint64_t *packed = &values[site.shape.num_arguments];
      for (uint32_t index = 0; index < site.shape.num_arguments; ++index) {
        if (site.arguments[index].passing != Passing::kLocated) continue;
        const wire::Location location = wire::Location::unpack(packed[0], packed[1]);
        packed += wire::Location::kValues;
        if (location.staged != 0)
          visit(location.from_pointer ? values[index] : location.base, location.staged);
      }
    };
    uint64_t count = 0;
    uint64_t span = 0;
    for_each_buffer([&](uint64_t address, uint32_t size) {
      count += wire::values_for_bytes(address, size);
      span += wire::staged_span(address, size);
    });
    if (span > call.share_bytes || wire::words_for(count) > byte_words)
      corrupt_message("more bytes than words");
    ring_.read_byte_values(rank, std::span(byte_values_).first(count));
    const uint64_t *from = byte_values_.data();
    uint8_t *to = call.share_of(rank).data();
    for_each_buffer([&](uint64_t address, uint32_t size) {
      const size_t taken = wire::values_for_bytes(address, size);
      std::memcpy(to + (address & sizeof *from), from, taken * sizeof *from);
      from += taken;
      to += wire::staged_span(address, size);
    });
  }
}

}  // namespace hostrpc
