#include "host-rt/memory/result_types.h"

#include <tuple>

#include "common/contracts/evaluate.h"

namespace hostrpc {
namespace {

void visit_result_struct(const ResultMembers &members, Layout layout, Range range,
                         const ResultType::Visit &visit) {
  for (const ResultMember &member : std::span(members).subspan(layout.first, layout.count)) {
    const uint64_t stride = member.is_struct ? member.layout.size : sizeof(void *);
    uint64_t place = range.begin + member.offset;
    for (uint32_t i = 0; (i < member.count || member.count == Member::kFlexible) &&
                         place + sizeof(void *) <= range.end;
         ++i, place += stride) {
      member.is_struct ? visit_result_struct(members, member.layout, {place, range.end}, visit)
                       : visit(member, place, range.begin);
    }
  }
}

}  // namespace

Range text_at(uint64_t begin, uint64_t unit, uint64_t most) {
  constexpr char kZeros[sizeof(void *)] = {};
  uint64_t end = begin;
  while (end - begin < most && host_can_read(end + unit - 1)) {
    for (const uint64_t page_end = ((end + unit - 1) | (kPageBytes - 1)) + 1;
         end + unit <= page_end && end - begin < most;) {
      end += unit;
      if (view_of({end - unit, end}) == std::string_view(kZeros, unit)) return {begin, end};
    }
  }
  return {begin, end};
}

std::string ResultMember::describe() const {
  return name.empty() ? "a pointer that it gave" : "its member '" + name + "'";
}

std::optional<uint64_t> ResultMember::count_in(uint64_t holder, const Read &read) const {
  if (size.empty()) return UINT64_MAX;
  bool has_all = true;
  const auto read_term = [&](const Term &term) {
    uint64_t bits = 0;
    const void *bytes = read(holder + term.offset, term.bytes);
    if (bytes != nullptr) std::memcpy(&bits, bytes, term.bytes);
    has_all &= bytes != nullptr;
    return bits;
  };
  // A member's count calls nothing.
  const auto ask = [](size_t, const contracts::CallOperands &) { return uint64_t{0}; };
  const uint64_t bytes = contracts::evaluate(size, read_term, ask);
  return has_all ? std::optional(bytes) : std::nullopt;
}

bool ResultMember::operator==(const ResultMember &other) const {
  const auto parts = [](const ResultMember &member) {
    return std::tie(member.offset, member.count, member.is_struct, member.extent,
                    member.layout.size, member.layout.first, member.layout.count,
                    member.is_optional, member.has_twin, member.size, member.name);
  };
  return parts(*this) == parts(other);
}

ResultMembers read_members(const Image &image, std::span<const Member> members) {
  ResultMembers read;
  read.reserve(members.size());
  for (const auto &[pointer, offset, count] : members) {
    const Contract &contract = pointer.contract;
    const Term *size = image.terms + contract.size.first;
    read.push_back({.name = pointer.member,
                    .offset = offset,
                    .count = count,
                    .is_struct = pointer.passing == Passing::kValue,
                    .extent = contract.extent,
                    .size = {size, size + contract.size.count},
                    .layout = contract.layout,
                    .is_optional = contract.is_optional,
                    .has_twin = contract.lending != Lending::kTrusted});
  }
  return read;
}

void ResultType::for_each_pointer(Range range, const Visit &visit) const {
  if (layout.count == 0) return;
  for (uint64_t holder = range.begin; holder < range.end; holder += layout.size)
    visit_result_struct(*members, layout, {holder, range.end}, visit);
}

}  // namespace hostrpc
