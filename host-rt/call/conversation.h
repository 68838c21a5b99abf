// One group's call with pointers, which may take several round trips. The host leads: each reply
// tells every lane what to copy next, and the group's next message says that it has.
#pragma once

#include <hostrpc/wire.h>

#include <span>

#include "host-rt/base/recycling.h"
#include "host-rt/call/fast_path.h"
#include "host-rt/call/lane_call.h"

namespace hostrpc {

class Conversation : public Recycled {
 public:
  enum class Progress : uint8_t {
    kReturning,     // The replies end the call.
    kTransferring,  // The replies ask for a transfer.
    kNeedsTurn,     // No replies: ask again with `may_copy_large`.
    kAwaitsWrite,   // No replies: ask again once awaited() is confirmed.
  };

  // The call's values and origins must outlive the conversation. The pointers that `tried` has
  // classified are not looked up again.
  Conversation(const ReceivedCall &call, FastPlan &tried);

  // With a thread pool, this precedes each advance(). Returns a bit for each lane that the caller
  // must now run. None is ready until all with small copies are, or one that blocks would keep the
  // others from fetching.
  uint64_t gather();
  void run_lane(uint32_t rank) { lanes_[rank].run(); }

  Progress advance(bool may_copy_large);
  std::span<const wire::Reply> replies() const { return replies_; }
  const WriteLog::Write &awaited() const { return *awaited_; }

  // Takes a lane's answer to the last replies. Returns false if it cannot be one.
  bool resume(uint32_t rank, uint64_t bytes_staged);

 private:
  std::optional<Fetch> try_to_run(uint32_t rank, bool may_copy_large, bool may_run);
  void wait_for(WriteLog::Handle write);
  void make_last_replies();
  wire::Reply ask(std::span<const wire::Request> requests);
  wire::Reply request(const Fetch &fetch);
  wire::Reply stage_patches(LaneCall &lane);

  ReceivedCall call_;
  std::optional<WriteLog::Pin> pin_;
  WriteLog::Handle awaited_;
  RecycledVector<LaneCall> lanes_;
  RecycledVector<wire::Reply> replies_;
  uint32_t staging_used_ = 0;
  bool is_gathering_ = false;
};

}  // namespace hostrpc
