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

void Copies::plan(std::span<PointerArgument> pointers, const ArrivedBytes *arrived,
                  const Sender &sender, int device) {
  pointers_ = pointers;
  arguments_ = {pointers.begin(), std::ranges::find_if(pointers, &PointerArgument::is_member)};
  arrived_ = arrived;
  sender_ = sender;
  device_ = device;
  plan_ = plan_spans(pointers);
  fetched_.reserve(plan_.parts.size());
  size_t mapped = 0;
  for (const Span &span : plan_.spans) {
    const bool is_mapped = span.lending == Lending::kClosed || span.needs_own_pages;
    if (!is_mapped || ++mapped <= kMostMappedObjects) continue;
    span.least_trusted->refuse(
        "leads to over " + std::to_string(kMostMappedObjects) +
        " objects, which is the limit for views of parts of objects, and for a function that may "
        "keep or relink its pointers. Pass a smaller part, or the one array that they are in too");
  }
  for (const PointerArgument &pointer : pointers) pointer.report_large_copy();
}

uint64_t Copies::size() const {
  uint64_t total = 0;
  for (const Range &part : plan_.parts) total += part.size();
  for (const PointerArgument &pointer : arguments_)
    total += pointer.is_output() ? pointer.needed().size() : 0;
  return total;
}

std::optional<Fetch> Copies::fill() {
  while (true) {
    if (!fetched_.empty() && fetched_.back().unfilled().size() != 0 &&
        !plan_.spans[next_span_].is_in_place()) {
      FetchedBuffer &buffer = fetched_.back();
      const Range missing = buffer.unfilled();
      if (arrived_ != nullptr) buffer.append(arrived_->from(missing.begin));
      for (const PointerArgument &pointer : arguments_)
        buffer.append(pointer.known_bytes(buffer.unfilled().begin));
      if (buffer.unfilled() == missing) return Fetch{wire::Step::kFetch, missing};
    } else if (fetched_.size() < plan_.parts.size()) {
      const Span &last = plan_.spans[next_span_];
      if (fetched_.size() == last.first_part + last.num_parts) ++next_span_;
      const Span &span = plan_.spans[next_span_];
      const bool is_trusted = span.lending == Lending::kTrusted;
      const Placement placement{.alignment = is_trusted ? span.alignment : wire::kChunkBytes,
                                .needs_margins = is_trusted};
      allocate_for(*span.first,
                   [&] { fetched_.emplace_back(plan_.parts[fetched_.size()], placement); });
    } else {
      return std::nullopt;
    }
  }
}

RecycledVector<WriteLog::Claim::Use> Copies::uses() const {
  constexpr size_t kMostUses = 32;  // Claims are compared in pairs, so further ones are merged.
  RecycledVector<WriteLog::Claim::Use> uses;
  const auto add = [&](OwnedRange place, bool is_exclusive) {
    if (uses.size() < kMostUses || uses.back().place.owner != place.owner) {
      uses.push_back({place, is_exclusive});
      return;
    }
    uses.back().place.range.end = place.range.end;
    uses.back().is_exclusive |= is_exclusive;
  };
  for (const Span &span : plan_.spans) {
    // An object has only one set of closed pages.
    if (is_shared(span))
      add(place_of(span, {span.own_begin, span.range.end}),
          span.writes || span.lending == Lending::kClosed);
  }
  for (const PointerArgument &pointer : arguments_) {
    if (pointer.is_output() && sender_.shares(pointer.scope()))
      uses.push_back({sender_.place_of(pointer.scope(), pointer.own_bytes()), true});
  }
  return uses;
}

WriteLog::Missed Copies::catch_up() {
  WriteLog::Missed all;
  for (const Span &span : plan_.spans) {
    for (FetchedBuffer &part : parts_of(span)) {
      const Range range = part.device();
      if (span.is_in_place()) {
        part.append({reinterpret_cast<const uint8_t *>(range.begin), range.size()});
        continue;
      }
      if (!is_shared(span) || range.size() == 0) continue;
      WriteLog::Missed missed = sender_.log->catch_up(place_of(span, range), sender_.stamp,
                                                      part.bytes(), span.gives_a_size);
      if (missed.is_stale) return missed;
      if (missed.is_changed) all = {false, missed.awaited ? missed.awaited : all.awaited, true};
    }
  }
  return all;
}

Placement Copies::placement_of(const Span &span) const {
  const wire::Scope scope = span.first->scope();
  const uint64_t owner = sender_.place_of(scope, {}).owner ^ static_cast<uint64_t>(device_) << 56;
  // A whole object has the same address in every function, whatever alignment each one needs.
  const bool is_object = span.least_trusted->usage().extent == Extent::kObject;
  return {.lending = span.lending,
          .alignment = span.alignment,
          .starts_at_guard = span.own_begin != span.range.begin,
          .is_sparse = span.num_parts > 1,
          .object = {owner, span.own_begin, span.range.end, is_object ? kPageBytes : span.alignment,
                     scope != wire::Scope::kDevice},
          .borrower = span.least_trusted->borrower()};
}

void Copies::lend_spans() {
  // Beyond these, small objects share pages, as each set takes mappings of its own.
  constexpr size_t kMostOwnPages = 16;
  constexpr uint64_t kMostPackedBytes = 256 << 10;
  RecycledVector<uint32_t> packed;
  views_.resize(plan_.spans.size());
  for (uint32_t i = 0; i < plan_.spans.size(); ++i) {
    const Span &span = plan_.spans[i];
    if (span.lending == Lending::kTrusted && !span.may_change &&
        plan_.parts[span.first_part] == span.range) {
      views_[i] = fetched_[span.first_part].view();
    } else if (span.lending == Lending::kGuarded && !span.needs_own_pages &&
               pages_.size() >= kMostOwnPages && span.range.size() <= kMostPackedBytes) {
      packed.push_back(i);
    } else {
      allocate_for(*span.first,
                   [&] { views_[i] = pages_.emplace_back(span.range, placement_of(span)); });
    }
  }
  if (!packed.empty()) pack(packed);
  for (uint32_t i = 0; i < plan_.spans.size(); ++i) {
    const Span &span = plan_.spans[i];
    if (views_[i].host.begin == fetched_[span.first_part].view().host.begin) continue;
    for (FetchedBuffer &part : parts_of(span)) part.lend_in(views_[i]);
    if (span.may_change || span.lending == Lending::kClosed) views_[i].fill_margins();
  }
}

void Copies::pack(std::span<const uint32_t> spans) {
  constexpr uint64_t kMarginBytes = 32;
  uint64_t size = kPageBytes;
  for (const uint32_t i : spans)
    size += plan_.spans[i].range.size() + plan_.spans[i].alignment + 2 * kMarginBytes;
  allocate_for(*plan_.spans[spans.front()].first,
               [&] { packed_ = GuardedPages(View::bytes_needed({0, size}, 1)); });
  uint64_t limit = packed_.open().end;
  for (const uint32_t i : spans) {
    const Range device = plan_.spans[i].range;
    const uint64_t start = start_before(limit - kMarginBytes, device, plan_.spans[i].alignment);
    views_[i] = {device, {start, start + device.size()}, {start - kMarginBytes, limit}};
    limit = start - kMarginBytes;
  }
}

void Copies::lend() {
  lend_spans();
  for (const PointerArgument &pointer : arguments_) {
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
    if (!is_text && may_leave_gaps(pointer.contract())) output.view().mark_unwritten();
  }
}

const Span *Copies::home_of(const PointerArgument &pointer) const {
  const uint32_t home = plan_.homes[&pointer - pointers_.data()];
  return home != SpanPlan::kNone ? &plan_.spans[home] : nullptr;
}

// The first part that ends after the address.
const FetchedBuffer *Copies::part_at(uint64_t address) const {
  return fetched_.data() +
         (std::ranges::upper_bound(plan_.parts, address, {}, &Range::end) - plan_.parts.begin());
}

const FetchedBuffer *Copies::part_with(uint64_t address) const {
  const FetchedBuffer *part = part_at(address);
  return part != std::to_address(fetched_.end()) && address >= part->device().begin ? part
                                                                                    : nullptr;
}

uint8_t *Copies::fetched_at(uint64_t address) const {
  const FetchedBuffer *part = part_with(address);
  return part != nullptr ? part->bytes() + (address - part->device().begin) : nullptr;
}

uint8_t *Copies::lent_at(uint64_t address) const {
  const FetchedBuffer *part = part_with(address);
  return part != nullptr ? part->view().at(address) : nullptr;
}

size_t Copies::output_of(const PointerArgument &pointer) const {
  const auto is_own = [&](const auto &output) { return output.first == &pointer; };
  return std::ranges::find_if(outputs_, is_own) - outputs_.begin();
}

const View *Copies::view_of(const PointerArgument &pointer) const {
  if (!pointer.needs_copy()) return nullptr;
  return pointer.is_output() ? &outputs_[output_of(pointer)].second.view()
                             : &views_[home_of(pointer) - plan_.spans.data()];
}

uint64_t Copies::host_address(const PointerArgument &pointer) const {
  const uint64_t address = pointer.address();
  if (const Span *home = home_of(pointer))
    return views_[home - plan_.spans.data()].to_host(address);
  for (const auto &[output, buffer] : outputs_) {
    if (output == &pointer || (pointer.usage().extent == Extent::kAddress &&
                               output->bounds().value_or(output->needed()).reaches(address)))
      return buffer.view().to_host(address);
  }
  return pointer.host_address();
}

RecycledVector<CopiedArgument> Copies::describe() const {
  RecycledVector<CopiedArgument> copied;
  const auto add = [&](const PointerArgument &pointer) {
    if (const View *view = view_of(pointer))
      copied.push_back({&pointer.argument(), *view, pointer.boundary(), pointer.is_output()});
  };
  std::ranges::for_each(arguments_, add);
  for (const Span &span : plan_.spans) {
    if (span.member != nullptr) add(*span.member);
  }
  return copied;
}

RecycledVector<const View *> Copies::output_views() const {
  RecycledVector<const View *> views;
  for (const auto &[pointer, output] : outputs_) views.push_back(&output.view());
  return views;
}

void Copies::log(wire::Scope scope, const WriteLog::Handle &write) {
  if (!sender_.shares(scope)) return;
  sender_.log->record(write, sender_.mailbox);
  logged_.push_back(write);
}

void Copies::take_back() {
  for (const Span &span : plan_.spans) {
    for (const FetchedBuffer &part :
         span.may_change ? parts_of(span) : std::span<FetchedBuffer>()) {
      Patches patches = part.changes();
      if (patches.empty()) continue;
      if (span.is_in_place()) {
        lay_over(patches, part.device(), reinterpret_cast<uint8_t *>(part.device().begin));
        continue;
      }
      changes_.push_back(WriteLog::make_write(place_of(span, {}), std::move(patches)));
      log(span.first->scope(), changes_.back());
    }
  }
  fetched_.clear();
  pages_.clear();
  packed_ = {};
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
