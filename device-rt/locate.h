// What a lane can tell about a pointer by itself.
#pragma once

#include <hostrpc/abi.h>
#include <hostrpc/wire.h>

#include "device-rt/exchange.h"
#include "device-rt/transfer.h"

// Finds nothing unless the pass has made the program's malloc keep a table.
extern "C" bool __hostrpc_find_heap_block(uint64_t pointer, uint64_t *base, uint64_t *size);

namespace hostrpc::device {

struct Bounds {
  uint64_t base = 0;
  uint64_t size = 0;
};

// A pointer between two objects may be the start of one or the end of the other, so it gets both.
[[gnu::noinline]] inline Bounds find_object(uint64_t pointer,
                                            const hostrpc_arg_object *candidates) {
  uint64_t begin = ~uint64_t{0};
  uint64_t end = 0;
  for (const auto *object = candidates; object != nullptr; object = object->next) {
    const auto base = static_cast<uint64_t>(object->base);
    if (base == 0 || pointer - base > static_cast<uint64_t>(object->size)) continue;
    if (base < begin) begin = base;
    if (base + object->size > end) end = base + object->size;
  }
  if (end != 0) return {begin, end - begin};
  Bounds block;
  return __hostrpc_find_heap_block(pointer, &block.base, &block.size) ? block : Bounds{};
}

// Until the bytes are staged, `staged` is the most that are worth sending ahead.
[[gnu::always_inline]] inline wire::Location locate(uint64_t pointer,
                                                    const hostrpc_arg_object &first) {
  const hostrpc_arg_object candidates = first;  // Keeps `first` from escaping, so its kind folds.
  const auto [base, size] = find_object(pointer, &candidates);
  const auto kind = static_cast<uint64_t>(first.kind);
  const bool sized = (kind & HOSTRPC_ARG_SIZED) != 0;
  const bool text = (kind & HOSTRPC_ARG_TEXT) != 0;
  const uint32_t wanted =
      sized && kind >> 32 < wire::kStagingBytes ? kind >> 32 : wire::kStagingBytes;
  const auto *address = generic_at<const void>(pointer);
  return {.base = base,
          .size = size,
          .staged = (kind & HOSTRPC_ARG_TO_HOST) != 0 ? wanted : 0,
          .from_pointer = text || sized,
          .on_device = base != 0 || gpu::is_on_chip(address),
          .read_only = gpu::is_constant(address),
          .text = text};
}

// The host may be rewriting the table. Each run is true by itself, so the search can only miss.
[[gnu::noinline]] inline bool is_in_readable_range(uint64_t address) {
  const auto *state = global_at<const wire::DeviceState>(__hostrpc_binding.state);
  if (state == nullptr || state->readable.everything != 0) return true;
  const uint64_t page = address >> wire::PageRun::kPageShift;
  for (uint32_t low = 0, high = state->readable.count; low < high;) {
    const uint32_t middle = (low + high) / 2;
    const wire::PageRun run{state->readable.runs[middle].word};
    if (run.holds(page)) return true;
    if (page < run.first()) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  uint64_t base = 0;
  uint64_t size = 0;
  return __hostrpc_find_heap_block(address, &base, &size);
}

// False for host memory, and for device memory that we know nothing of.
[[gnu::always_inline]] inline bool can_read(const void *address) {
  return address == nullptr || gpu::is_on_chip(address) ||
         is_in_readable_range(reinterpret_cast<uint64_t>(address));
}

}  // namespace hostrpc::device
