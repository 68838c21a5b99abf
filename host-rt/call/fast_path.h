// The fast path, for a message that has brought all that its lanes need. This is the common case,
// so it allocates nothing, and a function works in the staging area itself where it can. Whatever
// is unusual or wrong is left to a Conversation, which has the explanations.
#pragma once

#include "host-rt/base/recycling.h"
#include "host-rt/call/invoke.h"
#include "host-rt/call/received_call.h"
#include "host-rt/call/target.h"

namespace hostrpc {

// Whether one message can take the fast path, and where its buffers are.
class FastPlan {
 public:
  struct Buffer {
    Target target;
    uint32_t index = 0;
    bool is_output = false;
    bool moves = false;  // The staging area lacks the alignment, or guards.
    wire::Scope scope = wire::Scope::kDevice;
    uint64_t alignment = 1;
    uint64_t host = 0;          // What the function gets, unless `moves`.
    uint8_t *staged = nullptr;  // Null if the host has the bytes anyway.
    Range device = {};

    bool is_safe() const { return staged != nullptr || target.kind == Target::kConstant; }
  };

  void make(const ReceivedCall &call) {
    const BoundSite::Path path = call.bound_site().path;
    buffers_.clear();
    applies_ = path == BoundSite::Path::kValues ||
               (path == BoundSite::Path::kBuffers && place_buffers(call) &&
                (!call.site().shape.names_caller || is_undisturbed(call)));
  }
  bool applies() const { return applies_; }

  // Whether no input can fault. The host's own memory may end before a string's terminator.
  bool has_only_safe_bytes() const { return std::ranges::all_of(buffers_, &Buffer::is_safe); }

  // A plan that does not apply has only the buffers that it came to.
  std::span<Buffer> buffers_of(const ReceivedCall &call, uint32_t rank) {
    const size_t count = call.site().shape.num_located;
    const auto rest = std::span(buffers_).subspan(std::min(rank * count, buffers_.size()));
    return rest.first(std::min(count, rest.size()));
  }

 private:
  bool place_buffers(const ReceivedCall &call);
  bool is_undisturbed(const ReceivedCall &call);

  bool applies_ = false;
  RecycledVector<Buffer> buffers_;
};

// One thread's scratch space for running a plan.
class FastCall {
 public:
  // Runs a lane for each of the replies, from rank `first` on. Returns whether any has thrown.
  bool run(const ReceivedCall &call, FastPlan &plan, uint32_t first,
           std::span<wire::Reply> replies);
  // Must follow run() before the next message is read, but need not hold up the replies. With
  // several service threads no call has a write that is logged here.
  void log_writes(const ReceivedCall &call);

 private:
  // Returns all the lanes' arguments, given the `count` values that each has sent.
  const uint64_t *add_constants(const BoundSite &site, const uint64_t *values, size_t count,
                                size_t lanes);

  // Returns the output, if it is staged.
  const FastPlan::Buffer *prepare_buffers(const ReceivedCall &call,
                                          std::span<FastPlan::Buffer> buffers);

  void return_output(const ReceivedCall &call, uint32_t rank, const FastPlan::Buffer &output,
                     wire::Reply &reply);

  // These keep their capacity from call to call.
  RecycledVector<uint64_t> arguments_;
  RecycledVector<CopiedArgument> copied_;
  RecycledVector<GuardedPages> pages_;  // For each of a lane's buffers.
  RecycledVector<OwnedRange> writes_;
  View output_;
};

}  // namespace hostrpc
