// The methods of PointerArgument that read its bytes before the call, for a string's length or a
// count.
#include <langinfo.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "host-rt/call/pointer_argument.h"

namespace hostrpc {
namespace {

// Covers every base, "nan(...)" and the locale's decimal point.
bool may_be_in_number(uint8_t byte) {
  return byte != 0 && (std::isalnum(byte) != 0 || std::strchr("+-._()", byte) != nullptr ||
                       std::strchr(nl_langinfo(RADIXCHAR), byte) != nullptr);
}

}  // namespace

bool PointerArgument::ends_text(std::span<const uint8_t> character) {
  if (usage().extent != Extent::kNumber) {
    return std::ranges::all_of(character, [](uint8_t byte) { return byte == 0; });
  }
  if (!in_number_ && std::isspace(character[0]) != 0) return false;
  in_number_ = true;
  return !may_be_in_number(character[0]);
}

std::optional<Fetch> PointerArgument::measure() {
  if (measured_) return std::nullopt;
  const bool wide = usage().extent == Extent::kWideText;
  const uint64_t char_size = wide ? sizeof(wchar_t) : 1;
  const uint64_t limit = usage().size;
  for (auto rest = known_bytes(needed_.end);
       !measured_ && needed_.size() < limit && rest.size() >= char_size;
       rest = rest.subspan(char_size)) {
    measured_ = ends_text(rest.first(char_size));
    needed_.end += char_size;
  }
  measured_ |= needed_.size() + char_size > limit;
  if (measured_) return std::nullopt;

  const uint64_t in_object = room() - needed_.size();
  measured_ = in_object < char_size && contract().is_optional;
  if (measured_) return std::nullopt;
  if (in_object < char_size) refuse("is a string with no terminator in its object");
  // Short at first, so that a whole warp's strings fit in one trip.
  constexpr uint64_t kFirstPiece = wire::staging_share(32) - wire::kChunkBytes;
  const uint64_t first_piece = usage().extent == Extent::kNumber ? kLikelyNumberBytes : kFirstPiece;
  const uint64_t piece =
      std::min({std::max(first_piece, 8 * needed_.size()), in_object, limit - needed_.size()});
  return Fetch{wide ? wire::Step::kFetchWideText : wire::Step::kFetchText,
               {needed_.end, needed_.end + piece}};
}

std::optional<Fetch> PointerArgument::read_ahead(uint64_t size) {
  gives_a_size_ = true;
  const uint64_t known = known_bytes(address_).size();
  if (!needs_copy() || known >= size) return std::nullopt;
  if (size > room()) refuse("points past the end of its object");
  return Fetch{wire::Step::kFetch, {address_ + known, address_ + size}};
}

void PointerArgument::receive(uint64_t from, std::span<const uint8_t> bytes) {
  if (from < known_from_ || from > known_from_ + known_.size()) known_from_ = from;
  // With our allocator, insert would copy a byte at a time.
  known_.resize(from - known_from_ + bytes.size());
  std::ranges::copy(bytes, known_.data() + (from - known_from_));
}

const uint8_t *PointerArgument::peek() const {
  if (needs_copy()) return known_bytes(address_).data();
  return is_marker(address_) ? nullptr : reinterpret_cast<const uint8_t *>(host_address());
}

std::span<const uint8_t> PointerArgument::known_bytes(uint64_t from) const {
  if (from < known_from_ || from - known_from_ >= known_.size()) return {};
  return std::span(known_).subspan(from - known_from_);
}

std::string_view PointerArgument::text() const {
  return peek() != nullptr ? reinterpret_cast<const char *>(peek()) : "";
}

}  // namespace hostrpc
