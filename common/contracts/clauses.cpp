#include "common/contracts/clauses.h"

#include <algorithm>

namespace hostrpc::contracts {

constexpr const char *kMisplacedUnbounded = "'unbounded' stands only in out(unbounded, WRITTEN)";

std::optional<PointerUse> ClauseBinder::pointer_use(const Clause &clause, const Shape &pointee) {
  switch (clause.verb) {
    case Verb::kHandle: return PointerUse{Extent::kNone, Access::kRead};
    case Verb::kKept: return PointerUse{Extent::kKept};
    case Verb::kIn: return elements(clause, pointee, Access::kRead);
    case Verb::kHost:
    case Verb::kInOut: return elements(clause, pointee, Access::kReadWrite);
    case Verb::kList: return list(clause, pointee);
    case Verb::kOut: return elements(clause, pointee, Access::kWrite);
    case Verb::kWideString: return text(clause, pointee, Extent::kWideText, Access::kRead);
    case Verb::kOutString: return text(clause, pointee, Extent::kText, Access::kWrite);
    case Verb::kInOutString: return text(clause, pointee, Extent::kText, Access::kReadWrite);
    case Verb::kNumber: return text(clause, pointee, Extent::kNumber, Access::kRead);
    default: return text(clause, pointee, Extent::kText, Access::kRead);
  }
}

void ClauseBinder::check_pointer(const std::string &name, const Clause &clause, const Shape &type,
                                 const Shape &pointee) {
  const std::string verb = quote(spelling(clause.verb));
  if (!may_be(type, Kind::kPointer))
    fail(clause.column, name + " is not a pointer or a reference to data, so it cannot be " + verb);
  const bool writes = clause.verb == Verb::kOut || clause.verb == Verb::kInOut ||
                      clause.verb == Verb::kOutString || clause.verb == Verb::kInOutString ||
                      clause.verb == Verb::kAllocated || clause.verb == Verb::kAllocatedString;
  if (writes && pointee.is_const)
    fail(clause.column, name + " points to const, so it cannot be " + verb);
}

void ClauseBinder::require_characters(const Clause &clause, const Shape &pointee,
                                      uint64_t char_size) {
  if (may_be(pointee, Kind::kVoid) || (pointee.kind == Kind::kInteger && pointee.size == char_size))
    return;
  fail(clause.column, quote(spelling(clause.verb)) + " needs a pointer to " +
                          (char_size == 1 ? "char" : "wchar_t"));
}

PointerUse ClauseBinder::text(const Clause &clause, const Shape &pointee, Extent extent,
                              Access access) {
  const uint64_t char_size = extent == Extent::kWideText ? sizeof(wchar_t) : 1;
  require_characters(clause, pointee, char_size);
  if (clause.counts.empty()) return {extent, access};
  return {extent, access, bytes(clause.counts[0], char_size, Time::kBeforeCall)};
}

// In an argument a list is like any pointer with no count, as its object has bounds.
PointerUse ClauseBinder::list(const Clause &clause, const Shape &pointee) {
  if (!may_be(pointee, Kind::kPointer)) fail(clause.column, "'list' needs a pointer to pointers");
  return {.list = clause.counts.empty() ? Terms() : bytes(clause.counts[0], 1, Time::kBeforeCall)};
}

std::optional<uint64_t> ClauseBinder::element_size(const Clause &clause, const Shape &pointee) {
  const auto needs_size = [](const Count &count) { return !count.in_bytes && count.value; };
  if (!clause.counts.empty() && std::ranges::none_of(clause.counts, needs_size)) return 1;
  if (pointee.kind == Kind::kUnknown) return std::nullopt;
  if (pointee.kind == Kind::kVoid && !clause.counts.empty()) return 1;
  if (pointee.size == 0 || pointee.size > UINT32_MAX) {
    fail(clause.column, "the type pointed to has no size that can be used; write " +
                            std::string(spelling(clause.verb)) + "(COUNT bytes)");
  }
  return pointee.size;
}

std::optional<PointerUse> ClauseBinder::elements(const Clause &clause, const Shape &pointee,
                                                 Access access) {
  const std::optional<uint64_t> known_size = element_size(clause, pointee);
  const uint64_t size = known_size.value_or(1);
  PointerUse use{Extent::kBytes, access, constant(size)};
  if (!clause.counts.empty()) use.size = bytes(clause.counts[0], size, Time::kBeforeCall);
  if (clause.counts.size() > 1) use.written = bytes(clause.counts[1], size, Time::kAfterCall);
  if (clause.counts.size() > 1 ? use.written.empty() : use.size.empty()) {
    fail(clause.column, kMisplacedUnbounded);
  }
  return known_size ? std::optional(use) : std::nullopt;
}

Terms ClauseBinder::bytes(const Count &count, uint64_t element_size, Time time) {
  if (!count.value) return {};
  Terms terms = bind_count(*count.value, *this, time);
  if (!count.in_bytes && element_size != 1)
    terms.insert(terms.end(), {constant(element_size).front(), {Term::kMultiply}});
  return terms;
}

Terms ClauseBinder::bytes_after_call(const Clause &clause, uint64_t element_size) {
  if (clause.counts.empty()) return constant(element_size);
  if (!clause.counts[0].value) fail(clause.column, kMisplacedUnbounded);
  return bytes(clause.counts[0], element_size, Time::kAfterCall);
}

}  // namespace hostrpc::contracts
