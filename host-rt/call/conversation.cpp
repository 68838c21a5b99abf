#include "host-rt/call/conversation.h"

#include <algorithm>
#include <cstring>

namespace hostrpc {
namespace {

constexpr uint64_t kLargestPiece = wire::Reply::kMostCount & ~255U;
constexpr wire::Reply kWait{.step = wire::Step::kPatch};

}  // namespace

Conversation::Conversation(const ReceivedCall &call, FastPlan &tried)
    : call_(call), replies_(call.lanes) {
  lanes_.reserve(call.lanes);
  uint64_t first_stamp = WriteLog::kNever;
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    const Sender sender = call.sender_of(rank);
    if (sender.log != nullptr) first_stamp = std::min(first_stamp, sender.stamp);
    lanes_.emplace_back(call.bound, call.call_no, call.values_of(rank), call.share_of(rank),
                        call.origin_of(rank), sender);
    for (const FastPlan::Buffer &buffer : tried.buffers_of(call, rank))
      lanes_.back().set_target(buffer.index, buffer.target);
  }
  if (first_stamp != WriteLog::kNever) pin_.emplace(*call.log, first_stamp);
}

uint64_t Conversation::gather() {
  uint64_t ready = 0;
  is_gathering_ = true;
  for (size_t rank = 0; rank < lanes_.size(); ++rank) {
    LaneCall &lane = lanes_[rank];
    if (lane.has_run() || lane.missed().is_stale) continue;
    if (lane.measure()) return 0;
    if (lane.bytes_to_copy() > kLargeCopyBytes) continue;
    if (lane.fill()) return 0;
    ready |= uint64_t{1} << rank;
  }
  is_gathering_ = false;
  return ready;
}

// Returns what to ask the lane for, if anything.
std::optional<Fetch> Conversation::try_to_run(uint32_t rank, bool may_copy_large, bool may_run) {
  LaneCall &lane = lanes_[rank];
  while (!lane.has_run()) {
    if (const WriteLog::Missed &missed = lane.missed(); missed.is_stale) {
      if (missed.awaited != nullptr && !missed.awaited->is_confirmed()) {
        wait_for(missed.awaited);
        break;
      }
      Sender sender = call_.sender_of(rank);
      if (sender.log != nullptr) sender.stamp = sender.log->next_stamp();
      lane = LaneCall(call_.bound, call_.call_no, call_.values_of(rank), {}, call_.origin_of(rank),
                      sender);
    }
    if (const std::optional<Fetch> fetch = lane.measure()) return fetch;
    if (lane.bytes_to_copy() > kLargeCopyBytes && !may_copy_large) break;
    if (const std::optional<Fetch> fetch = lane.fill()) return fetch;
    if (!may_run) break;
    lane.run();
  }
  return std::nullopt;
}

// The oldest write waits for none of this call's, so calls cannot wait for each other in a circle.
void Conversation::wait_for(WriteLog::Handle write) {
  if (awaited_ == nullptr || write->serial() < awaited_->serial()) awaited_ = std::move(write);
}

Conversation::Progress Conversation::advance(bool may_copy_large) {
  staging_used_ = 0;
  // Lanes run in order, so a warp's lines come out as its threads are numbered. As many as can run
  // before any patch is staged, as a later lane may change the same bytes.
  for (uint32_t rank = 0; !is_gathering_ && rank < lanes_.size(); ++rank) {
    try_to_run(rank, false, true);
    if (!lanes_[rank].has_run()) break;
  }
  awaited_ = nullptr;
  bool earlier_have_run = !is_gathering_;
  bool earlier_are_done = true;
  for (uint32_t rank = 0; rank < lanes_.size(); ++rank) {
    LaneCall &lane = lanes_[rank];
    const std::optional<Fetch> fetch =
        try_to_run(rank, may_copy_large && earlier_are_done, earlier_have_run);
    replies_[rank] = fetch ? request(*fetch) : lane.has_run() ? stage_patches(lane) : kWait;
    earlier_have_run &= lane.has_run();
    const bool is_done = lane.has_run() && !lane.has_patches();
    earlier_are_done &= is_done;
  }
  // A reply that returns has less room for its count.
  const auto can_return = [](const wire::Reply &reply) {
    return reply.count <= wire::Reply::kMostReturnedPatches;
  };
  if (earlier_are_done && std::ranges::all_of(replies_, can_return)) {
    make_last_replies();
    return Progress::kReturning;
  }
  if (staging_used_ != 0) return Progress::kTransferring;
  return awaited_ != nullptr ? Progress::kAwaitsWrite : Progress::kNeedsTurn;
}

void Conversation::make_last_replies() {
  const bool confirms = pin_ && call_.log->has_deliveries(call_.mailbox);
  for (size_t rank = 0; rank < lanes_.size(); ++rank) {
    const wire::Reply outcome = lanes_[rank].outcome().reply();
    replies_[rank].step = outcome.step;
    replies_[rank].value = outcome.value;
    replies_[rank].error_number = outcome.error_number;
    replies_[rank].confirms = confirms;
  }
}

// The lane may find larger objects than expected, so it gets at least its share of the room.
wire::Reply Conversation::ask(std::span<const wire::Request> requests) {
  const uint64_t left = call_.staging.size() - staging_used_;
  if (left < sizeof(wire::Request) + 2 * uint64_t{wire::kChunkBytes}) return kWait;
  uint32_t count = 0;
  uint64_t expected = 0;
  for (const wire::Request &next : requests) {
    const uint64_t more = expected_staging(next);
    if ((count != 0 && expected + more > left) || count == wire::kMostRequests) break;
    expected += more;
    ++count;
  }
  const uint64_t share = call_.staging.size() / lanes_.size() & -uint64_t{wire::kChunkBytes};
  const uint64_t size = std::min({left, std::max(expected, share), kLargestPiece});
  std::memcpy(&call_.staging[staging_used_], requests.data(), count * sizeof(wire::Request));
  const wire::Reply reply{.value = size - count * sizeof(wire::Request),
                          .step = wire::Step::kAnswer,
                          .offset = staging_used_,
                          .count = count};
  staging_used_ += size;
  return reply;
}

wire::Reply Conversation::request(const Fetch &fetch) {
  if (fetch.step == wire::Step::kAnswer) return ask(fetch.requests);
  const uint64_t address = fetch.range.begin;
  const uint64_t room = call_.staging.size() - staging_used_;
  // Two chunks hold a whole character at any alignment.
  if (room < 2 * uint64_t{wire::kChunkBytes}) return kWait;
  const uint64_t size =
      std::min({fetch.range.size(), room - address % wire::kChunkBytes, kLargestPiece});
  const wire::Reply reply{.value = address,
                          .step = fetch.step,
                          .offset = staging_used_,
                          .count = static_cast<uint32_t>(size)};
  staging_used_ += wire::staged_span(address, size);
  return reply;
}

wire::Reply Conversation::stage_patches(LaneCall &lane) {
  wire::Reply reply{.step = wire::Step::kPatch, .offset = staging_used_};
  if (WriteLog::Handle earlier = lane.await_earlier_writes()) {
    wait_for(std::move(earlier));
    return kWait;
  }
  for (; staging_used_ + sizeof(wire::Patch) <= call_.staging.size() && lane.has_patches();
       ++reply.count) {
    const wire::Patch patch = lane.take_patch();
    std::memcpy(&call_.staging[staging_used_], &patch, sizeof patch);
    staging_used_ += sizeof patch;
  }
  return reply;
}

bool Conversation::resume(uint32_t rank, uint64_t bytes_staged) {
  const wire::Reply &asked = replies_[rank];
  if (asked.step == wire::Step::kPatch) return bytes_staged == 0;
  if (asked.step == wire::Step::kAnswer) {
    const uint64_t size = asked.count * sizeof(wire::Request) + asked.value;
    lanes_[rank].receive_answers(asked.count, call_.staging.subspan(asked.offset, size));
    return bytes_staged == 0;
  }
  if (bytes_staged == 0 || bytes_staged > asked.count) return false;
  lanes_[rank].receive(
      asked.value,
      call_.staging.subspan(asked.offset + asked.value % wire::kChunkBytes, bytes_staged));
  return true;
}

}  // namespace hostrpc
