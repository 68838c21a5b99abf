// The methods of Copies that look at what the function has changed.
#include <algorithm>

#include "host-rt/call/copies.h"

namespace hostrpc {

constexpr const char *kChangedConstant = "points to constant memory, which the function changed";

template <typename Visit>
void Copies::for_each_part(Range range, Visit visit) const {
  for (const FetchedBuffer *part = part_at(range.begin);
       part != std::to_address(fetched_.end()) && part->device().begin < range.end; ++part) {
    visit(*part, Range{std::max(range.begin, part->device().begin),
                       std::min(range.end, part->device().end)});
  }
}

bool Copies::has_changed(Range range) const {
  bool changed = false;
  for_each_part(range,
                [&](const FetchedBuffer &part, Range bytes) { changed |= part.changed(bytes); });
  return changed;
}

void Copies::check(const PointerArgument &pointer, std::optional<uint64_t> written) {
  if (!pointer.needs_copy()) return;
  if (pointer.is_output()) return check_output(pointer, written);
  const bool writes = pointer.usage().writes();
  if (!writes && !pointer.contract().checks_access) return;
  if (!view_of(pointer)->margins_are_intact())
    pointer.refuse(overrun_problem(pointer.boundary(), true));
  if ((writes && !pointer.read_only()) || !has_changed(pointer.needed())) return;
  if (pointer.read_only()) pointer.refuse(kChangedConstant);
  if (!is_written_through_another(pointer)) {
    pointer.refuse("was changed, though its contract says that it is only read. Make it 'inout'");
  }
}

void Copies::check_members() const {
  for (size_t i = 0; i < plan_.spans.size(); ++i) {
    const PointerArgument *member = plan_.spans[i].member;
    if (member != nullptr && member->usage().writes() && !views_[i].margins_are_intact())
      member->refuse(overrun_problem(member->boundary(), true));
  }
  for (const PointerArgument &member : pointers_.subspan(arguments_.size())) {
    if (member.needs_copy() && member.read_only() && has_changed(member.needed()))
      member.refuse(kChangedConstant);
  }
}

bool Copies::is_written_through_another(const PointerArgument &pointer) const {
  return std::ranges::any_of(pointers_, [&](const PointerArgument &other) {
    return other.needs_copy() && other.usage().writes() && pointer.shares_memory_with(other);
  });
}

void Copies::check_output(const PointerArgument &pointer, std::optional<uint64_t> written) {
  OutputBuffer &output = outputs_[output_of(pointer)].second;
  const Usage &usage = pointer.usage();
  const View &view = output.view();
  const bool is_text = usage.extent != Extent::kBytes;
  if (is_text)
    written = output.text_written(usage.extent == Extent::kWideText ? sizeof(wchar_t) : 1);
  // snprintf's result counts what did not fit.
  const uint64_t size = std::min(written.value_or(0), view.device.size());
  if (size > pointer.room()) pointer.refuse(overrun_problem(Boundary::kObject, true));
  if (!view.margins_are_intact()) pointer.refuse(overrun_problem(pointer.boundary(), true));
  if (!is_text && may_leave_gaps(pointer.contract()) && view.has_unwritten(size))
    pointer.refuse(kPartlyWritten);
  if (size != 0 && pointer.read_only()) pointer.refuse(kChangedConstant);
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

void Copies::translate_stored_pointers(const PointerArgument &pointer, const ToDevice &to_device) {
  if (pointer.is_output())
    return outputs_[output_of(pointer)].second.translate_stored_pointers(to_device);
  translate_stored_pointers(pointer.needed(), to_device);
}

void Copies::translate_stored_pointers(Range range, const ToDevice &to_device) const {
  for_each_part(range, [&](const FetchedBuffer &part, Range bytes) {
    if (part.changed(bytes)) part.translate_stored_pointers(bytes, to_device);
  });
}

}  // namespace hostrpc
