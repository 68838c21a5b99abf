// A call whose arguments hold pointers. The host follows those a level at a time, and asks the lane
// about all of a level at once, as only the lane knows its local, shared and heap objects.
#pragma once

#include <hostrpc/device/buffers.h>
#include <hostrpc/device/exchange.h>

namespace hostrpc::device {

HOSTRPC_DEVICE inline const hostrpc_arg_object *listed_objects(const Call &call) {
  for (uint32_t i = 0; i < call.num_buffers; ++i) {
    if (call.buffers[i].is(HOSTRPC_ARG_LEADS_ON)) return call.buffers[i].objects;
  }
  return nullptr;
}

// Device memory for each mailbox's requests. They are all read at once, as a read that followed an
// answer would be one more trip across the bus. Only a program with such calls has this.
using RequestCopies = Chunk[wire::kAllMailboxes][wire::kMostRequests];

// Nothing is read of a pointer whose object neither side knows, so a dangling one does no harm.
HOSTRPC_CALLED inline void answer_requests(Global<uint8_t> *area, const Global<Chunk> *requests,
                                           uint32_t count, uint32_t room,
                                           const hostrpc_arg_object *objects) {
  auto *answers = reinterpret_cast<Global<Chunk> *>(area);
  auto *next = reinterpret_cast<Global<uint8_t> *>(answers + count);
#pragma unroll 1
  for (uint32_t i = 0; i < count; ++i) {
    const Chunk words = load_chunk(requests + i);
    const wire::Request request{words[0], words[1]};
    hostrpc_arg_object first{0, static_cast<int64_t>(request.kind), 0, objects};
    if ((request.kind & HOSTRPC_ARG_VOUCHED) != 0) {
      first = {static_cast<int64_t>(request.address), first.kind,
               static_cast<int64_t>(request.kind >> 32), nullptr};
    }
    uint64_t location[wire::Location::kValues];
    const Ahead ahead = plan_ahead({request.address, &first}, location, room);
    store_chunk(answers + i, Chunk{location[0], location[1]});
    if (ahead.size != 0) stage(next, ahead.from, ahead.size);
    const uint32_t span = wire::staged_span(ahead.from, ahead.size);
    next += span;
    room -= span;
  }
}

// A call's steps take one of these two, which leaves an empty transfer in the place of requests.
struct NoRequests {
  HOSTRPC_INLINED static void answer(const Call & /*call*/, const Exchange & /*exchange*/,
                                     wire::Reply & /*reply*/) {}
};

// With no copies, each request is read when its turn comes.
template <Global<RequestCopies> *kCopies = nullptr>
struct Answering {
  HOSTRPC_INLINED static void answer(const Call &call, const Exchange &exchange,
                                     wire::Reply &reply) {
    if (reply.step != wire::Step::kAnswer) return;
    Global<uint8_t> *area = exchange.staging() + reply.offset;
    auto *requests = reinterpret_cast<Global<Chunk> *>(area);
    if constexpr (kCopies != nullptr) {
      requests = (*kCopies)[exchange.mailbox()] + reply.offset / wire::kStagingPerRequest;
      unstage(area, reinterpret_cast<uint64_t>(requests), reply.count * sizeof(wire::Request));
    }
    answer_requests(area, requests, reply.count, reply.value, listed_objects(call));
    reply.count = 0;
  }
};

}  // namespace hostrpc::device
