// A call's pointers, and which of their bytes go with its first message. The host asks for the
// rest, so most calls take one round trip and none depends on a guess.
#pragma once

#include <hostrpc/argument.h>
#include <hostrpc/device/locate.h>
#include <hostrpc/device/transfer.h>

namespace hostrpc::device {

constexpr uint32_t kNoLimit = ~0U;

// A pointer whose bytes the host may need.
struct Buffer {
  uint64_t address;
  const hostrpc_arg_object *objects;

  HOSTRPC_DEVICE bool is(hostrpc_arg_kind kind) const { return (objects->kind & kind) != 0; }
  HOSTRPC_DEVICE uint32_t stated_size() const {
    return is(HOSTRPC_ARG_SIZED) ? static_cast<uint64_t>(objects->kind) >> 32 : kNoLimit;
  }
};

struct Call {
  uint32_t call_no;
  uint32_t num_args;
  uint32_t num_buffers;
  uint64_t *values;  // The arguments, then a wire::Location for each buffer.
  Buffer *buffers;
  bool carries_errno;
  bool names_caller = false;  // In a wire::Caller, after the locations.
  bool leads_on = false;      // To pointers inside its arguments.
  // The function and its thread share no pinned or managed memory, unless a buffer is such.
  bool is_self_contained = false;

  HOSTRPC_DEVICE uint32_t num_values() const {
    return num_args + num_buffers * wire::Location::kValues +
           (names_caller ? wire::Caller::kValues : 0);
  }
  HOSTRPC_DEVICE uint64_t *location(uint32_t buffer) const {
    return values + num_args + size_t{buffer} * wire::Location::kValues;
  }
};

// Precedes the call's first read of a buffer. That read then sees every write that was confirmed
// before the stamp, and the host supplies the others.
HOSTRPC_INLINED inline void name_caller(const Call &call) {
  if (!call.names_caller) return;
  const auto stamp = static_cast<uint32_t>(gpu::load_relaxed(&device_state()->next_position));
  gpu::acquire_from_device();
  // The factor spreads launches far apart among the blocks' numbers.
  const wire::Origin place = gpu::origin();
  const uint64_t block = gpu::launch_id() * 0x9E37'79B9'7F4A'7C15 + place.block[0] +
                         (uint64_t{place.block[1] | place.block[2] << 16} << 32);
  const uint32_t thread = place.thread[0] | place.thread[1] << 11 | place.thread[2] << 22;
  wire::Caller{block, thread, stamp}.pack(call.location(call.num_buffers));
}

struct Outcome {
  uint64_t value;
  int error_number;
};

struct Ahead {
  uint64_t from = 0;
  uint32_t size = 0;
  bool is_all = false;  // That the function reads.
};

// How far the device can read from the pointer on. Nothing is sent of what may be the host's, or
// pinned, or a literal, as the host then needs no copy.
HOSTRPC_DEVICE inline uint64_t readable_bytes(const Buffer &buffer,
                                              const wire::Location &location) {
  if (location.base != 0) return location.base + location.size - buffer.address;
  // Here only the contract vouches for the bytes, and a count that is negative comes as the
  // largest.
  const bool is_negative = buffer.is(HOSTRPC_ARG_SIZED) && buffer.stated_size() == kNoLimit;
  if (location.on_device) return buffer.is(HOSTRPC_ARG_EXACT) && !is_negative ? kNoLimit : 0;
  return bytes_in(&device_state()->device_only, buffer.address);
}

HOSTRPC_DEVICE inline Ahead choose_bytes(const Buffer &buffer, const wire::Location &location,
                                         uint32_t room) {
  const uint32_t wanted = buffer.stated_size();
  if (buffer.address == 0 || wanted == 0) return {0, 0, buffer.is(HOSTRPC_ARG_EXACT)};
  if (!buffer.is(HOSTRPC_ARG_TO_HOST) || room == 0) return {};
  if (!location.from_pointer) {
    if (wire::staged_span(location.base, location.size) > room) return {};
    return {location.base, static_cast<uint32_t>(location.size)};
  }
  const uint32_t fits = room - buffer.address % wire::kChunkBytes;
  uint32_t size = least<uint64_t>(least(wanted, fits), readable_bytes(buffer, location));
  bool ends = false;
  if (location.text && size != 0) {
    size = text_bytes<uint8_t>(buffer.address, size);
    ends = *generic_at<const uint8_t>(buffer.address + size - 1) == 0;
  }
  return {buffer.address, size, buffer.is(HOSTRPC_ARG_EXACT) && (ends || size == wanted)};
}

HOSTRPC_DEVICE inline wire::Scope scope_of(const void *address) {
  if (gpu::is_private(address)) return wire::Scope::kThread;
  return gpu::is_shared(address) ? wire::Scope::kBlock : wire::Scope::kDevice;
}

// Fills in a buffer's wire::Location. `room` is staging space, in whole chunks.
HOSTRPC_CALLED inline Ahead plan_ahead(const Buffer &buffer, uint64_t *packed, uint32_t room) {
  const auto [base, size] = find_object(buffer.address, buffer.objects);
  const auto *address = generic_at<const void>(buffer.address);
  const wire::Scope scope = scope_of(address);
  const bool is_constant = gpu::is_constant(address);
  const bool is_whole =
      buffer.is(HOSTRPC_ARG_OR_OBJECT) && base != 0 && wire::staged_span(base, size) <= room;
  wire::Location location{
      /*base=*/base,
      /*size=*/size,
      /*staged=*/0,
      /*from_pointer=*/!is_whole && (buffer.is(HOSTRPC_ARG_TEXT) || buffer.is(HOSTRPC_ARG_SIZED)),
      /*on_device=*/base != 0 || scope != wire::Scope::kDevice || is_constant,
      /*read_only=*/is_constant,
      /*text=*/buffer.is(HOSTRPC_ARG_TEXT),
      /*scope=*/scope};
  const Ahead ahead = choose_bytes(buffer, location, room);
  location.staged = ahead.size;
  packed[0] = location.pack_base();
  packed[1] = location.pack_details();
  return ahead;
}

// Whether a buffer of which nothing goes ahead may be pinned or managed.
HOSTRPC_INLINED inline bool may_be_used_in_place(const Call &call, uint32_t index) {
  const uint64_t address = call.buffers[index].address;
  const uint64_t *packed = call.location(index);
  return address != 0 && !wire::Location::unpack(packed[0], packed[1]).on_device &&
         bytes_in(&device_state()->device_only, address) == 0;
}

// The ring always has room for a call's values.
HOSTRPC_INLINED inline bool fits_ring(const LaneGroup &group, const Call &call,
                                      uint32_t byte_words) {
  const Route route = Route::load();
  return route.layout(group, wire::words_for(call.num_values()) + byte_words).length() <=
         route.capacity();
}

// What plan_ahead chose for the call's buffer with that index.
HOSTRPC_INLINED inline Ahead planned_bytes(const Call &call, uint32_t index) {
  const uint64_t *packed = call.location(index);
  const wire::Location location = wire::Location::unpack(packed[0], packed[1]);
  return {location.from_pointer ? call.buffers[index].address : location.base, location.staged};
}

// The aligned word at that offset from the bytes' start, with zeros for what is outside them.
HOSTRPC_INLINED inline uint64_t read_word(const Ahead &bytes, int32_t offset) {
  using Word = uint64_t __attribute__((may_alias));
  const auto size = static_cast<int32_t>(bytes.size);
  if (offset >= 0 && offset + 8 <= size) return *generic_at<const Word>(bytes.from + offset);
  const uint32_t inside = (1U << least(size - offset, 8)) - (1U << (offset < 0 ? -offset : 0));
  return read_bytes(bytes.from + offset, inside)[0];
}

HOSTRPC_CALLED inline Ticket take_ticket(const LaneGroup &group, uint32_t lane_words) {
  return TicketRequest(Route::load(), group, lane_words).await_room();
}

// Writes the first `count` of the call's values, and the planned bytes if the header has words for
// them.
HOSTRPC_CALLED inline void put_call(const Call &call, uint32_t count, const LaneGroup &group,
                                    uint32_t start, uint64_t header) {
  const uint32_t byte_words = wire::Header::unpack(header).byte_words;
  Message message(Route::load(), group, wire::words_for(count) + byte_words, start, header);
#pragma unroll 1
  for (uint32_t i = 0; i < count; ++i) message.add_value(call.values[i]);
  message.end_values();
#pragma unroll 1
  for (uint32_t i = 0; byte_words != 0 && i < call.num_buffers; ++i) {
    const Ahead bytes = planned_bytes(call, i);
#pragma unroll 1
    for (auto at = static_cast<int32_t>(-(bytes.from % 8));
         bytes.size != 0 && at < static_cast<int32_t>(bytes.size); at += 8)
      message.add_value(read_word(bytes, at));
  }
  message.end_values();
  message.pad();  // Other lanes may have more bytes.
  message.close();
}

}  // namespace hostrpc::device
