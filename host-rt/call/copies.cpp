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

}  // namespace

void Copies::Span::add(const PointerArgument &pointer) {
  range.end = std::max(range.end, pointer.needed().end);
  own_begin = std::min(own_begin, pointer.own_bytes().begin);
  alignment = std::max(alignment, pointer.alignment());
  may_change |= pointer.usage().writes() || pointer.contract().checks_access;
  has_exact_objects &= pointer.has_exact_object();
  gives_a_size |= pointer.gives_a_size();
  if (pointer.contract().lending <= lending) return;
  lending = pointer.contract().lending;
  least_trusted = &pointer;
}

// Ranges that overlap share a copy, so aliased arguments stay aliased. So do ranges that touch, if
// a pointer just past one object may have been taken for the start of the next.
bool Copies::Span::is_joined_by(const PointerArgument &pointer) const {
  const uint64_t begin = pointer.needed().begin;
  return begin < range.end ||
         (begin == range.end && !(has_exact_objects && pointer.has_exact_object()));
}

void Copies::plan(std::span<PointerArgument> pointers, const Sender &sender, int device) {
  pointers_ = pointers;
  sender_ = sender;
  device_ = device;
  join_neighbours();
  fetch_shared_outputs();
  RecycledVector<const PointerArgument *> fetched;
  for (const PointerArgument &pointer : pointers_) {
    if (pointer.needs_copy() && !pointer.is_output()) fetched.push_back(&pointer);
  }
  std::ranges::sort(fetched, {},
                    [](const PointerArgument *pointer) { return pointer->needed().begin; });
  for (const PointerArgument *pointer : fetched) {
    const Range range = pointer->needed();
    if (spans_.empty() || !spans_.back().is_joined_by(*pointer))
      spans_.push_back({range, pointer, pointer, range.end, 1});
    spans_.back().add(*pointer);
  }
  const auto close = [](Span &span) {
    if (span.least_trusted->borrower() != nullptr) span.lending = Lending::kClosed;
  };
  if (may_leave_pointers_unseen()) std::ranges::for_each(spans_, close);
  for (const PointerArgument &pointer : pointers_) {
    const PointerArgument *sibling = sibling_of(pointer);
    if (sibling != nullptr && !sibling->is_output()) close(spans_[span_of(*sibling)]);
  }
}

// A pointer that is not followed may still be compared with one into the same object that is.
const PointerArgument *Copies::sibling_of(const PointerArgument &pointer) const {
  if (pointer.usage().extent != Extent::kAddress) return nullptr;
  const auto found = std::ranges::find_if(pointers_, [&](const PointerArgument &other) {
    return other.needs_copy() && other.bounds().value_or(other.needed()).reaches(pointer.address());
  });
  return found != pointers_.end() ? &*found : nullptr;
}

// An array of pointers that is used in place may reach further than it is searched.
bool Copies::may_leave_pointers_unseen() const {
  return std::ranges::any_of(pointers_, [](const PointerArgument &pointer) {
    if (pointer.needs_copy() || !pointer.may_be_pointer_array() || is_marker(pointer.address()))
      return false;
    const std::optional<Range> object = pointer.bounds();
    return !object || object->end - pointer.address() > kMostBytesSearched;
  });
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
  for (const Span &span : spans_) total += span.range.size();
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
    } else if (fetched_.size() < spans_.size()) {
      const Span &span = spans_[fetched_.size()];
      const uint64_t alignment =
          span.lending == Lending::kTrusted ? span.alignment : wire::kChunkBytes;
      allocate_for(*span.first, [&] { fetched_.emplace_back(span.range, alignment); });
    } else {
      return std::nullopt;
    }
  }
}

RecycledVector<WriteLog::Claim::Use> Copies::uses() const {
  RecycledVector<WriteLog::Claim::Use> uses;
  for (const PointerArgument &pointer : pointers_) {
    if (!pointer.needs_copy() || !sender_.shares(pointer.scope())) continue;
    // An object has only one set of closed pages.
    const Span *span = pointer.is_output() ? nullptr : &spans_[span_of(pointer)];
    const bool is_exclusive = pointer.usage().writes() || span->lending == Lending::kClosed;
    uses.push_back({sender_.place_of(pointer.scope(), pointer.own_bytes()), is_exclusive});
  }
  return uses;
}

WriteLog::Missed Copies::catch_up() {
  for (size_t i = 0; i < spans_.size(); ++i) {
    const Span &span = spans_[i];
    if (!sender_.shares(span.first->scope()) || span.range.size() == 0) continue;
    WriteLog::Missed missed =
        sender_.log->catch_up(sender_.place_of(span.first->scope(), span.range), sender_.stamp,
                              fetched_[i].bytes(), span.gives_a_size);
    if (missed.is_stale) return missed;
  }
  return {};
}

Placement Copies::placement_of(const Span &span) const {
  const wire::Scope scope = span.first->scope();
  const uint64_t owner = sender_.place_of(scope, {}).owner ^ static_cast<uint64_t>(device_) << 56;
  // A whole object has the same address in every function, whatever alignment each one needs.
  const bool is_object = span.least_trusted->usage().extent == Extent::kObject;
  return {.lending = span.lending,
          .alignment = span.alignment,
          .starts_at_guard = span.own_begin != span.range.begin,
          .object = {owner, span.own_begin, span.range.end, is_object ? kPageBytes : span.alignment,
                     scope != wire::Scope::kDevice},
          .borrower = span.least_trusted->borrower()};
}

void Copies::lend() {
  for (size_t i = 0; i < spans_.size(); ++i) {
    const Span &span = spans_[i];
    if (span.lending == Lending::kTrusted && !span.may_change) continue;
    const bool checks_margins = span.may_change || span.lending == Lending::kClosed;
    allocate_for(*span.first, [&] { fetched_[i].lend(placement_of(span), checks_margins); });
  }
  for (const PointerArgument &pointer : pointers_) {
    if (!pointer.is_output()) continue;
    const Usage &usage = pointer.usage();
    const bool has_stated_size = usage.size != Usage::kUnbounded;
    const bool is_text = usage.extent != Extent::kBytes;
    const Placement placement{
        .lending = pointer.contract().lending,
        .alignment = pointer.alignment(),
        .needs_zeros =
            !has_stated_size && pointer.needed().size() > OutputBuffer::kMostMarkedBytes};
    // Outputs are drained from the back, and a later argument's bytes should land later.
    allocate_for(pointer, [&] {
      outputs_.emplace(outputs_.begin(), &pointer, OutputBuffer(pointer.needed(), placement));
    });
    OutputBuffer &output = outputs_.front().second;
    output.view().fill_margins();
    if (is_text) output.expect_text(has_stated_size);
    if (!is_text && placement.lending != Lending::kTrusted) output.view().mark_unwritten();
  }
}

size_t Copies::span_of(const PointerArgument &pointer) const {
  const auto holds = [&](const Span &span) {
    return span.range.reaches(pointer.needed().begin) && span.range.reaches(pointer.needed().end);
  };
  return std::ranges::find_if(spans_, holds) - spans_.begin();
}

size_t Copies::output_of(const PointerArgument &pointer) const {
  const auto is_own = [&](const auto &output) { return output.first == &pointer; };
  return std::ranges::find_if(outputs_, is_own) - outputs_.begin();
}

const View *Copies::view_of(const PointerArgument &pointer) const {
  if (!pointer.needs_copy()) return nullptr;
  return pointer.is_output() ? &outputs_[output_of(pointer)].second.view()
                             : &fetched_[span_of(pointer)].view();
}

uint64_t Copies::host_address(const PointerArgument &pointer) const {
  const PointerArgument *sibling = sibling_of(pointer);
  const View *view = view_of(sibling != nullptr ? *sibling : pointer);
  return view != nullptr ? view->to_host(pointer.address()) : pointer.host_address();
}

bool Copies::has_changed(const PointerArgument &pointer) const {
  return pointer.is_output() || fetched_[span_of(pointer)].changed(pointer.needed());
}

RecycledVector<const View *> Copies::views() const {
  RecycledVector<const View *> views;
  for (const FetchedBuffer &buffer : fetched_) views.push_back(&buffer.view());
  for (const auto &[pointer, output] : outputs_) views.push_back(&output.view());
  return views;
}

void Copies::check(const PointerArgument &pointer, std::optional<uint64_t> written) {
  if (!pointer.needs_copy()) return;
  if (pointer.is_output()) return check_output(pointer, written);
  const bool writes = pointer.usage().writes();
  if (!writes && !pointer.contract().checks_access) return;
  const FetchedBuffer &buffer = fetched_[span_of(pointer)];
  if (!buffer.view().margins_are_intact())
    pointer.refuse(overrun_problem(pointer.boundary(), true));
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
  if (!is_text && pointer.contract().lending != Lending::kTrusted && view.has_unwritten(size))
    pointer.refuse(kPartlyWritten);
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

void Copies::translate_stored_pointers(const PointerArgument &pointer, const ToDevice &to_device) {
  if (pointer.is_output())
    return outputs_[output_of(pointer)].second.translate_stored_pointers(to_device);
  fetched_[span_of(pointer)].translate_stored_pointers(pointer.needed(), to_device);
}

void Copies::log(wire::Scope scope, const WriteLog::Handle &write) {
  if (!sender_.shares(scope)) return;
  sender_.log->record(write, sender_.mailbox);
  logged_.push_back(write);
}

void Copies::take_back() {
  for (size_t i = 0; i < spans_.size(); ++i) {
    Patches patches = spans_[i].may_change ? fetched_[i].changes() : Patches();
    if (patches.empty()) continue;
    const wire::Scope scope = spans_[i].first->scope();
    changes_.push_back(WriteLog::make_write(sender_.place_of(scope, {}), std::move(patches)));
    log(scope, changes_.back());
  }
  fetched_.clear();
  std::erase_if(outputs_, [](const auto &output) { return !output.second.has_changes(); });
  for (auto &[pointer, output] : outputs_) {
    if (output.view().device.size() <= kLargeCopyBytes) output.leave_guarded_pages();
    if (sender_.shares(pointer->scope()))
      log(pointer->scope(),
          WriteLog::make_write(sender_.place_of(pointer->scope(), output.written())));
  }
}

WriteLog::Handle Copies::await_earlier_writes() {
  if (is_leaving_ || logged_.empty()) return nullptr;
  WriteLog::Handle earlier = sender_.log->clear_to_leave(logged_);
  is_leaving_ = earlier == nullptr;
  return earlier;
}

bool Copies::has_patches() {
  while (!outputs_.empty() && !outputs_.back().second.has_changes()) outputs_.pop_back();
  for (; !changes_.empty() && next_patch_ == changes_.back()->patches().size(); next_patch_ = 0)
    changes_.pop_back();
  if (!outputs_.empty() || !changes_.empty()) return true;
  if (!logged_.empty()) sender_.log->deliver(logged_, sender_.mailbox);
  logged_.clear();
  return false;
}

wire::Patch Copies::take_patch() {
  return outputs_.empty() ? changes_.back()->patches()[next_patch_++]
                          : outputs_.back().second.take_patch();
}

}  // namespace hostrpc
