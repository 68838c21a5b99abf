#include "host-rt/call/pointer_argument.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "host-rt/base/fatal.h"
#include "host-rt/copy/bounce_buffer.h"
#include "host-rt/memory/allocation_table.h"

namespace hostrpc {
namespace {

constexpr const char *kUnknownObject =
    "is dangling, or points to device memory of unknown size, and the function followed it. For "
    "memory from an allocator that libhostrpc does not see, pass a span or a pointer with a "
    "contract, such as HOSTRPC(in(count)), as an argument of its own";
constexpr const char *kLargeObject =
    "points into an object of over 64 MiB, which is more than is copied when it is not known which "
    "bytes the function uses. Give it a contract, such as HOSTRPC(in(count)), or make it a span";

bool is_text(Extent extent) {
  return extent == Extent::kText || extent == Extent::kWideText || extent == Extent::kNumber;
}

}  // namespace

PointerArgument::PointerArgument(const BoundImage &bound, const CallSite &site,
                                 const CallArgument &argument, uint32_t index, uint64_t address,
                                 const wire::Location &location, std::span<const uint8_t> staged)
    : bound_(&bound),
      site_(&site),
      argument_(&argument),
      index_(index),
      address_(address),
      location_(location),
      known_from_(location.from_pointer ? address : location.base),
      known_(staged.size()) {
  std::ranges::copy(staged, known_.data());
}

PointerArgument::PointerArgument(const BoundImage &bound, const CallSite &site,
                                 const Member &member, uint64_t address)
    : PointerArgument(bound, site, member.pointer,
                      site.shape.num_arguments + (&member - site.members), address, {}, {}) {
  is_member_ = true;
}

void PointerArgument::apply_contract(const ReadTerm &read) {
  const Contract &own = contract();
  std::string refusal;
  const uint64_t size =
      own.size.count != 0 ? evaluate(bound_->image(), own.size, read, {site_, argument_, &refusal})
                          : Usage::kUnbounded;
  // What the host can use in place needs no count.
  set_usage({own.extent, own.access, refusal.empty() ? size : 0});
  if (needs_copy() && !refusal.empty()) refuse(refusal);
  if (needs_copy() && usage().extent == Extent::kPieces) choose_pieces(read);
}

void PointerArgument::refuse(const std::string &problem) const {
  fatal(*site_, *argument_, problem);
}

void PointerArgument::set_usage(const Usage &given) {
  Usage &usage = usage_.emplace(given);
  if (argument_->passing == Passing::kCode) target_ = Target::of_code(*bound_, address_);
  if (usage.extent == Extent::kNone || usage.extent == Extent::kAhead) return;
  if (usage.extent == Extent::kAddress) return pass_address();
  if (usage.problem != nullptr) refuse(usage.problem);
  // An enormous size, as in snprintf(buffer, SIZE_MAX, ...), only says that there is room.
  constexpr uint64_t kMoreThanAnyMemory = uint64_t{1} << 44;
  if (usage.size >= kMoreThanAnyMemory) usage.size = Usage::kUnbounded;
  const bool says_what_is_written = usage.extent != Extent::kBytes || contract().written.count != 0;
  // Only a comparison with the old bytes shows which of them the function has left alone.
  if (usage.access == Access::kWrite && !says_what_is_written) usage.access = Access::kReadWrite;
  // With a contract the function uses what follows the pointer, which an object ending there lacks.
  const bool may_be_end =
      usage.extent == Extent::kObject || usage.extent == Extent::kPieces || usage.size == 0;
  if (argument_->passing == Passing::kConstant) {
    target_ = Target::of_constant(bound_->image().constants[argument_->constant],
                                  address_ - argument_->offset);
  } else if (!is_classified_ || may_be_end) {
    target_ = Target::of(*bound_, address_, location_, may_be_end);
  }
  if (needs_copy()) choose_bytes(usage);
}

void PointerArgument::choose_bytes(Usage &usage) {
  if (usage.extent == Extent::kKept) {
    refuse(
        "points to device memory, and the function keeps the pointer after it returns. Pass a "
        "literal, or host or pinned memory");
  }
  if (contract().is_optional) {
    if (!target_.object) return leave(kUnknownObject);
    if (usage.extent == Extent::kBytes) usage.size = std::min(usage.size, room());
    if (usage.extent == Extent::kObject && target_.object->size() > kMaxObjectBytes)
      return leave(kLargeObject);
  }
  if (usage.extent == Extent::kPieces) return;
  if (usage.access == Access::kWrite) {
    needed_ = output_range();
    if (contract().lending == Lending::kClosed) copy_both_ways();
  } else if (is_text(usage.extent)) {
    needed_ = {address_, address_};
    measured_ = false;
    gives_a_size_ = true;
  } else {
    needed_ = usage.extent == Extent::kBytes && usage.size != Usage::kUnbounded ? sized_range()
                                                                                : whole_object();
    if (usage.extent == Extent::kObject && location_.base == 0) include_end_of_neighbour();
    if (contract().slack == 0) return;
    parts_ = {needed_};
    add_slack({address_, address_ + std::min(room(), needed_.size() + contract().slack)});
  }
}

void PointerArgument::leave(const char *problem) {
  why_left_ = problem;
  usage_->extent = Extent::kAddress;  // NOLINT(bugprone-unchecked-optional-access)
  target_.kind = Target::kAsIs;
  // The host could read an AMD GPU's address, and would miss what is in the GPU's caches.
  if (is_mapped_device_memory(address_)) poison_ = kPoison;
}

void PointerArgument::choose_pieces(const ReadTerm &read) {
  // An unknown object is as large as the view that vouches for it.
  const bool is_view = usage().size != Usage::kUnbounded;
  Range object = target_.object.value_or(Range{address_, address_ + (is_view ? usage().size : 0)});
  if (const std::optional<Range> before = object_before()) object.begin = before->begin;
  __extension__ using Integer = __int128;
  parts_.clear();
  const auto add = [&](Integer begin, Integer end) {
    const auto clip = [&](Integer offset) {
      return static_cast<uint64_t>(
          std::clamp<Integer>(address_ + offset, object.begin, object.end));
    };
    if (clip(begin) != clip(end)) parts_.push_back({clip(begin), clip(end)});
  };
  const Integer element = contract().layout.size;
  if (contract().is_single) add(0, element);
  for (const Piece &piece :
       std::span(site_->pieces + contract().first_piece, contract().num_pieces)) {
    Integer begin = evaluate_signed(bound_->image(), piece.start, read);
    Integer end = begin + evaluate(bound_->image(), piece.size, read);
    if (begin != end && element != 0 && !contract().is_single) {
      // A pointer's count is elsewhere in its element.
      begin -= (begin % element + element) % element;
      end += (-end % element + element) % element;
    }
    add(begin, end);
  }
  if (parts_.empty()) parts_.push_back({address_, address_});
  merge_ranges(parts_);
  add_slack(object);
}

void PointerArgument::add_slack(Range object) {
  const Range used{parts_.front().begin, parts_.back().end};
  needed_ = {used.begin - std::min<uint64_t>(contract().slack, used.begin - object.begin),
             used.end + std::min<uint64_t>(contract().slack, object.end - used.end)};
}

void PointerArgument::measure_in_place(Range allocation, const ReadTerm &read) {
  target_.object = allocation;
  if (usage().extent == Extent::kPieces) return choose_pieces(read);
  needed_ = usage().extent == Extent::kObject
                ? allocation
                : Range{address_, address_ + std::min(usage().size, room())};
}

void PointerArgument::copy_in_place(Range bytes) {
  target_.kind = Target::kDevice;
  is_copied_in_place_ = true;
  needed_ = bytes;
  parts_.clear();
}

void PointerArgument::pass_address() {
  target_ = argument_->passing == Passing::kConstant
                ? Target::of_constant(bound_->image().constants[argument_->constant],
                                      address_ - argument_->offset)
                : Target::of_address(*bound_, address_);
  if (target_.has_twin() || is_marker(address_)) return;
  std::optional<Range> object;
  if (location_.base != 0) {
    object = Range{location_.base, location_.base + location_.size};
  } else if (const wire::GlobalObject *global = bound_->find_global(address_)) {
    object = Range{global->base, global->base + global->size};
  } else if (const auto allocation = AllocationTable::instance().lookup(address_);
             allocation && allocation->kind != MemoryKind::kHostVisible) {
    object = allocation->range;
  }
  if (object) note_kept_address(*object, borrower());
}

// The start of one object may be meant as the end of another. All of that one would be too much to
// copy for every pointer to a start, unless the function is seen to go backwards. A shorter piece
// starts at a page, so a function that goes further faults.
void PointerArgument::include_end_of_neighbour() {
  const std::optional<Range> before = object_before();
  if (!before) return;
  if (contract().steps_back && before->size() <= kMaxObjectBytes) {
    needed_.begin = before->begin;
    return;
  }
  needed_.begin = std::max(before->begin, (address_ - kPageBytes) & -kPageBytes);
  bytes_of_neighbour_ = address_ - needed_.begin;
}

std::optional<Range> PointerArgument::object_before() const {
  if (location_.base != 0 || !target_.object || target_.object->begin != address_)
    return std::nullopt;
  std::optional<Range> before = AllocationTable::instance().find(address_ - 1);
  if (const wire::GlobalObject *global = bound_->find_global(address_ - 1))
    before = Range{global->base, global->base + global->size};
  return before && before->end == address_ ? before : std::nullopt;
}

uint64_t PointerArgument::alignment() const {
  return bytes_of_neighbour_ != 0 ? kPageBytes : alignment_for(contract(), needed_, target_.object);
}

Boundary PointerArgument::boundary() const {
  const bool is_inferred = contract().slack != 0 && (contract().is_optional || is_output());
  if (usage().extent == Extent::kObject || is_inferred || needed_.size() >= room())
    return Boundary::kObject;
  return is_text(usage().extent) && !is_output() ? Boundary::kTerminator : Boundary::kContract;
}

const char *PointerArgument::borrower() const {
  const auto &borrowers = bound_->site(site_ - bound_->image().sites).borrowers;
  return index_ < borrowers.size() ? borrowers[index_] : nullptr;
}

std::optional<Range> PointerArgument::bounds() const {
  return target_.object ? target_.object : AllocationTable::instance().find(address_);
}

void PointerArgument::copy_with_neighbour() {
  target_.read_only |= target_.has_twin();
  target_.kind = Target::kDevice;
  target_.object = bounds().value_or(Range{address_, address_});
  bytes_of_neighbour_ = 0;
  if (contract().is_optional && target_.object->size() > kMaxObjectBytes)
    return leave(kLargeObject);
  needed_ = whole_object();
}

Range PointerArgument::whole_object() const {
  if (!target_.object && usage().extent == Extent::kBytes) {
    refuse("has a count that divides by zero or that no memory could hold. Correct the contract");
  }
  if (!target_.object) {
    refuse(
        "points to device memory of unknown size, from an allocator that libhostrpc does not "
        "see. Give the function a contract, such as HOSTRPC(in(count)), or HOSTRPC(handle) if "
        "only the address matters");
  }
  if (target_.object->size() > kMaxObjectBytes) {
    refuse("points into an object of " + std::to_string(target_.object->size()) +
           " bytes, and at most " + std::to_string(kMaxObjectBytes) +
           " are copied when it is not known which bytes the function uses. Give the function a "
           "contract, such as HOSTRPC(in(count))");
  }
  return *target_.object;
}

void PointerArgument::report_large_copy() const {
  constexpr uint64_t kMostUnreportedBytes = 1 << 20;
  if (!needs_copy() || usage().extent != Extent::kObject ||
      own_bytes().size() <= kMostUnreportedBytes)
    return;
  static std::mutex mutex;
  static auto &reported = *new std::set<std::string>;
  if (const std::lock_guard lock(mutex);
      !reported.insert(site_->function + about(argument())).second)
    return;
  warn(about(*site_) + about(argument()) + "points into an object of " +
       std::to_string(own_bytes().size()) +
       " bytes, and each call copies all of it. To copy only what the function uses, give it a "
       "contract such as HOSTRPC(" +
       (usage().writes() ? "inout" : "in") + "(count)), or make it a span");
}

Range PointerArgument::sized_range() const {
  if (usage().size <= room()) return {address_, address_ + usage().size};
  // A buffer may be smaller than stated if the output fits. The guards show if it does not.
  if (usage().writes() && !is_member_) return {address_, address_ + room()};
  refuse("has " + std::to_string(room()) + " bytes, but the function reads " +
         std::to_string(usage().size));
}

// An output's buffer is as large as stated even if the object is not, so that an overflow harms
// nothing.
Range PointerArgument::output_range() const {
  if (usage().size != Usage::kUnbounded) return {address_, address_ + usage().size};
  constexpr uint64_t kMostThatIntCounts = uint64_t{1} << 31;
  constexpr uint64_t kSlack = 4096;
  return {address_, address_ + (target_.object ? room() + kSlack : kMostThatIntCounts)};
}

// An output with no stated size may fill a small object. In a large one it is taken to stop short
// of what follows it, which Copies checks after the call.
bool PointerArgument::shares_memory_with(const PointerArgument &other) const {
  const auto claimed = [](const PointerArgument &pointer) {
    if (!pointer.is_output()) return pointer.needed_;
    constexpr uint64_t kSmallRoom = 4096;
    const bool stops_short =
        pointer.usage().size == Usage::kUnbounded && pointer.room() > kSmallRoom;
    const uint64_t size = stops_short ? 1 : pointer.usage().size;
    return Range{pointer.address_, pointer.address_ + std::min(size, pointer.room())};
  };
  const Range own = claimed(*this);
  const Range others = claimed(other);
  // Such a pointer may be the end of a range.
  if (own.size() == 0 || others.size() == 0 || other.usage().extent == Extent::kObject) {
    return own.begin <= others.end && others.begin <= own.end;
  }
  return own.meets(others);
}

void PointerArgument::copy_both_ways() {
  const uint64_t size = usage().size;
  usage_ = {size == Usage::kUnbounded ? Extent::kObject : Extent::kBytes, Access::kReadWrite, size};
  needed_ = size == Usage::kUnbounded ? Range{address_, whole_object().end} : sized_range();
}

void PointerArgument::refresh_twin() const {
  HostResults *results = bound_->results();
  if (target_.has_twin() && target_.object && usage().writes() && results != nullptr)
    results->refresh(target_.object->begin);
}

std::optional<Range> PointerArgument::twin() const {
  if (!target_.has_twin() || !target_.object) return std::nullopt;
  return Range{target_.twin, target_.twin + target_.object->size()};
}

}  // namespace hostrpc
