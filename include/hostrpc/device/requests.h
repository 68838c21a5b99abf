// A call whose arguments hold pointers. The host follows those a level at a time, and asks the lane
// about all of a level at once, as only the lane knows its local, shared and heap objects.
#pragma once

#include <hostrpc/device/buffers.h>

namespace hostrpc::device {

HOSTRPC_DEVICE inline const hostrpc_arg_object *listed_objects(const Call &call) {
  for (uint32_t i = 0; i < call.num_buffers; ++i) {
    if (call.buffers[i].is(HOSTRPC_ARG_LEADS_ON)) return call.buffers[i].objects;
  }
  return nullptr;
}

// Nothing is read of a pointer whose object neither side knows, so a dangling one does no harm.
HOSTRPC_CALLED inline void answer_requests(Global<uint8_t> *area, uint32_t count, uint32_t room,
                                           const hostrpc_arg_object *objects) {
  auto *requests = reinterpret_cast<Global<Chunk> *>(area);
  auto *next = reinterpret_cast<Global<uint8_t> *>(requests + count);
  Chunk following = load_chunk(requests);
#pragma unroll 1
  for (uint32_t i = 0; i < count; ++i) {
    const wire::Request request{following[0], following[1]};
    // The next request crosses the bus meanwhile.
    if (i + 1 < count) following = load_chunk(requests + i + 1);
    hostrpc_arg_object first{0, static_cast<int64_t>(request.kind), 0, objects};
    if ((request.kind & HOSTRPC_ARG_VOUCHED) != 0) {
      first = {static_cast<int64_t>(request.address), first.kind,
               static_cast<int64_t>(request.kind >> 32), nullptr};
    }
    uint64_t location[wire::Location::kValues];
    const Ahead ahead = plan_ahead({request.address, &first}, location, room);
    store_chunk(requests + i, Chunk{location[0], location[1]});
    if (ahead.size != 0) stage(next, ahead.from, ahead.size);
    const uint32_t span = wire::staged_span(ahead.from, ahead.size);
    next += span;
    room -= span;
  }
}

// Leaves an empty transfer in the place of requests.
HOSTRPC_INLINED inline void answer_if_asked(const Call &call, wire::Reply &reply,
                                            Global<uint8_t> *staging) {
  if (reply.step != wire::Step::kAnswer) return;
  answer_requests(staging + reply.offset, reply.count, reply.value, listed_objects(call));
  reply.count = 0;
}

}  // namespace hostrpc::device
