#include "host-rt/call/requests.h"

#include <hostrpc/argument.h>

#include <cstring>

#include "host-rt/call/received_call.h"

namespace hostrpc {

void Requests::ask(uint64_t address, uint64_t size, uint32_t kind) {
  size = std::min<uint64_t>(size, wire::kBulkStagingBytes);
  const wire::Request request{address, size << 32 | kind | HOSTRPC_ARG_TO_HOST | HOSTRPC_ARG_SIZED};
  if (!asked_.emplace(request.address, request.kind).second) return;
  requests_.push_back(request);
  expected_ += expected_staging(request);
}

void Requests::ask_for_bytes(Range range) { ask(range.begin, range.size(), HOSTRPC_ARG_VOUCHED); }

// A plain fetch spares the lane a read across the bus, and a team shares its work.
Fetch Requests::as_fetch() const {
  const auto [address, kind] = requests_.front();
  if (requests_.size() == 1 && (kind & HOSTRPC_ARG_VOUCHED) != 0)
    return {wire::Step::kFetch, {address, address + (kind >> 32)}};
  return {wire::Step::kAnswer, {}, requests_};
}

uint64_t Requests::take_answers(uint32_t count, std::span<const uint8_t> area,
                                ArrivedBytes &arrived) {
  std::span<const uint8_t> staged = area.subspan(count * sizeof(wire::Request));
  uint64_t total = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const auto [address, kind] = requests_[i];
    uint64_t packed[wire::Location::kValues];
    std::memcpy(packed, &area[i * sizeof packed], sizeof packed);
    const wire::Location location = received_location(address, packed);
    const uint64_t from = location.from_pointer ? address : location.base;
    const uint64_t span = wire::staged_span(from, location.staged);
    if (span > staged.size()) corrupt_message("more staged bytes than there is room for");
    if (span != 0) arrived.add(from, staged.subspan(from % wire::kChunkBytes, location.staged));
    staged = staged.subspan(span);
    total += location.staged;
    if ((kind & HOSTRPC_ARG_VOUCHED) == 0) note_location(address, location, true);
  }
  clear();
  return total;
}

void Requests::clear() {
  requests_.clear();
  asked_.clear();
  expected_ = 0;
}

void Requests::note_location(uint64_t pointer, const wire::Location &location, bool was_asked) {
  if (location.base != 0) objects_.set(location.base, location);
  const bool is_inside = pointer > location.base && pointer - location.base < location.size;
  // An argument's object may be the compiler's, which leaves out a neighbour in shared memory.
  if (was_asked || (!is_inside && location.scope != wire::Scope::kBlock))
    others_.insert_or_assign(pointer, location);
}

// A pointer between two objects may belong to either, and only the lane knows if there are two.
std::optional<wire::Location> Requests::location_of(uint64_t pointer) const {
  if (const auto other = others_.find(pointer); other != others_.end()) return other->second;
  const auto *nearest = objects_.at_or_before(pointer);
  if (nearest == nullptr) return std::nullopt;
  const wire::Location &object = nearest->second;
  const bool is_certain = pointer != object.base || object.scope == wire::Scope::kDevice;
  return is_certain && pointer - object.base < object.size ? std::optional(object) : std::nullopt;
}

}  // namespace hostrpc
