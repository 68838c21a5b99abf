// A call that waits, and has pointers whose bytes the host may need.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/exchange.h>
#include <hostrpc/device/output_cells.h>
#include <hostrpc/device/requests.h>

namespace hostrpc::device {

// The steps of a call with buffers. Each transfer that one returns is to be performed at once.
//
// A callee's registers come on top of its callers', so what is needed after a copy waits in memory.
template <typename Requests>
class BufferSteps {
 public:
  HOSTRPC_INLINED BufferSteps(const Call &call, const LaneGroup &group)
      : call_(call), exchange_(group, call.call_no) {}

  // Takes a mailbox, and chooses the bytes that go ahead.
  HOSTRPC_INLINED void open(bool is_bulk = false) {
    take_mailbox(is_bulk);
#pragma unroll 1
    for (uint32_t i = 0; i < call_.num_buffers; ++i)
      note_plan(i, plan_ahead(call_.buffers[i], call_.location(i), room_));
    choose_way();
  }

  HOSTRPC_CALLED Transfer send_ahead(uint32_t buffer) {
    const Ahead bytes = planned_bytes(call_, buffer);
    const Transfer transfer{next_staged_, bytes.from, byte_words_ == kStaged ? bytes.size : 0};
    next_staged_ += wire::staged_span(bytes.from, bytes.size);
    return transfer;
  }

  HOSTRPC_INLINED Transfer ask_host(bool resumes) {
    begin_message(resumes);
    put_call(call_, count_, exchange_.group(), ticket_.start, header_);
    gpu::wait_cycles(delay_);
    while (!poll()) pause();
    return follow_reply();
  }

  HOSTRPC_INLINED bool has_returned() const { return reply_.returns(); }
  HOSTRPC_CALLED Outcome outcome() const { return {reply_.value, exchange_.errno_of(reply_)}; }

  // The bytes have been read, and stored, before the staging area passes to its next owner.
  HOSTRPC_INLINED void finish() {
    if (reply_.confirms) confirm();
    give_back();
  }

 private:
  static constexpr uint32_t kStaged = wire::kMostCarriedWords + 2;

  HOSTRPC_CALLED void take_mailbox(bool is_bulk) {
    require_binding();
    is_bulk ? exchange_.open_bulk(Route::load()) : exchange_.open(Route::load());
    name_caller(call_);
    const LaneGroup &group = exchange_.group();
    first_cell_ = wire::OutputCells::first(group.size(), group.rank());
    room_ = is_bulk ? wire::kBulkStagingBytes : wire::staging_share(group.size());
    next_staged_ = reinterpret_cast<uint64_t>(exchange_.staging()) + size_t{room_} * group.rank();
  }

  HOSTRPC_CALLED void note_plan(uint32_t index, Ahead ahead) {
    const Buffer &buffer = call_.buffers[index];
    if (!buffer.is(HOSTRPC_ARG_TO_HOST)) output_ = buffer.address;
    if (buffer.is(HOSTRPC_ARG_FROM_HOST)) {
      const LaneGroup &group = exchange_.group();
      cells_wanted_ = least(cells_wanted_ + likely_cells(buffer, ahead),
                            wire::OutputCells::of_each(group.size()));
    }
    room_ -= wire::staged_span(ahead.from, ahead.size);
    byte_values_ += wire::values_for_bytes(ahead.from, ahead.size);
    shares_memory_ |= !call_.is_self_contained ||
                      (ahead.size == 0 && !ahead.is_all && may_be_used_in_place(call_, index));
  }

  // The message carries the bytes if every lane has few.
  HOSTRPC_CALLED void choose_way() {
    const LaneGroup &group = exchange_.group();
    const uint32_t words = group.greatest(least(wire::byte_words_for(byte_values_), kStaged));
    byte_words_ = fits_ring(group, call_, words) ? words : kStaged;
  }

  // Each lane fences for itself and then writes ring words of its own, so no lane depends on
  // another's fence. The same pair covers pinned and managed memory that the host uses in place.
  // An answer also confirms every lane's patches, so its ticket comes after them all.
  HOSTRPC_CALLED void begin_message(bool resumes) {
    if (resumes) exchange_.group().sync();
    const bool carries = !resumes && byte_words_ != kStaged;
    if (shares_memory_ || !carries) release_to_host();
    wire::Header header = exchange_.header(resumes);
    header.byte_words = carries ? byte_words_ : 0;
    header_ = header.pack();
    pace_ = {};
    count_ = resumes ? 1 : call_.num_values();
    delay_ = poll_delay(Route::load());
    ticket_ = take_ticket(exchange_.group(), wire::words_for(count_) + header.byte_words);
  }

  // Returns true once it has the reply, and has stored any output that came in cells.
  HOSTRPC_CALLED bool poll() {
    const Global<wire::ReplyCell> *cells = exchange_.cells(Route::load());
    const wire::ReplyCell cell = request_cell(cells + exchange_.group().rank());
    CellBatch batch;
    batch.request(cells + first_cell_ + cells_done_, cells_wanted_ - cells_done_);
    if (!wire::has_reply_tag(cell, exchange_.next_tag())) {
      if (wire::is_failure(cell.low)) reply_.step = wire::Step::kFail;
      return false;
    }
    reply_ = wire::Reply::unpack(cell);
    if (reply_.step != wire::Step::kReturnCells) return true;
    const bool has_words = reply_.has_changed_words();
    cells_wanted_ = has_words ? reply_.count - wire::Reply::kChangedWords
                              : wire::OutputCells::needed(output_, reply_.count);
    if (!batch.has_tag(cells_wanted_ - cells_done_, exchange_.next_tag())) return false;
    has_words ? batch.store_changed_words(cells_wanted_ - cells_done_)
              : batch.store(cells_done_, output_, reply_.count);
    cells_done_ += CellBatch::kCells;
    return cells_done_ >= cells_wanted_;
  }

  // The kernel fails here, as a call from poll() would come on top of that one's many registers.
  HOSTRPC_CALLED void pause() {
    if (reply_.step == wire::Step::kFail) fail_kernel();
    if (reply_.step != wire::Step::kReturnCells) pace_.pause(device_state(), ticket_);
  }

  HOSTRPC_CALLED Transfer follow_reply() {
    exchange_.accept(Route::load(), ticket_);
    // A changed word may point to a result that the host has just copied.
    if (shares_memory_ || reply_.needs_staging() || reply_.has_changed_words()) acquire_from_host();
    Requests::answer(call_, exchange_, reply_);
    if (reply_.has_output()) {
      return {next_staged_, output_, reply_.needs_staging() ? reply_.count : 0,
              Transfer::Kind::kUnstage};
    }
    const Transfer transfer = transfer_for(reply_, exchange_.staging());
    if (!reply_.returns()) call_.values[0] = transfer.bytes_staged();
    return transfer;
  }

  HOSTRPC_CALLED void confirm() const { exchange_.confirm(); }
  HOSTRPC_CALLED void give_back() { exchange_.finish(Route::load()); }

  const Call &call_;
  Exchange exchange_;
  uint64_t next_staged_ = 0;  // In the lane's share. The output follows what went ahead.
  uint64_t output_ = 0;
  uint32_t first_cell_ = 0;
  uint32_t cells_wanted_ = 0;
  uint32_t cells_done_ = 0;
  uint32_t room_ = 0;
  uint32_t byte_values_ = 0;
  uint32_t byte_words_ = 0;  // Or kStaged.
  bool shares_memory_ = false;
  // These describe the last message.
  uint64_t header_ = 0;
  uint32_t count_ = 0;
  uint32_t delay_ = 0;
  Ticket ticket_ = {};
  PollPace pace_;
  wire::Reply reply_;
};

// Calls with structures have a copy of their own, so that others do not pay for its stack.
template <typename Requests = NoRequests>
HOSTRPC_CALLED Outcome call_with_buffers(const Call &call) {
  BufferSteps<Requests> steps(call, form_group(call.call_no, call.num_values()));
  steps.open();
#pragma unroll 1
  for (uint32_t i = 0; i < call.num_buffers; ++i) steps.send_ahead(i).perform();
  for (bool resumes = false; !resumes || !steps.has_returned(); resumes = true)
    steps.ask_host(resumes).perform();
  const Outcome outcome = steps.outcome();
  steps.finish();
  return outcome;
}

}  // namespace hostrpc::device
