// Runs lanes that have an ImmediatePlan. This is the common case, so it allocates nothing, and a
// function works in the staging area itself where it can.
#pragma once

#include "host-rt/call/immediate_plan.h"
#include "host-rt/call/invoke.h"

namespace hostrpc {

class ImmediateCall {
 public:
  // Runs a lane for each of the replies, from rank `first` on.
  void run(const ReceivedCall &call, ImmediatePlan &plan, uint32_t first,
           std::span<wire::Reply> replies);

 private:
  using Buffer = ImmediatePlan::Buffer;

  void run_values(const ReceivedCall &call, uint32_t first, std::span<wire::Reply> replies);
  void put_constants(const ReceivedCall &call);
  void run_lane(const ReceivedCall &call, Invoker &invoke, uint32_t rank, std::span<Buffer> buffers,
                wire::Reply &reply);
  static void return_output(const ReceivedCall &call, std::span<const uint64_t> values,
                            const Buffer &output, wire::Reply &reply);

  // These keep their capacity from call to call.
  RecycledVector<uint64_t> arguments_;
  RecycledVector<uint32_t> sent_;  // The places among them of the values that a lane sends.
  RecycledVector<CopiedArgument> copied_;
  RecycledVector<uint8_t> moved_;
};

}  // namespace hostrpc
