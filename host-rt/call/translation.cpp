#include "host-rt/call/translation.h"

#include <algorithm>

namespace hostrpc {
namespace {

bool may_store_pointers(const PointerArgument &holder) {
  return holder.usage().writes() && holder.contract().holds_pointers;
}

// Returns where to look for stored pointers in an argument that has no copy.
Range searched_in_place(const PointerArgument &holder) {
  uint64_t size = holder.usage().size;
  if (size == Usage::kUnbounded) return {};
  // With no contract the place may be the first of an array.
  if (const auto object = holder.usage().extent == Extent::kObject ? holder.bounds() : std::nullopt)
    size = std::min(object->end - holder.address(), std::max(size, kMostBytesSearched));
  const uint64_t begin = holder.host_address();
  return {begin, begin + readable_bytes({begin, begin + size})};
}

}  // namespace

Translation::Translation(std::span<const PointerArgument> pointers, Copies &copies)
    : pointers_(pointers), copies_(copies) {
  for (const View &view : copies.views()) views_.push_back(&view);
  for (const View *view : copies.output_views()) views_.push_back(view);
  for (const View *view : views_) copied_.push_back({view->host, view->device.begin});
  for (const PointerArgument &pointer : pointers_) {
    if (const std::optional<Range> twin = pointer.twin())
      twins_.push_back({*twin, pointer.address() - (pointer.host_address() - twin->begin)});
    has_poisoned_ |= pointer.why_left() != nullptr && pointer.host_address() != pointer.address();
  }
  for (Places *places : {&copied_, &twins_})
    std::ranges::sort(*places, {}, [](const Place &place) {
      return std::pair(place.host.begin, place.host.end);
    });

  for (const PointerArgument &holder : pointers_) {
    if (holder.is_member() || holder.needs_copy() || holder.contract().access == Access::kWrite ||
        !may_show_kernel_a_twin(holder))
      continue;
    for_each_word(searched_in_place(holder), [&](uint64_t place) {
      const uint64_t word = *reinterpret_cast<const uint64_t *>(place);
      if (is_in_twin(word)) earlier_twin_pointers_.emplace_back(place, word);
    });
  }
}

std::optional<uint64_t> Translation::of_result(uint64_t address) const {
  if (const auto translated = from_copy(address, Word::kPointer)) return translated;
  if (const auto translated = from_twin(address)) return translated;
  if (!ClosedPages::holds(address)) return std::nullopt;
  // Closed pages lie close together, so a far pointer tells its copy only if there is just one.
  const View *only = nullptr;
  for (const View *view : views_) {
    if (!ClosedPages::holds(view->host.begin)) continue;
    if (only != nullptr) return std::nullopt;
    only = view;
  }
  return only != nullptr ? std::optional(only->to_device(address)) : std::nullopt;
}

std::optional<uint64_t> Translation::find(const Places &places, uint64_t address) {
  const auto after = std::ranges::upper_bound(places, address, {},
                                              [](const Place &place) { return place.host.begin; });
  if (after == places.begin() || !std::prev(after)->host.reaches(address)) return std::nullopt;
  return std::prev(after)->device + (address - std::prev(after)->host.begin);
}

std::optional<uint64_t> Translation::from_copy(uint64_t address, Word word) const {
  // A pointer beside a copy is rare, and a structure may have very many.
  constexpr size_t kMostSearched = 64;
  if (const auto translated = find(copied_, address)) return translated;
  if (has_poisoned_ && word != Word::kAny && (address & kPoison) != 0 &&
      is_mapped_device_memory(address ^ kPoison))
    return address ^ kPoison;
  for (const PointerArgument &pointer :
       pointers_.first(std::min(pointers_.size(), kMostSearched))) {
    const View *view = copies_.view_of(pointer);
    if (view == nullptr || !(word == Word::kAny ? view->near() : view->reach()).reaches(address))
      continue;
    const uint64_t translated = view->to_device(address);
    const std::optional<Range> object =
        word == Word::kOfTypeWithPointers ? pointer.bounds() : std::nullopt;
    if (!object || object->reaches(translated) || view->near().reaches(address)) return translated;
  }
  return word == Word::kAny ? std::nullopt : ClosedPages::to_device(address);
}

std::optional<uint64_t> Translation::from_twin(uint64_t address) const {
  return find(twins_, address);
}

Range Translation::candidates(Word word) const {
  Range all{UINT64_MAX, 0};
  const auto add = [&](Range host) {
    if (host.end != 0) all = {std::min(all.begin, host.begin), std::max(all.end, host.end)};
  };
  for (const View *view : views_) add(word == Word::kAny ? view->near() : view->reach());
  for (const Place &twin : twins_) add(twin.host);
  if (word != Word::kAny) add(ClosedPages::all());
  if (has_poisoned_) add({kPoison, 2 * kPoison});
  return all;
}

ToDevice Translation::to_device(Word word) const {
  return {candidates(word), [this, word](uint64_t address) {
            const std::optional<uint64_t> translated = from_copy(address, word);
            return translated ? translated : from_twin(address);
          }};
}

void Translation::rewrite_stored_pointers(const PointerArgument &holder) const {
  if (!may_store_pointers(holder)) return;
  const Word word = holder.contract().has_pointer_type ? Word::kOfTypeWithPointers : Word::kAny;
  if (!holder.needs_copy()) return rewrite_in_place(holder, word);
  copies_.translate_stored_pointers(holder, to_device(word));
}

void Translation::rewrite_stored_pointers(const Structure &structure) const {
  const ToDevice typed = to_device(Word::kOfTypeWithPointers);
  const ToDevice untyped = to_device(Word::kAny);
  const ToDevice in_place{typed.candidates, [this](uint64_t address) {
                            return from_copy(address, Word::kOfTypeWithPointers);
                          }};
  for (const Structure::Search &search : structure.searches()) {
    if (!search.is_written) continue;
    const bool is_copied = copies_.fetched_at(search.elements.range.begin) != nullptr;
    search.elements.for_each_pointer([&](const Member &, uint64_t place, uint64_t /*holder*/) {
      is_copied ? copies_.translate_stored_pointers({place, place + sizeof(void *)}, typed)
                : in_place.rewrite(place);
    });
  }
  // A pointer may also be stored where no type shows one.
  for (const Span &span : copies_.spans()) {
    if (span.member != nullptr && may_store_pointers(*span.member))
      copies_.translate_stored_pointers(span.range,
                                        span.member->contract().has_pointer_type ? typed : untyped);
  }
}

// The place for such a pointer may be pinned, managed or host memory. A copy is about to go, so a
// pointer into one is translated. A twin stays, and either side may be the one to use a pointer
// into it. Only an `out` contract says that this is the kernel.
void Translation::rewrite_in_place(const PointerArgument &holder, Word word) const {
  const bool may_get_twin = may_show_kernel_a_twin(holder);
  const bool may_get_kept =
      holder.may_be_pointer_array() && ClosedPages::all().size() != 0 && holder.bounds();
  if (!may_get_twin && !may_get_kept && views_.empty()) return;
  const bool is_for_kernel = may_get_twin && holder.contract().access == Access::kWrite;
  // A host object's member is the host's, and must equal the pointer that later calls get.
  const bool is_hosts_object = holder.usage().extent == Extent::kObject && !holder.bounds() &&
                               !holder.may_be_pointer_array();
  const Range near = candidates(word);
  for_each_word(searched_in_place(holder), [&](uint64_t place) {
    auto &stored = *reinterpret_cast<uint64_t *>(place);
    if (!near.reaches(stored) || (is_hosts_object && ClosedPages::holds(stored))) return;
    std::optional<uint64_t> address = from_copy(stored, word);
    if (!address && is_for_kernel) address = from_twin(stored);
    if (address) {
      stored = *address;
    } else if (may_get_twin && is_in_twin(stored) &&
               !std::ranges::count(earlier_twin_pointers_, std::pair(place, stored))) {
      holder.refuse(
          "is pinned or managed memory, in which the function stored a pointer into a literal or a "
          "host-owned result. The kernel and the host have different addresses for that. If the "
          "kernel uses the pointer, declare the parameter 'out' or pass device memory. If only the "
          "host does, declare it 'handle'");
    }
  });
}

bool Translation::may_show_kernel_a_twin(const PointerArgument &holder) const {
  return may_store_pointers(holder) && !holder.twin() && !twins_.empty() && holder.bounds();
}

// A twin's end does not count, as another of the host's objects may start there.
bool Translation::is_in_twin(uint64_t address) const {
  return std::ranges::any_of(
      twins_, [&](const Place &twin) { return address - twin.host.begin < twin.host.size(); });
}

}  // namespace hostrpc
