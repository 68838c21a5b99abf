#include "host-rt/call/conversation.h"

#include <algorithm>
#include <cstring>

namespace hostrpc {
namespace {

constexpr uint64_t kLargestPiece = wire::Reply::kMostCount & ~255U;
constexpr wire::Reply kWait{.step = wire::Step::kPatch};

}  // namespace

Conversation::Conversation(const ReceivedCall &call, FastPlan &tried)
    : replies_(call.lanes), staging_(call.staging) {
  lanes_.reserve(call.lanes);
  for (uint32_t rank = 0; rank < call.lanes; ++rank) {
    lanes_.emplace_back(call.bound, call.call_no, call.values_of(rank), call.share_of(rank),
                        call.origin_of(rank));
    for (const FastPlan::Buffer &buffer : tried.buffers_of(call, rank))
      lanes_.back().set_target(buffer.index, buffer.target);
  }
}

uint64_t Conversation::gather() {
  uint64_t ready = 0;
  is_gathering_ = true;
  for (size_t rank = 0; rank < lanes_.size(); ++rank) {
    LaneCall &lane = lanes_[rank];
    if (lane.has_run()) continue;
    if (lane.measure()) return 0;
    if (lane.bytes_to_copy() > kLargeCopyBytes) continue;
    if (lane.fill()) return 0;
    ready |= uint64_t{1} << rank;
  }
  is_gathering_ = false;
  return ready;
}

Conversation::Progress Conversation::advance(bool may_copy_large) {
  staging_used_ = 0;
  bool earlier_have_run = !is_gathering_;
  bool earlier_are_done = true;
  for (size_t rank = 0; rank < lanes_.size(); ++rank) {
    LaneCall &lane = lanes_[rank];
    wire::Reply &reply = replies_[rank] = kWait;
    if (!lane.has_run()) {
      std::optional<Fetch> fetch = lane.measure();
      if (!fetch &&
          (lane.bytes_to_copy() <= kLargeCopyBytes || (may_copy_large && earlier_are_done))) {
        fetch = lane.fill();
        // Lanes run in order, so a warp's lines come out as its threads are numbered.
        if (!fetch && earlier_have_run) lane.run();
      }
      if (fetch) reply = request(*fetch);
    }
    if (lane.has_run()) reply = stage_patches(lane);
    earlier_have_run &= lane.has_run();
    earlier_are_done &= lane.has_run() && !lane.has_patches();
  }
  // A reply that returns has less room for its count.
  const auto can_return = [](const wire::Reply &reply) {
    return reply.count <= wire::Reply::kMostReturnedPatches;
  };
  if (!earlier_are_done || !std::ranges::all_of(replies_, can_return))
    return staging_used_ == 0 ? Progress::kNeedsTurn : Progress::kTransferring;
  for (size_t rank = 0; rank < lanes_.size(); ++rank) {
    replies_[rank].step = wire::Step::kReturn;
    replies_[rank].value = lanes_[rank].outcome().value;
    replies_[rank].error_number = lanes_[rank].outcome().error_number;
  }
  return Progress::kReturning;
}

wire::Reply Conversation::request(const Fetch &fetch) {
  const uint64_t address = fetch.range.begin;
  const uint64_t room = staging_.size() - staging_used_;
  // Two chunks hold a whole character at any alignment.
  if (room < 2 * uint64_t{wire::kChunkBytes}) return kWait;
  const uint64_t size =
      std::min({fetch.range.size(), room - address % wire::kChunkBytes, kLargestPiece});
  const wire::Reply reply{address, fetch.step, staging_used_, static_cast<uint32_t>(size)};
  staging_used_ += wire::staged_span(address, size);
  return reply;
}

wire::Reply Conversation::stage_patches(LaneCall &lane) {
  wire::Reply reply{.step = wire::Step::kPatch, .offset = staging_used_};
  for (; staging_used_ + sizeof(wire::Patch) <= staging_.size() && lane.has_patches();
       ++reply.count) {
    const wire::Patch patch = lane.take_patch();
    std::memcpy(&staging_[staging_used_], &patch, sizeof patch);
    staging_used_ += sizeof patch;
  }
  return reply;
}

bool Conversation::resume(uint32_t rank, uint64_t bytes_staged) {
  const wire::Reply &asked = replies_[rank];
  if (asked.step == wire::Step::kPatch) return bytes_staged == 0;
  if (bytes_staged == 0 || bytes_staged > asked.count) return false;
  lanes_[rank].receive(
      asked.value, staging_.subspan(asked.offset + asked.value % wire::kChunkBytes, bytes_staged));
  return true;
}

}  // namespace hostrpc
