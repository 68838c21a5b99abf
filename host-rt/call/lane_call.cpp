#include "host-rt/call/lane_call.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "host-rt/base/fatal.h"
#include "host-rt/call/formula.h"
#include "host-rt/call/received_call.h"

namespace hostrpc {
namespace {

void check_code(const CallSite &site, const CallArgument &argument, uint64_t address) {
  if (is_marker(address) || is_host_memory(address)) return;
  fatal(site, argument,
        "is a device function, which the host cannot run. Pass a host function, or a number that "
        "selects one");
}

uint64_t read_integer(const void *from, uint8_t bytes) {
  uint64_t value = 0;
  if (from != nullptr) std::memcpy(&value, from, bytes);
  return value;
}

RecycledVector<Usage> usages_of(Format family, std::string_view format,
                                std::span<const uint64_t> arguments) {
  RecycledVector<Usage> usages(arguments.size());
  find_format_usages(family, format, arguments, usages);
  return usages;
}

}  // namespace

LaneCall::LaneCall(const BoundImage &bound, uint32_t call_no, std::span<const uint64_t> values,
                   std::span<const uint8_t> share, const wire::Origin *origin, const Sender &sender)
    : bound_(&bound),
      site_(&bound.image().sites[call_no]),
      call_no_(call_no),
      origin_(origin),
      arguments_(values.data(), values.data() + site_->shape.num_arguments),
      sender_(sender) {
  pointers_.reserve(site_->shape.num_located);
  const uint64_t *packed = values.data() + arguments_.size();
  for (uint32_t index = 0; index < arguments_.size(); ++index) {
    const CallArgument &argument = site_->arguments[index];
    if (argument.passing == Passing::kCode) check_code(*site_, argument, arguments_[index]);
    if (argument.passing == Passing::kValue || argument.passing == Passing::kCode) continue;
    wire::Location location{};
    std::span<const uint8_t> staged;
    if (argument.passing == Passing::kLocated) {
      location = received_location(arguments_[index], packed);
      packed += wire::Location::kValues;
    }
    if (location.staged != 0 && share.data() != nullptr) {
      const uint64_t from = location.from_pointer ? arguments_[index] : location.base;
      const uint64_t span = wire::staged_span(from, location.staged);
      if (span > share.size()) corrupt_message("more staged bytes than there is room for");
      staged = share.subspan(from % wire::kChunkBytes, location.staged);
      share = share.subspan(span);
      bound.count_bytes(call_no, staged.size(), 0);
    }
    pointers_.emplace_back(bound, *site_, argument, index, arguments_[index], location, staged);
  }
}

PointerArgument *LaneCall::find_pointer(uint32_t index) {
  const auto found = std::ranges::find(pointers_, index, &PointerArgument::index);
  return found != pointers_.end() ? &*found : nullptr;
}

// Before the call a pointee is read from what has been fetched, and after it from the copy.
ReadTerm LaneCall::reader(const RecycledVector<uint64_t> *translated) {
  return [this, translated](const Term &term) -> uint64_t {
    if (term.op == Term::kResult) return outcome_.value;
    if (term.op == Term::kArgument) return arguments_[term.operand];
    const PointerArgument *pointer = find_pointer(term.operand);
    if (pointer == nullptr || arguments_[term.operand] == 0) return 0;
    return read_integer(translated != nullptr
                            ? reinterpret_cast<const void *>((*translated)[term.operand])
                            : pointer->peek(),
                        term.bytes);
  };
}

uint64_t LaneCall::evaluate(Formula formula, const CallArgument *argument,
                            const RecycledVector<uint64_t> &translated) {
  return hostrpc::evaluate(bound_->image(), formula, reader(&translated), {site_, argument});
}

std::optional<Fetch> LaneCall::ask(PointerArgument &pointer, std::optional<Fetch> fetch) {
  asking_ = &pointer;
  return fetch;
}

std::optional<Fetch> LaneCall::settle_usage(PointerArgument &pointer) {
  if (pointer.has_usage()) return std::nullopt;
  const Contract &contract = pointer.contract();
  for (const Term &term : terms_of(bound_->image(), contract.size)) {
    PointerArgument *count = term.op == Term::kPointee ? find_pointer(term.operand) : nullptr;
    if (count == nullptr) continue;
    settle_usage(*count);  // The count's own size is a constant.
    if (auto fetch = ask(*count, count->read_ahead(term.bytes))) return fetch;
  }
  pointer.apply_contract(reader(nullptr));
  return std::nullopt;
}

// The format precedes the arguments that it describes, so it is known before they are measured.
void LaneCall::apply_format(std::string_view format) {
  const CallShape &shape = site_->shape;
  if (shape.first_formatted < shape.num_arguments &&
      site_->arguments[shape.first_formatted].contract.extent == Extent::kList) {
    list_ = std::make_unique<ArgumentList>(arguments_[shape.first_formatted], shape.format, format,
                                           (bound_->image().needs & Image::kPackedLists) != 0);
    find_pointer(shape.first_formatted)
        ->set_usage({Extent::kBytes, Access::kRead, list_->device_bytes()});
    return;
  }
  const RecycledVector<Usage> usages =
      usages_of(shape.format, format, std::span(arguments_).subspan(shape.first_formatted));
  for (PointerArgument &pointer : pointers_) {
    if (pointer.contract().extent == Extent::kFormatted)
      pointer.set_usage(usages[pointer.index() - shape.first_formatted]);
  }
}

// Adds to `pointers_`, so references into that do not survive.
void LaneCall::unpack_list(PointerArgument &list) {
  const RecycledVector<uint64_t> values = list_->decode({list.peek(), list_->device_bytes()});
  const PointerArgument *format = find_pointer(site_->shape.format_argument);
  const RecycledVector<Usage> usages = usages_of(site_->shape.format, format->text(), values);
  list_element_ = {.contract = {.extent = Extent::kFormatted,
                                .holds_pointers = false,
                                .lending = std::min(list.contract().lending, Lending::kGuarded)},
                   .number = list.argument().number,
                   .passing = Passing::kLocated};
  list.forget();
  for (size_t i = 0; i < values.size(); ++i) {
    if (usages[i].extent != Extent::kNone) {
      pointers_
          .emplace_back(*bound_, *site_, list_element_, arguments_.size(), values[i],
                        wire::Location{}, std::span<const uint8_t>())
          .set_usage(usages[i]);
    }
    arguments_.push_back(values[i]);
  }
}

std::optional<Fetch> LaneCall::measure() {
  for (; !structure_ && num_measured_ < pointers_.size(); ++num_measured_) {
    PointerArgument &pointer = pointers_[num_measured_];
    if (auto fetch = settle_usage(pointer)) return fetch;
    if (auto fetch = ask(pointer, pointer.measure())) return fetch;
    if (site_->shape.format != Format::kNone && pointer.index() == site_->shape.format_argument) {
      apply_format(pointer.text());
    } else if (pointer.contract().extent == Extent::kList) {
      if (auto fetch = pointer.read_ahead(list_->device_bytes())) return fetch;
      unpack_list(pointer);
    }
  }
  return follow_and_plan(kLargeCopyBytes);
}

std::optional<Fetch> LaneCall::follow_and_plan(uint64_t most_bytes) {
  if (is_planned_) return std::nullopt;
  if (site_->shape.num_members != 0 || site_->shape.answers_requests) {
    if (!structure_)
      structure_ = std::make_unique<Structure>(*bound_, *site_, pointers_, reader(nullptr));
    if (auto fetch = structure_->follow(most_bytes); !structure_->is_complete()) return fetch;
  }
  copies_.plan(pointers_, structure_ ? &structure_->arrived() : nullptr, sender_, bound_->device());
  is_planned_ = true;
  return std::nullopt;
}

std::optional<Fetch> LaneCall::fill() {
  if (auto fetch = follow_and_plan(UINT64_MAX)) return fetch;
  return copies_.fill();
}

void LaneCall::receive_answers(uint32_t count, std::span<const uint8_t> area) {
  bound_->count_bytes(call_no_, structure_->receive_answers(count, area), 0);
}

void LaneCall::receive(uint64_t from, std::span<const uint8_t> bytes) {
  bound_->count_bytes(call_no_, bytes.size(), 0);
  if (is_planned_) return copies_.receive(bytes);
  structure_ ? structure_->receive(from, bytes) : asking_->receive(from, bytes);
}

wire::Patch LaneCall::take_patch() {
  const wire::Patch patch = copies_.take_patch();
  if (const auto &observer = bound_->site(call_no_).observer) [[unlikely]] {
    for (const uint16_t changed : patch.changed) observer->count_bytes(0, std::popcount(changed));
  }
  return patch;
}

void LaneCall::run() {
  // A reused result must be copied before another service thread's call overwrites it.
  static std::mutex reused_results;
  std::unique_lock lock(reused_results, std::defer_lock);
  if (site_->shape.result_is_reused) lock.lock();

  std::optional<WriteLog::Claim> claim;
  if (sender_.log != nullptr && sender_.log->is_shared())
    claim.emplace(*sender_.log, copies_.uses());
  missed_ = copies_.catch_up();
  if (structure_ && !missed_.is_stale)
    missed_.is_stale = structure_->has_moved(copies_, missed_.is_changed);
  if (missed_.is_stale) return;

  copies_.lend();
  const Translation translation(pointers_, copies_);
  RecycledVector<uint64_t> translated = arguments_;
  if (structure_) structure_->translate_members(copies_);
  const Words untouched = give_back_originals();
  call_function(translated);
  has_run_ = true;
  if (structure_) structure_->restore_members();
  // A function that was cut short has no result, and need not have kept its contract.
  if (outcome_.has_thrown) return copies_.take_back();
  const uint64_t read_from =
      site_->shape.result == Result::kReadAtOnce ? copy_what_is_read(translated, translation) : 0;

  const std::span<const PointerArgument> own = std::span(pointers_).first(num_measured_);
  for (const PointerArgument &pointer : own)
    copies_.check(pointer, bytes_written(pointer, translated));
  copies_.check_members();
  if (structure_) translation.rewrite_stored_pointers(*structure_);
  for (const PointerArgument &pointer : own) translation.rewrite_stored_pointers(pointer);
  for (const PointerArgument &pointer : pointers_) pointer.refresh_twin();
  if (site_->shape.result != Result::kValue) translate_result(translated, translation);
  if (site_->shape.num_result_holders != 0) copy_stored_pointers(untouched, read_from);
  copies_.take_back();
}

void LaneCall::call_function(RecycledVector<uint64_t> &translated) {
  const RecycledVector<CopiedArgument> copied = copies_.describe();
  RecycledVector<LeftPointer> left;
  for (const PointerArgument &pointer : pointers_) {
    if (!pointer.is_member()) translated[pointer.index()] = copies_.host_address(pointer);
    if (pointer.why_left() == nullptr) continue;
    const Range itself{pointer.address(), pointer.address()};
    left.push_back({&pointer.argument(), pointer.bounds().value_or(itself), pointer.why_left()});
  }
  if (list_) {
    translated[site_->shape.first_formatted] =
        list_->build(std::span(translated).subspan(site_->shape.num_arguments));
  }
  Invoker invoke(*bound_, call_no_, origin_);
  invoke.set_copies(copied);
  invoke.set_left(left);
  outcome_ = invoke(translated.data());
}

std::optional<uint64_t> LaneCall::bytes_written(const PointerArgument &pointer,
                                                const RecycledVector<uint64_t> &translated) {
  const Formula formula = pointer.contract().written;
  if (formula.count == 0) return std::nullopt;
  const uint64_t written = evaluate(formula, &pointer.argument(), translated);
  if (written != 0 || !pointer.is_output() || !site_->shape.prints_to_buffer) return written;
  // When snprintf fails, it leaves the text so far, with a terminator.
  const auto *text = reinterpret_cast<const char *>(translated[pointer.index()]);
  return strnlen(text, pointer.needed().size()) + 1;
}

}  // namespace hostrpc
