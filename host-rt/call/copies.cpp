#include "host-rt/call/copies.h"

#include <algorithm>
#include <utility>

namespace hostrpc {
namespace {

template <typename Make>
void allocate_for(const PointerArgument &pointer, Make make) {
  try {
    make();
  } catch (const std::bad_alloc &) {
    pointer.refuse("needs " + std::to_string(pointer.needed().size()) +
                   " bytes, which the host cannot allocate");
  }
}

bool may_store_pointers(const PointerArgument &pointer) {
  return pointer.usage().writes() && pointer.contract().holds_pointers;
}

// Returns where to look for stored pointers in an argument that has no copy.
Range searched_in_place(const PointerArgument &pointer) {
  uint64_t size = pointer.usage().size;
  if (size == Usage::kUnbounded) return {};
  // With no contract the place may be the first of an array.
  if (const auto object =
          pointer.usage().extent == Extent::kObject ? pointer.bounds() : std::nullopt) {
    constexpr uint64_t kMostBytesSearched = 16 << 10;
    size = std::min(object->end - pointer.address(), std::max(size, kMostBytesSearched));
  }
  const uint64_t begin = pointer.host_address();
  return {begin, begin + readable_bytes({begin, begin + size})};
}

}  // namespace

// Ranges that overlap share a copy, so aliased arguments stay aliased. So do ranges that touch: a
// pointer just past one object may have been taken for the start of the next.
void Copies::plan(std::span<PointerArgument> pointers) {
  pointers_ = pointers;
  join_neighbours();
  fetch_shared_outputs();
  RecycledVector<Range> needed;
  for (const PointerArgument &pointer : pointers_) {
    if (pointer.needs_copy() && !pointer.is_output()) needed.push_back(pointer.needed());
  }
  std::ranges::sort(needed, {}, &Range::begin);
  for (const Range &range : needed) {
    if (ranges_.empty() || !ranges_.back().reaches(range.begin)) ranges_.push_back(range);
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  }
}

void Copies::join_neighbours() {
  for (PointerArgument &begin : pointers_) {
    for (PointerArgument &end : pointers_) {
      if (begin.needs_copy() == end.needs_copy() || !end.may_end(begin)) continue;
      (begin.needs_copy() ? end : begin).copy_with_neighbour();
    }
  }
}

void Copies::fetch_shared_outputs() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (PointerArgument &output : pointers_) {
      const auto shares = [&](const PointerArgument &other) {
        return &other != &output && other.needs_copy() && output.shares_memory_with(other);
      };
      if (!output.is_output() || std::ranges::none_of(pointers_, shares)) continue;
      output.copy_both_ways();
      changed = true;
    }
  }
}

uint64_t Copies::size() const {
  uint64_t total = 0;
  for (const Range &range : ranges_) total += range.size();
  for (const PointerArgument &pointer : pointers_)
    total += pointer.is_output() ? pointer.needed().size() : 0;
  return total;
}

std::optional<Fetch> Copies::fill() {
  while (true) {
    if (!fetched_.empty() && fetched_.back().unfilled().size() != 0) {
      FetchedBuffer &buffer = fetched_.back();
      const Range missing = buffer.unfilled();
      for (const PointerArgument &pointer : pointers_) {
        buffer.append(pointer.known_bytes(buffer.unfilled().begin));
      }
      if (buffer.unfilled() == missing) return Fetch{wire::Step::kFetch, missing};
    } else if (fetched_.size() < ranges_.size()) {
      const Range range = ranges_[fetched_.size()];
      const auto in_range = [&](const PointerArgument &pointer) {
        return range.reaches(pointer.address());
      };
      allocate_for(*std::ranges::find_if(pointers_, in_range),
                   [&] { fetched_.emplace_back(range); });
    } else {
      return std::nullopt;
    }
  }
}

FetchedBuffer &Copies::fetched_of(const PointerArgument &pointer) {
  return *std::ranges::find_if(fetched_, [&](const FetchedBuffer &buffer) {
    return buffer.device().reaches(pointer.address());
  });
}

OutputBuffer &Copies::output_of(const PointerArgument &pointer) {
  return std::ranges::find_if(outputs_,
                              [&](const auto &output) { return output.first == &pointer; })
      ->second;
}

uint64_t Copies::prepare(const PointerArgument &pointer) {
  if (!pointer.needs_copy()) {
    note_earlier_twin_pointers(pointer);
    return pointer.host_address();
  }
  const Usage &usage = pointer.usage();
  if (!pointer.is_output()) {
    FetchedBuffer &buffer = fetched_of(pointer);
    if (usage.writes() || pointer.contract().checks_access)
      allocate_for(pointer, [&] { buffer.snapshot(); });
    return buffer.to_host(pointer.address());
  }
  const bool has_stated_size = usage.size != Usage::kUnbounded;
  // Outputs are drained from the back, and a later argument's bytes should land later.
  allocate_for(pointer, [&] {
    outputs_.emplace(outputs_.begin(), &pointer, OutputBuffer(pointer.needed(), has_stated_size));
  });
  OutputBuffer &output = outputs_.front().second;
  if (usage.extent != Extent::kBytes) {
    output.expect_text(has_stated_size);
  } else if (pointer.contract().written.count == 0) {
    output.expect_all();
  }
  return output.host().begin;
}

Range Copies::host_range(const PointerArgument &pointer) {
  if (!pointer.needs_copy() || pointer.is_output()) return {};
  const FetchedBuffer &buffer = fetched_of(pointer);
  return {buffer.to_host(pointer.needed().begin), buffer.to_host(pointer.needed().end)};
}

void Copies::check(const PointerArgument &pointer, std::optional<uint64_t> written) {
  if (!pointer.needs_copy()) return;
  if (pointer.is_output()) return check_output(pointer, written);
  const bool writes = pointer.usage().writes();
  if (!writes && !pointer.contract().checks_access) return;
  const FetchedBuffer &buffer = fetched_of(pointer);
  if (buffer.overrun()) {
    pointer.refuse(pointer.usage().extent == Extent::kObject ||
                           pointer.needed().size() == pointer.room()
                       ? "was written outside its object"
                       : "was written outside the bytes that its contract names");
  }
  if ((writes && !pointer.read_only()) || !buffer.changed(pointer.needed())) return;
  if (pointer.read_only()) pointer.refuse("points to constant memory, which the function changed");
  if (!is_written_through_another(pointer)) {
    pointer.refuse("was changed, though its contract says that it is only read. Make it 'inout'");
  }
}

bool Copies::is_written_through_another(const PointerArgument &pointer) const {
  return std::ranges::any_of(pointers_, [&](const PointerArgument &other) {
    return other.needs_copy() && other.usage().writes() && pointer.shares_memory_with(other);
  });
}

void Copies::check_output(const PointerArgument &pointer, std::optional<uint64_t> written) {
  OutputBuffer &output = output_of(pointer);
  const Usage &usage = pointer.usage();
  if (usage.extent != Extent::kBytes) {
    written = output.text_written(usage.extent == Extent::kWideText ? sizeof(wchar_t) : 1);
  } else if (!written) {
    written = output.all_written();
  }
  if (!written) {
    pointer.refuse(
        "was only partly written, though its contract says 'out'. Say how much with "
        "out(ROOM, WRITTEN), or make it 'inout'");
  }
  // snprintf's result counts what did not fit.
  const uint64_t size = std::min(*written, output.device().size());
  if (size > pointer.room() || (output.overrun() && usage.size >= pointer.room())) {
    pointer.refuse("was written outside its object");
  }
  if (output.overrun()) pointer.refuse("was written outside the bytes that its contract names");
  if (size != 0 && pointer.read_only())
    pointer.refuse("points to constant memory, which the function changed");
  const auto is_reached = [&](const PointerArgument &other) {
    return other.needs_copy() && other.address() > pointer.address() &&
           other.address() - pointer.address() < size;
  };
  if (std::ranges::any_of(pointers_, is_reached)) {
    pointer.refuse(
        "was written as far as another argument. Give its contract a size, so that the two share a "
        "copy");
  }
  output.set_written(size);
}

// Translates pointers that the function stored, such as strtod's end pointer.
void Copies::translate_stored_pointers(const PointerArgument &pointer) {
  if (!may_store_pointers(pointer)) return;
  if (!pointer.needs_copy()) return translate_in_place(pointer);
  const ToDevice translate{span_of_host_addresses(),
                           [this](uint64_t word) { return to_device(word); }};
  if (pointer.is_output()) return output_of(pointer).translate_stored_pointers(translate);
  fetched_of(pointer).translate_stored_pointers(pointer.needed(), translate);
}

Range Copies::span_of_host_addresses() const {
  Range all{UINT64_MAX, 0};
  const auto add = [&](Range host) {
    all = {std::min(all.begin, host.begin - wire::kGuardBytes),
           std::max(all.end, host.end + wire::kGuardBytes)};
  };
  for (const FetchedBuffer &buffer : fetched_) add(buffer.host());
  for (const auto &[pointer, output] : outputs_) add(output.host());
  for (const PointerArgument &pointer : pointers_) {
    if (const std::optional<Range> twin = pointer.twin()) add(*twin);
  }
  return all;
}

// The place for such a pointer may be pinned, managed or host memory. A copy is about to go, so a
// pointer into one is always translated. A twin stays, and either side may be the one to use a
// pointer into it. Only an `out` contract says that this is the kernel.
void Copies::translate_in_place(const PointerArgument &pointer) const {
  const bool may_get_twin = may_show_kernel_a_twin(pointer);
  if (!may_get_twin && fetched_.empty() && outputs_.empty()) return;
  const bool is_for_kernel = may_get_twin && pointer.contract().access == Access::kWrite;
  for_each_word(searched_in_place(pointer), [&](uint64_t place) {
    auto &word = *reinterpret_cast<uint64_t *>(place);
    if (const auto address = is_for_kernel ? to_device(word) : buffer_to_device(word)) {
      word = *address;
    } else if (may_get_twin && is_in_twin(word) &&
               !std::ranges::count(earlier_twin_pointers_, std::pair(place, word))) {
      pointer.refuse(
          "is pinned or managed memory, in which the function stored a pointer into a literal or a "
          "host-owned result. The kernel and the host have different addresses for that. If the "
          "kernel uses the pointer, declare the parameter 'out' or pass device memory. If only the "
          "host does, declare it 'handle'");
    }
  });
}

bool Copies::may_show_kernel_a_twin(const PointerArgument &pointer) const {
  const auto has_twin = [](const PointerArgument &other) { return other.twin().has_value(); };
  return may_store_pointers(pointer) && !has_twin(pointer) &&
         std::ranges::any_of(pointers_, has_twin) && pointer.bounds();
}

// A twin's end does not count, as another of the host's objects may start there.
bool Copies::is_in_twin(uint64_t host_address) const {
  return std::ranges::any_of(pointers_, [&](const PointerArgument &pointer) {
    const std::optional<Range> twin = pointer.twin();
    return twin && host_address - twin->begin < twin->size();
  });
}

void Copies::note_earlier_twin_pointers(const PointerArgument &pointer) {
  if (pointer.contract().access == Access::kWrite || !may_show_kernel_a_twin(pointer)) return;
  for_each_word(searched_in_place(pointer), [&](uint64_t place) {
    const uint64_t word = *reinterpret_cast<const uint64_t *>(place);
    if (is_in_twin(word)) earlier_twin_pointers_.emplace_back(place, word);
  });
}

std::optional<uint64_t> Copies::buffer_to_device(uint64_t host_address) const {
  for (const FetchedBuffer &buffer : fetched_) {
    if (const auto address = buffer.to_device(host_address)) return address;
  }
  for (const auto &[pointer, output] : outputs_) {
    if (const auto address = output.to_device(host_address)) return address;
  }
  return std::nullopt;
}

std::optional<uint64_t> Copies::to_device(uint64_t host_address) const {
  if (const auto address = buffer_to_device(host_address)) return address;
  for (const PointerArgument &pointer : pointers_) {
    if (const auto address = pointer.twin_to_device(host_address)) return address;
  }
  return std::nullopt;
}

bool Copies::has_patches() {
  while (!outputs_.empty() && !outputs_.back().second.has_changes()) outputs_.pop_back();
  while (!fetched_.empty() && !fetched_.back().has_changes()) fetched_.pop_back();
  return !outputs_.empty() || !fetched_.empty();
}

wire::Patch Copies::take_patch() {
  return outputs_.empty() ? fetched_.back().take_patch() : outputs_.back().second.take_patch();
}

}  // namespace hostrpc
